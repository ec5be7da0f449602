package client

import "time"

const (
	// queueDelay is the least delay that counts as a queue, beyond what jitter explains.
	queueDelay = 25 * time.Millisecond
	// standingAfter is for how long packets must all have been delayed for a queue to be standing.
	standingAfter = 150 * time.Millisecond
	// drainTime is how long backing off has to shorten a queue. A delay that outlasts
	// it is taken as the path's own.
	drainTime = time.Second
	// deepQueue is the delay beyond which a queue that keeps growing is deep.
	deepQueue = 250 * time.Millisecond
	// queueGrowth is the rise in delay that shows a growing queue, and not a longer path.
	queueGrowth = 100 * time.Millisecond
	// pathChange is the fall below the least delay so far that shows a different path.
	pathChange = 100 * time.Millisecond
)

// A delay is how long one packet took. Its one-way time includes the offset between
// the two clocks, so only changes of that mean anything.
type delay struct{ oneWay, roundTrip time.Duration }

// over returns how much longer the packet took on the uplink than another. A queue on the
// downlink lengthens only the round trip, and a drifting clock only the one-way time.
func (d delay) over(other delay) time.Duration {
	return min(d.oneWay-other.oneWay, d.roundTrip-other.roundTrip)
}

// A queueDetector tells from the delays of a client's packets whether they are queueing.
type queueDetector struct {
	rising   bool // the latest packet was delayed
	standing bool // so were all for standingAfter
	deep     bool // and the queue has since grown beyond deepQueue

	base, last delay
	least      delay         // since the queue has been standing
	jitter     time.Duration // the mean change from one delay to the next
	clearAt    time.Duration // when the last packet that was not delayed was sent
	checkAt    time.Duration // the first packet sent after this shows whether the queue drains
	checked    delay         // the delay at the last such check, if there was one
}

// add takes the delay of a packet that left at the time sent.
func (q *queueDetector) add(d delay, sent, now time.Duration) {
	if q.last == (delay{}) {
		q.base, q.last = d, d
	}
	change := d.oneWay - q.last.oneWay
	q.jitter += (min(max(change, -change), q.jitter+queueDelay/2) - q.jitter) / 16
	q.last = d
	if q.standing && sent >= q.checkAt {
		q.checkDraining(d, sent)
	}
	q.base = delay{min(q.base.oneWay, d.oneWay), min(q.base.roundTrip, d.roundTrip)}
	if !q.rising {
		// After an outage, one delayed packet says nothing about those that were lost.
		q.clearAt = max(q.clearAt, sent-standingAfter/2)
	}
	q.rising = d.over(q.base) > queueDelay+2*q.jitter
	switch {
	case !q.rising:
		q.clearAt = sent
		q.standing = false
		q.deep = false
	case !q.standing && sent-q.clearAt >= standingAfter:
		q.standing = true
		q.least = d
		q.restartCheck(now)
	case q.standing && !q.deep && d.over(q.least) > queueGrowth+2*q.jitter && d.over(q.base) > deepQueue:
		q.deep = true
		q.restartCheck(now)
	}
	if d.oneWay < q.least.oneWay {
		q.least = d
	}
}

// restartCheck judges draining only by packets that are sent from now on.
func (q *queueDetector) restartCheck(now time.Duration) {
	q.checkAt = now
	q.checked = delay{}
}

// isNewPath reports whether a delay is too short for the path that was measured so far.
func (q *queueDetector) isNewPath(d delay) bool {
	return q.last != (delay{}) && q.base.over(d) > pathChange+2*q.jitter
}

// checkDraining takes a delay as the new base if it has neither fallen nor kept growing
// since the last check.
func (q *queueDetector) checkDraining(d delay, sent time.Duration) {
	rise := d.oneWay - q.checked.oneWay
	if q.checked != (delay{}) && rise > -queueDelay && rise < queueGrowth+2*q.jitter {
		q.base = d
	}
	q.checked = d
	q.checkAt = sent + drainTime
}
