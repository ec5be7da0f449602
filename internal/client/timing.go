package client

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// keepAlive is the longest that a running client goes without sending.
	keepAlive = 150 * time.Millisecond
	// lossMemory is about how many snapshots the share lost is taken over.
	lossMemory = 100
)

// A Timing measures the link, and steers the client's two clocks by that: the input lead,
// and the render clock that gives the interpolation delay.
type Timing struct {
	Now       time.Duration // the sum of the frames
	RoundTrip time.Duration
	Margin    time.Duration // by which its input last beat its tick
	Loss      float64
	Lost      int64 // snapshots
	Render    clock.Render

	rates      clock.Rates
	lead       clock.InputLead
	uplink     uplink
	seq        int64        // of the last packet sent
	sent       []sentPacket // a ring, by seq
	sentAt     time.Duration
	sentTick   int64 // the last tick whose steps have all been sent
	heldBack   bool  // the next packet is late by choice, so its margin means nothing
	hasGap     bool  // the server lacks commands from before the packet that it last echoed
	echo       uint16
	echoAt     time.Duration // when the server first echoed that packet
	snapshotAt time.Duration // when the newest snapshot arrived
}

type sentPacket struct {
	seq     int64
	at      time.Duration
	mark    float64 // for the input lead
	command uint16  // the low bits of the newest command sent by then
	hasNew  bool    // it has a command that was not sent before
}

func newTiming(rates clock.Rates) Timing {
	return Timing{
		rates: rates, lead: clock.NewInputLead(rates), Render: clock.NewRender(rates), uplink: newUplink(),
		sentAt: -keepAlive, sent: make([]sentPacket, rates.TickAt(command.Horizon)),
	}
}

// snapshotArrived takes the header of snapshot n, which follows some that were lost.
func (t *Timing) snapshotArrived(h *snapshot.Header, n, lost int64, at time.Duration) {
	if lost > 0 && t.Loss < cleanLoss {
		t.uplink.expectLoss(at + onsetMemory)
	}
	if lost > 0 {
		t.Lost += lost
		t.Loss = 1 - (1-t.Loss)*math.Pow(1-1.0/lossMemory, float64(lost))
	}
	t.Loss *= 1 - 1.0/lossMemory
	t.snapshotAt = at
	t.Render.Arrive(n, at)
	t.readEcho(h, n, at)
	// No client can be behind a snapshot, unless its clock has lost time.
	lastTickStart := (n*t.rates.TicksPerSnapshot - 1) * t.rates.StepsPerTick
	if t.RoundTrip > 0 && (!t.lead.Started() || t.lead.Position(at) < float64(lastTickStart)) {
		t.lead.Start(n, at, t.RoundTrip)
		clear(t.sent)
	}
}

// readEcho takes what snapshot n says of one of the client's packets.
func (t *Timing) readEcho(h *snapshot.Header, n int64, at time.Duration) {
	if h.Echo != t.echo {
		t.echo, t.echoAt = h.Echo, at
	}
	seq := t.seq - int64(uint16(t.seq)-h.Echo)
	if seq <= 0 || t.packet(seq).seq != seq {
		return
	}
	packet := t.packet(seq)
	if h.Held != snapshot.Unknown {
		held := time.Duration(h.Held) * time.Millisecond
		sample := max(1, at-packet.at-held)
		t.uplink.measure(delay{t.rates.SnapshotTime(n) - held - packet.at, sample}, packet.at, at)
		if t.RoundTrip == 0 {
			t.RoundTrip = sample
		}
		// One packet that waited through an outage must not stand for the link.
		t.RoundTrip += (min(sample, 2*t.RoundTrip+command.MaxFrame) - t.RoundTrip) / 8
	}
	if h.Margin != snapshot.NoMargin && packet.hasNew {
		t.Margin = time.Duration(h.Margin) * time.Millisecond
		t.lead.Report(at, packet.mark, t.Margin)
	}
	t.hasGap = int16(packet.command-h.Command) > 0
	if t.hasGap || t.Margin < -longWait {
		t.uplink.expectLoss(at + lossyMemory)
	}
}

func (t *Timing) packet(seq int64) *sentPacket { return &t.sent[seq%int64(len(t.sent))] }

// sendIsDue reports whether a packet should go, given the last tick whose steps are all made.
func (t *Timing) sendIsDue(tick int64) bool {
	blocked := t.blocked()
	t.heldBack = t.heldBack || tick != t.sentTick && blocked
	return tick != t.sentTick && !blocked && !t.backsOff(tick) || t.Now-t.sentAt >= keepAlive
}

// blocked reports whether snapshots show that packets have long stopped reaching the server.
// More of them would only lengthen the queue that they may be in.
func (t *Timing) blocked() bool {
	const long = command.MaxWait + keepAlive
	return t.lead.Started() && t.snapshotAt-t.echoAt > long && t.Now-t.snapshotAt < long
}

// backsOff reports whether a tick's commands wait for a later tick's packet, because packets
// are queueing. Most of a packet is headers, so fewer packets are fewer bytes.
func (t *Timing) backsOff(tick int64) bool {
	return t.uplink.queue.standing && (tick == t.sentTick+1 || t.Now-t.sentAt < t.uplink.interval())
}

// redundancy returns how the next packet repeats commands. While packets are not reaching
// the server, any one may be the only one that does, so each is full.
func (t *Timing) redundancy() command.Redundancy {
	r := command.Redundancy{Copies: t.uplink.copies(t.Now, t.Loss, t.tooLateRepeats()), Early: t.lead.Early()}
	if t.snapshotAt-t.echoAt > keepAlive {
		r.Copies = command.MaxCopies
	}
	r.Thin = t.Now < t.uplink.thinUntil && !t.hasGap // Otherwise a longer queue makes larger packets.
	r.Sparse = t.uplink.queue.deep && !t.hasGap
	return r
}

// tooLateRepeats returns how many fewer packets can fill a gap, once the client has heard
// of it, than arrive within MaxWait. It is 0 unless the round trip is very long, or steps very short.
func (t *Timing) tooLateRepeats() int {
	heardAfter := t.RoundTrip + t.rates.SnapshotTime(1)
	longer := command.MaxGapWait(t.rates) - command.MaxWait
	return int(t.rates.TickAt(min(max(heardAfter-longer, 0), command.MaxWait)))
}

// nextPacket numbers a packet that is about to be sent.
func (t *Timing) nextPacket() int64 {
	t.seq++
	*t.packet(t.seq) = sentPacket{seq: t.seq, at: t.Now}
	return t.seq
}

// markNewCommand says that the last packet has a new command from the given step on.
func (t *Timing) markNewCommand(step int64, dt time.Duration) {
	if packet := t.packet(t.seq); !t.heldBack {
		packet.mark, packet.hasNew = t.lead.Mark(t.Now, min(dt, command.MaxFrame), step), true
	}
}
