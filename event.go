package foretick

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/server"
)

// Emit emits an event from a step. The player's client fires it at once as
// [Foreseen], and never again in a replay. The server passes it to its [Judge],
// and the client then fires it once more, as [Confirmed] or [Cancelled]. An event of
// a shared step is confirmed only to clients that know all of that step's entities.
func Emit[T any](s *Step, event T) {
	timeline := s.running()
	kind := timeline.Game.KindFor(reflect.TypeFor[T](), schema.Event)
	timeline.Emit(kind, stage(timeline.Scratch, kind, event))
}

// A Cause is the step that emitted an event, as the server ran it.
type Cause struct {
	Peer    *Peer // nil for a shared step
	Entity  ID    // 0 for a group's step
	Step    int64
	Shown   time.Duration // the time on the server's clock at which the step saw others
	Age     time.Duration // how far that was rewound
	Clamped bool          // the player's view failed validation, so the server used its own
}

func causeOf(p *server.Player, e *predict.Event) Cause {
	cause := Cause{Peer: peerOf(p), Entity: ID(e.Entity), Step: e.Step, Shown: e.Shown, Clamped: e.Clamped}
	if p != nil {
		cause.Age = p.Room.Game.TickTime(p.Room.World.Tick) - e.Shown
	}
	return cause
}

// Judge sets the server's handler for the events of one type that steps emit,
// and replaces any earlier one. It runs right after the step, and may change anything, the
// event included. It returns false to refuse the event, which undoes nothing that the step did. With
// no handler, all are confirmed.
func Judge[T any](srv *Server, handler func(cause Cause, event *T) bool) {
	kind := srv.core.Game.KindFor(reflect.TypeFor[T](), schema.Event)
	srv.core.On.Judge[kind.Index] = func(p *server.Player, e *predict.Event, event unsafe.Pointer) bool {
		return handler(causeOf(p, e), (*T)(event))
	}
}

// A Ruling is the record of one event that a step emitted on the server.
type Ruling struct {
	Cause
	Event     any // as its handler left it
	Confirmed bool
}

// OnRuling adds a callback for each event that has been judged, to log shots by.
func (srv *Server) OnRuling(f func(Ruling)) {
	srv.core.On.Judged = append(srv.core.On.Judged, func(p *server.Player, e *predict.Event, event unsafe.Pointer, confirmed bool) {
		f(Ruling{causeOf(p, e), reflect.NewAt(e.Kind.Type, event).Elem().Interface(), confirmed})
	})
}

// Announce sends an event from the server to the players that audience says yes
// to, or to all for nil. Each fires it as [Announced] when it draws this tick.
func Announce[T any](srv *Server, event T, audience func(*Peer) bool) {
	kind := srv.outsideStep("Announce", "use Emit").Game.KindFor(reflect.TypeFor[T](), schema.Event)
	srv.core.Events.Announce(kind, stage(srv.core.Codec.Scratch, kind, event), func(p *server.Player) bool {
		return audience == nil || audience(peerOf(p))
	})
}

// A Status says why a client fires an event.
type Status uint8

// The statuses of an event.
const (
	Foreseen  Status = client.Predicted // one of the player's steps has predicted it
	Confirmed Status = client.Confirmed // the server emitted it too, and accepted it; the value is the server's
	Cancelled Status = client.Cancelled // it was foreseen, but the server refused it or did not emit it
	Announced Status = client.Announced // the server has sent it with [Announce]
)

// An Outcome is what a client knows of an event as it fires.
type Outcome struct {
	Status Status
	// WasForeseen is false for a confirmed event that the client did not predict.
	WasForeseen bool
	// Step and Ordinal are the same each time that one event of a step fires.
	Step    int64
	Ordinal int
}

// AnyClient is a *[Client] of any input.
type AnyClient interface {
	Picture
	CellReader
	inspect.Holder[client.Client]
	join() *client.Join
}

// OnEvent sets a client's handler for the events of one type, and replaces any earlier one.
func OnEvent[T any](c AnyClient, handler func(event T, outcome Outcome)) {
	core := inspect.Client(c)
	core.On.Event[core.Game.KindFor(reflect.TypeFor[T](), schema.Event).Index] = func(event unsafe.Pointer, e *client.Event) {
		handler(*(*T)(event), Outcome{Status(e.Status), e.WasPredicted, e.Step, e.Ordinal})
	}
}
