package foretick

import (
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/server"
	"github.com/foretick/foretick/internal/view"
)

// A Step is what a step function may know and do besides its own state. All of
// it comes out the same on the server, on the client and in a replay. It is valid
// only while the step function runs.
type Step struct {
	// Dt is the step's length in seconds. It never changes.
	Dt float32

	timeline  *predict.Timeline
	player    *predict.Player // nil in a shared step
	shared    *predict.Shared // nil in a game that shares nothing
	arrays    []cells.Array   // of the grids, once a step has read a cell
	cellWords []int64
}

func newStep(timeline *predict.Timeline, player *predict.Player, shared *predict.Shared) any {
	return &Step{Dt: 1 / float32(timeline.Game.StepRate()), timeline: timeline, player: player, shared: shared}
}

func (s *Step) running() *predict.Timeline {
	if !s.timeline.Running {
		panic("foretick: a Step was used after its step function had returned; do not keep it")
	}
	return s.timeline
}

// ofPlayer returns the timeline of a step that belongs to one player.
func (s *Step) ofPlayer(what, instead string) *predict.Player {
	s.running()
	if s.player == nil {
		panic("foretick: " + what + " needs a player's step, but was called from an ownerless kind's or a group's, which runs for all players; " + instead)
	}
	return s.player
}

// Entity returns the entity that is being stepped, or 0 in a group's step.
func (s *Step) Entity() ID { return ID(s.running().CurrentID()) }

// Number returns the step's place on the server's timeline.
func (s *Step) Number() int64 { return s.running().Next }

// Rand returns a source that depends on the entity and the step's number alone.
// So a client can predict it: do not use it for what must be a surprise.
func (s *Step) Rand() *rand.Rand { return s.running().Rand() }

// Teleport says that this step has put an entity somewhere, not moved it there: its
// own, or another that it may change.
func (s *Step) Teleport(id ID) { s.running().Teleport(uint64(id)) }

// Despawn removes the entity as this step ends.
func (s *Step) Despawn() {
	if s.running().Current == nil {
		panic("foretick: a group's step has no entity of its own to despawn; emit an event, and despawn a member in its Judge")
	}
	s.timeline.Remove()
}

// Claim takes an entity, such as a pickup, and reports whether the player gets
// it. The client assumes so, and stops seeing it until the server has answered. The
// server despawns it, unless another player was first or [Server.OnClaim] refuses.
func (s *Step) Claim(id ID) bool {
	return s.ofPlayer("Claim", "emit an event, and despawn it in its Judge").Claim(uint64(id))
}

// OnClaim sets the callback that may refuse a [Step.Claim], and replaces any earlier one.
func (srv *Server) OnClaim(allow func(p *Peer, id ID) bool) {
	srv.core.On.Claim = func(p *server.Player, id uint64) bool { return allow(peerOf(p), ID(id)) }
}

// Launch adds a predicted entity of the step's player, who sees it at once. It
// has the same id on the server, and is stepped from the next step on. Launch
// returns 0 past 16 in one step, or if the player has 1,024 predicted entities.
func Launch[T any](s *Step, state T) ID {
	player := s.ofPlayer("Launch", "emit an event, and spawn it in its Judge")
	kind := player.Game.KindFor(reflect.TypeFor[T](), schema.Predicted)
	if kind.Shared {
		panic("foretick: " + kind.Name + " is shared between players, so only the server can spawn one")
	}
	return ID(player.Launch(kind, stage(player.Scratch, kind, state)))
}

func (s *Step) scene() *view.Scene {
	return &s.ofPlayer("a picture", "use Present or Members there").Scene
}

func (s *Step) game() *rules.Game { return s.running().Game }

func (s *Step) next(kind *rules.Kind, at cursor) (ID, unsafe.Pointer, cursor) {
	for i := at.index; i < len(s.timeline.Entities); i++ {
		if e := s.timeline.Entities[i]; e.Kind == kind && s.timeline.Survives(e) {
			return ID(e.ID), e.State, cursor{index: i + 1}
		}
	}
	return 0, nil, at
}
