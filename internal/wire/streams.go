package wire

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/transport"
)

// commandRoom is the bytes of an input packet that the client's messages leave for its commands.
const commandRoom = rules.MaxInput + 150

// ResendAfter returns how long a client's messages wait for an acknowledgement.
func ResendAfter(rates clock.Rates, roundTrip time.Duration) time.Duration {
	return roundTrip + roundTrip/4 + 3*rates.SnapshotTime(1)
}

// ServerStreams is the server's end of a connection's reliable streams. Those from the
// server travel in snapshots, and the client's messages in input packets.
type ServerStreams struct {
	Outgoing   [link.AllStreams]link.SelectiveSender
	Incoming   link.Receiver
	Loading    bool  // that of snapshot.Header; only then does a section have the level's stream
	LevelBytes int64 // sent of the level's stream, with repeats

	turn     link.Stream // which of the streams besides the player's own sends next
	turnLeft int         // bytes
}

// Backlog returns how many bytes of the streams of events and messages are not acknowledged.
func (s *ServerStreams) Backlog() (bytes int) {
	for i := range link.Streams {
		bytes += s.Outgoing[i].Backlog()
	}
	return bytes
}

// Pending reports whether the next snapshot must carry the streams.
func (s *ServerStreams) Pending() bool {
	return s.Incoming.OwesAck() || s.Backlog() > 0 || s.Loading && s.Outgoing[link.Level].Unsent(math.MaxInt64) > 0
}

// Sent records the packet that carried a section's segments.
func (s *ServerStreams) Sent(segments []link.Segment, packet snapshot.PacketID) {
	for _, segment := range segments {
		s.Outgoing[segment.Stream].Sent(segment.Range, packet)
		if segment.Stream == link.Level {
			s.LevelBytes += int64(segment.Size())
		}
	}
}

// Acknowledge takes the acks of a client's packet.
func (s *ServerStreams) Acknowledge(ack *link.Ack) {
	for i := range s.Outgoing {
		s.Outgoing[i].Acknowledge(ack)
	}
}

// Expire takes the packets up to snapshot n as lost.
func (s *ServerStreams) Expire(n int64) {
	for i := range s.Outgoing {
		s.Outgoing[i].Expire(n)
	}
}

// ClientStreams is the client's end of the streams.
type ClientStreams struct {
	Incoming [link.AllStreams]link.Assembler
	Outgoing link.Sender
}

// Write writes the streams' section of an input packet, with at most room bytes of messages.
// It returns what link.Sender.Write does.
func (s *ClientStreams) Write(w *bits.Writer, room int, now, resendAfter time.Duration) (size int, more bool) {
	return s.Outgoing.Write(w, min(room, transport.MaxPacket-commandRoom-w.Len()/8-link.SegmentOverhead), now, resendAfter)
}

// Read reads a section that ServerStreams.Write wrote. For each stream that confirms, it
// reports whether some record that was queued by then has yet to arrive.
func (s *ClientStreams) Read(r *bits.Reader, now time.Duration, loading bool) (behind [link.Streams]bool) {
	s.Outgoing.ReadAck(r, now)
	for i := range link.Streams {
		for r.Bool() {
			behind[i] = !s.Incoming[i].Read(r)
		}
	}
	for loading && r.Bool() {
		s.Incoming[link.Level].Read(r)
	}
	return behind
}
