package host

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foretick/foretick/transport"
)

// ports share the listeners among the rooms. A room polls and flushes on its own
// goroutine, so that a tick wakes no other, unless another room has just done it.
type ports struct {
	wake   func() // the host's loop
	unsent atomic.Bool

	// Both locks guard listeners; either is enough to read it.
	listeners []transport.Listener
	flushing  sync.Mutex
	polling   sync.Mutex
	polled    time.Time
	accepted  []*arrival
}

func (p *ports) open(listeners []transport.Listener, wake func()) {
	p.listeners, p.wake = listeners, wake
}

func (p *ports) exposed() bool {
	return slices.ContainsFunc(p.listeners, func(l transport.Listener) bool { return isExposed(l) && !isOpen(l) })
}

// poll sees to it that all that arrived before a moment is read. It reports
// whether that was still to do.
func (p *ports) poll(moment time.Time) bool {
	p.polling.Lock()
	defer p.polling.Unlock()
	if p.polled.After(moment) {
		return false
	}
	p.polled = time.Now()
	for _, l := range p.listeners {
		l.Poll()
		for conn := l.Accept(); conn != nil; conn = l.Accept() {
			p.accepted = append(p.accepted, &arrival{conn: conn, exposed: isExposed(conn) && !isOpen(l), at: p.polled})
			p.wake()
		}
	}
	return true
}

// moveAccepted appends the new connections to waiting.
func (p *ports) moveAccepted(waiting []*arrival) []*arrival {
	p.polling.Lock()
	defer p.polling.Unlock()
	waiting, p.accepted = append(waiting, p.accepted...), nil
	return waiting
}

// flush never waits for another. One that is under way goes round again for it,
// and then leaves the rest to the host's loop, so that no room works long for others.
func (p *ports) flush() {
	p.unsent.Store(true)
	for range 2 {
		if !p.tryFlush() || !p.unsent.Load() {
			return
		}
	}
	p.wake()
}

func (p *ports) tryFlush() bool {
	if !p.flushing.TryLock() {
		return false
	}
	defer p.flushing.Unlock()
	p.unsent.Store(false)
	for _, l := range p.listeners {
		l.Flush()
	}
	return true
}

// close also puts the listeners out of reach of a hung room that wakes.
func (p *ports) close() (err error) {
	p.polling.Lock()
	defer p.polling.Unlock()
	p.flushing.Lock()
	defer p.flushing.Unlock()
	for _, a := range p.accepted {
		a.conn.Close(StopReason)
	}
	for _, l := range p.listeners {
		err = errors.Join(err, l.Close())
	}
	p.listeners, p.accepted = nil, nil
	return err
}
