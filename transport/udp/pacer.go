package udp

import "time"

const (
	// burstSpacing is the time between datagrams in the fastest burst planned for.
	burstSpacing = 2500 * time.Nanosecond

	// usualSpacing is the time between a client's datagrams, until more come.
	usualSpacing = time.Second / 30

	// crowdedFor is how long a crowded buffer is watched closely.
	crowdedFor = time.Second

	// maxUnread is the longest that a socket goes unread.
	maxUnread = 250 * time.Millisecond
)

// A pacer says how long a socket can be left before its buffer might overflow.
// With a roomy buffer the next Poll comes sooner, and nothing wakes between.
type pacer struct {
	readAt       instant
	crowdedUntil instant
}

// next is called after each read of all that waited.
func (p *pacer) next(present instant, u usage, conns int) time.Duration {
	count, conns := u.busiest, conns/u.buffers
	// Two reads may come close together, which says little about the rate.
	elapsed := max(present-p.readAt, 5*time.Millisecond)
	p.readAt = present
	if max(count, conns) > u.capacity/2 {
		p.crowdedUntil = present + crowdedFor
	}
	shortest := max(time.Duration(u.capacity)*burstSpacing, 100*time.Microsecond)
	if present < p.crowdedUntil {
		return shortest
	}
	spacing := min(elapsed/time.Duration(max(count, 1)), usualSpacing/time.Duration(max(conns, 1)))
	return max(shortest, min(spacing*time.Duration(u.capacity)*3/4, maxUnread))
}
