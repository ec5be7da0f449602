package foretick

import (
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// A region is the part of a grid that is sent as one entity.
type region[T any] struct{ Cells [cells.PerRegion]T }

// Grid registers a map of cells of the type T, such as tiles, which steps read with [Cell] and change
// with [SetCell]. T is a named number or a small struct, and every cell starts as zero.
//
// Each player is sent the regions of 16 × 16 cells that reach into its area of interest. For
// that, cell x, y lies at the position x, y on the ground, unless [Kind.Placed] says otherwise.
func Grid[T any](width, height int) Kind { return gridOf[T](2, [3]int{width, height, 1}) }

// Grid3 is [Grid] in three dimensions, for [Cell3] and [SetCell3]. Its axes are those of the game's
// positions. A region is 8 × 8 cells on the ground, and 4 high.
func Grid3[T any](sizeX, sizeY, sizeZ int) Kind { return gridOf[T](3, [3]int{sizeX, sizeY, sizeZ}) }

func gridOf[T any](dimensions int, size [3]int) Kind {
	k := kindOf[region[T]](schema.Replicated)
	k.kind.Editable, k.planGrid = true, planGrid[T]
	k.kind.Grid = &cells.Grid{
		Dimensions: dimensions, Size: size, CellSize: 1, Type: reflect.TypeFor[T](), NilCell: (*T)(nil),
		Copy: func(to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }, Watch: client.WatchGrid,
	}
	return k
}

// planGrid plans a region and a cell. The grid is copied, since one Kind may go to several games.
func planGrid[T any](kind *rules.Kind) error {
	grid := *kind.Grid
	if grid.Type.Name() == "" || grid.Type.Size() == 0 {
		return smallfmt.Errorf("a grid's cell is a %v; it must have a named type that holds something", grid.Type)
	}
	cell, err := schema.NewNamedPlan(grid.Type.Name(), reflect.TypeFor[struct{ Cell T }](), schema.Replicated)
	if err != nil {
		return err
	}
	if len(cell.Axes) > 0 {
		return smallfmt.Errorf("%s: a cell's position is its place in the grid, so take the option position off it", cell.Axes[0].Name)
	}
	grid.Cell, kind.Grid = cell.Layouts[schema.Public], &grid
	if outside := packCell(grid.Cell, unsafe.Pointer(new(T)), new([]int64)); outside != nil {
		return smallfmt.Errorf("%s: every cell starts as zero, so the range of its tags must include that", outside.Field)
	}
	kind.Plan, err = schema.NewNamedPlan(cell.Name, reflect.TypeFor[region[T]](), schema.Replicated)
	return err
}

// Placed returns the grid with cells that are cellSize wide, in the units of the game's positions,
// and with the lowest corner of its first cell at origin. Only the area of interest goes by that.
func (k Kind) Placed(cellSize float64, origin [3]float64) Kind {
	if k.kind.Grid == nil {
		panic("foretick: Placed is for a Kind that Grid or Grid3 has returned")
	}
	grid := *k.kind.Grid
	grid.CellSize, grid.Origin, k.kind.Grid = cellSize, origin, &grid
	return k
}

// A Region is a box of a grid's cells, from Min up to Max. At the grid's edge, Max may lie outside it.
type Region struct{ Min, Max [3]int }

// FilterGrid sets what decides, at every snapshot, whether a player may know a region of a grid that
// is in its range, as for fog of war. It replaces any earlier one, and must change nothing.
// [Interest.Filter] is not asked about regions.
func FilterGrid[T any](srv *Server, visible func(p *Peer, r Region) bool) {
	grid := srv.core.Game.GridOf(reflect.TypeFor[T]()).Grid
	var filter replicate.RegionFilter
	if visible != nil {
		filter = func(peer uint32, region int) bool {
			last := grid.Coordinates(region, cells.PerRegion-1)
			return visible(srv.Peer(PeerID(peer)), Region{grid.Coordinates(region, 0), [3]int{last[0] + 1, last[1] + 1, last[2] + 1}})
		}
	}
	srv.core.Store.SetRegionFilter(grid, filter)
}
