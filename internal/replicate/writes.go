package replicate

import "slices"

// writeTracker sends a client the entities and regions that its steps have changed, so that the
// client can tell when to stop applying its own prediction of those writes.
//
// Such an update goes in the first snapshot after the write, whatever the budget. If that is lost,
// it goes in every snapshot from when the loss is settled until it is acknowledged. So a client
// has the write once it has that first snapshot whole, or a whole one in which the first is settled.
// If the replica is leaving, its leave goes in the same way, or the client would show its old state again.
type writeTracker struct {
	table     *table
	next      bitset      // the replicas that were written since the last snapshot
	unsettled []sentWrite // oldest first
	lost      bitset      // the replicas whose pacing.lostWrite is not acknowledged
}

type sentWrite struct {
	index    int32
	snapshot int64
}

// Wrote says that a step which the client may have predicted has changed an entity or a region.
func (w *writeTracker) Wrote(id uint64) {
	t := w.table
	for index := t.info.Newest(id); index >= 0 && !t.parent.Bot; index = t.info.Earlier(index) {
		w.next.add(index)
	}
}

// admitWrites adds to required the replicas that the newest snapshot must carry.
func (w *writeTracker) admitWrites(required *bitset, settled int64) {
	t, count := w.table, 0
	for ; count < len(w.unsettled) && w.unsettled[count].snapshot <= settled; count++ {
		sent := w.unsettled[count]
		t.pacing[sent.index].lostWrite = sent.snapshot
		w.lost.add(sent.index)
	}
	w.unsettled = slices.Delete(w.unsettled, 0, count)
	for index := range w.lost.all() {
		if t.active.has(index) && (!t.live.has(index) || t.replicas[index].acked < t.pacing[index].lostWrite) {
			required.add(index)
		} else {
			w.lost.remove(index)
		}
	}
	for index := range w.next.all() {
		if t.active.has(index) {
			required.add(index)
			w.unsettled = append(w.unsettled, sentWrite{index, t.parent.store.now})
		}
	}
	clear(w.next)
}
