package replay

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/unwrap"
)

// An Event is one that a step emitted or the server announced.
type Event[T any] struct {
	Value T             // as its Judge left it
	Time  time.Duration // of its tick
	// Status is Confirmed, Announced or, for one that was refused, Cancelled.
	Status foretick.Status

	// The step that emitted it or, for an announcement, the event whose Judge made that.
	// Peer is 0 for a shared step, and all are 0 for another announcement.
	Peer    foretick.PeerID
	Entity  foretick.ID
	Step    int64
	Shown   time.Duration // see [foretick.Cause]
	Clamped bool
}

// Events returns the events of one type, in order. To see what a player saw as it
// caused one, [Play] as its Peer and call [Playback.SeekStep].
func Events[T, I any](r *Recording, game *foretick.Game[I]) ([]Event[T], error) {
	rules := unwrap.Game(game)
	if err := r.header.matches(rules); err != nil {
		return nil, err
	}
	var events []Event[T]
	kind := rules.KindFor(reflect.TypeFor[T](), schema.Event)
	layout := kind.Layouts[schema.Exact]
	err := r.each(func(record journal.Record) error {
		if record.Type != journal.Event || record.Happening().Kind != int64(kind.Index) {
			return nil
		}
		h := record.Happening()
		status, known := statuses[h.Verdict]
		if !known || len(h.Words) != layout.Words {
			return errDamaged
		}
		if len(events)*(entityWords+layout.Words) > maxHeld {
			return tooMuch("its events")
		}
		events = append(events, Event[T]{
			Time: rules.TickTime(h.Tick), Status: status,
			Peer: foretick.PeerID(record.Key), Entity: foretick.ID(h.Entity), Step: h.Step, Shown: h.Shown, Clamped: h.Clamped,
		})
		layout.Unpack(h.Words, unsafe.Pointer(&events[len(events)-1].Value))
		return nil
	})
	return events, err
}

var statuses = map[journal.Verdict]foretick.Status{
	journal.Refused: foretick.Cancelled, journal.Confirmed: foretick.Confirmed, journal.Announced: foretick.Announced,
}
