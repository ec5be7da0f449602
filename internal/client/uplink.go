package client

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/transport"
)

const (
	// minCopies is how many packets in a row carry a command on a link that loses nothing.
	minCopies = 2
	// gapChance is the accepted chance that random loss takes all those packets.
	gapChance = 1e-4
	// longWait is a wait of the server that shows a burst of loss or a spike of delay.
	longWait = 30 * time.Millisecond
	// lossyMemory is for how long after such a wait every packet is full.
	lossyMemory = 5 * time.Second
	// thinMemory is for how long a queue overrides that. It is the longer, since a queue causes waits.
	thinMemory = 2 * lossyMemory
	// onsetMemory is for how long every packet is full after a clean link has lost a snapshot.
	onsetMemory = 500 * time.Millisecond
	// cleanLoss is the share of snapshots lost under which a link counts as clean.
	cleanLoss = 0.005
	// queuedInterval is the least time between two packets while they queue.
	queuedInterval = 45 * time.Millisecond
	// deepInterval is the same while the queue is deep.
	deepInterval = 95 * time.Millisecond
)

// The rates of messages are in bytes per second.
const (
	startMessageRate = 2000
	minMessageRate   = 250
	messageBackOff   = 0.7  // what is left of the rate after a round trip with a queue
	messageGrowth    = 0.05 // the share by which it rises, times the round trips since then
	maxMessageGrowth = 0.5
	// minMessageBurst is the bytes that can be saved up at any rate.
	minMessageBurst = 128
	// idleMessageBurst is what can be saved up on a link with no queue, so that a short message does not wait.
	idleMessageBurst = 256
	// maxOvershoot bounds the queue that one rise of the rate can build in a round trip.
	maxOvershoot = 80 * time.Millisecond
	// settleTime is for how long packets are sent at a rate before their delay judges it.
	settleTime = 100 * time.Millisecond
)

// An uplink is the client's congestion control. It decides how often commands are repeated,
// and how many bytes of messages may go with them.
type uplink struct {
	queue queueDetector

	lossyUntil time.Duration // until then, more loss is expected
	thinUntil  time.Duration // until then, packets have lately queued

	messageRate float64
	credit      float64 // bytes of messages that may be sent now
	creditAt    time.Duration
	limited     bool          // messages have waited for credit in this round
	growth      float64       // of messageRate, in the next round
	busyUntil   time.Duration // until then, messages have lately waited for credit
	roundAt     time.Duration
}

func newUplink() uplink {
	return uplink{messageRate: startMessageRate, growth: maxMessageGrowth}
}

// expectLoss makes every packet full until the given time, unless the link is thin.
func (u *uplink) expectLoss(until time.Duration) { u.lossyUntil = max(u.lossyUntil, until) }

// copies returns how many packets in a row should carry a command. loss is the share of
// snapshots lost, which stands for that of the uplink until the server has to wait.
// The repeats that would come too late after a gap are sent in advance, twice over, since
// further loss delays the report of the gap.
func (u *uplink) copies(now time.Duration, loss float64, tooLate int) int {
	least := minCopies
	switch {
	case u.queue.standing:
		return minCopies
	case now < u.thinUntil || u.queue.rising:
	case now < u.lossyUntil:
		return command.MaxCopies
	default:
		least = min(minCopies+2*tooLate, command.MaxCopies)
	}
	needed := math.Log(gapChance) / math.Log(min(max(loss, gapChance), 0.5))
	return max(int(math.Ceil(needed)), least)
}

// interval returns the least time between two packets while they queue.
func (u *uplink) interval() time.Duration {
	if u.queue.deep {
		return deepInterval
	}
	return queuedInterval
}

// measure takes the delay of a packet that left at the time sent. What limited messages
// on one path says nothing about the next, so their rate starts again.
func (u *uplink) measure(d delay, sent, now time.Duration) {
	if u.queue.isNewPath(d) {
		u.messageRate = max(u.messageRate, startMessageRate)
		u.growth = maxMessageGrowth
	}
	u.queue.add(d, sent, now)
	u.adjust(now, sent)
}

// adjust changes the rate of messages, when the server echoes a packet that left well after
// the last change.
func (u *uplink) adjust(now, sent time.Duration) {
	if u.queue.standing {
		u.thinUntil = now + thinMemory
	}
	if sent-u.roundAt < settleTime {
		return
	}
	switch {
	case u.limited && u.queue.standing:
		u.messageRate = max(u.messageRate*messageBackOff, minMessageRate)
		u.growth = messageGrowth
	case u.limited && !u.queue.rising:
		// A link that carries the commands is wider than the start rate, however little is left for messages.
		width := max(u.messageRate, startMessageRate)
		u.messageRate += width * min(u.growth, maxOvershoot.Seconds()/(now-sent).Seconds())
		u.growth = min(u.growth+messageGrowth, maxMessageGrowth)
	}
	u.roundAt = now
	u.limited = false
}

// messageRoom returns how many bytes of messages a packet may carry. While packets queue
// or do not arrive, messages get only their least rate.
func (u *uplink) messageRoom(now time.Duration, blocked bool) int {
	rate := u.messageRate
	if blocked || u.queue.rising {
		rate = minMessageRate
	}
	earned := rate * min(now-u.creditAt, keepAlive).Seconds()
	burst := max(earned, idleMessageBurst)
	if now < u.busyUntil || blocked || u.queue.rising || now < u.thinUntil {
		burst = max(earned, minMessageBurst)
	}
	u.credit = min(u.credit+earned, burst, transport.MaxPacket)
	u.creditAt = now
	return int(u.credit)
}

// spend takes the bytes of messages that a packet carried in the given room.
func (u *uplink) spend(bytes, room int, more bool) {
	u.credit = max(0, u.credit-float64(bytes))
	if more && bytes == room {
		u.limited = true
		u.busyUntil = u.creditAt + time.Second
	}
}
