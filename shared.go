package foretick

import (
	"iter"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// Ownerless registers entities that move by themselves, such as lifts and blades.
// Every client runs their step on its own timeline, so a player meets them where
// they are drawn. A predicted entity rides on one by holding its id in a field
// tagged rides.
func Ownerless[T any](step func(state *T, s *Step)) Kind {
	k := Member[T]()
	k.kind.Step = func(state, _ unsafe.Pointer, s any) { step((*T)(state), s.(*Step)) }
	return k
}

// Member registers a type that the step of a [Group] moves.
func Member[T any]() Kind {
	k := kindOf[T](schema.Predicted)
	k.kind.Shared = true
	return k
}

// Group registers kinds whose entities push each other, such as players and a
// ball. One function steps them all, through [Members] and [InputOf]. Each client
// runs it ahead of the server, holding the last input that it knows of each other
// player, and replays it when it learns better.
//
// A replay may move one of the step's events to another step, where it is predicted
// anew. The server confirms an event only to clients that know every member.
func Group(step func(s *Step), members ...Kind) Kind {
	if step == nil || len(members) == 0 {
		panic("foretick: Group needs a step function and at least one Member")
	}
	group, members := &rules.Group{Step: func(s any) { step(s.(*Step)) }}, slices.Clone(members)
	for i := range members {
		if members[i].members != nil {
			panic("foretick: groups do not nest; pass each to NewGame, or all their members to one Group")
		}
		members[i].kind.Group = group
	}
	return Kind{kind: rules.Kind{Priority: 1}, members: members}
}

// flatten puts each group's members in its place, with the group's options.
func flatten(kinds []Kind) (flat []Kind) {
	for _, k := range kinds {
		if k.members == nil {
			flat = append(flat, k)
		}
		for _, member := range k.members {
			member.kind.Always = member.kind.Always || k.kind.Always
			member.kind.Priority *= k.kind.Priority
			flat = append(flat, member)
		}
	}
	return flat
}

// Members yields the entities of a kind to a group's step, in the same order on
// every side. A client has only those that it predicts.
func Members[T any](s *Step) iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) {
		shared := s.ofShared("Members", "a player's step cannot change them, but can look at them with Present")
		kind := sharedKind[T](shared.Game)
		for _, e := range shared.Entities {
			if e.Kind == kind && shared.Survives(e) && !yield(ID(e.ID), (*T)(e.State)) {
				return
			}
		}
	}
}

// InputOf returns, to a group's step, the input of the player that owns a member.
// It is zero for one with no owner.
func InputOf[I any](s *Step, member ID) (input I) {
	shared := s.ofShared("InputOf", "a player's step has its input as an argument")
	if t := shared.Game.Input.Type; t != reflect.TypeFor[I]() {
		panic(smallfmt.Sprintf("foretick: InputOf must ask for the game's input, %v, not %v", t, reflect.TypeFor[I]()))
	}
	if p := shared.InputOf(uint64(member)); p != nil {
		input = *(*I)(p)
	}
	return input
}

// ofShared returns the timeline of a step that runs for all players.
func (s *Step) ofShared(what, advice string) *predict.Shared {
	s.running()
	if s.player != nil {
		panic("foretick: " + what + " is for a group's step; " + advice)
	}
	return s.shared
}

func sharedKind[T any](game *rules.Game) *rules.Kind {
	kind := game.Entity(reflect.TypeFor[T]())
	if !kind.Shared {
		panic("foretick: " + kind.Name + " is neither ownerless nor in a group; register it with Ownerless or Member, or read it with Present")
	}
	return kind
}

// PredictWhen sets what decides, at every snapshot, whether a player predicts an
// ownerless entity or a member that it does not own, or else interpolates it. By
// default it predicts all that it knows. The function replaces any earlier one,
// and must change nothing.
func (srv *Server) PredictWhen(predicts func(p *Peer, id ID) bool) {
	srv.core.Store.Predicts = func(peer uint32, id uint64) bool { return predicts(srv.Peer(PeerID(peer)), ID(id)) }
}

// Predicts reports whether the player predicted an entity as of the last snapshot.
// A PredictWhen function can use it for hysteresis.
func (p *Peer) Predicts(id ID) bool { return p.core.Client.Viewer.Predicts(uint64(id)) }

// Predicting returns the time on the server's clock at which predicted entities
// are drawn. It is ahead of that clock, as [Client.Shown] is behind it.
func (c *Client[I]) Predicting() time.Duration { return c.core.Display.Predicting() }
