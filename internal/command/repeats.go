package command

import (
	"time"

	"github.com/foretick/foretick/internal/bits"
)

const (
	// MaxCopies is the largest Redundancy.Copies. It makes every packet full.
	MaxCopies = 16
	// fullInterval is the time after which a full packet is due, whatever it costs.
	fullInterval = 150 * time.Millisecond
	// cheapCopies is how many more copies of each command are accepted to make every packet full.
	cheapCopies = 4
)

// Redundancy says how often commands are repeated.
//
// A full packet has every command that the server lacks and can still use. The packets
// between two full ones are partial: they have only the latest commands. So a short loss
// is repaired by the next packet, and a long one by the next full packet. If those are
// lost too, the server waits until the client has heard of the gap.
type Redundancy struct {
	Copies int           // how many packets in a row carry a command, from 1 to MaxCopies
	Early  time.Duration // the most by which packets arrive before their tick
	Thin   bool          // a full packet allows for a wait that is only fullInterval longer, and not RepeatWait
	Sparse bool          // no packet is made full for being due or cheap
}

// A sendHistory is what a ClientQueue remembers of its latest packets.
type sendHistory struct {
	newest       [MaxCopies]int64 // the newest Seq sent by each, latest first
	fullEnd      int64            // the queue's end at the last full packet
	partialEnd   int64            // and at the last partial one
	fullOverflow bool             // the last full packet lacked room, so it cannot be relied on
}

// Write writes a packet's commands, within the given total of bits. It returns the first
// step that was never sent before.
func (q *ClientQueue) Write(w *bits.Writer, limit int, redundancy Redundancy) (firstNew int64, hasNew bool) {
	h := &q.history
	unsent := q.after(q.sent)
	usable := min(unsent, q.firstUsable(redundancy))
	recent := q.after(h.newest[redundancy.Copies-1])
	end := q.unconfirmed.len
	if !q.fullIsDue(usable, recent, redundancy) && q.writePartial(w, recent, limit) {
		h.partialEnd = q.end
	} else {
		end = q.writeFull(w, usable, unsent, limit)
	}
	w.Bool(false)
	if end > unsent {
		q.sent = q.unconfirmed.at(end - 1).Seq
		firstNew, hasNew = q.unconfirmed.at(unsent).Start, true
	}
	copy(h.newest[1:], h.newest[:])
	h.newest[0] = q.sent
	return firstNew, hasNew
}

// after returns the index of the first command after a Seq.
func (q *ClientQueue) after(seq int64) int {
	return q.search(func(c *Command) bool { return c.Seq > seq })
}

// firstUsable returns the index of the first command that the server lacks and may be
// waiting for. A partial packet may have prolonged that wait.
func (q *ClientQueue) firstUsable(redundancy Redundancy) int {
	rates, longer := q.format.rates, RepeatWait
	if redundancy.Thin {
		longer = fullInterval
	}
	oldest := q.end - rates.Steps(MaxWait+redundancy.Early) - 2*rates.StepsPerTick
	if prolonged := oldest - rates.Steps(longer); prolonged < q.history.partialEnd {
		oldest = prolonged
	}
	return q.search(func(c *Command) bool { return c.Seq > q.acked && c.End > oldest })
}

// fullIsDue takes the indexes at which a full and a partial packet would start.
func (q *ClientQueue) fullIsDue(usable, recent int, redundancy Redundancy) bool {
	h, copies := &q.history, redundancy.Copies
	if copies == MaxCopies || h.fullOverflow || recent <= usable || !q.Unsent() {
		return true
	}
	if redundancy.Sparse {
		return false
	}
	extra, partial := recent-usable, q.unconfirmed.len-recent
	cheap := extra*copies <= cheapCopies*partial
	return cheap || q.end-h.fullEnd >= q.format.rates.Steps(fullInterval)
}

// writePartial writes nothing unless all the commands from first on fit.
func (q *ClientQueue) writePartial(w *bits.Writer, first, limit int) bool {
	mark := w.Len()
	w.Bool(true)
	if q.writeFrom(w, first, limit) < q.unconfirmed.len {
		w.Truncate(mark)
		return false
	}
	return true
}

// writeFull returns the index of the first command that did not fit.
func (q *ClientQueue) writeFull(w *bits.Writer, first, unsent, limit int) int {
	h := &q.history
	w.Bool(false)
	mark := w.Len()
	end := q.writeFrom(w, first, limit)
	h.fullEnd = q.end
	h.fullOverflow = end < q.unconfirmed.len
	// Where not all fit, the new commands matter more than the repeats.
	for end < q.unconfirmed.len && first < unsent {
		w.Truncate(mark)
		first = (first + unsent + 1) / 2
		end = q.writeFrom(w, first, limit)
	}
	return end
}

// writeFrom returns the index of the first command that did not fit.
func (q *ClientQueue) writeFrom(w *bits.Writer, first, limit int) int {
	var previous *Command
	for i := first; i < q.unconfirmed.len; i++ {
		mark := w.Len()
		w.Bool(true)
		q.coder.write(w, q.unconfirmed.at(i), previous)
		if w.Len() >= limit {
			w.Truncate(mark)
			return i
		}
		previous = q.unconfirmed.at(i)
	}
	return q.unconfirmed.len
}
