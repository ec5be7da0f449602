package replicate

import (
	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/transport"
)

const (
	// headerBytes is what a packet takes besides its body.
	headerBytes = link.PacketOverhead + snapshot.HeaderSize
	// maxBodyBits is the room in a packet after its header.
	maxBodyBits = 8 * (transport.MaxPacket - snapshot.HeaderSize)
	// maxListBits is the size of a body up to which another entity may be added.
	maxListBits = maxBodyBits - snapshot.MaxGroupBits
	// maxStateBits is the size of a state that fits any part which has no other.
	maxStateBits = 8 * 1080
	// shortRest is the longest rest, in snapshots, that a client is left to infer.
	shortRest = 8
)

// An Emitter sends the body of one packet. overflow says that it starts with a part of an Overflow.
type Emitter interface {
	Emit(part int, last, overflow bool, body *bits.Writer)
}

// A writer splits one client's snapshot into packets. After any reliable data, a body
// starts with a bit that says whether it has a preamble: the baselines to forget, a
// new code, whether states have extra delays, the list of the client's own entities,
// and whether that list is complete. Then come the list of the others, and the pieces of transfers.
type writer struct {
	store *Store

	// Viewer.Begin sets these.
	allowed            int // bits
	ownBits, otherBits int // the estimated size of each table's updates
	transferBits       int // and of what its transfers have to send
	selection          selection

	// These are the parts of the viewer that is being written.
	tables    *tables
	acks      *acks
	scheduler *scheduler
	transfers *transfers
	stats     *Stats

	ranker      ranker // for the extra delays of a paced snapshot
	out         Emitter
	body        *bits.Writer
	overflow    []bits.Writer
	now         int64
	floor       int64 // baselines and codes must be newer than this
	paced, lean bool
	leanSpan    int64
	part        int
	bytes       int // of the parts so far, with their headers

	staged bits.Writer // for transfer.beginRound
	list   snapshot.ListWriter
	inOwn  bool    // the open list is that of the client's own entities
	runs   runList // what has been written of the present table
}

func (w *writer) start(v *Viewer, body *bits.Writer, out Emitter, paced bool) {
	w.tables = &v.tables
	w.acks = &v.acks
	w.scheduler = &v.scheduler
	w.transfers = &v.transfers
	w.stats = &v.Stats
	w.body = body
	w.out = out
	w.now = w.store.now
	w.floor = w.acks.floor()
	w.paced = paced
	if paced {
		w.ranker = v.newRanker()
	}
	w.lean = w.acks.Lean()
	w.leanSpan = leanSpan(w.store.game, w.lean, w.acks.SettledAge())
	w.part, w.bytes = 0, 0
}

// writeTables writes the given replicas of both tables and any pieces of
// transfers, and lists them in sent. It reports whether all fitted.
func (w *writer) writeTables(own, others bitset, sent *sentSnapshot) (complete bool) {
	ts := w.tables
	w.beginPart(w.ownBits > 0 || len(w.transfers.queue) > 0 && own.count() > 0)
	complete = w.writeTable(&ts.own, own)
	sent.own.set(w.runs)
	if complete {
		w.endOwn(true)
		complete = w.writeTable(&ts.others, others)
		sent.others.set(w.runs)
		w.transfers.writePieces(w)
	} else {
		sent.others.set(nil)
	}
	w.endPart(len(w.overflow) == 0, false)
	w.writeOverflow()
	return complete
}

// writeOverflow writes the parts that have reliable data and no entities.
func (w *writer) writeOverflow() {
	for i := range w.overflow {
		w.part++
		w.body.Reset()
		w.body.Append(&w.overflow[i])
		w.beginPart(false)
		w.endOwn(true)
		w.endPart(i == len(w.overflow)-1, true)
	}
}

func (w *writer) isOwn(t *table) bool { return t == &w.tables.own }

func (w *writer) beginPart(hasOwn bool) {
	a, start := w.acks, w.body.Len()
	w.body.Bool(true)
	if w.body.Bool(a.announceFrom != 0) {
		w.body.Uint(uint64(w.now-a.forget), 4)
	}
	if w.part == 0 && w.floor < w.now {
		a.codes.write(w.body, maxListBits-w.body.Len(), w.store, a.forget)
	} else {
		w.body.Bool(false)
	}
	if w.body.Bool(w.paced) && w.store.game.Wide {
		w.body.Bool(w.transfers.ownBehind)
	}
	const emptyPreamble = 4
	w.inOwn = hasOwn || w.paced || w.body.Len() > start+emptyPreamble
	if !w.inOwn {
		w.body.Truncate(start)
		w.body.Bool(false)
	}
	w.list.Start(w.body)
}

func (w *writer) endOwn(complete bool) {
	if w.inOwn {
		w.list.End()
		w.body.Bool(complete)
		w.list.Start(w.body)
		w.inOwn = false
	}
}

func (w *writer) endPart(last, overflow bool) {
	w.endOwn(false)
	w.list.Flush()
	if w.body.Len() == 1 {
		w.body.Reset() // a packet with no updates needs no body
	}
	size := (w.body.Len() + 7) / 8
	w.bytes += headerBytes + size
	if n := snapshot.Fragments(snapshot.HeaderSize + size); n > 0 {
		w.bytes += n*(link.PacketOverhead+snapshot.FragmentHeaderSize) - link.PacketOverhead
	}
	w.stats.Payload += int64(size)
	w.out.Emit(w.part, last, overflow, w.body)
}

// nextPart continues a table in another packet. It returns false if there can be no more parts.
func (w *writer) nextPart(t *table) bool {
	if w.part == snapshot.MaxParts-1-len(w.overflow) {
		return false
	}
	w.endPart(false, false)
	w.part++
	w.body.Reset()
	w.beginPart(w.isOwn(t))
	if !w.isOwn(t) {
		w.endOwn(true)
	}
	return true
}

// writeTable writes the given replicas, lists them in w.runs, and reports whether all fitted.
func (w *writer) writeTable(t *table, replicas bitset) bool {
	w.runs = w.runs[:0]
	lean := w.lean && !w.paced && !w.isOwn(t)
	steady := !w.paced && w.floor < w.acks.settled-shortRest-baselineSpan && !w.store.coders.measuring && len(w.transfers.queue) == 0
	for index, end := range replicas.runs() {
		for index < end {
			switch r := &t.replicas[index]; {
			case r.stage == leaving:
				if !w.writeLeave(t, index) {
					return false
				}
			case r.history.isRegion && w.skipsRegion(r, index):
			case lean && r.justSent(w.now, w.leanSpan) && !r.history.isRegion:
			case !w.writeState(t, r, index):
				return false
			case steady:
				index += w.writeSteady(t.replicas[index+1:end], index+1, r.history.layout)
			}
			index++
		}
	}
	return true
}

func (w *writer) skipsRegion(r *replica, index int32) bool {
	return r.isHeld(w.acks.settled) && !w.selection.required.has(index) && !w.tables.others.inTransfer.has(index)
}

// writeSteady is the fast path of writeState, for the usual case in a busy room. It writes
// the replicas that follow one just written, for as long as each has just changed, needs
// no note, and was already encoded for another client. It returns how many it wrote.
func (w *writer) writeSteady(replicas []replica, first, layout int32) (count int32) {
	now, room := w.now, maxListBits-w.list.Len()
	recent := w.acks.settled - shortRest
	version := w.acks.codes.layouts[layout].codeFor(nil, w.floor).version
	for i := range replicas {
		r, h := &replicas[i], replicas[i].history
		key, hit := h.cache.entry(uint64(now-r.acked), r.baselines, version)
		size := int(hit.state & (codedFull | codedLong))
		if hit.key != key || size >= codedLong || size > room ||
			h.changed != now || h.layout != layout || r.stage != entered || r.acked < max(recent, h.teleport) {
			break
		}
		w.list.States.Write(uint64(hit.state>>codedShift), uint(size))
		r.sent = now
		r.bits = uint16(size + 1)
		room -= size
		count++
	}
	if count > 0 {
		w.list.Extend(count)
		w.runs.add(first, first+count, 0, w.part)
		w.stats.Updates += int64(count)
	}
	return count
}

func (w *writer) writeLeave(t *table, index int32) bool {
	if w.list.Len() > maxListBits && !w.nextPart(t) {
		return false
	}
	w.list.AddNoted(index, &snapshot.Note{Leaves: true, Ticks: w.store.tick() - t.info.All[index].Until})
	w.runs.add(index, index+1, hasLeave, w.part)
	return true
}

func (w *writer) writeState(t *table, r *replica, index int32) bool {
	h, coders := r.history, &w.store.coders
	var flags runFlags
	var state coded
	var code *delta.Code
	inTransfer := t.inTransfer.has(index)
	if inTransfer {
		tr := w.transfers.find(t, index)
		state, flags = tr.entry, isStale*runFlags(flag(tr.stale))
	} else {
		state, code = w.acks.encode(r, w.floor)
	}
	size := coders.size(state)
	if w.list.Len()+size > maxListBits && !w.nextPart(t) {
		return false
	}
	if r.stage == entered && h.teleport <= r.acked && state&codedFull == 0 && !w.maySendRest(r) {
		w.list.Add(index)
	} else {
		before := w.list.Len()
		flags |= w.addWithNote(t, index, state&codedFull != 0)
		size += w.list.Len() - before
	}
	coders.write(&w.list.States, state)
	w.runs.add(index, index+1, flags, w.part)
	w.stats.Updates += int64(flag(h.changed == w.now) | flag(r.sent == 0))
	r.sent = w.now
	if inTransfer {
		return true // Its transfer pays for it.
	}
	r.bits = uint16(size + 1)
	if coders.measuring {
		coders.measure(h, code, coders.lookUp(h, w.now, r.acked, r.baselinesAfter(w.floor)))
	}
	return true
}

// maySendRest reports whether the end of an entity's rest is worth a note. Unless the
// snapshot is paced, the client infers a short rest from the snapshots that lack the entity.
func (w *writer) maySendRest(r *replica) bool {
	return w.paced || r.acked < w.acks.settled-shortRest && !r.history.isRegion
}

// addWithNote lists a replica that may need a note or an extra delay before its state.
func (w *writer) addWithNote(t *table, index int32, full bool) (flags runFlags) {
	r, info := &t.replicas[index], &t.info.All[index]
	h, note := r.history, snapshot.Note{Full: full}
	if r.stage == entering {
		note = snapshot.Note{Enters: true, Ticks: w.store.tick() - info.Since, ID: info.ID, Kind: info.Kind.Index, Level: info.Level}
		w.acks.codes.layouts[h.layout].used = true
	}
	if activated := t.pacing[index].activated; w.maySendRest(r) && activated > r.acked && activated == h.still+1 && !h.isRegion {
		note.Still = w.now - h.still
		flags = hasStill
	}
	// A client that starts or stops predicting an entity may be drawing it from before a teleport.
	handedOver := note.Enters && (w.isOwn(t) || info.WasPredicted(w.store.game.Rates, r.acked))
	if h.teleport > r.acked || h.teleport > 0 && handedOver {
		note.Teleport = w.now - h.teleport + 1
	}
	if note == (snapshot.Note{}) {
		w.list.Add(index)
	} else {
		w.list.AddNoted(index, &note)
	}
	if w.paced && !w.isOwn(t) {
		extra := w.scheduler.extraDelay(&w.ranker, index)
		w.list.States.Uint(uint64(extra), 2)
		flags |= runFlags(extra) << extraShift
	}
	return flags
}
