package link

import (
	"cmp"
	"time"
)

// PacketOverhead is what IP, UDP and the cipher add to a packet, in bytes.
const PacketOverhead = 52

const (
	// The floor, in bytes per second without headers, is at most maxFloor and floorShare of
	// the budget. On a link that has queued, or has yet to deliver the initial window, it is
	// floorShare of the capacity, down to minFloor.
	minFloor, maxFloor = 250, 2000
	floorShare         = 0.25
	// What is sent beyond the allowance is paid back, up to maxDebt of the rate or
	// one packet. A larger debt would starve a link for seconds after it has recovered.
	maxDebt    = 100 * time.Millisecond
	packetDebt = 1200
	// initialWindow is the bytes that slow start may send at once, whatever the rate. The
	// time that they take to cross the link is the first measure of its capacity.
	initialWindow = 1200
	// unlimited is more bytes than any snapshot takes.
	unlimited = 1 << 24
	// limitedMemory is the time over which Limited is smoothed.
	limitedMemory = time.Second
	// Limited turns on and off at these shares of the recent snapshots.
	limitedOn, limitedOff = 0.25, 0.1
	// limitedBurst is how long an unbroken run of limited snapshots takes to turn Limited on.
	limitedBurst = 90 * time.Millisecond
)

// Congestion decides how many bytes per second are sent to a client, so that no queue builds
// up on the way. It sends at the link's estimated capacity, and slower while more is in flight
// than that capacity delivers in a usual round trip. It watches delay, not loss: loss on a
// radio link is no sign of congestion.
type Congestion struct {
	RoundTrip time.Duration // smoothed

	delay    delayFilter
	capacity capacityEstimate

	rate   float64 // bytes per second
	floor  float64 // bytes per second, headers aside
	credit float64 // bytes that may be sent now; negative for a debt
	grant  float64 // bytes of the initial window that the next snapshot may take
	excess float64 // bytes that were recently sent beyond the budget, which a grant must not add to
	total  int64   // bytes sent

	periodLimited bool          // a snapshot of this period left something out
	limitedShare  float64       // the smoothed share of the snapshots that did
	limitedFor    time.Duration // how long every snapshot has done so
	limited       bool
}

// Acked takes the first ack of a snapshot.
func (c *Congestion) Acked(s Sample) {
	if !c.delay.started() {
		c.RoundTrip = s.RoundTrip
	}
	c.RoundTrip += (s.RoundTrip - c.RoundTrip) / 8
	previous := c.delay.newest
	if elapsed := c.delay.add(s); elapsed > 0 && c.capacity.rate > 0 {
		c.capacity.update(&c.delay, elapsed, c.periodLimited)
		c.periodLimited = false
	}
	if c.capacity.starting() {
		c.slowStart(s, previous)
	}
	if c.delay.surging() && c.capacity.rate > 0 {
		c.capacity.backOff(deliveryRate(c.delay.trough, s))
	}
}

// slowStart raises the estimate to what a sample and the one before it show. Bytes whose
// crossing could not be timed, as when they were lost, may be sent again at once.
func (c *Congestion) slowStart(s, previous Sample) {
	c.capacity.rate = max(c.capacity.rate, c.delay.pairRate(previous))
	if s.RoundTrip > c.delay.usual() {
		return
	}
	c.capacity.rate = max(c.capacity.rate, c.delay.doubledRate())
	if previous.Total == 0 {
		c.grant = max(c.grant, float64(s.Total))
	} else if s.Previous == 0 {
		c.grant = max(c.grant, float64(s.start()-previous.Total))
	}
}

// Allowance returns the bytes that the next snapshot may take, given the budget in
// bytes per second, the time between snapshots, the bytes that even an empty one
// takes, and how long the client may hold an ack. A budget of 0 or less means no limit.
func (c *Congestion) Allowance(budget int, interval time.Duration, empty int, ackDelay time.Duration) int {
	c.delay.interval = interval
	if budget <= 0 {
		c.capacity = capacityEstimate{}
		c.rate, c.floor = 0, 0
		return unlimited
	}
	headers := float64(empty) / interval.Seconds()
	capacity := min(cmp.Or(c.capacity.rate, headers+startRate), float64(budget))
	c.floor = min(floorShare*float64(budget), maxFloor)
	mayBeThin := c.capacity.everQueued || c.delay.newest.Total < initialWindow
	if mayBeThin && capacity < float64(budget) {
		c.floor = min(c.floor, max(floorShare*(capacity-headers), minFloor))
	}
	c.capacity.rate = max(capacity, headers+minFloor)
	room := c.window(ackDelay) - float64(c.total-c.delay.newest.Total)
	c.rate = max(min(capacity, room/interval.Seconds()), headers+c.floor)
	c.addCredit(float64(c.rate*interval.Seconds()), float64(budget))
	return int(max(c.credit, 0))
}

// addCredit adds one snapshot's share of the rate. Two shares can be saved up. In slow
// start, so can the initial window.
func (c *Congestion) addCredit(share, budget float64) {
	most := 2 * share
	burst := max(most, min(initialWindow, budget*maxDebt.Seconds()/2))
	credit := c.credit + share
	c.excess = min(max(c.excess-float64(budget*c.delay.interval.Seconds()), 0), burst)
	if c.capacity.starting() && c.capacity.rate < budget && (c.grant > 0 || !c.periodLimited) {
		most = burst
		credit = max(credit, min(c.grant, burst)-c.excess)
	}
	c.credit = min(credit, most)
	c.grant = 0
}

// window returns the congestion window: the bytes that may be in flight, the next snapshot included.
func (c *Congestion) window(ackDelay time.Duration) float64 {
	next := float64(c.capacity.rate * c.delay.interval.Seconds())
	if !c.delay.started() {
		return initialWindow + next
	}
	span := c.delay.usual() - c.delay.jitter + ackDelay
	return float64(c.capacity.rate*span.Seconds()*c.delay.pace()) + next
}

// Sent takes the bytes of a snapshot, and whether it left anything out.
func (c *Congestion) Sent(bytes int, limited bool) {
	if c.total == 0 {
		c.grant = initialWindow // The first snapshot is small, to show the round trip of an empty link.
	}
	c.total += int64(bytes)
	c.excess += float64(bytes)
	c.credit = max(c.credit-float64(bytes), -min(c.rate, max(packetDebt, c.rate*maxDebt.Seconds())))
	c.periodLimited = c.periodLimited || limited
	c.updateLimited(limited)
}

func (c *Congestion) updateLimited(limited bool) {
	weight := min(c.delay.interval.Seconds()/limitedMemory.Seconds(), 1)
	c.limitedShare = float64(c.limitedShare * (1 - weight)) // The conversion keeps a CPU from fusing it with the sum.
	if limited {
		c.limitedShare += weight
		c.limitedFor += c.delay.interval
	} else {
		c.limitedFor = 0
	}
	if c.limitedFor >= limitedBurst && c.limitedFor > c.delay.interval {
		c.limitedShare = max(c.limitedShare, limitedOn)
	}
	c.limited = c.limitedShare >= limitedOn || c.limited && c.limitedShare > limitedOff
}

// Total returns the bytes sent so far.
func (c *Congestion) Total() int64 { return c.total }

// Floor returns the bytes per second, headers aside, that are allowed however long the queue is.
func (c *Congestion) Floor() float64 { return c.floor }

// Rate returns the bytes per second that are now allowed, headers included. It is 0
// with no budget, and until the first Allowance.
func (c *Congestion) Rate() float64 { return c.rate }

// Limited reports whether there was recently more to send than Rate allowed.
func (c *Congestion) Limited() bool { return c.limited }
