package soak

import (
	"iter"

	"github.com/foretick/foretick"
)

// A cell is what any of the three types of cell holds. Level is never zero on the server.
type cell struct {
	Items, Level uint8
	Noise        uint64
}

// The types of cell. A region of vaults is larger than a packet.
type (
	tile  uint8
	block struct {
		Items uint8   `net:"min=0,max=15"`
		Level uint8   `net:"min=0,max=15"`
		Wet   float32 `net:"min=0,max=1,step=0.25"`
	}
	vault cell
)

const maxCellItems = 15

// A grid is a game's grid with the type of its cells erased.
type grid struct {
	size, regionSize [3]int
	cellSize         float64 // metres

	kind    foretick.Kind
	get     func(foretick.CellReader, [3]int) cell
	known   func(foretick.CellReader, [3]int) bool
	set     func(foretick.CellWriter, [3]int, cell) error
	changed func(foretick.AnyClient, func(at [3]int, value cell, known bool))
	filter  func(*foretick.Server, func(*foretick.Peer, foretick.Region) bool)
}

// newGrid returns a grid that spans the world. Its last regions lie partly outside it.
func newGrid(cellType string, dimensions int) *grid {
	size := map[int][3]int{2: {60, 60, 1}, 3: {20, 20, 6}}[dimensions]
	switch cellType {
	case "tile":
		return gridOf(size, func(c cell) tile { return tile(c.Level<<4 | c.Items) },
			func(t tile) cell { return cell{Items: uint8(t & 15), Level: uint8(t >> 4)} })
	case "block":
		return gridOf(size, func(c cell) block { return block{c.Items, c.Level, float32(c.Noise%5) / 4} },
			func(b block) cell { return cell{b.Items, b.Level, uint64(b.Wet * 4)} })
	}
	size = map[int][3]int{2: {20, 20, 1}, 3: {10, 10, 4}}[dimensions]
	return gridOf(size, func(c cell) vault { return vault(c) }, func(v vault) cell { return cell(v) })
}

func gridOf[T any](size [3]int, from func(cell) T, to func(T) cell) *grid {
	g := &grid{size: size, cellSize: 2 * side / float64(size[0]), filter: foretick.FilterGrid[T]}
	g.kind, g.regionSize = foretick.Grid[T](size[0], size[1]), [3]int{16, 16, 1}
	if size[2] > 1 {
		g.kind, g.regionSize = foretick.Grid3[T](size[0], size[1], size[2]), [3]int{8, 8, 4}
	}
	g.kind = g.kind.Placed(g.cellSize, [3]float64{-side, -side})
	g.get = func(r foretick.CellReader, at [3]int) cell { return to(foretick.Cell3[T](r, at[0], at[1], at[2])) }
	g.known = func(r foretick.CellReader, at [3]int) bool {
		_, err := foretick.LookupCell[T](r, at[0], at[1], at[2])
		return err == nil
	}
	g.set = func(w foretick.CellWriter, at [3]int, c cell) error {
		return foretick.SetCell3(w, at[0], at[1], at[2], from(c))
	}
	g.changed = func(c foretick.AnyClient, visit func([3]int, cell, bool)) {
		for change := range foretick.ChangedCells[T](c) {
			visit([3]int{change.X, change.Y, change.Z}, to(change.Value), change.Known)
		}
	}
	return g
}

func (g *grid) cells() iter.Seq[[3]int] { return g.every([3]int{1, 1, 1}) }

// regions yields the first cell of each region.
func (g *grid) regions() iter.Seq[[3]int] { return g.every(g.regionSize) }

func (g *grid) every(stride [3]int) iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		for z := 0; z < g.size[2]; z += stride[2] {
			for y := 0; y < g.size[1]; y += stride[1] {
				for x := 0; x < g.size[0]; x += stride[0] {
					if !yield([3]int{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

func (g *grid) count() int { return g.size[0] * g.size[1] * g.size[2] }

// index numbers the cells from 0.
func (g *grid) index(at [3]int) int { return (at[2]*g.size[1]+at[1])*g.size[0] + at[0] }

// regionOf returns a number that the cells of one region share.
func (g *grid) regionOf(at [3]int) int {
	return at[0]/g.regionSize[0] + 7*(at[1]/g.regionSize[1]) + 53*(at[2]/g.regionSize[2])
}

// cellAt returns the cell at a position. At the world's upper edges, that is outside the grid.
func (g *grid) cellAt(pos [2]float32, layer int) [3]int {
	return [3]int{int(float64(pos[0]+side) / g.cellSize), int(float64(pos[1]+side) / g.cellSize), layer % g.size[2]}
}

func (g *grid) centreOf(at [3]int) [2]float32 {
	return [2]float32{float32((float64(at[0])+0.5)*g.cellSize - side), float32((float64(at[1])+0.5)*g.cellSize - side)}
}
