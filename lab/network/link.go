package network

import (
	"time"

	"github.com/foretick/foretick/transport"
)

// A Rule scripts single packets for tests. It sees each packet before the
// conditions do, and gives how many copies go on (0 drops it) and any extra
// delay, of an hour at most. Later packets overtake one that it delays.
// It must not keep or change the packet.
type Rule func(packet []byte) (copies int, extra time.Duration)

// Counts are one direction's totals.
type Counts struct {
	Packets int // as given to Send
	Bytes   int // as given to Send, so without PacketOverhead
	Lost    int // packets of which no copy went on its way, for any reason
}

// A Link is a simulated connection with both of its ends. One goroutine at a
// time may use a Link and its ends.
type Link struct {
	now  Clock
	ends [2]end // by the Direction in which each sends
}

// NewLink returns an open link. Like Set, it panics if c fails Validate.
func NewLink(c Conditions, seed uint64, now Clock) *Link {
	l := &Link{now: now}
	start := now()
	l.ends[Up] = end{now: now, out: newPipe(Up, c, seed, start), peer: &l.ends[Down]}
	l.ends[Down] = end{now: now, out: newPipe(Down, c, seed, start), peer: &l.ends[Up]}
	return l
}

// Client returns the end that sends Up.
func (l *Link) Client() transport.Conn { return &l.ends[Up] }

// Server returns the end that sends Down.
func (l *Link) Server() transport.Conn { return &l.ends[Down] }

// Set changes the conditions both ways. Packets on their way keep their times,
// and a Trace that is already playing plays on. It panics if c fails Validate.
func (l *Link) Set(c Conditions) {
	l.SetDirection(Up, c)
	l.SetDirection(Down, c)
}

// SetDirection is Set for one direction, which takes half of c.RTT.
func (l *Link) SetDirection(d Direction, c Conditions) { l.ends[d].out.set(c, l.now()) }

// SetRule replaces a direction's rule. Nil removes it.
func (l *Link) SetRule(d Direction, r Rule) { l.ends[d].out.rule = r }

// Counts returns a direction's totals so far.
func (l *Link) Counts(d Direction) Counts { return l.ends[d].out.counts }

// An end is one side's transport.Conn.
type end struct {
	now  Clock
	out  *pipe
	peer *end

	goodbye        *transport.ClosedError // nil until this end closes
	goodbyeArrival time.Duration
}

func (e *end) Send(packet []byte) {
	e.out.send(packet, e.now(), e.goodbye == nil && e.peer.goodbye == nil)
}

func (e *end) Receive() ([]byte, time.Duration, error) {
	if e.goodbye != nil {
		return nil, 0, transport.ErrClosed
	}
	now, peer := e.now(), e.peer
	if peer.goodbye != nil && peer.out.len() == 0 && now >= peer.goodbyeArrival {
		return nil, 0, peer.goodbye
	}
	packet, age := peer.out.take(now)
	return packet, age, nil
}

// Close reaches the other end after the one-way delay, and is never lost.
func (e *end) Close(reason string) {
	if e.goodbye != nil {
		return
	}
	now := e.now()
	e.goodbye = &transport.ClosedError{Reason: reason[:min(len(reason), transport.MaxReason)]}
	e.goodbyeArrival = now + e.out.playback.delay(now, e.out.conditions.RTT/2)
}
