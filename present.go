package foretick

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// Present yields, by id, the entities of a kind as they are now. Use it for whatever blocks or
// carries a player, and the picture ([Seen]) for aiming.
//
// Of a replicated kind, the server has the live entities, rounded as the step's client gets
// them. The client has the newest states that it has received, with its own edits. Of an
// ownerless kind or a group, both have the entities where this very step has put them.
func Present[T any](s *Step) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { eachPresent(s, view.Reach{}, false, yield) }
}

// PresentNear is [Present] for the entities whose position lies within radius of a point. A step
// does not meet its own entity. In two dimensions, the third coordinate is 0.
func PresentNear[T any](s *Step, point [3]float32, radius float32) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { eachPresent(s, reachOf(point, [3]float32{}, 0, radius), true, yield) }
}

// PresentAlong is [PresentNear] for the entities within radius of a ray: see [Along].
func PresentAlong[T any](s *Step, origin, direction [3]float32, length, radius float32) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { eachPresent(s, reachOf(origin, direction, length, radius), true, yield) }
}

// FindPresent returns one entity as [Present] would yield it.
func FindPresent[T any](s *Step, id ID) (value T, ok bool) {
	kind := presentKind[T](s)
	var state unsafe.Pointer
	if !kind.Shared {
		state = s.timeline.Access().Read(kind, uint64(id))
	} else if e := s.shared.Find(uint64(id)); e != nil {
		state = s.presentShared(kind, e)
	}
	if state == nil {
		return value, false
	}
	return *(*T)(state), true
}

// PresentSingle returns a [Singleton] as it is now. On a client it is zero until it has arrived.
func PresentSingle[T any](s *Step) T {
	value, ok := FindPresent[T](s, ID(s.game().SingleID(singleton[T](s.game()))))
	if !ok {
		s.timeline.Guess()
	}
	return value
}

// Edit returns an [Editable] entity of the present for the step to change, or nil if there is none.
// The pointer is valid until the step function returns, and the changes are then rounded by their tags.
// Until then, the present and further calls of Edit have them as they are.
//
// The client draws the change at once, and undoes it if the server does not make it. Fields that the
// step's client is not sent read as zero, and changes to them are dropped.
func Edit[T any](s *Step, id ID) *T {
	kind := s.game().Entity(reflect.TypeFor[T]())
	if kind.Use == schema.Predicted {
		panic("foretick: " + kind.Name + " is predicted, so only its own timeline changes it; use Owned for the player's own, or put it in one Group with the players")
	}
	if !kind.Editable {
		panic("foretick: " + kind.Name + " is not editable; register it with foretick.Editable or foretick.EditableSingleton")
	}
	return (*T)(s.timeline.Access().Edit(kind, uint64(id)))
}

// EditSingle is [Edit] for an [EditableSingleton]. On a client that has yet to receive it, the changes
// wait for the replay that its arrival causes.
func EditSingle[T any](s *Step) *T {
	if state := Edit[T](s, ID(s.game().SingleID(singleton[T](s.game())))); state != nil {
		return state
	}
	s.timeline.Guess()
	return new(T)
}

func presentKind[T any](s *Step) *rules.Kind {
	kind := s.game().Entity(reflect.TypeFor[T]())
	if kind.Use == schema.Predicted && !kind.Shared {
		panic("foretick: " + kind.Name + " is predicted by its owner alone, so it has no present for other steps; use Owned or Seen, or put it in a Group")
	}
	return kind
}

func eachPresent[T any](s *Step, reach view.Reach, within bool, yield func(ID, T) bool) {
	kind := presentKind[T](s)
	if within {
		view.RequirePosition(kind)
	}
	if !kind.Shared {
		s.timeline.Access().Each(kind, reach, within, func(id uint64, state unsafe.Pointer) bool { return yield(ID(id), *(*T)(state)) })
		return
	}
	for _, e := range s.shared.Entities {
		state := s.presentShared(kind, e)
		if state == nil || within && (e.ID == s.timeline.CurrentID() || !reach.Contains(kind.Position(state))) {
			continue
		}
		if !yield(ID(e.ID), *(*T)(state)) {
			return
		}
	}
}

// presentShared returns a shared entity as the running step leaves it, or nil if it is gone or of another kind.
func (s *Step) presentShared(kind *rules.Kind, e *predict.Entity) unsafe.Pointer {
	switch {
	case e.Kind != kind || !s.timeline.Survives(e):
		return nil
	case s.player == nil:
		return e.State
	case s.player.Claimed(e.ID):
		return nil
	}
	return s.player.Present(e)
}
