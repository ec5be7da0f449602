package replay

import (
	"slices"

	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/rules"
)

// isQueuedAsChanges leaves out regions, since there are many and each is seldom sent.
func isQueuedAsChanges(kind *rules.Kind, words int) bool {
	return delta.IsWide(words) && kind.Grid == nil
}

// wideStates holds the last wide state in each slot. Its zero value is ready.
type wideStates struct {
	states map[slot][]int64
	words  int // of them all
}

// of returns a slot's state, which starts as zeros whenever its size changes.
func (w *wideStates) of(at slot, size int) []int64 {
	if w.states == nil {
		w.states = map[slot][]int64{}
	}
	if had := len(w.states[at]); had != size {
		w.states[at] = make([]int64, size)
		w.words += size - had
	}
	return w.states[at]
}

func (w *wideStates) clone() wideStates {
	c := wideStates{make(map[slot][]int64, len(w.states)), w.words}
	for at, state := range w.states {
		c.states[at] = slices.Clone(state)
	}
	return c
}
