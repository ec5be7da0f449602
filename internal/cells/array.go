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

// Read returns the cells of a region to a step, or nil. until is the step after that one.
func (a *Array) Read(region int, until int64) unsafe.Pointer {
	r := &a.Regions[region]
	if until > r.ReadUntil {
		r.ReadUntil = until
	}
	return r.Cells
}
