package journal

import (
	"slices"

	"github.com/foretick/foretick/internal/delta"
)

// This file records a wide State or Row as its changes from the last of that type and entity.

// rowFields is how many fields of a Row come before its words.
const rowFields = 2

// lastFields holds the fields of an entity's last State, and then of its last Row at each level.
type lastFields [1 + Gap - Row][]int64

// Changes remembers the last wide State and Rows of each entity. Its zero value is ready.
type Changes struct {
	last map[int64]*lastFields // by entity
}

// Shorten replaces the log's last record, a State or a Row, by its changes if it is wide.
func (c *Changes) Shorten(l *Log) {
	r, _ := First(l.Words[l.last:])
	place, words := 0, len(r.Fields)
	if r.Type != State {
		place, words = 1+int(r.Type-Row), words-rowFields
	}
	if !delta.IsWide(words) {
		return
	}
	last := &c.of(r.Key)[place]
	if *last == nil {
		*last = slices.Clone(r.Fields)
		return
	}
	start := l.last
	if r.Type == State {
		l.Add(StateChange, r.Key)
	} else {
		l.Add(RowChange, r.Key, int64(r.Type-Row))
	}
	l.AddChanges(*last, r.Fields)
	l.Words = l.Words[:start+copy(l.Words[start:], l.Words[l.last:])]
	l.last = start
}

// AddChanges extends the log's last record by the runs that turn last into fields, and applies them to last.
func (l *Log) AddChanges(last, fields []int64) {
	delta.ChangedRuns(last, fields, func(first, end int) {
		f := l.Extend(2 + end - first)
		f[0], f[1] = int64(first), int64(end-first)
		copy(f[2:], fields[first:end])
		copy(last[first:], fields[first:end])
	})
}

func (c *Changes) of(entity int64) *lastFields {
	if c.last == nil {
		c.last = map[int64]*lastFields{}
	}
	if c.last[entity] == nil {
		c.last[entity] = new(lastFields)
	}
	return c.last[entity]
}

// Forget goes with an entity's Despawn record.
func (c *Changes) Forget(entity int64) { delete(c.last, entity) }

// ApplyChanges applies the runs of a StateChange or a RowChange to the fields that they
// follow. It reports whether they were well formed.
func ApplyChanges(fields, runs []int64) bool {
	for len(runs) >= 2 {
		first, count := uint64(runs[0]), uint64(runs[1])
		runs = runs[2:]
		if count > uint64(len(runs)) || first > uint64(len(fields)) || first+count > uint64(len(fields)) {
			return false
		}
		runs = runs[copy(fields[first:], runs[:count]):]
	}
	return len(runs) == 0 && len(fields) > 0
}
