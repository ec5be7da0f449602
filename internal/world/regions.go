package world

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/rules"
)

// Regions holds the cells of a world's grids. A region is an Entity that is in no pool, and
// that Find does not return. It changes only through Set, so a Sweep need not compare it,
// and a grid at rest costs nothing.
type Regions struct {
	Arrays []cells.Array

	world    *World
	slot     int32 // which all regions share, since nothing looks them up by it
	entities map[uint64]*Entity
	words    []int64
}

func (rs *Regions) init(w *World, game *rules.Game) {
	if len(game.Grids) > 0 {
		*rs = Regions{Arrays: cells.NewArrays(game.Grids, true), world: w, slot: int32(w.slots.take()), entities: map[uint64]*Entity{}}
	}
}

// Entity returns a region of a grid. The first call makes it, with every cell zero.
func (rs *Regions) Entity(kind *rules.Kind, region int) *Entity {
	id := kind.Grid.ID(region)
	e := rs.entities[id]
	if e == nil {
		e = &Entity{ID: id, Kind: kind, State: kind.New(), Slot: rs.slot}
		rs.entities[id], rs.Arrays[kind.Grid.Index].Regions[region].Cells = e, e.State
	}
	return e
}

// Set sets a cell from the words of the grid's Cell layout.
func (rs *Regions) Set(kind *rules.Kind, region, place int, words []int64) {
	e, layout := rs.Entity(kind, region), kind.Grid.Cell
	cell := unsafe.Add(e.State, uintptr(place)*kind.Grid.Type.Size())
	rs.words = append(rs.words[:0], words...)
	layout.Pack(cell, rs.words)
	if !slices.Equal(rs.words, words) {
		layout.Unpack(words, cell)
		rs.world.Touch(e)
	}
}
