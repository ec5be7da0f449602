// Package wire holds the formats that the server and the client both use: the handshake,
// the reliable streams and their records. Snapshots are in packages snapshot and
// replicate, and commands in package command. docs/internals/protocol.md has every bit.
package wire

import (
	"errors"
	"strings"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/transport"
)

// version is that of the protocol.
const version = 2

// The first byte of every packet but a snapshot's parts and their fragments.
const (
	HelloPacket   = 1 // the client asks to join, until its first snapshot
	WelcomePacket = 2
	RefusalPacket = 3
	InputPacket   = 4
	TicketPacket  = 5 // for the host, before each hello
)

// SeqBits is how many of its low bits stand for the number of a client's packet.
const SeqBits = 24

// PacketBurst is how many of a client's packets the server reads at once, beyond those of the ticks due.
const PacketBurst = 64

// Reasons for closing a transport's connection.
const (
	// BrokenReason closes it without ending its player. No reason of a game has its first byte.
	BrokenReason = "\x00the connection broke"
	// LeftReason is that of a client that has called Close.
	LeftReason = "the player left"
)

// Causes of the end of a connection.
var (
	ErrTimeout   = errors.New("timed out")
	ErrMismatch  = errors.New("the client and the server were built from different games")
	ErrMalformed = errors.New("malformed packet")
)

// ReasonError returns a game's reason for ending a connection as an error. It drops any
// NUL, so that no text of a game or a player can pass for BrokenReason.
func ReasonError(reason string) error { return errors.New(strings.ReplaceAll(reason, "\x00", "")) }

// IsDeliberate reports whether the other side ended a connection on purpose.
func IsDeliberate(err error) bool {
	closed, ok := errors.AsType[*transport.ClosedError](err)
	return ok && closed.Reason != BrokenReason
}

// TimeoutError returns the cause of a timeout, given what broke the connection, if anything.
func TimeoutError(silence time.Duration, broken error) error {
	if broken != nil {
		return smallfmt.Errorf("%w %v after the connection broke: %w", ErrTimeout, silence, broken)
	}
	return smallfmt.Errorf("%w: nothing came for %v", ErrTimeout, silence)
}

// NoConn stands for a connection that has broken. It carries nothing.
type NoConn struct{}

// Send drops the packet.
func (NoConn) Send([]byte) {}

// Receive returns no packet.
func (NoConn) Receive() ([]byte, time.Duration, error) { return nil, 0, nil }

// Close does nothing.
func (NoConn) Close(string) {}

// Buffers holds the packet that one side is reading, and the one that it is writing.
type Buffers struct {
	In               bits.Reader
	Out              bits.Writer
	packet, fragment []byte
}

// Start begins a packet of the given type.
func (b *Buffers) Start(packetType uint64) *bits.Writer {
	b.Out.Reset()
	b.Out.Write(packetType, 8)
	return &b.Out
}

// StartNumbered begins a hello or an input packet.
func (b *Buffers) StartNumbered(packetType uint64, seq int64) *bits.Writer {
	b.Start(packetType).Write(snapshot.Low(seq, SeqBits), SeqBits)
	return &b.Out
}

// Send sends the packet that was written, and returns its size.
func (b *Buffers) Send(conn transport.Conn) int {
	b.packet = b.Out.AppendTo(b.packet[:0])
	conn.Send(b.packet)
	return len(b.packet)
}

// SendPart sends one part of a snapshot, in fragments if it does not fit a packet.
func (b *Buffers) SendPart(conn transport.Conn, header *snapshot.Header, body *bits.Writer) {
	b.packet = body.AppendTo(header.Append(b.packet[:0]))
	fragments := snapshot.Fragments(len(b.packet))
	if fragments == 0 {
		conn.Send(b.packet)
	}
	for i := range fragments {
		b.fragment = snapshot.AppendFragment(b.fragment[:0], header, b.packet, i)
		conn.Send(b.fragment)
	}
}

// HeldByte returns how long a packet was held before it was answered, as that goes on the wire.
func HeldByte(held time.Duration) uint8 {
	return uint8(min(max((held+time.Millisecond/2)/time.Millisecond, 0), snapshot.Unknown))
}

func readBytes(r *bits.Reader, limit int) []byte {
	b := make([]byte, r.Count(0, limit))
	r.Bytes(b)
	return b
}

func writeBytes(w *bits.Writer, b []byte) {
	w.Uint(uint64(len(b)), 0)
	w.Bytes(b)
}
