package link

import (
	"time"
)

const (
	// startRate is the first estimate in bytes per second, headers aside.
	startRate = 3000
	// backoff is the share of the delivery rate that the estimate falls to when there is a queue.
	backoff = 0.9
	// headroom is the multiple of the delivery rate up to which the estimate grows after slow start.
	headroom = 2
	// growth is the exponent by which the estimate grows in the time that it takes to notice a queue.
	growth = 0.6
	// Within nearShare of the rate at which a queue last formed, growth slows down, to
	// as little as slowGrowth of itself.
	nearShare, slowGrowth = 0.25, 0.08
	// standingAfter is how long a steady queue lasts, beyond a round trip, before it is tested.
	standingAfter = 400 * time.Millisecond
)

// A capacityEstimate is the bytes per second that a link is thought to carry.
type capacityEstimate struct {
	rate       float64
	bottleneck float64 // the delivery rate when a queue last formed; 0 if that is unknown

	everQueued bool
	queued     bool    // in the previous period
	standing   Sample  // the period since which a queue has stood
	untested   float64 // if the rate was lowered then, to see whether the queue drains, the rate before that
}

// update takes a period that has just ended. limited says that there was more to send than was allowed.
func (e *capacityEstimate) update(f *delayFilter, elapsed time.Duration, limited bool) {
	if delivered := f.meanDelivered(); e.bottleneck > 0 && delivered > (1+nearShare)*e.bottleneck {
		// The link has become faster, or what looked like a queue was a delay spike.
		e.bottleneck = 0
		e.rate = max(e.rate, delivered)
	}
	switch {
	case !f.queued():
		e.grow(f, min(elapsed, 2*periodLength))
	case f.rising():
		e.backOff(max(f.meanDelivered(), backoff*f.peakDelivered()))
	case !e.queued && limited:
		e.rate = min(e.rate, f.peakDelivered()) // The growth beyond that is not yet confirmed.
	case e.queued && !f.fellSince(e.standing):
		e.testQueue(f)
		return
	}
	e.queued = f.queued()
	e.everQueued = e.everQueued || e.queued
	e.standing = f.periods[0]
	e.untested = 0
}

// starting reports whether the estimate is in slow start, which lasts while no bottleneck is known.
func (e *capacityEstimate) starting() bool { return e.rate > 0 && e.bottleneck == 0 }

func (e *capacityEstimate) grow(f *delayFilter, elapsed time.Duration) {
	exponent := growth * f.slack() * float64(elapsed) / float64(f.base().RoundTrip+2*periodLength)
	if e.bottleneck > 0 {
		// Only what was delivered shows that the link has become faster.
		distance := max(1-e.rate/e.bottleneck, f.meanDelivered()/e.bottleneck-1)
		exponent *= min(max(distance/nearShare, slowGrowth), 1)
	}
	grown := max(e.rate+float64(e.rate*exponent), f.burstRate())
	e.rate = max(e.rate, min(grown, headroom*f.peakDelivered()))
}

func (e *capacityEstimate) backOff(delivered float64) {
	e.bottleneck = delivered
	e.rate = min(e.rate, backoff*delivered)
}

// testQueue handles a delay that is high and not rising. It lowers the rate, and if the
// delay stays the same, it takes that as the path's own, and restores the rate.
func (e *capacityEstimate) testQueue(f *delayFilter) {
	newest := f.periods[0]
	if newest.SentAt-e.standing.SentAt < newest.RoundTrip+standingAfter {
		return
	}
	rate := e.rate
	if e.untested > 0 && newest.RoundTrip < e.standing.RoundTrip+f.margin() {
		f.accept(newest)
		e.rate, e.bottleneck = max(rate, e.untested), 0
	} else {
		e.backOff(deliveryRate(e.standing, newest))
	}
	e.standing = newest
	e.untested = rate
}
