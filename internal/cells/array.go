package cells

import "unsafe"

// A Region is one side's copy of a region.
type Region struct {
	Cells unsafe.Pointer // nil if the client lacks it, or the server has never set a cell of it
	// ReadUntil is the step after the last that has read it, or 0.
	ReadUntil int64
}

// An Array holds one side's regions of a grid.
type Array struct {
	*Grid
	Regions  []Region
	Complete bool // this side knows every cell, so a region with no Cells is all zero
}

// NewArrays returns an empty array for each grid.
func NewArrays(grids []*Grid, complete bool) []Array {
	arrays := make([]Array, len(grids))
	for i, g := range grids {
		arrays[i] = Array{g, make([]Region, g.Count()), complete}
	}
	return arrays
}

// Read returns the region of a cell, and the cell's place in it. The region is nil for a cell outside
// the grid. until is the step after the one that reads, or 0 outside a step.
func (a *Array) Read(x, y, z int, until int64) (r *Region, place int) {
	if !a.Contains(x, y, z) {
		return nil, 0
	}
	region, place := a.Locate(x, y, z)
	r = &a.Regions[region]
	r.ReadUntil = max(r.ReadUntil, until)
	return r, place
}
