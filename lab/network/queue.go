package network

import (
	"time"

	"github.com/foretick/foretick/transport"
)

// A flight is a packet and the time at which it arrives.
type flight struct {
	arrival time.Duration
	packet  []byte
}

// A queue holds packets in order of arrival, and reuses their buffers.
type queue struct {
	flights []flight // those before head have been taken
	head    int
	spare   [][]byte
	lent    []byte // what take last returned
}

func (q *queue) len() int { return len(q.flights) - q.head }

func (q *queue) full() bool { return q.len() >= MaxQueued }

// add keeps a copy of packet, behind any that arrive at the same time.
func (q *queue) add(packet []byte, arrival time.Duration) {
	if q.head > q.len() {
		q.flights = append(q.flights[:0], q.flights[q.head:]...)
		q.head = 0
	}
	// Nearly every packet belongs at the back or close to it.
	i := len(q.flights)
	q.flights = append(q.flights, flight{})
	for ; i > q.head && q.flights[i-1].arrival > arrival; i-- {
		q.flights[i] = q.flights[i-1]
	}
	q.flights[i] = flight{arrival, append(q.buffer(), packet...)}
}

func (q *queue) buffer() []byte {
	last := len(q.spare) - 1
	if last < 0 {
		return make([]byte, 0, transport.MaxPacket)
	}
	buffer := q.spare[last]
	q.spare = q.spare[:last]
	return buffer[:0]
}

// take returns the first packet that has arrived by now and its age, or nil.
// The bytes are valid until the next take.
func (q *queue) take(now time.Duration) ([]byte, time.Duration) {
	if q.len() == 0 || q.flights[q.head].arrival > now {
		return nil, 0
	}
	if q.lent != nil {
		q.spare = append(q.spare, q.lent)
	}
	first := q.flights[q.head]
	q.head++
	q.lent = first.packet
	return first.packet, now - first.arrival
}
