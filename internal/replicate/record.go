package replicate

import (
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/schema"
)

// This file adds to a journal enough to rebuild each client's Decoder without the wire format.

// recordRow records the newest state of a history. That is needed only while some client is sent it.
func recordRow(s *Store, h *levelHistory) {
	if rider := h.parent.rider; rider != nil && h.level() != schema.Exact {
		rider.recorded[h.level()] = h
	}
	recordState(s, h, h.newest())
}

func recordState(s *Store, h *levelHistory, words []int64) {
	f := s.Journal.Open(journal.Row+journal.Type(h.level()), int64(h.parent.entity.ID), 2+len(words))
	f[0], f[1] = h.still, h.teleport
	copy(f[2:], words)
	s.Changes.Shorten(s.Journal)
}

func recordEnter(t *table, index int32) {
	ts := t.parent
	if !ts.recording() {
		return
	}
	h, info := t.replicas[index].history, &t.info.All[index]
	h.recorded++
	if h.recorded == 1 {
		recordRow(ts.store, h)
	}
	ts.store.Journal.Add(journal.Enter, int64(ts.peer), journal.Flag(t == &ts.own), int64(index),
		int64(info.ID), int64(info.Kind.Index), int64(info.Level), info.Since)
}

func recordExit(t *table, index int32) {
	if ts := t.parent; ts.recording() {
		t.replicas[index].history.recorded--
		ts.store.Journal.Add(journal.Exit, int64(ts.peer), journal.Flag(t == &ts.own), int64(index), t.info.All[index].Until)
	}
}

func recordSnapshot(ts *tables, transfers *transfers, sent *sentSnapshot, info journal.SnapshotInfo) {
	log := ts.store.Journal
	info.Snapshot = sent.number
	info.Lean, info.Paced = sent.leanSpan > 0, sent.paced
	if ts.store.game.Rides {
		recordRiders(ts.store, &ts.others, sent.others)
	}
	info.OwnBehind = transfers.ownBehind
	recordStale(transfers, true)
	defer recordStale(transfers, false)
	log.AddSentSnapshot(int64(ts.peer), info)
	for i, runs := range [...]runList{sent.own, sent.others} {
		for _, run := range runs {
			log.AddRun(journal.Run{
				First: run.first, End: run.end, Own: i == 0, Part: int(run.part),
				Leaves: run.flags&hasLeave != 0, HasStill: run.flags&hasStill != 0, Extra: run.flags.extra(),
			})
		}
	}
}

// recordStale records the staged state of each stale entry as its entity's newest, or undoes that.
func recordStale(ts *transfers, staged bool) {
	for _, tr := range ts.queue {
		switch h := tr.replica().history; {
		case !tr.stale || tr.entryAt != ts.store.now:
		case staged:
			recordState(ts.store, h, tr.staged)
		default:
			recordRow(ts.store, h)
		}
	}
}

// recordRiders records again the state of each rider that the previous client was sent in
// other coordinates, since the journal has one newest row for each entity and level.
func recordRiders(s *Store, t *table, sent runList) {
	for _, run := range sent {
		for index := run.first; index < run.end && run.flags&hasLeave == 0; index++ {
			h := t.replicas[index].history
			if rider := h.parent.rider; rider != nil && rider.recorded[h.level()] != h {
				recordRow(s, h)
			}
		}
	}
}
