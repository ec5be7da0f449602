package foretick

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/session"
)

// Emit emits an event from a step. The player's client fires it at once as
// [Foreseen], and never again in a replay. The server passes it to its [Judge],
// and the client then fires it once more, as [Confirmed] or [Cancelled]. An event of
// a shared step is confirmed only to clients that know all of that step's entities.
func Emit[T any](s *Step, event T) {
	owner := s.running()
	kind := owner.Scene.Game.KindFor(reflect.TypeFor[T](), schema.Event)
	owner.Emit(kind, stage(owner.Scene.Scratch, kind, event))
}

// A Cause is the step that emitted an event, as the server ran it.
type Cause struct {
	Peer    *Peer // nil for a shared step
	Entity  ID    // 0 for a group's step
	Step    int64
	Shown   time.Duration // the time on the server's clock at which the step saw others
	Age     time.Duration // how far that was rewound
	Clamped bool          // the server did not believe the player's view, and used its own
}

func causeOf(c session.Cause) Cause {
	return Cause{peerOf(c.Peer), ID(c.Entity), c.Step, c.Shown, c.Age, c.Clamped}
}

// Judge sets the server's handler for the events of one type that steps emit. It
// runs right after the step, and may change anything, the event included. It
// returns false to refuse the event. With no handler, all are confirmed.
func Judge[T any](srv *Server, handler func(cause Cause, event *T) bool) {
	kind := srv.core.Game.KindFor(reflect.TypeFor[T](), schema.Event)
	srv.core.Judge[kind.Index] = func(c session.Cause, event unsafe.Pointer) bool { return handler(causeOf(c), (*T)(event)) }
}

// A Ruling is the record of one event that a step emitted on the server.
type Ruling struct {
	Cause
	Event     any // as its handler left it
	Confirmed bool
}

// OnRuling adds a callback for each event that has been judged, to log shots by.
func (srv *Server) OnRuling(f func(Ruling)) {
	srv.core.Judged = append(srv.core.Judged, func(c session.Cause, kind *rules.Kind, event unsafe.Pointer, confirmed bool) {
		f(Ruling{causeOf(c), reflect.NewAt(kind.Type, event).Elem().Interface(), confirmed})
	})
}

// Announce sends an event from the server to the players that audience says yes
// to, or to all for nil. Each fires it as [Announced] when it draws this tick.
func Announce[T any](srv *Server, event T, audience func(*Peer) bool) {
	kind := srv.outsideStep("Announce", "use Emit").Game.KindFor(reflect.TypeFor[T](), schema.Event)
	srv.core.Announce(kind, stage(srv.core.Scratch, kind, event), func(p *session.Peer) bool {
		return audience == nil || audience(peerOf(p))
	})
}

// A Status says why a client fires an event.
type Status uint8

// The statuses of an event.
const (
	Foreseen  Status = iota // one of the player's steps has emitted it
	Confirmed               // the server emitted it too, and accepted it; the value is the server's
	Cancelled               // it was foreseen, but the server refused it or did not emit it
	Announced               // the server has sent it with [Announce]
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
	client() *session.Client
}

// OnEvent sets a client's handler for the events of one type.
func OnEvent[T any](c AnyClient, handler func(event T, outcome Outcome)) {
	core := c.client()
	core.Event[core.Game.KindFor(reflect.TypeFor[T](), schema.Event).Index] = func(event unsafe.Pointer, o session.Outcome) {
		handler(*(*T)(event), Outcome{Status(o.Status), o.Foreseen, o.Step, o.Ordinal})
	}
}
