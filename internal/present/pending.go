package present

import (
	"math"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// maxPending bounds the written words that a client keeps while no snapshot confirms them.
const maxPending = 1 << 18

// pendingWrites holds a client's writes until the states that it receives include them.
// Each is for an entry of the mirror.
type pendingWrites struct {
	mirror *Mirror
	writes Writes
	// delivered holds the edits that have arrived, until interpolation has reached their snapshot.
	delivered Writes
	hidden    bool // the entries show no write
	stale     []*entry
}

// add logs the words of an entry in which after differs from before. They start at the word first.
func (pw *pendingWrites) add(w Write, first int, before, after []int64) {
	for i, value := range after {
		if value != before[i] {
			w.word, w.value = int32(first+i), value
			pw.writes = append(pw.writes, w)
		}
	}
	if excess := len(pw.writes) - maxPending/2; excess > maxPending/2 {
		pw.undo(func(*Write) bool {
			excess--
			return excess >= 0
		})
	}
}

// apply returns an entry's base with its confirmed writes, or with all, in the memory of words.
func (pw *pendingWrites) apply(words []int64, e *entry, all bool) []int64 {
	words = append(words[:0], e.base...)
	if !e.kind.Editable || all && pw.hidden {
		return words
	}
	for i := range pw.writes {
		if w := &pw.writes[i]; w.id == e.id && (all || w.confirmed) {
			words[w.word] = w.value
		}
	}
	return words
}

func (pw *pendingWrites) confirm(p *Progress) {
	for i := range pw.writes {
		if w := &pw.writes[i]; !w.confirmed && (w.step < p.Step || w.shared && w.step < p.SharedStep) {
			w.confirmed, w.snapshot = true, p.Snapshot
		}
	}
}

// firstDelivered returns the id of some entry with a write that Progress.Delivered covers, or 0.
func (pw *pendingWrites) firstDelivered(p *Progress) uint64 {
	for i := range pw.writes {
		if w := &pw.writes[i]; w.confirmed && w.snapshot <= p.Delivered {
			return w.id
		}
	}
	return 0
}

// dropDelivered drops the writes of an entry that its base includes, if the server made them.
func (pw *pendingWrites) dropDelivered(e *entry, p *Progress) {
	if !e.kind.Editable {
		return
	}
	pw.writes.drop(func(w *Write) bool {
		done := w.id == e.id && w.confirmed && w.snapshot <= max(e.snapshot, p.Delivered)
		if done && e.kind.Grid == nil && len(pw.delivered) < maxPending {
			pw.delivered = append(pw.delivered, Write{id: e.id, word: w.word, snapshot: e.snapshot})
		}
		return done
	})
}

func (pw *pendingWrites) dropAll(e *entry) {
	if e.kind.Editable {
		pw.writes.drop(func(w *Write) bool { return w.id == e.id })
		pw.delivered.drop(func(w *Write) bool { return w.id == e.id })
	}
}

// undo drops some writes, and rebuilds their entries.
func (pw *pendingWrites) undo(selected func(*Write) bool) {
	pw.writes.drop(func(w *Write) bool {
		undone := selected(w)
		if undone {
			pw.markStale(w)
		}
		return undone
	})
	pw.rebuildStale()
}

func (pw *pendingWrites) markStale(w *Write) {
	if e := pw.mirror.entries[w.id]; !e.stale {
		e.stale = true
		pw.stale = append(pw.stale, e)
	}
}

func (pw *pendingWrites) rebuildStale() {
	for _, e := range pw.stale {
		e.stale = false
		pw.mirror.rebuild(e)
	}
	pw.stale = pw.stale[:0]
}

func (pw *pendingWrites) rebuildAll() {
	for i := range pw.writes {
		pw.markStale(&pw.writes[i])
	}
	pw.rebuildStale()
}

// RollBack undoes the unconfirmed writes of a timeline from a step on.
func (m *Mirror) RollBack(step int64, shared bool) {
	m.pending.undo(func(w *Write) bool { return w.isUndone(step, shared) })
}

// HideWrites takes the pending writes out of the present, or puts them back.
func (m *Mirror) HideWrites(hidden bool) {
	if m.pending.hidden != hidden {
		m.pending.hidden = hidden
		m.pending.rebuildAll()
	}
}

// Follow is Sync for a client that predicts nothing. With all, it is a spectator, which has every region that was ever set.
func (m *Mirror) Follow(all bool) {
	m.Sync(Progress{Step: math.MaxInt64, SharedStep: math.MaxInt64, Delivered: math.MaxInt64})
	m.pending.delivered = m.pending.delivered[:0]
	for i := range m.Arrays {
		m.Arrays[i].Complete = all
	}
}

// Drawn drops the delivered edits that a picture has reached.
func (m *Mirror) Drawn(picture *view.Picture) {
	m.pending.delivered.drop(func(w *Write) bool { return picture.Drawn(w.id).Snapshot >= w.snapshot })
}

// Overlay gives an interpolated entity the present values of the fields that the client has edited.
func (m *Mirror) Overlay(id uint64, drawn unsafe.Pointer) {
	e := m.entries[id]
	if e == nil || m.pending.hidden {
		return
	}
	for _, writes := range [...]Writes{m.pending.writes, m.pending.delivered} {
		for i := range writes {
			if writes[i].id == id {
				e.layout.CopyField(int(writes[i].word), drawn, e.state)
			}
		}
	}
}

// Rewound runs a step again for check mode, on the present that it found. It passes each entity
// and region that the step changes to written, as an exact state, and then restores the present.
func (m *Mirror) Rewound(step int64, shared bool, run func(), written func(kind *rules.Kind, id uint64, state unsafe.Pointer)) {
	pw := &m.pending
	actual, hidden := slices.Clone(pw.writes), pw.hidden
	m.HideWrites(false)
	pw.undo(func(w *Write) bool { return !w.confirmed && (w.step > step || w.step == step && (shared || !w.shared)) })
	earlier := min(len(pw.writes), maxPending/2)
	run()
	for i := earlier; i < len(pw.writes); i++ {
		pw.markStale(&pw.writes[i])
	}
	for _, e := range pw.stale {
		written(e.kind, e.id, e.state)
	}
	pw.writes, pw.hidden = actual, hidden
	pw.rebuildAll()
}
