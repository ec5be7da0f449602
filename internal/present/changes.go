package present

import (
	"bytes"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/rules"
)

// Changes finds the cells of one grid that have changed since one reader last asked.
type Changes struct {
	kind    *rules.Kind
	array   *cells.Array
	queue   []int // the regions that may have changed
	regions map[int]*reportedRegion
	spare   []*reportedRegion
}

// A reportedRegion is a region as the reader was last told of it.
type reportedRegion struct {
	cells  unsafe.Pointer // nil until it is needed
	known  [cells.PerRegion]bool
	queued bool
}

// NewChanges adds a reader of a grid's changes, which has yet to be told of any cell.
func (m *Mirror) NewChanges(kind *rules.Kind) *Changes {
	c, k := &Changes{kind: kind, array: &m.Arrays[kind.Grid.Index], regions: map[int]*reportedRegion{}}, &m.kinds[kind.Index]
	for _, e := range k.entries {
		c.add(kind.Grid.Region(e.id))
	}
	k.readers = append(k.readers, c)
	return c
}

func (c *Changes) add(region int) {
	r := c.regions[region]
	if r == nil {
		r = takeSpare(&c.spare)
		c.regions[region] = r
	}
	if !r.queued {
		r.queued = true
		c.queue = append(c.queue, region)
	}
}

// ChangedCells is [Changes.Take] for the game's own Go code.
func (m *Mirror) ChangedCells(kind *rules.Kind, yield func(at [3]int, value unsafe.Pointer) bool) {
	k := &m.kinds[kind.Index]
	if k.gameReader == nil {
		k.gameReader = m.NewChanges(kind)
	}
	k.gameReader.Take(yield)
}

// Take yields each cell that differs from what was last yielded of it. value is nil
// for a cell that the client no longer has. If the loop breaks, the next call goes on from there.
func (c *Changes) Take(yield func(at [3]int, value unsafe.Pointer) bool) {
	for len(c.queue) > 0 {
		last := len(c.queue) - 1
		region := c.queue[last]
		r, now := c.regions[region], c.array.Regions[region].Cells
		if !r.report(c.kind, region, now, yield) {
			return
		}
		c.queue, r.queued = c.queue[:last], false
		if now == nil {
			delete(c.regions, region)
			c.spare = append(c.spare, r)
		}
	}
}

// report yields the cells that differ from those at now, and returns false if the loop breaks.
func (r *reportedRegion) report(kind *rules.Kind, region int, now unsafe.Pointer, yield func([3]int, unsafe.Pointer) bool) bool {
	grid, size := kind.Grid, kind.Grid.Type.Size()
	if r.cells == nil {
		r.cells = kind.New()
	}
	for place, known := range &r.known {
		var value unsafe.Pointer
		if now != nil {
			value = unsafe.Add(now, uintptr(place)*size)
		}
		reported := unsafe.Add(r.cells, uintptr(place)*size)
		if known == (now != nil) && (!known || bytes.Equal(unsafe.Slice((*byte)(value), size), unsafe.Slice((*byte)(reported), size))) {
			continue
		}
		r.known[place] = now != nil
		if now != nil {
			grid.Copy(reported, value)
		}
		if at := grid.Coordinates(region, place); grid.Contains(at[0], at[1], at[2]) && !yield(at, value) {
			return false
		}
	}
	return true
}
