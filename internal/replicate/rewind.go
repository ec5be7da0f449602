package replicate

import (
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// A rewinder is the server's view.Source for lag compensation. It rebuilds the states
// that one client had from the store's histories and that client's acks.
type rewinder struct {
	store     *Store
	tables    *tables
	acks      *acks
	scheduler *scheduler
}

// Replicas implements view.Source.
func (rw *rewinder) Replicas() *view.Replicas { return &rw.tables.others.info }

// Bracket implements view.Source.
//
// If a client has missed an entity's updates for longer than a view may be rewound, or
// claims to have, the server uses its own history of that entity instead.
func (rw *rewinder) Bracket(index int32, at *view.View) (before, after view.Sample) {
	if !at.Clamped {
		before, after, missed := rw.received(index, at)
		if after.Words != nil || missed <= before.Snapshot {
			return before, after
		}
		at.PartlyClamped = true
	}
	h := rw.tables.others.replicas[index].history
	n := at.Time / view.SnapshotTime(rw.store.game.Rates, 1)
	return h.sample(n, &rw.store.buffers), h.sample(n+1, &rw.store.buffers)
}

// received is Bracket according to the client's acks. missed is the snapshot of the newest
// change that did not reach the client, and is too old for any view to be drawn before it.
func (rw *rewinder) received(index int32, at *view.View) (before, after view.Sample, missed int64) {
	s, t := rw.store, &rw.tables.others
	r := &t.replicas[index]
	first, forgotten := t.info.All[index].Entered.Snapshot(), s.now-s.game.History
	var later *sentSnapshot
	var laterFlags runFlags
	for n := min(at.Snapshot, r.sent); n >= first && n > forgotten; n-- {
		sent := rw.acks.findSent(n)
		if sent == nil {
			continue
		}
		flags, packet := sent.others.find(n, index)
		if packet == 0 || flags&hasLeave != 0 {
			continue
		}
		shown := view.DrawTime(s.game.Rates, n, flags.extra())
		if !at.Has(packet) || sent.parts&packet.Part() == 0 {
			if i := r.history.find(n); missed == 0 && shown < s.Oldest() && i < r.history.rows.Len() {
				missed = r.history.rows.Back(i).Snapshot()
			}
			continue
		}
		if shown <= at.Time {
			// The store lacks the state of a stale entry.
			at.PartlyClamped = at.PartlyClamped || (flags|laterFlags)&isStale != 0
			return rw.sample(r, sent, flags), rw.sample(r, later, laterFlags), missed
		}
		later, laterFlags = sent, flags
	}
	after = rw.sample(r, later, laterFlags)
	if first > forgotten {
		return before, after, missed
	}
	// The client's state is older than the history: the entity has rested, or no update has arrived.
	if p := &t.pacing[index]; p.savedUntil >= at.Snapshot {
		return view.Sample{Words: p.saved, Snapshot: p.savedFrom}, after, missed
	}
	before = r.history.sample(max(forgotten, after.Still), &s.buffers)
	before.Snapshot = min(r.acked, forgotten)
	return before, after, missed
}

// sample returns a replica as a snapshot carried it. With no snapshot, there is no sample.
func (rw *rewinder) sample(r *replica, sent *sentSnapshot, flags runFlags) (sample view.Sample) {
	if sent == nil {
		return sample
	}
	sample = r.history.sample(sent.number, &rw.store.buffers)
	sample.Extra = flags.extra()
	if flags&hasStill == 0 {
		sample.Still = 0
	}
	sample.Still = max(sample.Still, sent.quiet)
	return sample
}

// Candidates implements view.Source.
func (rw *rewinder) Candidates(dst []int32, kind *rules.Kind, reach view.Reach, at *view.View) []int32 {
	replicas := rw.Replicas()
	depth := recentDepth
	if !at.Clamped && !rw.isRecent(at) {
		depth = fullDepth
	}
	if depth == fullDepth && rw.tables.savedUntil >= at.Snapshot { // some state is older than the history
		for index := range replicas.All {
			if replicas.All[index].Kind == kind {
				dst = append(dst, int32(index))
			}
		}
		return dst
	}
	x, start := rw.store.rewindIndex.of(kind, depth), len(dst)
	dst = x.tree.Search(dst, &reach)
	found := dst[:start]
	for _, item := range dst[start:] {
		if index := replicas.Current(x.ids[item], at); index >= 0 {
			found = append(found, index)
		}
	}
	return found
}

// isRecent reports whether every state that a view shows is within Store.rewindSpan: the
// client had a whole snapshot from that time, and no entity has an extra delay.
func (rw *rewinder) isRecent(at *view.View) bool {
	oldest := rw.store.now - rw.store.rewindSpan()
	for n := at.Time / view.SnapshotTime(rw.store.game.Rates, 1); n >= oldest && n > rw.scheduler.pacedUntil; n-- {
		if sent := rw.acks.findSent(n); sent != nil && sent.whole && (n < at.Snapshot || at.Parts == sent.parts) {
			return true
		}
	}
	return false
}
