package interop

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/rules"
)

// endOfSpans stands where the next span's region would.
const endOfSpans = math.MaxUint32

// A gridPacker packs the cells of one grid that have changed since the last frame, as spans
// up to endOfSpans. A span is a 32-bit region, an 8-bit place in it, a 16-bit count, and the
// values of that many cells from that place on. With a count of 0, the region has gone.
//
// The regions of a grid, and the places of a region, are numbered along x, then y, then z.
// A region that arrives has all its cells that lie inside the grid, so it is usually one span.
type gridPacker struct {
	grid   *cells.Grid
	cell   packer
	report func() // calls CellChanged

	out          []byte
	region, next int // of the last span, and the place after it
	countAt      int // where its count lies in out
}

// newGridPackers returns a packer for each grid, in the order of the kinds.
func newGridPackers(core *client.Client) (packers []*gridPacker) {
	for _, grid := range core.Game.Grids {
		g := &gridPacker{grid: grid, cell: newPacker(grid.Cell.Plan)}
		g.report = grid.Watch(core, grid, g)
		packers = append(packers, g)
	}
	return packers
}

func (g *gridPacker) appendChanges(dst []byte) []byte {
	g.out, g.region = dst, -1
	g.report()
	return binary.LittleEndian.AppendUint32(g.out, endOfSpans)
}

// CellChanged adds a cell to the last span if it follows that, and otherwise starts a span.
func (g *gridPacker) CellChanged(at [3]int, value unsafe.Pointer) bool {
	region, place := g.grid.Locate(at[0], at[1], at[2])
	if region != g.region || value != nil && place != g.next {
		g.out = append(binary.LittleEndian.AppendUint32(g.out, uint32(region)), byte(place))
		g.region, g.countAt = region, len(g.out)
		g.out = binary.LittleEndian.AppendUint16(g.out, 0)
	}
	if value != nil {
		count := g.out[g.countAt:]
		binary.LittleEndian.PutUint16(count, binary.LittleEndian.Uint16(count)+1)
		g.out, g.next = g.cell.append(g.out, value), place+1
	}
	return true
}

// describeGrid is a grid's entry in Describe. Its shape is that of one cell.
func describeGrid(kind *rules.Kind) map[string]any {
	grid := kind.Grid
	size, regionSize, leaves := make([]any, 3), make([]any, 3), grid.Cell.Plan.Leaves
	for axis := range size {
		size[axis], regionSize[axis] = grid.Size[axis], grid.RegionSize(axis)
	}
	return map[string]any{
		"name": kind.Name, "role": Grids, "shape": takeShape(grid.Type, &leaves),
		"grid": map[string]any{"size": size, "regionSize": regionSize},
	}
}
