package session

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// An honest client sends a packet a tick. The server reads packetsPerTick
	// for each tick that is due, and packetBurst more; the rest wait in the transport.
	packetsPerTick = 2
	packetBurst    = 64
	// messageRate is how many messages a second a client gets through.
	messageRate = 200
	// The most bytes of a snapshot that its events take, and its reliable data in all.
	eventRoom  = 600
	streamRoom = 1000
	// A client that talks but does not listen gets deafnessSlack longer than a
	// silent one. That is checked once in deafnessChecks snapshots.
	deafnessSlack  = 5 * time.Second
	deafnessChecks = 16
)

var errDeaf = smallfmt.Errorf("%w: the client does not acknowledge what it is sent", ErrTimeout)

// A report is about the packet that came closest to being late since the last snapshot.
type report struct {
	fresh   bool
	seq     int64
	arrived time.Duration
	margin  time.Duration // math.MaxInt64 if it brought no new command
}

func (p *Peer) receive(dt time.Duration, ticksDue int64) {
	if p.IsBot() {
		return
	}
	s := p.server
	for range packetBurst + packetsPerTick*ticksDue {
		if p.Err != nil {
			return
		}
		packet, age, err := p.conn.Receive()
		if err != nil {
			p.lose(err)
		}
		if packet == nil {
			break
		}
		s.in.Reset(packet)
		if p.read(&s.in, max(0, s.now-age)); s.in.Failed() {
			p.End(errMalformed)
		}
	}
	p.messageCredit = min(p.messageCredit+messageRate*dt.Seconds(), messageRate)
	p.deliverMessages()
	if s.timedOut(p.lastHeard) {
		p.End(timeoutAfter(s.Timeout, p.broken))
	}
}

func (p *Peer) read(r *bits.Reader, arrived time.Duration) {
	kind := r.Read(8)
	if kind == ticketPacket {
		return
	}
	// The next packet repeats all that one that was overtaken could bring.
	seq := snapshot.Expand(r.Read(seqBits), seqBits, p.lastSeq)
	if p.lastSeq == 0 && seq <= 0 {
		seq += 1 << seqBits // a client that resumes has counted for long
	}
	if seq <= p.lastSeq {
		return
	}
	p.lastSeq = seq
	margin := time.Duration(math.MaxInt64)
	switch {
	case kind == helloPacket:
		p.readHello(r)
	case kind == inputPacket && p.ID != 0:
		margin, p.lastHeard = p.readInput(r, arrived), p.server.now
		p.server.revoke(&p.spent)
	default:
		r.Fail()
	}
	if !p.report.fresh || margin <= p.report.margin {
		p.report = report{true, seq, arrived, margin}
	}
}

func (p *Peer) readInput(r *bits.Reader, arrived time.Duration) (margin time.Duration) {
	s := p.server
	p.ack.Read(r, s.Hub.Now(), s.Game.History)
	held := time.Duration(r.Read(8))
	if r.Failed() {
		return 0
	}
	if held == snapshot.Unknown {
		held = -1
	}
	p.Viewer.Acknowledge(&p.ack, arrived, held*time.Millisecond)
	p.Guard.Packet(arrived, p.Viewer.Acked())
	p.events.ReadAck(r, s.now)
	p.messages.ReadAck(r, s.now)
	p.incoming.Read(r)
	if r.Bool() && p.events.Idle() {
		p.queueCounts()
	}
	margin, hasNew := p.Inbox.Read(r, arrived, func(c *command.Command) {
		p.Guard.Check(&c.View, c.Start, c.End, arrived, p.Viewer.Believable(c.View.Snapshot))
	})
	if !hasNew {
		return math.MaxInt64
	}
	return margin
}

func (p *Peer) queueCounts() {
	w, counts := p.server.startRecord(countsRecord), p.Inbox.Counts()
	for _, n := range counts.All() {
		w.Uint(uint64(*n), 4)
	}
	p.queueEvent()
}

func (p *Peer) deliverMessages() {
	s := p.server
	for ; p.messageCredit >= 1 && p.Err == nil; p.messageCredit-- {
		record, err := p.incoming.Next()
		if err != nil {
			p.End(err)
		}
		if record == nil {
			return
		}
		s.in.Reset(record)
		if kind := s.readValue(&s.in, schema.Message, s.delivered); kind == nil {
			p.End(errMalformed)
		} else if handler := s.Message[kind.Index]; handler != nil {
			handler(p, s.delivered[kind.Index])
			s.ran("Receive", kind)
		}
	}
}

func (p *Peer) sendSnapshot() {
	s := p.server
	if e := p.focus(); e != nil {
		p.Viewer.LookFromEntity(e)
	}
	p.Viewer.Update()
	p.Owner.Forget(p.Owner.Next)
	if !p.IsBot() && s.Timeout > 0 && s.Hub.Now()%deafnessChecks == 0 && p.Viewer.Deaf(s.Timeout+deafnessSlack) {
		p.End(errDeaf)
	}
	if p.IsBot() || p.Err != nil {
		return
	}
	s.header = snapshot.Header{
		Number: uint32(snapshot.Low(s.Hub.Now(), snapshot.NumberBits)), SettledAge: p.Viewer.SettledAge(), Lean: p.Viewer.Lean(),
		StepsDue: uint8(s.step - p.Owner.Next), Command: uint16(p.Inbox.Counts().Received),
		Echo: uint16(p.report.seq), Held: snapshot.Unknown, Margin: snapshot.NoMargin,
		Streams: p.incoming.OwesAck() || !p.events.Idle() || !p.messages.Idle(),
	}
	if p.report.fresh {
		s.header.Held = heldByte(s.now - p.report.arrived)
		if p.report.margin != math.MaxInt64 {
			s.header.Margin = int16(min(max(p.report.margin.Milliseconds(), -math.MaxInt16), math.MaxInt16))
		}
	}
	p.report.fresh = false
	s.out.Reset()
	messageRoom := p.Viewer.Begin(s.now)
	if s.header.Streams {
		patience := s.patience(p.Viewer.Flow.RoundTrip)
		p.incoming.WriteAck(&s.out)
		p.events.Write(&s.out, eventRoom, s.now, patience)
		p.messages.Write(&s.out, min(messageRoom, streamRoom-s.out.Len()/8-link.SegmentOverhead), s.now, patience)
	}
	if s.Shared != nil {
		s.out.Uint(uint64(s.step-s.Shared.Next), 0)
	}
	p.Viewer.Write(&s.out, emitter{p}, s.now)
}

// An emitter puts the header on each part of a peer's snapshot.
type emitter struct{ *Peer }

func (p emitter) Emit(part int, last bool, body *bits.Writer) {
	s := p.server
	s.header.Part, s.header.Last = part, last
	s.packet = body.AppendTo(s.header.Append(s.packet[:0]))
	p.conn.Send(s.packet)
	s.header.Streams = false
}
