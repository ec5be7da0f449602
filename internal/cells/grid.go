// Package cells has the geometry and the storage of grids. A [Grid] is divided into regions of
// [PerRegion] cells, and each region is replicated like an entity. An [Array] holds one side's regions.
package cells

import (
	"errors"
	"math"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

const (
	// PerRegion is the number of cells in a region: 16 × 16, or 8 × 8 and 4 high.
	PerRegion = 256
	// flatBits is the logarithm of a region's side in two dimensions.
	flatBits = 4
	// maxCells is that of a grid of 8,192 × 8,192, counting the unused cells of the regions at its edges.
	maxCells = 1 << 26
)

// Errors of reading or writing a cell.
var (
	ErrOutside = errors.New("the cell is outside the grid")
	ErrUnknown = errors.New("the client has not received the cell")
)

// A Grid describes one registered grid. Its first group of fields comes from the game, and the second is derived.
type Grid struct {
	Dimensions int
	Size       [3]int // in cells
	CellSize   float64
	Origin     [3]float64                    // the position of the lowest corner of the first cell
	Type       reflect.Type                  // of a cell
	NilCell    any                           // a nil pointer to Type, which is quicker to test
	Cell       *schema.Layout                // of one cell; a region's layout repeats it
	Copy       func(to, from unsafe.Pointer) // copies one cell
	// Watch takes a *client.Client, and returns a function that tells a sink of the cells that have
	// changed since its last call. It is a value, so that a game with no grid links neither it nor any sink.
	Watch func(client any, g *Grid, to Sink) (report func())

	Regions  [3]int  // along each axis
	Ground   [2]int  // the axes that span the ground
	Index    int     // among the game's grids
	FirstID  uint64  // of its regions, which are numbered like entities
	Outside  error   // wraps ErrOutside
	side     [3]int  // of a region along each axis, in cells
	sideBits [3]uint // the logarithm of side
}

// A Sink is told of the cells that have changed on a client, region by region and in the order of their places.
type Sink interface {
	// CellChanged gets a nil value for each cell of a region that has gone. It returns false to stop.
	CellChanged(at [3]int, value unsafe.Pointer) bool
}

// Init checks the game's numbers, and works out the regions. ground names the axes of
// the game's positions that span the ground.
func (g *Grid) Init(name string, ground [2]int) error {
	g.Ground, g.sideBits = [2]int{0, 1}, [3]uint{flatBits, flatBits, 0}
	if g.Dimensions == 3 {
		g.Ground, g.sideBits = ground, [3]uint{2, 2, 2}
		g.sideBits[ground[0]], g.sideBits[ground[1]] = 3, 3
	}
	count := float64(PerRegion)
	for axis, size := range g.Size {
		if size < 1 {
			return smallfmt.Errorf("the grid %s has %s; each side must be at least 1", name, g)
		}
		g.side[axis] = 1 << g.sideBits[axis]
		g.Regions[axis] = (size-1)>>g.sideBits[axis] + 1
		count *= float64(g.Regions[axis])
	}
	if count > maxCells {
		return smallfmt.Errorf("the grid %s has %s, over the limit of %d, which counts whole regions", name, g, maxCells)
	}
	if sum := g.CellSize + g.Origin[0] + g.Origin[1] + g.Origin[2]; !(g.CellSize > 0 && math.Abs(sum) <= math.MaxFloat32) {
		return smallfmt.Errorf("the grid %s needs a finite origin, and a finite cell size above 0", name)
	}
	g.Outside = smallfmt.Errorf("%w %s, which has %s", ErrOutside, name, g)
	return nil
}

// String returns the grid's size.
func (g *Grid) String() string {
	if g.Dimensions == 3 {
		return smallfmt.Sprintf("%d x %d x %d cells", g.Size[0], g.Size[1], g.Size[2])
	}
	return smallfmt.Sprintf("%d x %d cells", g.Size[0], g.Size[1])
}

// RegionSize returns the number of cells along an axis of a region.
func (g *Grid) RegionSize(axis int) int { return g.side[axis] }

// Count returns the number of regions.
func (g *Grid) Count() int { return g.Regions[0] * g.Regions[1] * g.Regions[2] }

// Contains reports whether the grid has a cell.
func (g *Grid) Contains(x, y, z int) bool {
	return uint(x) < uint(g.Size[0]) && uint(y) < uint(g.Size[1]) && uint(z) < uint(g.Size[2])
}

// Locate returns the region of a cell of the grid, and the cell's place in that region.
func (g *Grid) Locate(x, y, z int) (region, place int) {
	// The shifts are masked so that the compiler adds no checks to them.
	region = (z>>(g.sideBits[2]&7)*g.Regions[1]+y>>(g.sideBits[1]&7))*g.Regions[0] + x>>(g.sideBits[0]&7)
	return region, ((z&(g.side[2]-1))*g.side[1]+y&(g.side[1]-1))*g.side[0] + x&(g.side[0]-1)
}

// LocateFlat is Locate for two dimensions, and quicker.
func (g *Grid) LocateFlat(x, y int) (region, place int) {
	const mask = 1<<flatBits - 1
	return y>>flatBits*g.Regions[0] + x>>flatBits, y&mask<<flatBits | x&mask
}

// RegionAt returns the region that is the given number of regions along each axis.
func (g *Grid) RegionAt(at [3]int) int { return (at[2]*g.Regions[1]+at[1])*g.Regions[0] + at[0] }

// Coordinates undoes Locate. At the grid's edge, the cell may lie outside it.
func (g *Grid) Coordinates(region, place int) (cell [3]int) {
	for axis, bits := range g.sideBits {
		cell[axis] = region%g.Regions[axis]<<bits | place&(1<<bits-1)
		region, place = region/g.Regions[axis], place>>bits
	}
	return cell
}

// ID returns the id of a region.
func (g *Grid) ID(region int) uint64 { return g.FirstID + uint64(region) }

// Region undoes ID. It returns -1 for any other id.
func (g *Grid) Region(id uint64) int {
	if id-g.FirstID >= uint64(g.Count()) {
		return -1
	}
	return int(id - g.FirstID)
}

// Width returns the side of a region on the ground, in the units of positions.
func (g *Grid) Width() float64 { return g.CellSize * float64(g.side[g.Ground[0]]) }

// Center returns the middle of a region on the ground.
func (g *Grid) Center(region int) (x, y float64) {
	first := g.Coordinates(region, 0)
	along := func(axis int) float64 {
		return g.Origin[axis] + float64(g.CellSize*float64(first[axis])) + float64(g.Width()/2)
	}
	return along(g.Ground[0]), along(g.Ground[1])
}

// UpAxis returns the axis that is not one of the ground's.
func UpAxis(ground [2]int) int { return 0 + 1 + 2 - ground[0] - ground[1] }

// HeightGap returns how far a height lies above or below a region. It is 0 in two dimensions, and if the height is not finite.
func (g *Grid) HeightGap(region int, height float64) float64 {
	if g.Dimensions == 2 || !(math.Abs(height) <= math.MaxFloat32) {
		return 0
	}
	up := UpAxis(g.Ground)
	bottom := g.Origin[up] + float64(g.CellSize*float64(g.Coordinates(region, 0)[up]))
	return max(bottom-height, height-bottom-float64(g.CellSize*float64(g.side[up])), 0)
}

// Span returns the regions along an axis of the ground that lie within reach of a position:
// from first up to end.
func (g *Grid) Span(axis int, at, reach float64) (first, end int) {
	clamp := func(position float64) int {
		return int(min(max(math.Floor((position-g.Origin[axis])/g.Width()), -1), float64(g.Regions[axis])))
	}
	return max(clamp(at-reach), 0), min(clamp(at+reach)+1, g.Regions[axis])
}
