package link

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// MaxBacklog is the most bytes that a stream holds unacknowledged.
	MaxBacklog = 256 << 10
	// maxWindow adds the size of the last record's prefix.
	maxWindow = MaxBacklog + binary.MaxVarintLen32
	// maxRecord leaves room beside a message for the number of its kind.
	maxRecord = rules.MaxMessage + 64
	// eagerBytes is a backlog small enough to repeat in every packet, so that a
	// loss delays it by one packet, not by a round trip.
	eagerBytes = 300
	offsetBits = 24
	// SegmentOverhead bounds what Sender.Write adds to its data, in bytes.
	SegmentOverhead = 8
)

// ErrBacklog says that a stream has no room for a record.
var ErrBacklog = errors.New("too many messages are waiting to be sent; send fewer, or try again later")

// A Stream is one of the reliable streams from the server to a client. Each keeps its
// records in order, and none waits for another.
type Stream int

// The streams.
const (
	Own       Stream = iota // the answers to the player's own steps, and the records about its connection
	Shared                  // the confirmations of shared steps
	Announced               // announced events
	Messages
	Streams // how many there are in every game
)

// A game with a level has one more stream, which names no entities and is not recorded.
const (
	Level      = Streams
	AllStreams = Level + 1
)

// Confirms reports whether a client infers refusals from what the stream lacks.
func (s Stream) Confirms() bool { return s <= Shared }

// A Segment says which bytes of a stream a packet carried.
type Segment struct {
	Stream Stream
	Range
}

// A backlog holds the records of a stream until they are acknowledged.
type backlog struct {
	buffer []byte // ends with the unacknowledged bytes
	start  int    // of those, in buffer
	acked  int64  // their offset in the stream
}

// release drops the first n bytes, which have been acknowledged.
func (s *backlog) release(n int) {
	s.acked += int64(n)
	s.start += n
}

// Queue adds a record, unless the backlog is full.
func (s *backlog) Queue(record *bits.Writer) error {
	if s.Backlog()+(record.Len()+7)/8 > MaxBacklog {
		return ErrBacklog
	}
	if s.start > s.Backlog() {
		s.buffer = s.buffer[:copy(s.buffer, s.buffer[s.start:])]
		s.start = 0
	}
	s.buffer = appendRecord(s.buffer, record)
	return nil
}

func appendRecord(stream []byte, record *bits.Writer) []byte {
	return record.AppendTo(binary.AppendUvarint(stream, uint64(record.Len()+7)/8))
}

// End returns the offset at which the next record will start.
func (s *backlog) End() int64 { return s.acked + int64(s.Backlog()) }

// Acked returns how many bytes have been acknowledged.
func (s *backlog) Acked() int64 { return s.acked }

// Backlog returns how many bytes are not acknowledged.
func (s *backlog) Backlog() int { return len(s.buffer) - s.start }

// Idle reports whether all has been acknowledged.
func (s *backlog) Idle() bool { return s.Backlog() == 0 }

// Size returns the bytes that a record takes of a stream.
func Size(record *bits.Writer) int64 {
	var length [binary.MaxVarintLen64]byte
	size := (record.Len() + 7) / 8
	return int64(binary.PutUvarint(length[:], uint64(size)) + size)
}

// A Sender is the writing end of the stream of a client's messages.
type Sender struct {
	backlog
	cursor   int           // how many of the unacknowledged bytes have been sent in this pass
	progress time.Duration // when this pass began, or the last new ack came
}

// Unsent returns how many bytes are still to be sent in this pass.
func (s *Sender) Unsent() int { return s.Backlog() - s.cursor }

// Rewind starts another pass from the first byte that is not acknowledged.
func (s *Sender) Rewind() { s.cursor = 0 }

// Write writes a segment of at most room bytes. If no ack has come for timeout, it
// resends from the first unacknowledged byte. It returns the segment's size, and whether more bytes follow it.
func (s *Sender) Write(w *bits.Writer, room int, now, timeout time.Duration) (size int, more bool) {
	if !w.Bool(!s.Idle()) {
		return 0, false
	}
	if s.cursor == 0 || s.Backlog() <= min(eagerBytes, room) || now-s.progress > timeout {
		s.cursor = 0
		s.progress = now
	}
	data := s.buffer[s.start+s.cursor:]
	from := s.acked + int64(s.cursor)
	data = data[:max(0, min(len(data), room))]
	w.Write(snapshot.Low(from, offsetBits), offsetBits)
	s.cursor += len(data)
	more = w.Bool(s.cursor < s.Backlog())
	w.Uint(uint64(len(data)), 4)
	w.Bytes(data)
	return len(data), more
}

// ReadAck reads what Receiver.WriteAck wrote.
func (s *Sender) ReadAck(r *bits.Reader, now time.Duration) {
	if !r.Bool() {
		return
	}
	n := snapshot.Expand(r.Read(offsetBits), offsetBits, s.acked) - s.acked
	if n > 0 && n <= int64(s.Backlog()) && !r.Failed() {
		s.release(int(n))
		s.cursor = max(0, s.cursor-int(n))
		s.progress = now
	}
}

// A Receiver is the reading end of the stream of a client's messages.
type Receiver struct {
	buffer   []byte // ends with the unread bytes
	start    int
	received int64
	owesAck  bool
}

// Read reads what Sender.Write wrote, and reports whether the receiver now has
// all that had been queued by then. While its records go unread it takes no
// more, which slows the sender down.
func (rc *Receiver) Read(r *bits.Reader) (caughtUp bool) {
	if !r.Bool() {
		return true
	}
	offset := snapshot.Expand(r.Read(offsetBits), offsetBits, rc.received)
	more := r.Bool()
	size := int64(r.Count(4, r.Left()/8))
	rc.owesAck = true
	fresh := offset + size - rc.received
	if r.Failed() || int64(r.Left()) < 8*size || fresh < 0 || fresh > size || rc.Unread() > maxRecord+binary.MaxVarintLen32 {
		r.Skip(8 * uint(size))
		return fresh < 0 && !more
	}
	r.Skip(8 * uint(size-fresh))
	rc.compact()
	rc.buffer = slices.Grow(rc.buffer, int(fresh))[:len(rc.buffer)+int(fresh)]
	r.Bytes(rc.buffer[len(rc.buffer)-int(fresh):])
	rc.received += fresh
	return !more
}

func (rc *Receiver) compact() {
	if rc.start > len(rc.buffer)-rc.start {
		rc.buffer = rc.buffer[:copy(rc.buffer, rc.buffer[rc.start:])]
		rc.start = 0
	}
}

// Unread returns how many bytes have come and are not yet read.
func (rc *Receiver) Unread() int { return len(rc.buffer) - rc.start }

// Received returns how many bytes have come in all.
func (rc *Receiver) Received() int64 { return rc.received }

// OwesAck reports whether a segment has come since the last WriteAck.
func (rc *Receiver) OwesAck() bool { return rc.owesAck }

// WriteAck acknowledges what has come.
func (rc *Receiver) WriteAck(w *bits.Writer) {
	if w.Bool(rc.owesAck) {
		w.Write(snapshot.Low(rc.received, offsetBits), offsetBits)
	}
	rc.owesAck = false
}

// Next returns the next whole record, valid until the next Read, or nil.
func (rc *Receiver) Next() ([]byte, error) {
	record, size, err := firstRecord(rc.buffer[rc.start:])
	rc.start += size
	return record, err
}

// firstRecord returns the record that unread starts with and the bytes that it takes, if it is whole.
func firstRecord(unread []byte) (record []byte, taken int, err error) {
	size, n := binary.Uvarint(unread)
	if n < 0 || n > binary.MaxVarintLen32 || size > maxRecord {
		return nil, 0, errors.New("a message is over the size limit")
	}
	if n == 0 || len(unread) < n+int(size) {
		return nil, 0, nil
	}
	return unread[n : n+int(size)], n + int(size), nil
}
