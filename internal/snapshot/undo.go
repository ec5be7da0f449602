package snapshot

import (
	"slices"

	"github.com/foretick/foretick/internal/delta"
)

// An undoLog holds the words of a wide history: the newest state in full, and for each
// row what turns it into the row before.
type undoLog struct {
	newest Row
	// entries is read from its end. A row's entry is a 0 and then runs. A run is the
	// earlier values of consecutive words, and then their first index and their count.
	entries []int64
}

const countBits = 32

// add makes words the newest state. rows is how many states the history then has.
func (u *undoLog) add(words []int64, rows int) {
	newest := u.newest.Words()
	if rows > 1 {
		u.reserve(1, rows-2)
		u.entries = append(u.entries, 0)
		delta.ChangedRuns(newest, words, func(first, end int) {
			u.reserve(end-first+1, rows-1)
			u.entries = append(append(u.entries, newest[first:end]...), int64(first)<<countBits|int64(end-first))
		})
	}
	copy(newest, words)
}

// reserve makes room for n more words. If that is lacking, it drops all but the last
// entries, and leaves half as much again free so that it seldom has to.
func (u *undoLog) reserve(n, kept int) {
	if len(u.entries)+n <= cap(u.entries) {
		return
	}
	start := len(u.entries)
	for range kept {
		start = u.undo(nil, start)
	}
	u.entries = u.entries[:copy(u.entries, u.entries[start:])]
	if needed := len(u.entries) + n; cap(u.entries) < needed+needed/4 || cap(u.entries) > 8*needed {
		u.entries = append(make([]int64, 0, needed+needed/2), u.entries...)
	}
}

// undo applies the entry that ends at end to words, unless that is nil. It returns the entry's start.
func (u *undoLog) undo(words []int64, end int) int {
	for end--; u.entries[end] != 0; end-- {
		first, count := u.entries[end]>>countBits, int(uint32(u.entries[end]))
		end -= count
		if words != nil {
			copy(words[first:], u.entries[end:end+count])
		}
	}
	return end
}

// rebuild returns the state that is i before the newest.
func (u *undoLog) rebuild(i int, buffers *Buffers) []int64 {
	words, end := u.newest.Words(), len(u.entries)
	for ; i > 0 && u.entries[end-1] == 0; i-- { // A repeat changes nothing, and needs no copy.
		end--
	}
	if i > 0 {
		words = buffers.copyOf(words)
	}
	for range i {
		end = u.undo(words, end)
	}
	return words
}

func (u *undoLog) clone() *undoLog { return &undoLog{slices.Clone(u.newest), slices.Clone(u.entries)} }

// Buffers is the memory in which the earlier states of wide histories are rebuilt. A state
// lasts until eight more have been, which is enough to draw a rider between two bases.
type Buffers struct {
	all  [8][]int64
	last uint
}

// copyOf returns a copy of words in the next buffer.
func (b *Buffers) copyOf(words []int64) []int64 {
	b.last = (b.last + 1) % uint(len(b.all))
	b.all[b.last] = append(b.all[b.last][:0], words...)
	return b.all[b.last]
}
