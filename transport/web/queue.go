package web

import "time"

// A queue is a ring of stamped packets. When full it drops the oldest, which a
// game needs least. Buffers grow on first use and are then reused.
type queue struct {
	slots       []slot
	head, count int
	lent        []byte // what pop last returned, out of push's reach
}

type slot struct {
	packet []byte
	at     time.Duration
}

func newQueue(size int) queue { return queue{slots: make([]slot, size)} }

func (q *queue) push(packet []byte, at time.Duration) {
	s := &q.slots[(q.head+q.count)%len(q.slots)]
	s.packet, s.at = append(s.packet[:0], packet...), at
	if q.count == len(q.slots) {
		q.head = (q.head + 1) % len(q.slots)
	} else {
		q.count++
	}
}

// pop returns the oldest packet, valid until the next pop, or nil.
func (q *queue) pop() (packet []byte, at time.Duration) {
	if q.count == 0 {
		return nil, 0
	}
	s := &q.slots[q.head]
	q.lent, s.packet = s.packet, q.lent
	q.head = (q.head + 1) % len(q.slots)
	if q.count--; q.count == 0 {
		q.head = 0 // a queue that keeps up only ever fills its first slots
	}
	return q.lent, s.at
}
