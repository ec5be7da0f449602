package lab

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// checkEntityRanges is the part of check mode that looks for state which the wire would change.
func (l *Lab[I]) checkEntityRanges() {
	if l.diverged == nil {
		return
	}
	core := inspect.Room(l.Server)
	for _, kind := range core.Game.Kinds {
		for place := range core.World.Places(kind) {
			if e := core.World.At(kind, place); e != nil {
				l.checkRange(kind, e.ID, e.State)
			}
		}
	}
}

func (l *Lab[I]) checkRange(kind *rules.Kind, id uint64, value unsafe.Pointer) {
	levels := []schema.Level{schema.Owner}
	if kind.Use == schema.Predicted {
		levels = []schema.Level{schema.Revealed, schema.Exact} // its owner is sent the exact level
	}
	for _, level := range levels {
		layout := kind.Layouts[level]
		l.words = slices.Grow(l.words[:0], layout.Words)[:layout.Words]
		layout.Pack(value, l.words)
		if err := layout.CheckRange(value, l.words); err != nil {
			l.reportRange(id, err)
		}
	}
}

func (l *Lab[I]) reportRange(id uint64, err *schema.RangeError) {
	if l.diverged != nil {
		rates := inspect.Game(l.game).Rates
		step := rates.TickAt(l.now) * rates.StepsPerTick
		l.report(&Divergence{Step: step, Entity: foretick.ID(id), Field: err.Field, First: err.Value, Second: err.Sent, OutOfRange: true})
	}
}
