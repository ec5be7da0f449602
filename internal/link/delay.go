package link

import (
	"math"
	"time"
)

const (
	// A period ends when it covers snapshots that were sent over periodLength, or
	// when its acks have taken twice that to arrive.
	periodLength = 90 * time.Millisecond
	// baseMemory is how long the least round trip is remembered.
	baseMemory = 20 * time.Second
	// maxJitter keeps an outage from being counted as jitter.
	maxJitter = 60 * time.Millisecond
	// maxDrift is the most by which the path's own delay is expected to vary from second to second.
	maxDrift = 100 * time.Millisecond
	// queueTarget is the delay, beyond the link's jitter, that counts as a queue.
	queueTarget = 25 * time.Millisecond
	// resolution is the least difference between two round trips that means anything.
	resolution = 2 * time.Millisecond
	// pairError is the error allowed for in the time that one packet takes to cross the link.
	pairError = 15 * time.Millisecond
	// surgeLength is the number of round trips that must each be longer than the last to make a surge.
	surgeLength = 4
)

// A Sample is the first ack of one snapshot. Its round trip is that of the snapshot's first packet.
type Sample struct {
	SentAt, RoundTrip time.Duration
	Bytes, Rest       int   // of the first packet, and of the others
	Previous          int   // bytes of the snapshot before, if all of that arrived
	Total             int64 // bytes sent up to and including the whole snapshot
}

func (s Sample) ackedAt() time.Duration { return s.SentAt + s.RoundTrip }

// start returns the bytes that were sent before the snapshot.
func (s Sample) start() int64 { return s.Total - int64(s.Bytes+s.Rest) }

// deliveryRate returns the bytes per second that were acknowledged between two samples.
func deliveryRate(from, to Sample) float64 {
	elapsed := max(to.ackedAt()-from.ackedAt(), to.SentAt-from.SentAt, resolution)
	return float64(to.Total-from.Total-int64(to.Rest-from.Rest)) / elapsed.Seconds()
}

// A delayFilter separates the path's own delay and its jitter from the delay of a queue.
// It divides the samples into periods, and keeps the one with the least round trip of each.
type delayFilter struct {
	interval      time.Duration // between snapshots
	first, newest Sample
	jitter        time.Duration // the mean change from one round trip to the next
	drift         time.Duration // how far above the base the path's own delay has recently been
	bases         [2]Sample     // the least round trips of this half of baseMemory, and of the last
	baseUntil     time.Duration

	trough Sample // the last sample whose round trip did not rise
	rises  int    // the samples since then

	began   Sample    // the last sample of the previous period
	least   Sample    // of this period
	periods [3]Sample // of the last periods, newest first
}

func (f *delayFilter) started() bool { return f.baseUntil != 0 }

// add takes a sample. If that ends a period, it returns the period's length, and otherwise 0.
func (f *delayFilter) add(s Sample) (elapsed time.Duration) {
	if !f.started() {
		*f = delayFilter{interval: f.interval, first: s, newest: s, began: s, least: s, periods: [3]Sample{s, s, s}}
		f.rebase(s)
	}
	if s.SentAt >= f.baseUntil {
		f.bases = [2]Sample{s, f.bases[0]}
		f.baseUntil = s.SentAt + baseMemory/2
	}
	f.countRises(s)
	f.jitter += (min((s.RoundTrip-f.newest.RoundTrip).Abs(), maxJitter) - f.jitter) / 32
	f.newest = s
	f.bases[0] = faster(f.bases[0], s)
	f.least = faster(f.least, s)
	elapsed = s.SentAt - f.began.SentAt
	if elapsed < periodLength && s.ackedAt()-f.began.ackedAt() < 2*periodLength {
		return 0
	}
	f.periods = [3]Sample{f.least, f.periods[0], f.periods[1]}
	f.drift -= time.Duration(float64(f.drift) * min(elapsed.Seconds()/baseMemory.Seconds(), 1))
	f.began = s
	f.least.RoundTrip = math.MaxInt64
	return elapsed
}

func (f *delayFilter) countRises(s Sample) {
	f.rises++
	if s.RoundTrip <= f.newest.RoundTrip+f.jitter+resolution {
		f.trough = s
		f.rises = 0
	}
}

// faster returns the sample with the shorter round trip, or else the smaller one.
func faster(old, next Sample) Sample {
	if next.RoundTrip < old.RoundTrip || next.RoundTrip == old.RoundTrip && next.Bytes < old.Bytes {
		return next
	}
	return old
}

// accept takes a sample's delay as the path's own. The path may return to its old delay and
// leave it again, so the difference is remembered.
func (f *delayFilter) accept(s Sample) {
	f.drift = min(max(f.drift, s.RoundTrip-f.base().RoundTrip-f.margin()), maxDrift)
	f.rebase(s)
}

func (f *delayFilter) rebase(s Sample) {
	f.bases = [2]Sample{s, s}
	f.baseUntil = s.SentAt + baseMemory/2
}

func (f *delayFilter) base() Sample { return faster(f.bases[1], f.bases[0]) }

// margin returns the least difference in delay that counts as a queue. On a full link, a
// snapshot takes most of the interval to cross even with no queue ahead of it. A long path varies more.
func (f *delayFilter) margin() time.Duration {
	return f.jitter + max(queueTarget, 3*f.interval/4, f.base().RoundTrip/4)
}

// usual returns the longest round trip that needs no queue to explain it.
func (f *delayFilter) usual() time.Duration {
	return f.base().RoundTrip + f.drift + f.jitter + f.margin()
}

// queued reports whether every round trip of the last period was longer than usual.
func (f *delayFilter) queued() bool { return f.periods[0].RoundTrip > f.usual() }

// slack returns 1 if the last period showed no delay beyond jitter, and falls to 0 as it comes close to being queued.
func (f *delayFilter) slack() float64 {
	return min(float64(f.usual()-f.periods[0].RoundTrip)/float64(f.margin()), 1)
}

// rising reports whether the delay rose in each of the last two periods, as it does while
// more is sent than the link carries. A delay spike or a longer route raises it only once.
func (f *delayFilter) rising() bool {
	p, noise := &f.periods, f.jitter/2+resolution
	return p[0].RoundTrip > p[1].RoundTrip+noise && p[1].RoundTrip > p[2].RoundTrip+noise
}

// surging reports whether the delay has risen with every recent snapshot, to well above the
// usual. That shows a sharp fall in capacity sooner than the periods do.
func (f *delayFilter) surging() bool {
	return f.rises >= surgeLength && f.newest.RoundTrip > f.usual()+f.margin()
}

// pace returns the share of its usual speed at which the newest round trip was made. It is 1
// if the delay is steady, since that may be the path's own.
func (f *delayFilter) pace() float64 {
	trip := f.newest.RoundTrip
	if trip <= f.usual() || (trip-f.periods[1].RoundTrip).Abs() <= queueTarget {
		return 1
	}
	return float64(f.usual()) / float64(trip)
}

// fellSince reports whether the delay is clearly lower than that of an earlier period.
func (f *delayFilter) fellSince(s Sample) bool {
	return f.periods[0].RoundTrip < s.RoundTrip-f.margin()
}

// meanDelivered returns the delivery rate over the last two periods.
func (f *delayFilter) meanDelivered() float64 { return deliveryRate(f.periods[2], f.periods[0]) }

// peakDelivered returns the higher delivery rate of the last two periods, since one may hold a delay spike.
func (f *delayFilter) peakDelivered() float64 {
	return max(deliveryRate(f.periods[1], f.periods[0]), deliveryRate(f.periods[2], f.periods[1]))
}

// doubledRate returns twice the rate at which the snapshot before the newest was sent, if the newest
// did not wait behind it. The longer that it waited, the closer the result is to the link's capacity.
func (f *delayFilter) doubledRate() float64 {
	if f.newest.start() <= f.first.Total {
		return 0 // The least round trip may itself include that wait.
	}
	waited := max(f.newest.RoundTrip-f.base().RoundTrip-f.jitter, 0)
	return float64(f.newest.Previous) / (f.interval/2 + waited).Seconds()
}

// pairRate returns a lower bound on the link's capacity: the bytes by which the newest
// sample's packet was larger than the previous one's crossed it within the extra time that either took.
func (f *delayFilter) pairRate(previous Sample) float64 {
	if previous.Total == 0 {
		return 0
	}
	extra := max(f.newest.RoundTrip, previous.RoundTrip) - f.base().RoundTrip
	return float64(f.newest.Bytes-previous.Bytes) / (extra + pairError).Seconds()
}

// burstRate returns a lower bound on the link's capacity: the bytes by which a snapshot was
// larger than a small one with the least round trip crossed the link within the extra time that it took.
func (f *delayFilter) burstRate() float64 {
	s, base := f.periods[0], f.base()
	return float64(s.Bytes-base.Bytes) / (max(s.RoundTrip-base.RoundTrip, 0) + 2*f.jitter + resolution).Seconds()
}
