// Package snapshot stores the past states of an entity, and has the wire format of the
// packets that carry states to a client.
//
// A [History] is a ring of one entity's states. A snapshot is sent as up to [MaxParts]
// packets, its parts. Each has a [Header], and then lists of entities, which
// [ListWriter] writes and [ListReader] reads. docs/internals/protocol.md specifies the bytes.
package snapshot

import (
	"slices"

	"github.com/foretick/foretick/internal/delta"
)

const (
	// MaxParts is the most packets of one snapshot.
	MaxParts = 32
	// AllParts is the set of parts of a snapshot that arrived whole.
	AllParts = 1<<MaxParts - 1
	// ExtraUnit is the number of units of extra delay in one snapshot.
	ExtraUnit = 8
	// ExtraBits is the width of an extra delay.
	ExtraBits = 11
)

// A PacketID names one packet. Zero names none.
type PacketID int64

// NewPacketID returns the id of one part of a snapshot.
func NewPacketID(snapshot int64, part int) PacketID { return PacketID(snapshot*MaxParts + int64(part)) }

// Snapshot returns the snapshot's number.
func (id PacketID) Snapshot() int64 { return int64(id) >> 5 }

// Part returns the packet's bit in a set of parts.
func (id PacketID) Part() uint32 { return 1 << (id & (MaxParts - 1)) }

// A Row is one state of an entity. It lies in its History's memory. Of a wide history,
// only the row from Newest has Words.
type Row []int64

const rowHeader = 3

// PacketID returns the packet that the state came in.
func (r Row) PacketID() PacketID { return PacketID(r[0] >> ExtraBits) }

// Snapshot returns the number of the snapshot that had this state.
func (r Row) Snapshot() int64 { return r.PacketID().Snapshot() }

// Extra returns how much later than its time the state is drawn, in ExtraUnits.
func (r Row) Extra() int64 { return r[0] & (1<<ExtraBits - 1) }

// Still returns the last snapshot before this one at which the entity rested, or 0.
func (r Row) Still() int64 { return r[1] }

// Teleport returns the first snapshot after the entity's last teleport, or 0.
func (r Row) Teleport() int64 { return r[2] }

// Words returns the state itself.
func (r Row) Words() []int64 { return r[rowHeader:] }

// A Stamp is all of a row except its words.
type Stamp [rowHeader]int64

// NewStamp returns the stamp of a row whose methods return these values.
func NewStamp(id PacketID, extra, still, teleport int64) Stamp {
	return Stamp{int64(id)<<ExtraBits | extra, still, teleport}
}

// A History is a ring of an entity's latest rows. It grows only while its oldest
// row is still needed, so an entity at rest takes one row. Of a wide state, it
// stores only the newest in full, and otherwise the words that changed.
type History struct {
	rows     []int64
	stride   int32
	capacity int32
	count    int32
	newest   int32
	wide     *undoLog
}

// Reset empties the history for rows of the given number of words, and keeps its memory.
func (h *History) Reset(words int) {
	stride, wide := rowHeader+words, h.wide
	switch {
	case !delta.IsWide(words):
		wide = nil
	case wide == nil || len(wide.newest) != stride:
		wide = &undoLog{newest: make(Row, stride)}
		fallthrough
	default:
		stride = rowHeader
	}
	*h = History{rows: h.rows, stride: int32(stride), capacity: int32(len(h.rows) / stride), wide: wide}
}

// Clone returns a copy that shares no memory.
func (h History) Clone() History {
	h.rows = slices.Clone(h.rows)
	if h.wide != nil {
		h.wide = h.wide.clone()
	}
	return h
}

// Words returns the size of the history's memory, in 64-bit words.
func (h *History) Words() int {
	if h.wide != nil {
		return len(h.rows) + len(h.wide.newest) + cap(h.wide.entries)
	}
	return len(h.rows)
}

// IsWide reports whether the history stores changes.
func (h *History) IsWide() bool { return h.wide != nil }

// Len returns the number of rows.
func (h *History) Len() int { return int(h.count) }

// Back returns the row that is i before the newest.
func (h *History) Back(i int) Row {
	at := int(h.newest) - i
	if at < 0 {
		at += int(h.capacity)
	}
	at *= int(h.stride)
	return h.rows[at : at+int(h.stride)]
}

// Prefetch loads about the newest n rows into the CPU's cache. The caller must use the
// sum, or the compiler may drop the reads.
func (h *History) Prefetch(n int) (sum int64) {
	const lineWords, mostLines = 8, 16
	end := int(h.newest+1) * int(h.stride)
	for i := end - 1; i >= max(0, end-min(n*int(h.stride), lineWords*mostLines)); i -= lineWords {
		sum += h.rows[i]
	}
	return sum
}

// Newest returns the newest row, with its words.
func (h *History) Newest() Row {
	if h.wide != nil {
		return h.wide.newest
	}
	return h.Back(0)
}

// State returns the words of the row that is i before the newest. They may lie in buffers.
func (h *History) State(i int, buffers *Buffers) []int64 {
	if h.wide != nil {
		return h.wide.rebuild(i, buffers)
	}
	return h.Back(i).Words()
}

// States calls f with each row's snapshot and words, from the newest back, until it returns false.
func (h *History) States(buffers *Buffers, f func(snapshot int64, words []int64) bool) {
	var words []int64
	end := 0
	for i := range h.Len() {
		switch {
		case h.wide == nil:
			words = h.Back(i).Words()
		case i == 0:
			words, end = buffers.copyOf(h.wide.newest.Words()), len(h.wide.entries)
		default:
			end = h.wide.undo(words, end)
		}
		if !f(h.Back(i).Snapshot(), words) {
			return
		}
	}
}

// Find returns how far before the newest row lies the newest that is no newer than the
// given snapshot. It returns Len if there is none.
func (h *History) Find(snapshot int64) (i int) {
	for i < h.Len() && h.Back(i).Snapshot() > snapshot {
		i++
	}
	return i
}

// Push adds a row, and may move the others. It keeps all that is needed to draw, or to use
// as baselines, the snapshots from keepFrom on, but for at most the given number of snapshots.
func (h *History) Push(stamp Stamp, words []int64, keepFrom, most int64) {
	if limit := int32(most) + delta.MaxBases + 1; h.count == h.capacity && h.capacity < limit && h.needsOldest(keepFrom) {
		h.grow(min(max(1, 4*h.capacity), limit))
	}
	h.newest++
	if h.newest >= h.capacity {
		h.newest = 0
	}
	h.count = min(h.count+1, h.capacity)
	row := h.Back(0)
	*(*Stamp)(row) = stamp
	if h.wide == nil {
		copy(row.Words(), words)
		return
	}
	*(*Stamp)(h.wide.newest) = stamp
	h.wide.add(words, h.Len())
}

// Pop removes the newest row.
func (h *History) Pop() {
	h.count--
	h.newest = (h.newest + h.capacity - 1) % h.capacity
	if u := h.wide; u != nil && h.count > 0 {
		u.entries = u.entries[:u.undo(u.newest.Words(), len(u.entries))]
		copy(u.newest, h.Back(0))
	}
}

func (h *History) needsOldest(keepFrom int64) bool {
	if h.count <= delta.MaxBases {
		return true
	}
	row := h.Back(h.Len() - 1 - delta.MaxBases)
	return row.Snapshot()*ExtraUnit+row.Extra() > keepFrom*ExtraUnit
}

func (h *History) grow(capacity int32) {
	rows := make([]int64, int(capacity)*int(h.stride))
	for i := range h.Len() {
		copy(rows[(h.Len()-1-i)*int(h.stride):], h.Back(i))
	}
	h.rows = rows
	h.capacity = capacity
	h.newest = h.count - 1
}
