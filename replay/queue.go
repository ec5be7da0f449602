package replay

import (
	"slices"

	"github.com/foretick/foretick/internal/journal"
)

// A queue is a log that is read from its front.
type queue struct {
	journal.Log
	start int
}

func (q *queue) len() int { return len(q.Words) - q.start }

func (q *queue) first() journal.Record {
	r, _ := journal.First(q.Words[q.start:])
	return r
}

// pop returns the first record, valid until the next tidy.
func (q *queue) pop() journal.Record {
	r := q.first()
	q.start += r.Size()
	return r
}

func (q *queue) tidy() { q.Words, q.start = q.Words[:copy(q.Words, q.Words[q.start:])], 0 }

func (q *queue) clone() queue { return queue{Log: journal.Log{Words: slices.Clone(q.Words[q.start:])}} }
