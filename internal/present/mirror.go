package present

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// A Mirror is a client's present. It follows the kinds that have been read, and takes
// new states only in Sync, so that it changes together with the prediction.
type Mirror struct {
	Arrays []cells.Array

	game    *rules.Game
	table   *replicate.ReceivedTable
	kinds   []mirroredKind // by index
	entries map[uint64]*entry
	ids     []uint64 // by the table's index, as of the last Sync
	pending pendingWrites
	overlay overlay
	version int64 // rises with each change of an entry

	before, after []int64
}

type mirroredKind struct {
	followed bool
	entries  []*entry
	spare    []*entry
	reads    reads
	index    Index
	rounder  Rounder

	readers    []*Changes // of a grid
	gameReader *Changes   // the one behind ChangedCells
}

// An entry is one entity or region of the present.
type entry struct {
	id        uint64
	kind      *rules.Kind
	layout    *schema.Layout
	state     unsafe.Pointer // base, with the pending writes
	base      []int64        // the newest state received
	snapshot  int64          // that carried base
	readUntil int64          // the step after the last that has read it
	place     int            // in its kind's entries
	writes    Writes         // that are pending
	listed    bool           // in pendingWrites.entries
}

// NewMirror returns the present of a client that has received the given table.
func NewMirror(game *rules.Game, table *replicate.ReceivedTable) *Mirror {
	m := &Mirror{
		Arrays: cells.NewArrays(game.Grids, false), game: game, table: table, kinds: make([]mirroredKind, len(game.Kinds)),
		entries: map[uint64]*entry{},
	}
	m.pending.mirror = m
	m.overlay = overlay{mirror: m, edits: map[uint64]*keptEdits{}}
	for _, kind := range game.Kinds {
		if kind.Grid != nil {
			m.follow(kind)
		}
	}
	return m
}

// follow returns the state of a kind. The first call takes its entities from the table.
func (m *Mirror) follow(kind *rules.Kind) *mirroredKind {
	k := &m.kinds[kind.Index]
	if !k.followed {
		k.followed = true
		for index, replica := range m.table.Replicas().All {
			if replica.Kind == kind {
				m.refreshIndex(index, &Progress{})
			}
		}
	}
	return k
}

// Reset makes the mirror that of another table, with no writes.
func (m *Mirror) Reset(table *replicate.ReceivedTable) {
	m.table, m.pending.hidden = table, false
	for i := range m.kinds {
		k := &m.kinds[i]
		for len(k.entries) > 0 {
			m.remove(k.entries[0], 0)
		}
		k.reads = reads{}
	}
	m.overlay.clear()
	for index := range table.Replicas().All {
		m.refreshIndex(index, &Progress{})
	}
}

// Progress says how far the server has got with a client's steps.
type Progress struct {
	Snapshot         int64 // the newest
	Step, SharedStep int64 // it shows the steps before these
	Delivered        int64 // the client has what its steps wrote up to this snapshot
}

// Sync takes the states that have arrived, and drops the writes that those include. It
// reports whether that changes something which an unconfirmed step has read.
func (m *Mirror) Sync(p Progress) (replay bool) {
	m.pending.confirm(&p)
	for i := range m.kinds {
		m.kinds[i].reads.forget(p.Step)
	}
	for index := range m.table.TakeUpdated {
		replay = m.refreshIndex(index, &p) || replay
	}
	for _, e := range m.pending.entries {
		if e.hasDelivered(&p) {
			replay = m.refresh(e.id, &p) || replay
		}
	}
	return replay
}

// refreshIndex refreshes the entity at an index of the table, and the one that was there before.
func (m *Mirror) refreshIndex(index int, p *Progress) (replay bool) {
	for index >= len(m.ids) {
		m.ids = append(m.ids, 0)
	}
	replica, was := &m.table.Replicas().All[index], m.ids[index]
	m.ids[index] = replica.ID
	if was != replica.ID && m.entries[was] != nil {
		replay = m.refresh(was, p)
	}
	return replica.Kind != nil && m.kinds[replica.Kind.Index].followed && m.refresh(replica.ID, p) || replay
}

// refresh brings one entity up to the table, and reports whether that calls for a replay.
func (m *Mirror) refresh(id uint64, p *Progress) (replay bool) {
	e, row := m.entries[id], m.table.NewestOf(id)
	var kind *rules.Kind
	var layout *schema.Layout
	if row != nil {
		replica := &m.table.Replicas().All[m.table.Replicas().Newest(id)]
		kind, layout = replica.Kind, replica.Kind.Layouts[replica.Level]
	}
	if e != nil && e.layout != layout {
		replay = m.wasRead(e, p.Step)
		m.remove(e, p.Snapshot)
		e = nil
	}
	switch {
	case e != nil:
		return m.update(e, row.Words(), row.Snapshot(), p)
	case kind == nil || kind.Grid != nil && kind.Grid.Region(id) < 0:
		return replay
	}
	e = m.add(id, kind, layout)
	e.base, e.snapshot = append(e.base[:0], row.Words()...), row.Snapshot()
	m.rebuild(e)
	return replay || m.wasRead(e, p.Step) || m.kinds[kind.Index].reads.missedUntil > p.Step
}

// update gives an entry a newer state. What matters to a replay is the state that the first
// unconfirmed step finds, so the arrival of the client's own write causes none.
func (m *Mirror) update(e *entry, words []int64, snapshot int64, p *Progress) (replay bool) {
	m.before = m.pending.apply(m.before, e, false)
	copy(e.base, words)
	e.snapshot = snapshot
	m.pending.retire(e, func(w *Write) bool { return e.isDelivered(w, p) })
	m.after = m.pending.apply(m.after, e, false)
	if slices.Equal(m.before, m.after) {
		return false
	}
	replay = m.wasRead(e, p.Step)
	m.rebuild(e)
	return replay || m.wasRead(e, p.Step)
}

// WasRead reports whether a step from the given one on has read an entity or a region.
func (m *Mirror) WasRead(id uint64, step int64) bool {
	e := m.entries[id]
	return e != nil && m.wasRead(e, step)
}

// wasRead reports whether a step from the given one on has read an entry, or has searched where it is.
func (m *Mirror) wasRead(e *entry, step int64) bool {
	if e.kind.Grid != nil {
		return m.regionOf(e).ReadUntil > step
	}
	return e.readUntil > step || m.kinds[e.kind.Index].reads.mayFind(e.kind.Position(e.state), step)
}

// Missed reports whether the client lacks an entity that its steps from the given one on have searched for.
func (m *Mirror) Missed(kind *rules.Kind, id uint64, at [3]float64, step int64) bool {
	k := &m.kinds[kind.Index]
	return k.followed && m.entries[id] == nil && k.reads.mayFind(at, step)
}

func (m *Mirror) regionOf(e *entry) *cells.Region {
	return &m.Arrays[e.kind.Grid.Index].Regions[e.kind.Grid.Region(e.id)]
}

func (m *Mirror) add(id uint64, kind *rules.Kind, layout *schema.Layout) *entry {
	k := &m.kinds[kind.Index]
	e := takeSpare(&k.spare)
	if e.state == nil {
		e.state = kind.New()
	}
	e.id, e.kind, e.layout = id, kind, layout
	e.place, e.readUntil = len(k.entries), 0
	k.entries, m.entries[id] = append(k.entries, e), e
	if kind.Grid != nil {
		m.regionOf(e).Cells = e.state
	}
	return e
}

// remove takes an entry out of the present, as of a snapshot. Its edits stay drawn until then.
func (m *Mirror) remove(e *entry, snapshot int64) {
	m.pending.retire(e, func(*Write) bool { return true })
	m.changed(e)
	k := &m.kinds[e.kind.Index]
	end := len(k.entries) - 1
	last := k.entries[end]
	k.entries[e.place], last.place = last, e.place
	k.entries = k.entries[:end]
	delete(m.entries, e.id)
	if e.kind.Grid != nil {
		m.regionOf(e).Cells = nil
	} else {
		k.put(last)
		k.index.Put(end, 0, [3]float64{})
	}
	if !m.overlay.adopt(e, snapshot) {
		m.recycle(e)
	}
}

func (m *Mirror) recycle(e *entry) {
	k := &m.kinds[e.kind.Index]
	k.spare = append(k.spare, e)
}

// rebuild makes an entry's state from its base and its pending writes.
func (m *Mirror) rebuild(e *entry) {
	m.after = m.pending.apply(m.after, e, true)
	e.layout.Unpack(m.after, e.state)
	m.changed(e)
}

func (m *Mirror) changed(e *entry) {
	m.version++
	k := &m.kinds[e.kind.Index]
	if e.kind.Grid == nil {
		k.put(e)
	}
	for _, reader := range k.readers {
		reader.add(e.kind.Grid.Region(e.id))
	}
}

func (k *mirroredKind) put(e *entry) { k.index.Put(e.place, e.id, e.kind.Position(e.state)) }
