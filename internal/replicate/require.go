package replicate

import (
	"math"
	"slices"

	"github.com/foretick/foretick/internal/link"
)

// Each stream has a queue of the entities that its records require.
const (
	// forBlocking is one more queue, for the editable entities around a player. They are small, and
	// leave the rest of their share to the next.
	forBlocking = link.Streams
	// forContinuity keeps an entity on the screen. It is for the base of a rider, for an entity
	// that the client has stopped predicting, and for the regions under a player.
	forContinuity = forBlocking + 1
	purposes      = forContinuity + 1
)

// requirements sends entities ahead of the events and messages that name them.
//
// Such a record is not sent before its entity is, and the entity then goes in every
// snapshot until it is acknowledged. So a client that has the record, and a whole
// snapshot from then on, also has every entity that it will get for that record.
type requirements struct {
	tables    *tables
	transfers *transfers
	queues    [purposes][]requirement
	sendable  [purposes]int64 // see SendableUpTo
	drain     drain
}

// A drain follows how far the client has acknowledged the records that were queued for it.
type drain struct {
	drained int64               // it has all that were queued by this snapshot
	next    int64               // the snapshot that drained rises to next
	ends    [link.Streams]int64 // of the streams, at that snapshot
}

func (d *drain) update(now int64, backlogs *[link.Streams]link.Range) {
	for i, backlog := range backlogs {
		if backlog.From < min(backlog.To, d.ends[i]) {
			return
		}
	}
	d.drained, d.next = d.next, now
	for i, backlog := range backlogs {
		d.ends[i] = backlog.To
	}
}

// A requirement is an entity that must be sent before the record at an offset of a stream.
type requirement struct {
	id       uint64
	offset   int64
	admitted bool // it has had its share of the budget, so the record may have been sent
}

// atOnceBits returns the room that the entity has if it is larger than a packet. Such an entity
// cannot go in every snapshot, so it gets a transfer, and its record waits until it is acknowledged.
func (r *requirement) atOnceBits(purpose link.Stream, room int) int {
	switch {
	case r.admitted: // It has grown since.
		return maxAtOnceBits
	case purpose == forContinuity:
		return room
	}
	return 0
}

// Require sends an entity ahead of all others, if the client may know it at the next
// snapshot. A rider cannot be drawn without its base, so that goes too.
func (rq *requirements) Require(purpose link.Stream, id uint64, offset int64) {
	if id == 0 || rq.tables.Bot {
		return
	}
	rq.queues[purpose] = append(rq.queues[purpose], requirement{id: id, offset: offset})
	if s := rq.tables.store; s.game.Rides {
		if e := s.world.Find(id); e != nil && baseOf(s.world, e) != nil {
			rq.queues[purpose] = append(rq.queues[purpose], requirement{id: *e.Kind.Base(e.State), offset: offset})
		}
	}
}

// SendableUpTo returns the offset of the first record that must wait for a later
// snapshot than the one which Begin started.
func (rq *requirements) SendableUpTo(purpose link.Stream) int64 { return rq.sendable[purpose] }

// admitRequired sets admitted to the required replicas of this snapshot, within about room bits.
// The queues share those equally.
func (rq *requirements) admitRequired(admitted *bitset, room int) {
	clear(*admitted)
	if rq.tables.suspended && !rq.tables.closed {
		rq.holdAll()
		return
	}
	waiting := 0
	for _, queue := range &rq.queues {
		waiting += min(len(queue), 1)
	}
	for purpose := range purposes {
		rq.sendable[purpose] = math.MaxInt64
		if len(rq.queues[purpose]) > 0 {
			share := room / waiting
			room -= share - rq.admitQueue(admitted, purpose, share)
			waiting--
		}
	}
}

// admitQueue returns the room that is left. It admits the first entity even with no room.
func (rq *requirements) admitQueue(admitted *bitset, purpose link.Stream, room int) int {
	others, queue := &rq.tables.others, rq.queues[purpose]
	kept := 0
	for i, r := range queue {
		index := others.liveIndex(r.id)
		if index >= 0 {
			others.pacing[index].namedAt = rq.tables.store.now
		}
		if index >= 0 && admitted.has(index) {
			continue
		}
		awaited := rq.tables.store.game.Wide && rq.transfers.awaitsTransfer(r.id, r.atOnceBits(purpose, room))
		if awaited && purpose == forContinuity || !awaited && (index < 0 || others.info.All[index].Entered != 0) {
			continue
		}
		if awaited || !r.admitted && room <= 0 && kept > 0 {
			rq.sendable[purpose] = r.offset
			rq.queues[purpose] = slices.Delete(queue, kept, i)
			return room
		}
		admitted.add(index)
		room -= int(others.replicas[index].bits)
		r.admitted = true
		queue[kept] = r
		kept++
	}
	rq.queues[purpose] = queue[:kept]
	return room
}
