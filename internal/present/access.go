// Package present lets a step read and change replicated entities and grids as they are now.
//
// A step goes through its timeline's [Access], which is the same code on both sides. On the
// server, the [Source] behind that is the live world. On a client it is a [Mirror]: the newest
// states received, with the client's predicted [Writes] on top.
package present

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// A Source is one side's present, as the steps of one timeline see it.
type Source interface {
	// Read returns an entity as the timeline's client gets it, and the layout that it is sent
	// in, or nil. The state is valid until the next call, and must not be changed.
	Read(kind *rules.Kind, id uint64) (unsafe.Pointer, *schema.Layout)
	// Search appends the ids of the entities that may lie within reach, or of all for nil, in any order.
	Search(ids []uint64, kind *rules.Kind, reach *view.Reach) []uint64
	// Write changes the fields of an entity in which after differs from before.
	Write(id uint64, layout *schema.Layout, before, after []int64)
	// Inspect gets each edited state with its words, which may have been clamped.
	Inspect(id uint64, layout *schema.Layout, state unsafe.Pointer, words []int64)
	// Arrays returns the cells of each grid.
	Arrays() []cells.Array
	// WriteCell sets a cell from the words of its grid's Cell layout.
	WriteCell(kind *rules.Kind, region, place int, words []int64)
}

// An Access is one timeline's way to the present.
type Access struct {
	Source Source

	edits  []*edit // of the running step function
	byID   map[uint64]*edit
	unused [][]*edit // by kind
	words  []int64
	reach  view.Reach // keeps a query's from escaping to the heap
	spare  [][]uint64 // lists for queries
}

// An edit is a step function's own copy of an entity. Its changes are written when the function returns.
type edit struct {
	id     uint64
	kind   *rules.Kind
	layout *schema.Layout
	state  unsafe.Pointer
	before []int64
}

// Read returns an entity with the running step function's changes, or nil. The state is
// valid until the next call, and must not be changed.
func (a *Access) Read(kind *rules.Kind, id uint64) unsafe.Pointer {
	state, _ := a.Source.Read(kind, id)
	if e := a.byID[id]; e != nil && state != nil {
		return e.state
	}
	return state
}

// Edit returns a state that the running step function may change, or nil if there is no such entity.
func (a *Access) Edit(kind *rules.Kind, id uint64) unsafe.Pointer {
	state, layout := a.Source.Read(kind, id)
	if state == nil {
		return nil
	}
	e := a.byID[id]
	if e == nil {
		e = a.newEdit(kind, id)
		e.layout = layout
		kind.Copy(e.state, state)
		e.before = pack(e.before, layout, state)
	}
	return e.state
}

// newEdit reuses the memory of an earlier edit of the same kind, if there is one.
func (a *Access) newEdit(kind *rules.Kind, id uint64) *edit {
	if a.byID == nil {
		a.byID = map[uint64]*edit{}
	}
	for kind.Index >= len(a.unused) {
		a.unused = append(a.unused, nil)
	}
	e := takeSpare(&a.unused[kind.Index])
	if e.state == nil {
		e.kind, e.state = kind, kind.New()
	}
	e.id, a.byID[id] = id, e
	a.edits = append(a.edits, e)
	return e
}

// Commit writes the edits of the step function that has just returned.
func (a *Access) Commit() {
	for _, e := range a.edits {
		a.words = pack(a.words, e.layout, e.state)
		a.Source.Inspect(e.id, e.layout, e.state, a.words)
		if !slices.Equal(a.words, e.before) {
			a.Source.Write(e.id, e.layout, e.before, a.words)
		}
		delete(a.byID, e.id)
		a.unused[e.kind.Index] = append(a.unused[e.kind.Index], e)
	}
	a.edits = a.edits[:0]
}

// Each yields the entities of a kind by id, as Read returns them: all, or with within those in reach.
func (a *Access) Each(kind *rules.Kind, reach view.Reach, within bool, yield func(id uint64, state unsafe.Pointer) bool) {
	var ids []uint64
	if last := len(a.spare) - 1; last >= 0 {
		ids, a.spare = a.spare[last], a.spare[:last]
	}
	var limit *view.Reach
	if within {
		a.reach, limit = reach, &a.reach
	}
	ids = a.Source.Search(ids[:0], kind, limit)
	for _, e := range a.edits {
		if within && e.kind == kind && reach.Contains(kind.Position(e.state)) { // The edit may have moved it there.
			ids = append(ids, e.id)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		state := a.Read(kind, id)
		if state != nil && (!within || reach.Contains(kind.Position(state))) && !yield(id, state) {
			break
		}
	}
	a.spare = append(a.spare, ids)
}

// pack returns the words of a state, in the memory of words.
func pack(words []int64, layout *schema.Layout, state unsafe.Pointer) []int64 {
	words = slices.Grow(words[:0], layout.Words)[:layout.Words]
	layout.Pack(state, words)
	return words
}
