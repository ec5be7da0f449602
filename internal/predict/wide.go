package predict

import (
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

// A wideHistory holds the recent states of an entity with a wide layout, as their changes.
// Its rows are numbered by step.
type wideHistory struct {
	rows    snapshot.History
	buffers *snapshot.Buffers
	packed  []int64 // the state that record takes
}

// newWideHistory returns nil for a layout that is not wide.
func newWideHistory(layout *schema.Layout, buffers *snapshot.Buffers) *wideHistory {
	if !delta.IsWide(layout.Words) {
		return nil
	}
	h := &wideHistory{buffers: buffers, packed: make([]int64, layout.Words)}
	h.rows.Reset(layout.Words)
	return h
}

// at returns the state at the start of a step, or else the oldest that is stored.
func (h *wideHistory) at(step int64) []int64 {
	return h.rows.State(min(h.rows.Find(step), h.rows.Len()-1), h.buffers)
}

// record stores a step's state in place of all from that step on, and keeps those of span steps.
func (h *wideHistory) record(step, span int64) {
	for range h.rows.Find(step - 1) {
		h.rows.Pop()
	}
	h.rows.Push(snapshot.NewStamp(snapshot.NewPacketID(step, 0), 0, 0, 0), h.packed, step-span, span)
}

func (h *wideHistory) clone() *wideHistory {
	if h == nil {
		return nil
	}
	return &wideHistory{h.rows.Clone(), h.buffers, h.packed}
}
