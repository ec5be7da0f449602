package replicate

import (
	"cmp"
	"slices"

	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// maxAtOnceBits is the largest state that is sent at once, in fragments, if the budget has
	// room. With more fragments, too few parts would arrive on a lossy link.
	maxAtOnceBits = 7 * maxStateBits
	// maxOwnEntryBits is the largest entry for a predicted entity that changes faster than
	// rounds can follow. A stale state is of no use to a prediction.
	maxOwnEntryBits = snapshot.MaxFragments * maxStateBits
)

// transfers finds one client's states that are too large to send at once, and shares out
// the room among them. The scheduler passes over a replica that has a transfer.
type transfers struct {
	store  *Store
	tables *tables
	acks   *acks
	budget *budget
	queue  []*transfer // in the order of byTurn
	taken  uint32      // the set of slots
	credit int         // bits that may be sent; negative for a debt

	// These describe the newest snapshot.
	ownBehind bool // it lacks the newest state of a predicted entity, a predicted write, or the first state of a singleton
	behind    bool // it lacks the newest state of any entity with a transfer
}

// advanceTransfers processes acks, ends transfers and starts waiting ones. It returns about
// how many bits they want.
func (ts *transfers) advanceTransfers() (wanted int) {
	ts.queue = slices.DeleteFunc(ts.queue, func(tr *transfer) bool {
		// A value that keeps changing gives up its slot to those that wait.
		ended := tr.ended() || tr.shown() && len(ts.queue) > slots
		if ended {
			ts.end(tr)
		}
		return ended
	})
	for _, tr := range ts.queue {
		ts.start(tr)
		tr.acknowledge(ts.acks)
		wanted += 8 * chunkSize * tr.unsent
		if tr.slot >= 0 && tr.unacked == 0 {
			wanted += maxStateBits
		}
	}
	return wanted
}

func (ts *transfers) end(tr *transfer) {
	tr.table.inTransfer.remove(tr.index)
	if tr.slot >= 0 {
		ts.taken &^= 1 << tr.slot
	}
}

// start gives a waiting transfer a slot, if one is free.
func (ts *transfers) start(tr *transfer) {
	for slot := 0; slot < slots && tr.slot < 0; slot++ {
		if ts.taken>>slot&1 == 0 {
			ts.taken |= 1 << slot
			tr.slot = slot
			tr.beginRound(ts.acks.floor())
		}
	}
}

// measure finds the true size of a wide replica's update. If that exceeds a packet, and its
// estimate by more than spare bits, it gets a transfer. It returns what is then spare.
func (ts *transfers) measure(t *table, index int32, spare int) int {
	r := &t.replicas[index]
	if r.stage == leaving || !r.history.rows.IsWide() || t.inTransfer.has(index) {
		return spare
	}
	spare += int(r.bits)
	state, _ := ts.acks.encode(r, ts.acks.floor())
	size := ts.store.coders.size(state)
	if size > maxStateBits && (size > min(spare, maxAtOnceBits) || ts.repeatsUnchecked(t, r)) {
		ts.add(t, index)
		size = 0
	}
	r.bits = uint16(size)
	return spare - size
}

// repeatsUnchecked reports whether an interpolated replica's update would be sent again with no budget
// to limit that. Several packets in each snapshot of a round trip would flood the link.
func (ts *transfers) repeatsUnchecked(t *table, r *replica) bool {
	return ts.budget.Budget <= 0 && t == &ts.tables.others && r.sent >= r.history.changed && !ts.acks.Lean()
}

func (ts *transfers) add(t *table, index int32) {
	tr := &transfer{table: t, index: index, queued: ts.store.now, slot: -1}
	ts.queue = append(ts.queue, tr)
	t.inTransfer.add(index)
	ts.start(tr)
}

// measureOwn is measure for the predicted entities. It returns the bits of those that have no transfer.
func (ts *transfers) measureOwn(estimate, allowed int) int {
	spare := allowed - estimate
	for index := range ts.tables.own.active.all() {
		spare = ts.measure(&ts.tables.own, index, spare)
	}
	return allowed - spare
}

// measureChosen is measure for the interpolated replicas that will be written. It returns the room that they leave.
func (ts *transfers) measureChosen(chosen, required bitset, room int) int {
	t := &ts.tables.others
	for index := range chosen.all() {
		if r := &t.replicas[index]; required.has(index) || !r.isHeld(ts.acks.settled) {
			room -= int(r.bits)
		}
	}
	for index := range chosen.all() {
		if required.has(index) { // It keeps the room that it was admitted with.
			room = min(room, 0) + ts.measure(t, index, max(room, 0))
		} else if !t.replicas[index].isHeld(ts.acks.settled) {
			room = ts.measure(t, index, room)
		}
	}
	return room
}

// plan sets sel.own and sel.others to the replicas to write: those that were chosen and have no
// transfer, and the entries of transfers. room is for both, and transfers get at least least of it.
func (ts *transfers) plan(sel *selection, chosen bitset, room, least int) {
	own, others := &ts.tables.own, &ts.tables.others
	room = ts.measureChosen(chosen, sel.required, room)
	sel.own.setDifference(own.active, own.inTransfer)
	sel.others.setDifference(chosen, others.inTransfer)
	ts.credit = min(ts.credit, 0) + max(room, least)
	ts.ownBehind, ts.behind = false, false
	for _, tr := range ts.queue {
		listed := tr.slot >= 0 && tr.unacked == 0 && ts.credit > 0 && ts.planEntry(tr)
		if listed && tr.isOwn() {
			sel.own.add(tr.index)
		} else if listed {
			sel.others.add(tr.index)
		}
		needed := tr.isOwn() || tr.awaitsWrite(sel.required.has(tr.index)) || tr.bringsSingleton()
		if !listed || tr.stale {
			ts.behind = true
			ts.ownBehind = ts.ownBehind || needed
		}
	}
	slices.SortStableFunc(ts.queue, byTurn)
}

// byTurn puts own entities first, and otherwise the oldest round. So values that keep changing take turns.
func byTurn(a, b *transfer) int {
	return cmp.Or(cmp.Compare(flag(b.isOwn()), flag(a.isOwn())), cmp.Compare(max(a.queued, a.from), max(b.queued, b.from)))
}

// planEntry prepares the entry of a transfer whose chunks have arrived. If the entity has
// changed too much since, the client is shown the staged state, and then another round begins.
func (ts *transfers) planEntry(tr *transfer) (listed bool) {
	coders, limit := &ts.store.coders, max(maxStateBits, min(ts.credit, maxAtOnceBits))
	if tr.isOwn() && tr.rounds > 1 {
		limit = maxOwnEntryBits
	}
	entry := tr.encodeEntry(false)
	stale := coders.size(entry) > limit
	if stale && (tr.isOwn() || tr.caughtUp || tr.shown()) {
		tr.beginRound(ts.acks.floor())
		return false
	}
	if stale {
		entry, tr.shownRound = tr.encodeEntry(true), tr.from
	}
	tr.entry, tr.entryAt, tr.stale = entry, ts.store.now, stale
	tr.caughtUp = tr.caughtUp || !stale
	ts.credit -= coders.size(entry)
	return true
}

// find returns the transfer of a replica that has one.
func (ts *transfers) find(t *table, index int32) *transfer {
	for _, tr := range ts.queue {
		if tr.table == t && tr.index == index {
			return tr
		}
	}
	return nil
}

// awaitsTransfer reports whether the client will get an entity only when a transfer is done.
func (ts *transfers) awaitsTransfer(id uint64, room int) bool {
	for _, t := range ts.tables.bothTables() {
		if index := t.unackedIndex(id); index >= 0 {
			if t == &ts.tables.others {
				ts.measure(t, index, room-int(t.replicas[index].bits))
			}
			return t.inTransfer.has(index)
		}
	}
	return false
}

// remaining returns how many chunks are not acknowledged, and whether any is yet to be sent.
func (ts *transfers) remaining() (chunks int, unsent bool) {
	for _, tr := range ts.queue {
		chunks += tr.unacked
		unsent = unsent || tr.unsent > 0
	}
	return chunks, unsent
}

// writePieces spends the credit on chunks, which follow the lists of the snapshot's last parts.
func (ts *transfers) writePieces(w *writer) {
	const chunkBits = 8 * chunkSize
	ended := false
	for _, tr := range ts.queue {
		for tr.unsent > 0 && ts.credit > 0 {
			fitting := (maxBodyBits - w.list.Len() - pieceBits) / chunkBits
			if fitting <= 0 {
				if !w.nextPart(&ts.tables.others) {
					return
				}
				ts.credit -= 8 * headerBytes
				ended = false
				continue
			}
			if !ended {
				w.list.End()
				ended = true
			}
			count := tr.writePiece(w.body, snapshot.NewPacketID(w.now, w.part), min(fitting, 1+ts.credit/chunkBits))
			ts.credit -= count*chunkBits + usualPieceBits
		}
	}
}
