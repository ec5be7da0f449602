//go:build !js

package web

import (
	"sync"
	"time"

	"github.com/foretick/foretick/transport"
)

// linger is how long a closing connection has to deliver its reason.
const linger = time.Second

// A wire is an open WebSocket or WebTransport session. Its methods may block
// until abort is called. A write reports no error: read finds the cause.
type wire interface {
	// read delivers packets to p.conn until the wire ends, and says why.
	read(p *pump) error
	write(packet []byte, now time.Duration)
	// writeControl writes whatever the wire itself owes the other side.
	writeControl()
	writeGoodbye(reason string)
	abort()
}

// A pump does a Conn's blocking I/O on goroutines of its own, so that one slow
// peer holds up no other.
type pump struct {
	conn     *Conn
	wire     wire
	listener *Listener // nil on a client, which writes without a Flush
	wakeups  chan struct{}
	aborted  chan struct{}
	abort    func()

	mu        sync.Mutex
	outbox    transport.Queue
	scheduled bool        // the next Flush will wake the writer
	deadline  *time.Timer // of the linger; nil until hangUp
	reason    string
}

func newPump(name string, w wire, l *Listener) *pump {
	p := &pump{
		wire:     w,
		listener: l,
		wakeups:  make(chan struct{}, 1),
		aborted:  make(chan struct{}),
		outbox:   transport.NewQueue(outboxSize),
	}
	p.conn = newConn(name, p)
	p.abort = sync.OnceFunc(func() {
		w.abort()
		close(p.aborted)
		p.wake()
	})
	return p
}

// run returns once the wire is closed and the writer has stopped.
func (p *pump) run() {
	var writer sync.WaitGroup
	writer.Go(p.writeLoop)
	if err := p.wire.read(p); isFault(err) {
		// Closing over unread bytes would reset the stream and lose the reason.
		p.conn.expel(err)
		<-p.aborted
	} else {
		p.conn.end(err)
		p.abort()
	}
	writer.Wait()
}

func (p *pump) send(packet []byte) {
	p.mu.Lock()
	p.outbox.Push(packet, clock())
	scheduled := p.scheduled
	p.scheduled = true
	p.mu.Unlock()
	switch {
	case p.listener == nil:
		p.wake()
	case !scheduled:
		p.listener.schedule(p)
	}
}

func (p *pump) flush() {
	p.mu.Lock()
	p.scheduled = false
	p.mu.Unlock()
	p.wake()
}

func (p *pump) hangUp(reason string) {
	p.mu.Lock()
	p.reason, p.deadline = reason, time.AfterFunc(linger, p.abort)
	p.mu.Unlock()
	p.wake()
}

func (p *pump) wake() {
	select {
	case p.wakeups <- struct{}{}:
	default:
	}
}

func (p *pump) writeLoop() {
	for range p.wakeups {
		if hungUp := p.drain(); hungUp {
			p.wire.writeGoodbye(p.reason)
			<-p.aborted
			p.deadline.Stop()
			return
		}
		select {
		case <-p.aborted:
			return
		default:
			p.wire.writeControl()
		}
	}
}

// drain writes the outbox, but for packets that a blocked write has left stale.
func (p *pump) drain() (hungUp bool) {
	for {
		p.mu.Lock()
		packet, at := p.outbox.Pop()
		hungUp = p.deadline != nil
		p.mu.Unlock()
		if packet == nil {
			return hungUp
		}
		if now := clock(); now-at <= staleAfter {
			p.wire.write(packet, now)
		}
	}
}
