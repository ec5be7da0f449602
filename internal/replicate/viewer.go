package replicate

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/link"
)

// Stats counts what was sent to one player, over all of its clients.
type Stats struct {
	Updates int64 // new states; repeats of unacknowledged ones do not count
	Payload int64 // bytes, without headers
	// Reported counts the snapshots whose acks are final, and Lost those of which no part arrived.
	Reported, Lost int64
}

// A Viewer replicates the world to one client. Each embedded part has one job and one file.
type Viewer struct {
	Stats
	store *Store

	tables       // the client's replicas
	area         // its centre and radius
	relevance    // adds and removes replicas as entities enter and leave the area of interest
	requirements // the entities that must be sent before an event or a message
	writeTracker // and those that its steps have changed
	budget       // the bandwidth
	scheduler    // which updates fit in it
	transfers    // the states that are too large to send at once
	acks         // which snapshots have arrived
	rewinder     // rebuilds what the client drew; it makes a Viewer a view.Source
	finalState   // what a leaving player is sent last
}

func newViewer(s *Store, peer uint32, first int64) *Viewer {
	v := &Viewer{store: s}
	v.initTables(s, peer)
	v.area = area{store: s, rule: &s.interestRule, x: math.NaN(), y: math.NaN(), height: math.NaN(), checkedVersion: -1}
	v.transfers = transfers{store: s, budget: &v.budget, tables: &v.tables, acks: &v.acks}
	v.requirements = requirements{tables: &v.tables, transfers: &v.transfers}
	v.relevance = relevance{store: s, rule: &s.interestRule, tables: &v.tables, area: &v.area, required: &v.requirements, regions: newRegionAreas(s.game)}
	v.writeTracker = writeTracker{table: &v.others}
	v.budget = budget{store: s}
	v.scheduler = scheduler{store: s, table: &v.others, budget: &v.budget, acks: &v.acks, relevance: &v.relevance}
	v.acks = newAcks(s, &v.tables, first)
	v.rewinder = rewinder{store: s, tables: &v.tables, acks: &v.acks, scheduler: &v.scheduler}
	v.finalState = finalState{store: s, tables: &v.tables, relevance: &v.relevance}
	return v
}

// Close removes the viewer from its store.
func (v *Viewer) Close() {
	for _, t := range v.bothTables() {
		for index := range t.live.all() {
			t.leave(index, 1)
		}
	}
	v.detach()
}

// Restart closes the viewer, and returns one with the same settings for a new client,
// which has no replicas yet.
func (v *Viewer) Restart(first int64) *Viewer {
	v.Close()
	next := v.store.NewViewer(v.peer, first)
	next.Stats = v.Stats
	next.Budget = v.Budget
	next.SetCenter(v.x, v.y)
	next.ownRadius = v.ownRadius
	next.inherits = true
	return next
}

// Acknowledge processes the acks of a client's packet. held is how long after the
// newest of those snapshots arrived the packet left the client.
func (v *Viewer) Acknowledge(ack *link.Ack, arrived, held time.Duration) {
	first := ack.Newest > v.acked
	v.addAcks(ack, &v.Stats)
	if sent := v.findSent(ack.Newest); sent != nil && first && held >= 0 {
		v.measureRoundTrip(sent, v.findSent(ack.Newest-1), arrived, held)
	}
}

// Begin starts the newest snapshot. It returns the bytes of it that reliable data may take,
// which are at least half of what the predicted entities leave, and those that no entity needs.
func (v *Viewer) Begin() (room, spare int) {
	const minRoom = 32 // bytes, however small the allowance
	w := &v.store.writer
	w.allowed = v.allowance()
	v.expireAcks()
	w.transferBits = v.advanceTransfers()
	w.ownBits = v.own.pending(v.settled)
	w.otherBits = v.others.pending(v.settled)
	if v.store.game.Wide {
		w.ownBits = v.measureOwn(w.ownBits, w.allowed)
	}
	v.admitRequired(&w.selection.required, (w.allowed-w.ownBits)/2)
	v.admitWrites(&w.selection.required, v.settled)
	spare = (w.allowed - w.ownBits - w.otherBits - w.transferBits) / 8
	return max(minRoom, (w.allowed-w.ownBits)/16, spare), spare
}

// Unacknowledged returns how many entities the client may lack the newest state of, plus
// the chunks of transfers that it may lack.
func (v *Viewer) Unacknowledged() int {
	chunks, _ := v.remaining()
	return v.own.active.count() + v.others.active.count() + chunks
}

// An Overflow is the reliable data that does not fit in a snapshot's first part.
type Overflow struct {
	Parts    []bits.Writer            // each is sent in a part of its own, after the entities
	Limited  bool                     // more data waits for a later snapshot
	Backlogs [link.Streams]link.Range // what each stream holds unacknowledged
}

func (o Overflow) bits() (size int) {
	for i := range o.Parts {
		size += o.Parts[i].Len()
	}
	return size
}

// Write sends the snapshot that Begin started. body holds the reliable data that goes
// at the start of its first part.
func (v *Viewer) Write(body *bits.Writer, overflow Overflow, out Emitter, now time.Duration) {
	w := &v.store.writer
	v.drain.update(v.store.now, &overflow.Backlogs)
	room := w.allowed - w.ownBits - body.Len() - overflow.bits()
	if len(v.regions) > 0 && v.Budget > 0 && v.entersWithGround(w.selection.required) {
		room = min(room, groundBits-w.ownBits-body.Len())
	}
	reserved := max(min(w.transferBits, room/2), 0)
	own := v.own.active
	others, limited := v.chooseUpdates(&w.selection, w.otherBits, room-reserved)
	if v.store.game.Wide {
		v.plan(&w.selection, others, room, max(reserved, v.floorBits()/2))
		own, others = w.selection.own, w.selection.others
	}
	w.start(v, body, out, v.paces(limited || v.behind))
	w.overflow = overflow.Parts
	sent := v.sentSlot(v.store.now)
	complete := w.writeTables(own, others, sent)
	if w.paced {
		w.ranker = ranker{} // so that it keeps no closed viewer in memory
	}
	_, unsent := v.remaining()
	v.Congestion.Sent(w.bytes, limited || overflow.Limited || unsent)
	sent.sendInfo = sendInfo{
		number: v.store.now, sentAt: now, bytes: w.bytes, total: v.Congestion.Total(),
		leanSpan: uint8(w.leanSpan), paced: w.paced, limited: limited || v.behind || !complete,
	}
}

// RecordSnapshot adds the snapshot that was just written to the journal.
func (v *Viewer) RecordSnapshot(info journal.SnapshotInfo) {
	info.SettledAge = v.SettledAge()
	recordSnapshot(&v.tables, &v.transfers, v.findSent(v.store.now), info)
}
