package replicate

import "github.com/foretick/foretick/internal/snapshot"

type stage uint8

const (
	entering stage = iota // until the client acknowledges any state of the entity
	entered
	leaving
)

// A replica is the server's record of one client's copy of an entity. Every snapshot
// reads it, so it is kept to half a line of the CPU's cache.
type replica struct {
	history   *levelHistory
	acked     int64  // the newest settled snapshot that carried it; at first, the one in which it entered
	sent      int64  // the last snapshot that carried it, or 0
	baselines uint32 // bit i says that snapshot acked-i is a baseline
	bits      uint16 // its size when it was last sent
	stage     stage
	ranged    bool // it leaves when it is out of range
}

// addBaseline adds snapshot n, and keeps the two newest others: delta.MaxBases in all.
func (r *replica) addBaseline(n int64) {
	older := r.baselines << uint64(n-r.acked)
	dropped := older & (older - 1)
	dropped &= dropped - 1
	r.baselines = older&^dropped | 1
	r.acked = n
}

// baselinesAfter returns the baselines that are newer than floor.
func (r *replica) baselinesAfter(floor int64) uint32 {
	if r.acked-floor >= baselineSpan {
		return r.baselines
	}
	return r.baselines & (1<<max(r.acked-floor, 0) - 1)
}

// upToDate reports whether the client has acknowledged the entity's newest state.
func (r *replica) upToDate() bool { return r.stage == entered && r.acked >= r.history.changed }

// justSent reports whether a lean snapshot leaves the replica out. span is that snapshot's leanSpan.
func (r *replica) justSent(now, span int64) bool {
	h := r.history
	if !h.rows.IsWide() {
		span = snapshot.LeanSpan
	}
	return r.sent == h.changed && now-h.changed <= span && r.stage == entered && h.teleport <= r.acked
}

// isHeld reports whether the replica's newest state is on its way, and is sent again only if it turns
// out to be lost. That suits a region, which is not interpolated, and is large when it enters.
func (r *replica) isHeld(settled int64) bool {
	return r.history.isRegion && r.sent >= r.history.changed && r.sent > settled && r.stage != leaving
}

// pacing holds the fields of a replica that are needed only when its updates do not all
// get through. They are stored apart to keep a replica small.
type pacing struct {
	// saved is a copy of the client's newest state. It is made when the client has had
	// no update for so long that the history may drop that state.
	saved      []int64
	savedFrom  int64 // the snapshot that carried that state
	savedUntil int64 // the last snapshot at which it was the client's newest

	activated  int64 // when the entity last changed while the client was up to date
	firstSent  int64 // the snapshot of its first state, if that was paced
	namedAt    int64 // when a record that names it could first be sent, or 0
	leaveSent  int64 // when the scheduler last chose its leave
	lostWrite  int64 // see writeTracker
	extra      int64 // its extra interpolation delay, in snapshot.ExtraUnits
	staleAcked int64 // the last settled snapshot that carried a stale entry of it
}

// save copies the client's newest state, if an update has been pending since before overdue.
func (p *pacing) save(r *replica, overdue, now int64, buffers *snapshot.Buffers) {
	if p.activated >= overdue || r.baselines == 0 {
		return
	}
	p.savedUntil = now
	if p.savedFrom != r.acked {
		p.saved = append(p.saved[:0], r.history.sample(r.acked, buffers).Words...)
		p.savedFrom = r.acked
	}
}
