package link

import (
	"cmp"
	"math"
	"time"
)

const (
	// PacketOverhead is what IP, UDP and the cipher add to a packet, in bytes.
	PacketOverhead = 52
	// floorRate is the bytes a second that are sent however bad the link looks.
	floorRate = 6000
	// startRate is tried first, and doubles in each startDoubling until a queue shows.
	startRate     = 32000
	startDoubling = 0.25 // s
	// growth is the share by which the rate rises in a second, after that.
	growth = 0.5
	// queueTarget is the standing queue above which the rate falls.
	queueTarget = 30 * time.Millisecond
	// queueDrain is about how long a queue is given to drain.
	queueDrain = 400 * time.Millisecond
	// silence is how much later than usual acknowledgements may be before
	// sending drops to the floor.
	silence = 80 * time.Millisecond
	// period is what the queue and the delivered rate are measured over.
	period = 100 * time.Millisecond
	// rebasePeriods at the floor with no relief mean a longer path, not a queue.
	rebasePeriods = 15
	baseMemory    = 20 * time.Second
)

// A Flow finds how many bytes a second reach a client without a queue building
// up on the way. It watches delay, not loss: loss on a radio link is no sign of
// congestion.
type Flow struct {
	RoundTrip time.Duration // smoothed

	rate    float64 // bytes a second; 0 until the first Allowance
	credit  float64
	limited bool // in this period, there was more to send than was allowed
	probed  bool // a queue has been seen

	base      [2]time.Duration // least round trips: of this half of baseMemory, and the last
	baseUntil time.Duration
	least     time.Duration // round trip of this period
	began     time.Duration
	delivered int64   // the total when this period began
	capacity  float64 // smoothed bytes a second delivered
	floored   int
}

// Acked takes a round trip, and the total bytes sent up to the packet that
// measured it.
func (f *Flow) Acked(now, roundTrip time.Duration, total int64) {
	if f.baseUntil == 0 {
		f.RoundTrip, f.base[0], f.least, f.began, f.delivered = roundTrip, roundTrip, roundTrip, now, total
	}
	if now >= f.baseUntil {
		f.base, f.baseUntil = [2]time.Duration{roundTrip, f.base[0]}, now+baseMemory/2
	}
	f.RoundTrip += (roundTrip - f.RoundTrip) / 8
	f.base[0], f.least = min(f.base[0], roundTrip), min(f.least, roundTrip)
	if elapsed := now - f.began; elapsed >= period {
		f.capacity += (float64(total-f.delivered)/elapsed.Seconds() - f.capacity) / 2
		f.adjust(f.least-min(f.base[0], f.base[1]), min(elapsed, 2*period).Seconds())
		f.least, f.began, f.delivered, f.limited = math.MaxInt64, now, total, false
	}
}

func (f *Flow) adjust(queue time.Duration, elapsed float64) {
	switch {
	case queue > queueTarget:
		f.probed = true
		f.rate = max(floorRate, min(f.rate, f.capacity*max(0.5, 1-float64(queue)/float64(queueDrain))))
	case f.limited && f.probed:
		f.rate = max(f.rate, f.capacity) * (1 + growth*elapsed)
	case f.limited:
		f.rate *= 1 + elapsed/startDoubling
	case f.rate < startRate:
		f.rate *= 1 + growth*elapsed
	}
	if f.floored++; queue <= queueTarget || f.rate > floorRate {
		f.floored = 0
	} else if f.floored == rebasePeriods {
		f.base, f.floored = [2]time.Duration{f.least, f.least}, 0
	}
}

// Allowance returns the bytes that the next snapshot may take, given the budget
// in bytes a second, the time between snapshots, and how long ago the oldest
// unacknowledged one was sent.
func (f *Flow) Allowance(budget int, interval, waited time.Duration) int {
	f.rate = min(cmp.Or(f.rate, startRate), float64(budget))
	rate := f.rate
	if f.baseUntil != 0 && waited > min(f.base[0], f.base[1])+interval+silence {
		rate = min(rate, floorRate)
	}
	share := rate * interval.Seconds()
	f.credit = min(f.credit+share, 2*share)
	return int(max(f.credit, 0))
}

// Sent takes the bytes of a snapshot, and whether it left anything out.
func (f *Flow) Sent(bytes int, limited bool) {
	f.credit = max(f.credit-float64(bytes), -f.rate)
	f.limited = f.limited || limited
}
