package replicate

import (
	"cmp"
	"slices"
	"time"

	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// minReuseDelay is the least time that an index stays unused after its entity has
// left, because the client still draws that entity for a while.
const minReuseDelay = time.Second

// leaveBits is the approximate size of the note that an entity has left.
const leaveBits = 24

// A table holds replicas of one client, by the index that names them on the wire.
type table struct {
	parent     *tables
	info       view.Replicas // the id, kind and lifetime of each replica
	replicas   []replica
	pacing     []pacing
	live       bitset // the replicas that are not leaving
	active     bitset // those with an update that is not acknowledged
	inTransfer bitset // those of the active that have a transfer
	free       bitset
	released   []releasedIndex // oldest first
}

// A releasedIndex becomes free after the snapshot until.
type releasedIndex struct {
	index int32
	until int64
}

// enter adds a replica that exists from the tick since. It returns nil if the table is full.
func (t *table) enter(h *levelHistory, level schema.Level, since int64) *replica {
	index := int32(len(t.replicas))
	for index = range t.free.all() {
		t.free.remove(index)
		break
	}
	if index == snapshot.MaxIndexes {
		return nil
	}
	if int(index) == len(t.replicas) {
		t.replicas = append(t.replicas, replica{})
		t.pacing = append(t.pacing, pacing{})
	}
	e, s := h.parent.entity, t.parent.store
	t.replicas[index] = replica{acked: s.now, bits: s.coders.enterBits(h)}
	t.link(index, h)
	t.info.Begin(index, view.Replica{ID: e.ID, Kind: e.Kind, Level: level, Since: since})
	recordEnter(t, index)
	t.live.add(index)
	t.active.add(index)
	t.parent.known.add(e.Slot)
	return &t.replicas[index]
}

// link makes a replica follow a history, whose changes will activate it.
func (t *table) link(index int32, h *levelHistory) {
	t.replicas[index].history = h
	h.replicas = append(h.replicas, replicaRef{t, index})
}

// unlink stops a replica's history from activating it.
func (t *table) unlink(index int32) {
	h := t.replicas[index].history
	last := len(h.replicas) - 1
	if ref := (replicaRef{t, index}); h.replicas[last] != ref {
		h.replicas[slices.Index(h.replicas, ref)] = h.replicas[last]
	}
	h.replicas[last] = replicaRef{}
	h.replicas = h.replicas[:last]
	if regions := &t.parent.store.regions; h.isRegion && last == 0 {
		regions.unlinked = append(regions.unlinked, h.parent)
	}
}

// leave ends a replica at a tick. The leave is sent until the client acknowledges it.
func (t *table) leave(index int32, tick int64) {
	r := &t.replicas[index]
	t.unlink(index)
	t.parent.known.remove(r.history.parent.entity.Slot)
	t.live.remove(index)
	t.active.add(index)
	r.stage = leaving
	r.bits = leaveBits
	t.info.All[index].Until = tick
	recordExit(t, index)
	if r.sent == 0 {
		t.release(index)
	}
}

// reenter removes an entity from the client, and adds a new replica that has yet to be sent.
func (t *table) reenter(index int32) {
	r, level, tick := t.replicas[index], t.info.All[index].Level, t.parent.store.tick()
	if len(t.replicas) == snapshot.MaxIndexes && t.free.count() == 0 {
		return
	}
	t.leave(index, tick)
	t.enter(r.history, level, tick).ranged = r.ranged
}

// activate marks a replica as having an update to send.
func (t *table) activate(index int32, now int64) {
	if !t.active.has(index) {
		t.active.add(index)
		t.pacing[index].activated = now
	}
}

// release stops sending a replica that has left, and schedules its index for reuse.
func (t *table) release(index int32) {
	s := t.parent.store
	t.active.remove(index)
	t.released = append(t.released, releasedIndex{index, s.now + max(s.rewindSpan(), s.game.Snapshots(minReuseDelay))})
}

// recycle frees the released indexes that no view can be rewound to.
func (t *table) recycle(now int64) {
	n := 0
	for ; n < len(t.released) && t.released[n].until < now; n++ {
		index := t.released[n].index
		if t.info.Earlier(index) >= 0 { // On a client that lacks the earlier one's leave, this one still hides it.
			t.released = append(t.released, releasedIndex{index, max(now, t.released[len(t.released)-1].until)})
			continue
		}
		t.replicas[index] = replica{}
		t.pacing[index] = pacing{}
		t.info.Drop(index)
		t.free.add(index)
	}
	t.released = slices.Delete(t.released, 0, n)
}

// pending deactivates the replicas that are up to date, and estimates the bits of the rest.
func (t *table) pending(settled int64) (bits int) {
	s := t.parent.store
	s.coders.expect(s.now - settled)
	overdue := s.now - s.maxAckAge()
	for index := range t.active.all() {
		r := &t.replicas[index]
		if r.upToDate() {
			t.active.remove(index)
			r.history.hasIdle = true
			continue
		}
		if !r.isHeld(settled) {
			bits += int(r.bits)
		}
		s.coders.prepare(r.history, s.now)
		if r.acked < overdue {
			t.pacing[index].save(r, overdue, s.now, &s.buffers)
			t.parent.savedUntil = max(t.parent.savedUntil, t.pacing[index].savedUntil)
		}
	}
	return bits
}

// acknowledge processes the parts of snapshot n that the client has decoded. Their states
// become baselines only once the ack is final, because only then do both sides agree on them.
func (t *table) acknowledge(sent runList, n int64, parts uint32, final bool) {
	for _, run := range sent {
		packet := snapshot.NewPacketID(n, int(run.part))
		if parts&packet.Part() == 0 {
			continue
		}
		replicas := t.replicas[run.first:run.end]
		if run.flags&isStale != 0 {
			t.acknowledgeStale(run, packet, final)
			continue
		}
		for i := range replicas {
			if r := &replicas[i]; (r.stage == entered || t.acknowledgeChange(run.first+int32(i), run.flags, packet, final)) && final {
				r.addBaseline(n)
			}
		}
	}
}

// acknowledgeStale processes the ack of stale entries. The store has no such state, so
// neither it nor any before it is a baseline.
func (t *table) acknowledgeStale(run run, packet snapshot.PacketID, final bool) {
	for index := run.first; index < run.end; index++ {
		if t.acknowledgeChange(index, run.flags, packet, final) && final {
			t.replicas[index].baselines = 0
			t.pacing[index].staleAcked = packet.Snapshot()
		}
	}
}

// acknowledgeChange processes the ack of a replica that is entering or leaving. It
// reports whether the packet carried a state of the replica that has the index now.
func (t *table) acknowledgeChange(index int32, flags runFlags, packet snapshot.PacketID, final bool) bool {
	r, info := &t.replicas[index], &t.info.All[index]
	switch {
	case r.sent == 0 || packet.Snapshot() < r.acked:
		return false
	case flags&hasLeave != 0:
		if info.Left == 0 {
			info.Left = packet
			t.release(index)
		}
		return false
	}
	info.Entered = cmp.Or(info.Entered, packet)
	if final && r.stage == entering {
		r.stage = entered
	}
	return true
}

// awaitsAck reports whether a replica has been sent, and will be until the client acknowledges it.
func (t *table) awaitsAck(index int32) bool {
	r := &t.replicas[index]
	return t.active.has(index) && r.sent != 0 && !r.upToDate()
}

// liveIndex returns the index of an entity that has not left, or -1.
func (t *table) liveIndex(id uint64) int32 {
	if index := t.info.Newest(id); index >= 0 && t.live.has(index) {
		return index
	}
	return -1
}

// unackedIndex is liveIndex for an entity of which the client has acknowledged no state.
func (t *table) unackedIndex(id uint64) int32 {
	if index := t.liveIndex(id); index >= 0 && t.info.All[index].Entered == 0 {
		return index
	}
	return -1
}

// endedByDespawn reports whether the client had an entity until it despawned, in the given tick or later.
func (t *table) endedByDespawn(id uint64, tick int64) bool {
	index := t.info.Newest(id)
	if index < 0 {
		return false
	}
	died := t.replicas[index].history.parent.entity.Died
	return died >= tick && t.info.All[index].Until == died
}
