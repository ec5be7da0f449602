package present

import (
	"math"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// maxPending bounds the written words that a client keeps while no snapshot confirms them.
const maxPending = 1 << 18

// pendingWrites holds a client's writes until the states that it receives include them.
// Each entry has its own, so that the cost of one does not depend on the others.
type pendingWrites struct {
	mirror  *Mirror
	entries []*entry // those with writes, and some that have lost theirs since the last undo or Sync
	count   int      // of writes
	hidden  bool     // the entries show no write
}

// add logs the words of an entry in which after differs from before. They start at the word first.
func (pw *pendingWrites) add(e *entry, w Write, first int, before, after []int64) {
	for i, value := range after {
		if value != before[i] {
			w.word, w.value = int32(first+i), value
			e.writes = append(e.writes, w)
			pw.count++
		}
	}
	pw.list(e)
	if pw.count > maxPending {
		pw.undoOlderHalf(w.step)
	}
}

func (pw *pendingWrites) list(e *entry) {
	if !e.listed {
		e.listed = true
		pw.entries = append(pw.entries, e)
	}
}

// prune unlists the entries that have no writes.
func (pw *pendingWrites) prune() {
	pw.entries = slices.DeleteFunc(pw.entries, func(e *entry) bool {
		e.listed = len(e.writes) > 0
		return !e.listed
	})
}

// undoOlderHalf undoes the writes of the older half of the steps up to the given one.
func (pw *pendingWrites) undoOlderHalf(step int64) {
	oldest := step
	for _, e := range pw.entries {
		if len(e.writes) > 0 {
			oldest = min(oldest, e.writes[0].step)
		}
	}
	pw.undo(func(w *Write) bool { return w.step <= (oldest+step)/2 })
}

// apply returns an entry's base with its confirmed writes, or with all, in the memory of words.
func (pw *pendingWrites) apply(words []int64, e *entry, all bool) []int64 {
	words = append(words[:0], e.base...)
	if all && pw.hidden {
		return words
	}
	for i := range e.writes {
		if w := &e.writes[i]; all || w.confirmed {
			words[w.word] = w.value
		}
	}
	return words
}

func (pw *pendingWrites) confirm(p *Progress) {
	pw.prune()
	for _, e := range pw.entries {
		for i := range e.writes {
			if w := &e.writes[i]; !w.confirmed && (w.step < p.Step || w.shared && w.step < p.SharedStep) {
				w.confirmed, w.snapshot = true, p.Snapshot
			}
		}
	}
}

// isDelivered reports whether an entry's base includes a write, if the server made it.
func (e *entry) isDelivered(w *Write, p *Progress) bool {
	return w.confirmed && w.snapshot <= max(e.snapshot, p.Delivered)
}

func (e *entry) hasDelivered(p *Progress) bool {
	for i := range e.writes {
		if e.isDelivered(&e.writes[i], p) {
			return true
		}
	}
	return false
}

// retire hands some of an entry's writes over to the overlay.
func (pw *pendingWrites) retire(e *entry, selected func(*Write) bool) {
	pw.drop(e, func(w *Write) bool {
		done := selected(w)
		if done {
			pw.mirror.overlay.keep(e, w.word)
		}
		return done
	})
}

// drop reports whether it has dropped any write.
func (pw *pendingWrites) drop(e *entry, selected func(*Write) bool) bool {
	before := len(e.writes)
	e.writes.drop(selected)
	pw.count -= before - len(e.writes)
	return len(e.writes) < before
}

// undo drops some writes, and rebuilds their entries.
func (pw *pendingWrites) undo(selected func(*Write) bool) {
	for _, e := range pw.entries {
		if pw.drop(e, selected) {
			pw.mirror.rebuild(e)
		}
	}
	pw.prune()
}

func (pw *pendingWrites) rebuildAll() {
	for _, e := range pw.entries {
		if len(e.writes) > 0 {
			pw.mirror.rebuild(e)
		}
	}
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
	m.overlay.clear()
	for i := range m.Arrays {
		m.Arrays[i].Complete = all
	}
}

// Rewound runs a step again for check mode, on the present that it found. It passes each entity
// and region that the step changes to written, as an exact state, and then restores the present.
func (m *Mirror) Rewound(step int64, shared bool, run func(), written func(kind *rules.Kind, id uint64, state unsafe.Pointer)) {
	pw := &m.pending
	actual, count, hidden := slices.Clone(pw.entries), pw.count, pw.hidden
	writes := make([]Writes, len(actual))
	for i, e := range actual {
		writes[i] = slices.Clone(e.writes)
	}
	m.HideWrites(false)
	pw.undo(func(w *Write) bool { return !w.confirmed && (w.step > step || w.step == step && (shared || !w.shared)) })
	run()
	for _, e := range pw.entries {
		if slices.ContainsFunc(e.writes, func(w Write) bool { return !w.confirmed && w.step == step && w.shared == shared }) {
			written(e.kind, e.id, e.state)
		}
	}
	pw.undo(func(*Write) bool { return true })
	for i, e := range actual {
		e.writes = append(e.writes, writes[i]...)
		pw.list(e)
	}
	pw.count, pw.hidden = count, hidden
	pw.rebuildAll()
}
