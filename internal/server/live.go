package server

import (
	"errors"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/wire"
	"github.com/foretick/foretick/transport"
)

// A client that sends input but does not acknowledge snapshots gets ackSlack longer than
// a silent one. That is checked once in ackCheckEvery snapshots.
const (
	ackSlack      = 5 * time.Second
	ackCheckEvery = 16
)

// maxAckWait is how long reliable data waits for an ack before it is taken as lost.
const maxAckWait = 20 * time.Second

var (
	errNoAcks             = smallfmt.Errorf("%w: the client does not acknowledge what it is sent", wire.ErrTimeout)
	errEventBacklog       = errors.New("too far behind on events")
	errLeft         error = &transport.ClosedError{Reason: wire.LeftReason}
)

// A liveConnection is a real client of a player. It outlasts a reconnection, which only
// gives it another socket.
type liveConnection struct {
	player   *Player
	socket   socket
	streams  wire.ServerStreams
	messages messageReader
	margin   marginReport
	upload   levelUpload
	ack      link.Ack
	secret   wire.Secret
	// usedSecret works until an input shows that the welcome with the new one has arrived.
	usedSecret wire.Secret
	// failure does not end the player at once, but when its packets are next read. A rerun
	// can repeat only what connections do before the ticks of an Advance.
	failure       error
	closed        bool
	delivers      bool // its player was ended on purpose, so it goes to Closing
	closeTimer    wire.CloseTimer
	unackedStates int // entities of the final state that are not acknowledged
}

func (c *liveConnection) receive(dt time.Duration, ticksDue int64) {
	p, n := c.player, &c.player.Room.Network
	if c.failure != nil {
		c.fail(c.failure)
	}
	for i := int64(0); i < packetLimit(ticksDue) && !c.closed; i++ {
		packet, age, err := c.socket.Receive()
		if err != nil {
			c.loseSocket(err)
		}
		if packet == nil {
			break
		}
		n.buffers.In.Reset(packet)
		c.read(&n.buffers.In, max(0, p.Room.Now-age))
	}
	if p.Err == nil {
		c.handleMessages(dt)
	}
}

// handleMessages also ends a player whose client has left or fallen silent. One that has
// left stays until the game has had its messages, or time runs out.
func (c *liveConnection) handleMessages(dt time.Duration) {
	p, n, in := c.player, &c.player.Room.Network, &c.messages
	drained, err := in.handle(p, &c.streams.Incoming, dt)
	timedOut := n.timedOut(&c.socket)
	switch {
	case err != nil:
		c.fail(err)
	case in.left == nil && timedOut:
		c.fail(wire.TimeoutError(n.Timeout, c.socket.broken))
	case in.left == nil:
	case in.expired(&c.streams.Incoming, p.Room.Now):
		p.end(in.left, byClient)
	case !drained:
	case in.disconnected || timedOut:
		c.fail(in.left)
	case in.complete:
		p.end(in.left, byClient)
	}
}

func (c *liveConnection) read(r *bits.Reader, arrived time.Duration) {
	n := &c.player.Room.Network
	packetType, ok := c.socket.readHeader(r)
	margin := noCommand
	switch {
	case !ok:
	case packetType == wire.HelloPacket:
		c.answerHello(r)
	case packetType == wire.InputPacket:
		margin = c.readInput(r, arrived)
		c.socket.lastHeard = c.player.Room.Now
		n.revoke(&c.usedSecret)
	default:
		r.Fail()
	}
	if r.Failed() {
		c.fail(wire.ErrMalformed)
	} else if ok {
		c.margin.add(c.socket.lastSeq, arrived, margin)
	}
}

// answerHello repeats the welcome, which may have been lost.
func (c *liveConnection) answerHello(r *bits.Reader) {
	n := &c.player.Room.Network
	if refusal := new(wire.Hello).Read(r, &n.digest); refusal != nil {
		n.sendRefusal(c.socket.Conn, refusal)
	} else {
		c.sendWelcome()
	}
}

func (c *liveConnection) sendWelcome() {
	p, buffers := c.player, &c.player.Room.Network.buffers
	wire.Welcome{PlayerID: p.ID, FirstSnapshot: p.Client.firstSnapshot, Secret: c.secret}.Write(buffers.Start(wire.WelcomePacket))
	buffers.Send(c.socket.Conn)
}

// readInput returns how early the packet's first new command came.
func (c *liveConnection) readInput(r *bits.Reader, arrived time.Duration) time.Duration {
	p, room := c.player, c.player.Room
	c.readAck(r, arrived)
	if r.Failed() || p.Err != nil {
		return noCommand
	}
	caughtUp := c.streams.Incoming.Read(r)
	if leaving := r.Bool(); leaving {
		c.messages.left, c.messages.complete = errLeft, c.messages.complete || caughtUp
	}
	if wantsCounts := r.Bool(); wantsCounts && c.streams.Outgoing[link.Own].Idle() {
		room.Codec.WriteCounts(p.Client.Commands.Counts())
		c.queueEvent(link.Own, &room.Codec.Record)
		room.Recorder.countsSent(p)
	}
	if room.Game.Level != nil {
		c.readLevelReport(r)
	}
	if p.Err != nil {
		return noCommand
	}
	return c.readCommands(r, arrived)
}

// readCommands returns how early the first new command came. To the validator, a packet
// that leaves a gap is a lost one, since the views that it lacks are older than its acks.
func (c *liveConnection) readCommands(r *bits.Reader, arrived time.Duration) time.Duration {
	p := c.player
	if p.Client.Commands.LeavesGap(r) {
		if p.Client.Commands.AwaitRepeat() {
			p.Room.Recorder.gapFound(p)
		}
		return noCommand
	}
	p.Client.Validator.RecordAck(arrived, p.Client.Viewer.Acked())
	margin, hasNew := p.Client.Commands.Read(r, arrived, func(cmd *command.Command, late bool) { c.acceptCommand(cmd, late, arrived) })
	if !hasNew {
		return noCommand
	}
	return margin
}

func (c *liveConnection) readAck(r *bits.Reader, arrived time.Duration) {
	p, room := c.player, c.player.Room
	c.ack.Read(r, room.Store.Now(), room.Game.History)
	held := time.Duration(r.Read(8))
	if r.Failed() {
		return
	}
	if held == snapshot.Unknown {
		held = -1
	}
	room.Recorder.ackReceived(p, &c.ack, arrived, held*time.Millisecond)
	p.Client.Viewer.Acknowledge(&c.ack, arrived, held*time.Millisecond)
	c.streams.Acknowledge(&c.ack)
}

// acceptCommand queues a command for its step, after validating its view.
func (c *liveConnection) acceptCommand(cmd *command.Command, late bool, arrived time.Duration) {
	client, validated := &c.player.Client, &cmd.View
	if queued := client.Commands.Accept(cmd, late); queued != nil {
		validated = &queued.View
		client.Validator.Check(validated, cmd.Start, cmd.End, arrived, client.Viewer.TrustedParts(&cmd.View))
	}
	c.player.Room.Recorder.commandReceived(c.player, cmd, late, validated)
}

// loseSocket takes the error that ended the transport's connection. A player whose
// client can reconnect stays until it times out.
func (c *liveConnection) loseSocket(err error) {
	switch deliberate := wire.IsDeliberate(err); {
	case deliberate && c.player.Err == nil && c.streams.Incoming.Unread() > 0:
		c.messages.left, c.messages.disconnected = err, true
	case deliberate || c.secret == (wire.Secret{}) || c.player.Room.Network.Timeout <= 0:
		c.fail(err)
		return
	}
	c.socket.Close(wire.BrokenReason)
	c.socket.Conn, c.socket.broken = wire.NoConn{}, err
}

// canResume reports whether a hello with one of the connection's secrets is accepted.
func (c *liveConnection) canResume(intent wire.Intent, seq int64) bool {
	if intent == wire.Reconnect {
		return !c.closed && !c.socket.hasRead(seq)
	}
	return c.player.Err == nil
}

func (c *liveConnection) queueEvent(stream link.Stream, record *bits.Writer) int64 {
	offset := c.streams.Outgoing[stream].End()
	if c.failure == nil && c.streams.Outgoing[stream].Queue(record) != nil {
		c.failure = errEventBacklog
	}
	return offset
}

func (c *liveConnection) queueMessage(record *bits.Writer) (int64, error) {
	offset := c.streams.Outgoing[link.Messages].End()
	return offset, c.streams.Outgoing[link.Messages].Queue(record)
}

func (c *liveConnection) sendSnapshot() {
	p, r := c.player, c.player.Room
	if timeout := r.Network.Timeout; timeout > 0 && r.Store.Now()%ackCheckEvery == 0 && p.Client.Viewer.IgnoresRemovals(timeout+ackSlack) {
		c.failure = errNoAcks
	}
	c.offerLevel()
	own, shared := p.stepsDue()
	c.write(own, shared)
	r.Recorder.snapshotSent(p, own, shared)
}

func (c *liveConnection) write(ownDue, sharedDue int64) {
	p, r := c.player, c.player.Room
	c.streams.Loading = p.Loading()
	r.Network.header = snapshot.Header{
		Number: uint32(snapshot.Low(r.Store.Now(), snapshot.NumberBits)), Closing: p.Err != nil, Loading: p.Loading(),
		Streams:    c.streams.Pending() || p.Err == nil && len(c.upload.unsent) > 0,
		SettledAge: p.Client.Viewer.SettledAge(), Lean: p.Client.Viewer.Lean(),
		StepsDue: uint8(ownDue), Command: uint16(p.Client.Commands.Newest()),
	}
	c.margin.moveTo(&r.Network.header, r.Now)
	writeSnapshot(p, c, sharedDue)
}

func (c *liveConnection) writeStreams(room, spare int) *wire.Sections {
	r, n := c.player.Room, &c.player.Room.Network
	n.sections.Count, n.section = 0, 0
	if n.header.Streams {
		limit := wire.StreamLimit{Room: room, Spare: spare}
		for stream := range link.Streams {
			limit.Ends[stream] = c.player.Client.Viewer.SendableUpTo(stream)
		}
		c.limitForLevel(&limit)
		// An ack reports any loss, so this only bounds the memory for a client that sends none.
		c.streams.Expire(r.Store.Now() - r.Game.Snapshots(maxAckWait))
		c.streams.Write(&n.sections, &limit)
	}
	return &n.sections
}

// Emit implements replicate.Emitter.
func (c *liveConnection) Emit(part int, last, overflow bool, body *bits.Writer) {
	r, n := c.player.Room, &c.player.Room.Network
	n.header.Part, n.header.Last = part, last
	n.header.Streams = overflow || part == 0 && n.sections.Count > 0
	if n.header.Streams {
		c.streams.Sent(n.sections.Segments[n.section], snapshot.NewPacketID(r.Store.Now(), part))
		r.Recorder.sectionSent(c.player, n.section, part)
		n.section++
	}
	n.buffers.SendPart(c.socket.Conn, &n.header, body)
}

// fail closes the connection at once, and ends its player unless that has already ended.
func (c *liveConnection) fail(cause error) {
	c.player.end(cause, byFailure)
	c.close()
}

func (c *liveConnection) close() {
	if !c.closed {
		c.closed = true
		c.socket.Close(c.player.Err.Error())
	}
}

func (c *liveConnection) end(deliverFirst bool) {
	if deliverFirst && c.failure == nil {
		c.player.Room.Network.Closing.add(c)
	} else {
		c.close()
	}
}

func (c *liveConnection) leave() {
	n := &c.player.Room.Network
	delete(n.byName, c.player.Name)
	n.Closing.start(c)
}

// undelivered measures what the client has yet to acknowledge.
func (c *liveConnection) undelivered() int64 {
	return int64(c.streams.Backlog() + c.unackedStates)
}

func (c *liveConnection) delivery() (acknowledged, closed bool) {
	return c.undelivered() == 0 && c.failure == nil && (c.player.Err == nil || c.closed), c.closed
}
