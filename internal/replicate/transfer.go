package replicate

import (
	"slices"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// slotBits is the width of a slot's number. A client stages one state in each slot.
	slotBits = 4
	slots    = 1 << slotBits
	// chunkSize is the unit, in bytes, in which a staged state is sent and acknowledged.
	chunkSize = 64
	// pieceBits bounds what a piece takes besides its chunks, and usualPieceBits is more typical.
	pieceBits, usualPieceBits = 160, 48
	// chunkAcked is the packet of a chunk that has arrived.
	chunkAcked snapshot.PacketID = -1
)

// What a staged state is coded against.
const (
	noBase = iota
	stagedBase
	ownBase
	othersBase
	baseBits = 2
)

// A transfer brings one client a state that is too large to send at once. It goes in
// rounds. Each fixes the entity's state, and sends that in chunks to a slot on the client.
// Once all have arrived, the replica's entry in a list is coded against the staged state.
type transfer struct {
	table   *table
	index   int32
	queued  int64 // the snapshot in which the state was found too large
	slot    int   // -1 while it waits for one
	rounds  int
	written int64 // the snapshot that should have carried a write of the client's own steps, or 0

	// These describe the present round.
	from     int64
	staged   []int64 // shared, and never changed
	data     []byte
	packets  []snapshot.PacketID // that last carried each chunk; 0 if it is to be sent
	unsent   int                 // chunks
	unacked  int
	caughtUp bool // an entry with the newest state was sent

	// These describe the last entry.
	entry      coded
	entryAt    int64
	shownRound int64 // when the round of the last stale entry began
	stale      bool  // it has the staged state itself, because the newest is too far from that
}

func (tr *transfer) replica() *replica { return &tr.table.replicas[tr.index] }

// ended reports whether the replica has left, or has a baseline from the transfer's time on.
func (tr *transfer) ended() bool {
	r := tr.replica()
	return r.stage == leaving || r.upToDate() || r.baselines != 0 && r.acked >= tr.queued
}

// shown reports whether the client has acknowledged a stale entry of the present round.
func (tr *transfer) shown() bool {
	return tr.rounds > 0 && tr.table.pacing[tr.index].staleAcked > tr.from
}

// awaitsWrite reports whether the client's steps have written to the entity, and no state
// from since then has arrived. required says that this snapshot should carry such a write.
func (tr *transfer) awaitsWrite(required bool) bool {
	switch now := tr.table.parent.store.now; {
	case tr.written != 0 && tr.table.pacing[tr.index].staleAcked > tr.shownRound && tr.shownRound >= tr.written:
		tr.written = 0
	case tr.written == 0 && required && tr.replica().sent != 0:
		tr.written = now
	}
	return tr.written != 0
}

// bringsSingleton reports whether a client that is starting has yet to get any state of a singleton,
// which its steps would read as zero. One that a filter reveals later does not hold up the prediction.
func (tr *transfer) bringsSingleton() bool {
	info := &tr.table.info.All[tr.index]
	return info.Kind.Single && info.Entered == 0 && info.Since <= tr.table.parent.startedAt
}

// beginRound stages the entity's newest state.
func (tr *transfer) beginRound(floor int64) {
	s, h := tr.table.parent.store, tr.replica().history
	w := &s.writer.staged
	w.Reset()
	w.Uint(uint64(h.layout), 0)
	bases := tr.writeBase(w, floor)
	tr.staged = h.copyNewest()
	s.game.Codes[h.layout].Encode(w, tr.staged, bases)
	tr.data = w.AppendTo(tr.data[:0])
	chunks := (len(tr.data) + chunkSize - 1) / chunkSize
	tr.data = append(tr.data, make([]byte, chunks*chunkSize-len(tr.data))...)
	tr.packets = slices.Grow(tr.packets[:0], chunks)[:chunks]
	clear(tr.packets)
	tr.from, tr.unsent, tr.unacked = s.now, chunks, chunks
	tr.caughtUp = false
	tr.rounds++
	if s.coders.measuring {
		s.coders.measure(h, s.game.Codes[h.layout], bases)
	}
}

// writeBase writes and returns the newest state that the client is known to have, if any.
func (tr *transfer) writeBase(w *bits.Writer, floor int64) []delta.Base {
	s, r := tr.table.parent.store, tr.replica()
	if tr.rounds > 0 {
		w.Write(stagedBase, baseBits)
		return s.coders.onlyBaseline(tr.staged)
	}
	bases := s.coders.lookUp(r.history, s.now, r.acked, r.baselinesAfter(floor)&1)
	if len(bases) == 0 {
		w.Write(noBase, baseBits)
		return nil
	}
	w.Write(othersBase-uint64(flag(tr.isOwn())), baseBits)
	w.Uint(uint64(tr.index), 0)
	w.Uint(uint64(s.now-r.acked), 4)
	return bases
}

func (tr *transfer) isOwn() bool { return tr.table == &tr.table.parent.own }

// acknowledge finds the chunks whose acks are final. Those that were lost are to be sent again.
func (tr *transfer) acknowledge(a *acks) {
	for i := 0; i < len(tr.packets) && tr.unacked > tr.unsent; i++ {
		packet := tr.packets[i]
		if packet <= 0 || packet.Snapshot() > a.settled {
			continue
		}
		if sent := a.findSent(packet.Snapshot()); sent != nil && sent.parts&packet.Part() != 0 {
			tr.packets[i] = chunkAcked
			tr.unacked--
		} else {
			tr.packets[i] = 0
			tr.unsent++
		}
	}
}

// encodeEntry returns the replica's entry: its newest state, or with stale the staged one.
func (tr *transfer) encodeEntry(stale bool) coded {
	s, h := tr.table.parent.store, tr.replica().history
	words, w := h.newest(), s.coders.open()
	if stale {
		words = tr.staged
	}
	w.Bool(true)
	w.Write(uint64(tr.slot), slotBits)
	w.Bool(stale)
	s.game.Codes[h.layout].Encode(w, words, s.coders.onlyBaseline(tr.staged))
	return s.coders.close()
}

// writePiece writes the first unsent chunks that follow each other, at most the given
// number, and returns how many.
func (tr *transfer) writePiece(w *bits.Writer, packet snapshot.PacketID, most int) (count int) {
	first := slices.Index(tr.packets, 0)
	for ; count < most && first+count < len(tr.packets) && tr.packets[first+count] == 0; count++ {
		tr.packets[first+count] = packet
	}
	tr.unsent -= count
	w.Bool(true)
	w.Write(uint64(tr.slot), slotBits)
	w.Uint(uint64(packet.Snapshot()-tr.from), 4)
	w.Uint(uint64(len(tr.packets)), 4)
	w.Uint(uint64(first), 4)
	w.Uint(uint64(count-1), 2)
	w.Bytes(tr.data[first*chunkSize:][:count*chunkSize])
	return count
}
