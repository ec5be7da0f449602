package transport

import (
	"sync"
	"time"
)

// pairQueue is the most packets that wait at one end of a Pair.
const pairQueue = 512

// Pair returns two Conns joined in memory, for a single player or for the one
// who hosts. They may be used from different goroutines. Packets arrive at
// once, in order and with age 0; past 512 unread, new ones are dropped.
func Pair() (a, b Conn) {
	mu := new(sync.Mutex)
	left, right := &pairEnd{mu: mu}, &pairEnd{mu: mu}
	left.other, right.other = right, left
	return left, right
}

type pairEnd struct {
	mu    *sync.Mutex // shared by both ends
	other *pairEnd

	ring        [pairQueue][]byte
	head, count int
	lent        []byte   // what Receive last returned
	spare       [][]byte // buffers to use again
	ended       error
}

func (e *pairEnd) Send(packet []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	to := e.other
	if len(packet) == 0 || len(packet) > MaxPacket || to.ended != nil || to.count == pairQueue {
		return
	}
	to.ring[(to.head+to.count)%pairQueue] = append(to.emptyBuffer(), packet...)
	to.count++
}

func (e *pairEnd) emptyBuffer() []byte {
	last := len(e.spare) - 1
	if last < 0 {
		return make([]byte, 0, MaxPacket)
	}
	buffer := e.spare[last]
	e.spare = e.spare[:last]
	return buffer[:0]
}

func (e *pairEnd) Receive() ([]byte, time.Duration, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.count == 0 {
		return nil, 0, e.ended
	}
	if e.lent != nil {
		e.spare = append(e.spare, e.lent)
	}
	e.lent = e.ring[e.head]
	e.head = (e.head + 1) % pairQueue
	e.count--
	return e.lent, 0, nil
}

func (e *pairEnd) Close(reason string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended, e.count = ErrClosed, 0
	if e.other.ended == nil {
		e.other.ended = &ClosedError{Reason: reason[:min(len(reason), MaxReason)]}
	}
}
