// Package link adds acks, reliability and congestion control to an unreliable connection.
//
// A client's [AckWindow] records which snapshots arrived, and the server reads that as
// an [Ack]. A [Sender] and a [Receiver] make the reliable, ordered stream of a client's
// messages, and a [SelectiveSender] and an [Assembler] make each [Stream] from the server.
// [Congestion] estimates how many bytes per second the path can carry.
package link

import (
	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/snapshot"
)

// newestBits is how many of its low bits stand for the newest snapshot of an ack.
const newestBits = 22

// An AckWindow is a client's record of the packets that it has decoded. It takes
// none from a snapshot older than its newest, so older acks are final.
type AckWindow struct {
	parts   []uint32 // a ring, by snapshot number
	Newest  int64
	settled int64  // the server has the final acks up to here
	last    uint32 // the bit of the newest snapshot's last part, once that is known
}

// NewAckWindow returns a window that remembers the given number of snapshots,
// from the first that the server sends.
func NewAckWindow(history, first int64) AckWindow {
	return AckWindow{parts: make([]uint32, history), Newest: first - 1, settled: first - 1}
}

func (a *AckWindow) at(n int64) *uint32 { return &a.parts[n%int64(len(a.parts))] }

// Wants reports whether a packet is neither a duplicate nor older than the newest snapshot.
func (a *AckWindow) Wants(packet snapshot.PacketID) bool {
	n := packet.Snapshot()
	return n > a.Newest || n == a.Newest && n > a.settled && *a.at(n)&packet.Part() == 0
}

// Add records a packet that Wants accepted.
func (a *AckWindow) Add(packet snapshot.PacketID, last bool) {
	n := packet.Snapshot()
	for m := max(a.Newest, n-int64(len(a.parts))) + 1; m <= n; m++ {
		*a.at(m) = 0
		a.last = 0
	}
	a.Newest = n
	*a.at(n) |= packet.Part()
	if last {
		a.last = packet.Part()
	}
	if a.last != 0 && *a.at(n) == a.last|(a.last-1) {
		*a.at(n) = snapshot.AllParts
	}
}

// Parts returns the set of the newest snapshot's parts that have come.
func (a *AckWindow) Parts() uint32 { return *a.at(a.Newest) }

// Settle records that the server needs no acks up to the given snapshot.
func (a *AckWindow) Settle(n int64) { a.settled = max(a.settled, n) }

// Write writes the acks that the server may lack, oldest first.
func (a *AckWindow) Write(w *bits.Writer) {
	count := min(a.Newest-a.settled, int64(len(a.parts)))
	for mark := w.Len(); ; count /= 2 {
		w.Write(snapshot.Low(a.Newest, newestBits), newestBits)
		w.Uint(uint64(count), 2)
		for n := a.Newest - count + 1; n <= a.Newest; n++ {
			if parts := *a.at(n); !w.Bool(parts == snapshot.AllParts) {
				w.Uint(uint64(parts), 0)
			}
		}
		if w.Len()-mark <= maxAckBits {
			return
		}
		w.Truncate(mark)
	}
}

// maxAckBits leaves room in a packet for commands. Acks that do not fit
// are left out, and the server stops using those snapshots as baselines.
const maxAckBits = 256 * 8

// An Ack is the acks of one packet.
type Ack struct {
	Newest int64
	Parts  []uint32 // of the snapshots up to Newest
}

// First returns the snapshot that Parts starts with.
func (a *Ack) First() int64 { return a.Newest - int64(len(a.Parts)) + 1 }

// Read reads what AckWindow.Write wrote. It fails on a snapshot after sent.
func (a *Ack) Read(r *bits.Reader, sent, history int64) {
	a.Newest = snapshot.Expand(r.Read(newestBits), newestBits, sent)
	a.Parts = a.Parts[:0]
	for range r.Count(2, int(history)) {
		parts := uint32(snapshot.AllParts)
		if !r.Bool() {
			parts = uint32(r.Uint(0))
		}
		a.Parts = append(a.Parts, parts)
	}
	if !a.Possible(sent, history) {
		r.Fail()
	}
}

// Possible reports whether a client could have these acks.
func (a *Ack) Possible(sent, history int64) bool {
	return a.Newest >= 0 && a.Newest <= sent && a.First() >= 1 && int64(len(a.Parts)) <= history
}

// A WholeRun follows which snapshots have arrived with all their parts. The client
// and the server each keep one, and agree on it.
type WholeRun struct {
	newest, length int64
	// Quiet is the newest whole snapshot that left no update out because of the budget.
	// An entity that it lacks was at rest then.
	Quiet int64
}

// Add takes a snapshot that has all its parts, and relies on the span before it. It reports
// whether the client then has every change that the server chose to send up to it.
func (s *WholeRun) Add(n, span int64, paced bool) (whole bool) {
	if n != s.newest+1 {
		s.length = 0
	}
	s.newest = n
	s.length++
	whole = s.length > span
	if whole && !paced {
		s.Quiet = n
	}
	return whole
}
