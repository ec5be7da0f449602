package client

import (
	"errors"
	"math"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/wire"
	"github.com/foretick/foretick/transport"
)

const (
	// maxPacketsPerFrame bounds a frame's work. The rest wait in the transport.
	maxPacketsPerFrame = 8192
	maxPacketsPerTick  = 16
	// closeCopies is the fewest packets that Close sends at once, in case no frame follows.
	closeCopies = 3
	// maxFirstTick keeps a client's arithmetic from overflowing: 50 years at 10 per second.
	maxFirstTick = 1 << 34
)

// A Connection is the Source of live play. It reads the server's packets, turns frames
// into commands and views, and sends those.
type Connection struct {
	Join   Join
	Socket Socket
	Timing Timing
	Audit  func(command.Counts) // set while the server is being asked for them

	Downlink Downlink

	NoInterpolation, Linear bool
	Delay                   time.Duration // 0 adapts

	client    *Client
	buffers   wire.Buffers
	fragments snapshot.Reassembler
	acks      link.AckWindow
	streams   wire.ClientStreams
	ownParts  uint32 // of the newest snapshot, those that may hold predicted entities
	isFull    bool   // the newest snapshot has as many parts as one can
	end       closeState
	inFrame   bool
}

// Connect makes a transport the client's source. It joins in its first frames.
func Connect(c *Client, conn transport.Conn) *Connection {
	co := &Connection{
		client: c, Join: Join{digest: wire.NewDigest(c.Game.Lines)}, Socket: Socket{conn: conn, Timeout: c.Game.Timeout},
		Timing: newTiming(c.Game.Rates), Delay: c.Game.Delay,
	}
	c.Source = co
	return co
}

// Playing reports whether the client has a picture, and has not left.
func (co *Connection) Playing() bool {
	return co.client.Err == nil && co.end.cause == nil && !co.end.leaving && co.client.Display.View().Snapshot != 0 &&
		!co.client.awaitsFirstLevel()
}

// Frame implements Source.
func (co *Connection) Frame(dt time.Duration, input unsafe.Pointer) {
	c := co.client
	co.inFrame = true
	co.Timing.Now += dt
	co.receive()
	co.Downlink.measure(co.Timing.Now, &co.Socket)
	co.checkTimeouts()
	switch {
	case co.end.cause != nil && co.end.closing:
		c.Display.drawStopped(afterAllSamples, co.acks.Newest, co.acks.Parts())
		c.Events.CancelAllBefore(math.MaxInt64)
	case co.end.cause != nil:
	case co.end.stopped() && c.Display.View().Snapshot != 0:
		c.Display.drawStopped(co.advanceRenderClock(dt), co.acks.Newest, co.acks.Parts())
	case co.Timing.lead.Started() && !co.end.stopped():
		co.play(dt, input)
	}
	co.loadLevel(dt)
	co.sendIfDue(dt)
	co.runHandlers()
}

func (co *Connection) runHandlers() {
	c := co.client
	if err := c.Events.RunHandlers(co.end.cause != nil); err != nil {
		co.disconnect(err)
	}
	c.Err = co.end.cause
	co.inFrame = false
}

// play reconciles, makes the frame's steps, and draws the view after them.
func (co *Connection) play(dt time.Duration, input unsafe.Pointer) {
	p, display, lead := &co.client.Prediction, &co.client.Display, &co.Timing.lead
	p.Reconcile()
	lead.Advance(dt)
	self := int64(math.Ceil(lead.Position(co.Timing.Now) * view.StepUnit))
	end := max(p.Own.Next, p.Predictors[0].Next, (self+view.StepUnit-1)/view.StepUnit)
	if seen := display.View(); seen.Snapshot != 0 {
		p.Commands.Frame(input, *seen, p.Own.Next, end, dt)
	}
	p.RunTo(end)
	display.Draw(view.View{
		Time: co.advanceRenderClock(dt), Self: max(self, (end-1)*view.StepUnit+1),
		Snapshot: co.acks.Newest, Parts: co.acks.Parts(), Linear: co.Linear,
	})
}

// advanceRenderClock returns the View.Time to draw.
func (co *Connection) advanceRenderClock(dt time.Duration) int64 {
	t := &co.Timing
	if co.NoInterpolation {
		return view.TimeAt(t.rates, t.Render.Skip())
	}
	return view.TimeAt(t.rates, t.Render.Advance(t.Now, dt, co.Delay))
}

func (co *Connection) receive() {
	for i := 0; i < maxPacketsPerFrame && co.end.cause == nil; i++ {
		packet, age, err := co.Socket.receive(co.Timing.Now)
		if err != nil && co.canReconnect() && !wire.IsDeliberate(err) {
			co.Socket.drop(err)
		} else if err != nil {
			co.disconnect(err)
		}
		if packet == nil {
			return
		}
		if !co.read(packet, co.Timing.Now-age) {
			co.disconnect(wire.ErrMalformed)
		}
	}
}

// read reports whether a packet was well formed.
func (co *Connection) read(packet []byte, arrived time.Duration) (ok bool) {
	r := &co.buffers.In
	if len(packet) > 0 && packet[0] == snapshot.FragmentPacket {
		if packet, ok = co.fragments.Add(packet); packet == nil {
			return ok
		}
	}
	if header, body, ok := snapshot.ParseHeader(packet); ok {
		r.Reset(body)
		co.readSnapshot(r, &header, arrived)
	} else {
		r.Reset(packet)
		co.readAnswer(r)
	}
	return !r.Failed()
}

func (co *Connection) canReconnect() bool {
	return co.Socket.Dial != nil && co.Join.Secret != (wire.Secret{}) && co.Timing.lead.Started()
}

// checkTimeouts ends a connection that is silent, or whose last delivery has stalled.
// Before that, it tries to reconnect.
func (co *Connection) checkTimeouts() {
	now, outgoing := co.Timing.Now, &co.streams.Outgoing
	if !co.Join.Sent {
		co.Socket.lastHeard = now // A first frame may come long after NewClient.
	}
	err := co.Socket.silentFor(co.Socket.Timeout, now)
	switch {
	case err != nil:
	case co.end.closing:
		err = co.Socket.silentFor(wire.CloseStall, now)
	case co.end.leaving && co.end.timer.Expired(now, int64(outgoing.Backlog())) && !outgoing.Idle():
		err = ErrLeft
	}
	if err != nil {
		co.disconnect(err)
	} else if co.end.cause == nil && co.canReconnect() {
		co.Socket.reconnectIfDue(now)
	}
}

// readAnswer reads the server's answer to a hello.
func (co *Connection) readAnswer(r *bits.Reader) {
	c := co.client
	switch r.Read(8) {
	case wire.WelcomePacket:
		welcome := wire.ReadWelcome(r)
		if co.Socket.Reconnecting {
			co.streams.Outgoing.Rewind() // What went on the last connection is probably lost.
		}
		co.Join.Secret, co.Socket.Reconnecting, co.Socket.broken = welcome.Secret, false, nil
		if first := welcome.FirstSnapshot; welcome.PlayerID == 0 || first == 0 || first > maxFirstTick/c.Game.TicksPerSnapshot {
			r.Fail()
		} else if c.ID == 0 {
			c.setID(welcome.PlayerID)
			co.acks = link.NewAckWindow(c.Game.History, first)
		}
	case wire.RefusalPacket:
		refusal, err := wire.ReadRefusal(r, &co.Join.digest)
		if !co.end.stopped() {
			co.Join.Refusal = refusal
		}
		co.disconnect(err)
	default:
		r.Fail()
	}
}

// readSnapshot reads one part of a snapshot, unless that is a copy or was overtaken.
func (co *Connection) readSnapshot(r *bits.Reader, h *snapshot.Header, arrived time.Duration) {
	c, s := co.client, &co.client.Snapshots
	id := snapshot.NewPacketID(snapshot.Expand(uint64(h.Number), snapshot.NumberBits, co.acks.Newest), h.Part)
	if c.ID == 0 || !co.acks.Wants(id) {
		return
	}
	if id.Snapshot() > co.acks.Newest {
		co.beginSnapshot(h, id.Snapshot(), arrived)
	}
	co.acks.Add(id, h.Last)
	co.end.closing = co.end.closing || h.Closing
	co.isFull = co.isFull || h.Part == snapshot.MaxParts-1
	if h.Part == 0 || h.Streams {
		co.readStreams(r, h)
	}
	co.takeLevel(h.Loading)
	if h.Part == 0 && c.Game.Shares {
		s.SharedStep = s.Step + int64(h.StepsDue) - int64(r.Count(0, int(h.StepsDue)))
	}
	if ownEnded := s.Decoder.Read(r, id, h.SettledAge); ownEnded {
		co.ownParts &= id.Part() | (id.Part() - 1)
	}
	if s.Decoder.Paced() {
		co.Downlink.markLimited(arrived)
	}
	behind := s.Decoder.OwnBehind()
	if !r.Failed() && co.ownParts&^co.acks.Parts() == 0 && !behind {
		s.OwnArrived()
	}
	if !r.Failed() && co.acks.Parts() == snapshot.AllParts && s.Complete(h.Lean, co.isFull || behind) && !behind && !co.end.closing {
		s.RunHandlers()
	}
}

func (co *Connection) beginSnapshot(h *snapshot.Header, n int64, arrived time.Duration) {
	c, lost := co.client, int64(0)
	if c.Snapshots.Count > 0 {
		lost = n - co.acks.Newest - 1
	}
	if h.Echo != co.Timing.echo {
		co.Socket.unanswered = 0
	}
	if h.SettledAge != snapshot.Unknown {
		co.acks.Settle(n - max(1, int64(h.SettledAge)))
	}
	co.ownParts, co.isFull = snapshot.AllParts, false
	c.Snapshots.Begin(n, int64(h.StepsDue), 0, h.SettledAge)
	c.Prediction.Commands.Acknowledge(h.Command)
	co.Timing.snapshotArrived(h, n, lost, arrived)
}

// readStreams reads the reliable data of a part. A first part with none says that all has arrived.
func (co *Connection) readStreams(r *bits.Reader, h *snapshot.Header) {
	var behind [link.Streams]bool
	if h.Streams {
		behind = co.streams.Read(r, co.Timing.Now, h.Loading)
	}
	for stream := range link.Messages {
		co.takeEvents(stream)
		// The snapshots of a closing connection do not say how far the steps got.
		if stream.Confirms() && !behind[stream] && !co.end.closing {
			co.client.Events.CancelBefore(stream, co.client.Snapshots.Step)
		}
	}
	for record := co.next(link.Messages); record != nil; record = co.next(link.Messages) {
		co.client.Events.AddMessage(record)
	}
}

// takeEvents takes the whole records of one of the streams of events.
func (co *Connection) takeEvents(stream link.Stream) {
	for bytes := co.next(stream); bytes != nil; bytes = co.next(stream) {
		switch record, err := co.client.Events.AddRecord(stream, bytes); {
		case err != nil:
			co.disconnect(err)
		case record.Type == wire.CloseRecord:
			co.end.handled, co.end.reason = record.Handled, &transport.ClosedError{Reason: record.Reason}
		case record.Type == wire.CountsRecord && co.Audit != nil:
			audit := co.Audit
			co.Audit = nil
			audit(record.Counts)
		}
	}
}

func (co *Connection) next(stream link.Stream) []byte {
	record, err := co.streams.Incoming[stream].Next()
	if err != nil {
		co.disconnect(err)
	}
	return record
}

// Send implements Source.
func (co *Connection) Send(record *bits.Writer) error {
	if co.end.cause != nil {
		return smallfmt.Errorf("the connection has ended: %w", co.end.cause)
	}
	if co.end.stopped() {
		return errors.New("the connection is closing")
	}
	return co.streams.Outgoing.Queue(record)
}

// sendIfDue sends a packet once the last step of a tick has been made.
func (co *Connection) sendIfDue(dt time.Duration) {
	t, p := &co.Timing, &co.client.Prediction
	tick := p.Own.Next / t.rates.StepsPerTick
	if co.end.stopped() {
		tick = t.rates.TickAt(t.Now)
	}
	if !t.sendIsDue(tick) || co.end.cause != nil {
		return
	}
	co.Socket.unanswered += min(t.Now-t.sentAt, keepAlive)
	t.sentTick, t.sentAt = tick, t.Now
	if !co.canSendInput() {
		co.sendHello()
	}
	// Only inputs near the size limit need more than one.
	for i := 0; co.canSendInput() && i < maxPacketsPerTick && (i == 0 || p.Commands.Unsent()); i++ {
		co.sendInput(dt)
	}
	t.heldBack = false
}

func (co *Connection) canSendInput() bool { return co.Timing.lead.Started() && !co.Socket.Reconnecting }

func (co *Connection) sendHello() {
	hello := co.Join.hello(co.Socket.Reconnecting)
	if hello.Intent == wire.JoinWithTicket {
		wire.WriteTicket(co.buffers.Start(wire.TicketPacket), co.Join.room, co.Join.ticket)
		co.Socket.send(&co.buffers)
	}
	hello.Write(co.buffers.StartNumbered(wire.HelloPacket, co.Timing.nextPacket()), &co.Join.digest)
	co.Socket.send(&co.buffers)
}

func (co *Connection) sendInput(dt time.Duration) {
	t := &co.Timing
	w := co.buffers.StartNumbered(wire.InputPacket, t.nextPacket())
	co.acks.Write(w)
	w.Write(uint64(wire.HeldByte(t.Now-t.snapshotAt)), 8)
	co.writeStreams(w)
	w.Bool(co.end.leaving)
	w.Bool(co.Audit != nil)
	if loader := co.client.Loading.Loader; loader != nil {
		loader.WriteReport(w)
	}
	commands := co.client.Prediction.Commands
	if step, hasNew := commands.Write(w, 8*transport.MaxPacket, t.redundancy()); hasNew {
		t.markNewCommand(step, dt)
	}
	t.packet(t.seq).command = uint16(commands.Sent())
	co.Socket.send(&co.buffers)
}

// writeStreams writes the acks of the server's streams, and the messages that the uplink has
// room for. A client that has stopped playing has no commands for its messages to delay.
func (co *Connection) writeStreams(w *bits.Writer) {
	t, room := &co.Timing, transport.MaxPacket
	if !co.end.stopped() {
		room = t.uplink.messageRoom(t.Now, t.blocked())
	}
	size, more := co.streams.Write(w, room, t.Now, wire.ResendAfter(t.rates, t.RoundTrip))
	t.uplink.spend(size, room, more)
}

// Close implements Source. It ends the connection at once, unless some message is not yet acknowledged.
func (co *Connection) Close() {
	outgoing := &co.streams.Outgoing
	if co.end.cause != nil || co.end.leaving {
		return
	}
	if outgoing.Idle() || co.end.closing {
		if co.canSendInput() {
			co.sendInput(0) // so that the server learns what has arrived
		}
		co.end.leaving = true
		co.disconnect(ErrLeft)
		if !co.inFrame { // Otherwise the frame sets it, after its handlers.
			co.client.Err = co.end.cause
		}
		return
	}
	co.end.leaving = true
	for i := 0; co.canSendInput() && i < wire.PacketBurst && (i < closeCopies || outgoing.Unsent() > 0); i++ {
		if i == 0 || outgoing.Unsent() == 0 {
			outgoing.Rewind()
		}
		co.sendInput(0)
	}
}

func (co *Connection) disconnect(cause error) {
	if co.end.cause == nil {
		co.end.setCause(cause)
		co.Socket.Reconnecting = false
		co.Socket.conn.Close(co.end.cause.Error())
	}
}

// Delivery reports whether the server has had all the client's messages, and whether that answer is final.
func (co *Connection) Delivery() (acknowledged, final bool) {
	if co.end.reason != nil {
		return co.end.handled == co.streams.Outgoing.End(), true
	}
	return co.streams.Outgoing.Idle(), co.end.cause != nil
}
