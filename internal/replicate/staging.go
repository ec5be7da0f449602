package replicate

import (
	"math"
	"slices"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/rules"
)

// A stagingSlot is the client's side of a transfer. It collects the chunks of a round, and then holds its state.
type stagingSlot struct {
	from    int64 // the snapshot in which the round began
	data    []byte
	has     bitset // chunks
	missing int
	layout  int32
	words   []int64 // of the last round that was completed
}

// maxChunks bounds the chunks of a staged state.
func maxChunks(game *rules.Game) (chunks int) {
	for id, code := range game.Codes {
		if code != nil {
			chunks = max(chunks, 2+game.Layout(id).Words*delta.MaxWordBytes/chunkSize)
		}
	}
	return chunks
}

// readPieces reads the chunks that end a part.
func (d *Decoder) readPieces(r *bits.Reader) {
	for r.Left() > 0 && r.Bool() {
		slot := &d.staging[r.Read(slotBits)]
		from := d.packet.Snapshot() - int64(r.Count(4, math.MaxInt32))
		chunks := r.Count(4, maxChunks(d.game))
		first := r.Count(4, chunks-1)
		count := 1 + r.Count(2, chunks-first-1)
		if from != slot.from {
			slot.begin(from, chunks)
		}
		if r.Failed() || chunks*chunkSize != len(slot.data) {
			r.Fail()
			return
		}
		r.Bytes(slot.data[first*chunkSize:][:count*chunkSize])
		if slot.add(first, count) && !d.stage(slot) {
			r.Fail()
		}
	}
}

func (s *stagingSlot) begin(from int64, chunks int) {
	s.from, s.missing = from, chunks
	s.data = slices.Grow(s.data[:0], chunks*chunkSize)[:chunks*chunkSize]
	clear(s.has)
}

// add reports whether the chunks were the last that were missing.
func (s *stagingSlot) add(first, count int) bool {
	before := s.missing
	for i := int32(first); i < int32(first+count); i++ {
		s.missing -= int(flag(!s.has.has(i)))
		s.has.add(i)
	}
	return before > 0 && s.missing == 0
}

// stage decodes the chunks of a slot, and reports whether they were well formed.
func (d *Decoder) stage(slot *stagingSlot) bool {
	var r bits.Reader
	r.Reset(slot.data)
	layout := int32(r.Count(0, len(d.codes)-1))
	code := d.game.Codes[layout]
	bases, ok := d.readBase(&r, slot, layout)
	if code == nil || !ok {
		return false
	}
	words := d.scratch(d.game.Layout(int(layout)).Words)
	code.Decode(&r, words, bases)
	slot.layout, slot.words = layout, append(slot.words[:0], words...)
	return !r.Failed()
}

// readBase returns the state that a slot's chunks are coded against, if any.
func (d *Decoder) readBase(r *bits.Reader, slot *stagingSlot, layout int32) (bases []delta.Base, ok bool) {
	base := r.Read(baseBits)
	switch base {
	case noBase:
		return nil, true
	case stagedBase:
		return d.stagedBaseline(slot, layout)
	}
	histories := d.Table(base == ownBase).histories
	index := r.Count(0, len(histories)-1)
	n := slot.from - int64(r.Count(4, math.MaxInt32))
	if r.Failed() || histories[index].layout != layout {
		return nil, false
	}
	rows := &histories[index].rows
	i := rows.Find(n)
	if i == rows.Len() || rows.Back(i).Snapshot() != n {
		return nil, false
	}
	return append(d.baselines[:0], newBaseline(rows.State(i, &d.buffers), 1)), true
}

func (d *Decoder) stagedBaseline(slot *stagingSlot, layout int32) (bases []delta.Base, ok bool) {
	return append(d.baselines[:0], newBaseline(slot.words, 1)), slot.words != nil && slot.layout == layout
}

// readStaged reads an entry that is coded against a staged state.
func (d *Decoder) readStaged(r *bits.Reader, h *receivedHistory, words []int64) {
	bases, ok := d.stagedBaseline(&d.staging[r.Read(slotBits)], h.layout)
	if stale := r.Bool(); stale {
		h.stale = d.packet.Snapshot()
	}
	if ok {
		d.game.Codes[h.layout].Decode(r, words, bases)
	} else {
		r.Fail()
	}
}
