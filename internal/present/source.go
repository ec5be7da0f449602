package present

import (
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// A mirrorSource is the Source of one of a client's timelines. It records what the steps read.
type mirrorSource struct {
	*Mirror
	step   *int64  // that is running
	claims *Claims // nil for the shared timeline
}

// Source returns the present for a timeline, given the address of its running step's number.
// claims are those of the player's own timeline, and nil for the shared one.
func (m *Mirror) Source(step *int64, claims *Claims) Source { return &mirrorSource{m, step, claims} }

func (s *mirrorSource) isShared() bool { return s.claims == nil }

// Read implements Source.
func (s *mirrorSource) Read(kind *rules.Kind, id uint64) (unsafe.Pointer, *schema.Layout) {
	k, e := s.follow(kind), s.entries[id]
	if e == nil || e.kind != kind {
		if e == nil && id != 0 {
			k.reads.missedUntil = max(k.reads.missedUntil, *s.step+1)
		}
		return nil, nil
	}
	e.readUntil = max(e.readUntil, *s.step+1)
	switch public := kind.Layouts[schema.Public]; {
	case s.isShared() && e.layout != public:
		return k.rounder.Round(kind, public, id, e.state, s.version), public
	case !s.isShared() && s.claims.Has(id, *s.step):
		return nil, nil
	}
	return e.state, e.layout
}

// Search implements Source.
func (s *mirrorSource) Search(ids []uint64, kind *rules.Kind, reach *view.Reach) []uint64 {
	k := s.follow(kind)
	k.reads.addSearch(reach, *s.step+1)
	return k.index.Search(ids, reach)
}

// Write implements Source. A shared step's layout may lack fields of the entry's.
func (s *mirrorSource) Write(id uint64, layout *schema.Layout, before, after []int64) {
	e := s.entries[id]
	if e == nil {
		return
	}
	s.before = pack(s.before, e.layout, e.state)
	layout.UnpackChanges(before, after, e.state)
	s.after = pack(s.after, e.layout, e.state)
	s.log(e, 0, s.before, s.after)
}

// Inspect implements Source.
func (*mirrorSource) Inspect(uint64, *schema.Layout, unsafe.Pointer, []int64) {}

// Arrays implements Source.
func (s *mirrorSource) Arrays() []cells.Array { return s.Mirror.Arrays }

// WriteCell implements Source. A write to a region that the client lacks waits for the replay that its arrival causes.
func (s *mirrorSource) WriteCell(kind *rules.Kind, region, place int, words []int64) {
	grid := kind.Grid
	first := s.Mirror.Arrays[grid.Index].Read(region, *s.step+1)
	if first == nil {
		return
	}
	cell := unsafe.Add(first, uintptr(place)*grid.Type.Size())
	s.before = pack(s.before, grid.Cell, cell)
	grid.Cell.Unpack(words, cell)
	s.log(s.entries[grid.ID(region)], place*len(words), s.before, words)
}

func (s *mirrorSource) log(e *entry, first int, before, after []int64) {
	s.changed(e)
	s.pending.add(e, Write{step: *s.step, shared: s.isShared()}, first, before, after)
}
