package interop

import (
	"encoding/binary"
	"maps"
	"testing"
	"time"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/tools/testgame/tiles"
	"github.com/foretick/foretick/lab/network"
)

// A gridPage plays the tiles game in virtual time, and keeps the cells that the replies give it.
type gridPage struct {
	server *foretick.Server
	port   *Port[tiles.Input]
	tiles  map[[3]int]tiles.Tile
	voxels map[[3]int]tiles.Voxel
}

func newGridPage(pilot func(*foretick.Client[tiles.Input], time.Duration) tiles.Input) *gridPage {
	server := tiles.NewRoom()
	link := network.NewLink(network.Conditions{RTT: 200 * time.Millisecond}, 1, server.Now)
	server.Accept(link.Server())
	return &gridPage{server, NewPort(tiles.Game.NewClient(link.Client()), pilot), map[[3]int]tiles.Tile{}, map[[3]int]tiles.Voxel{}}
}

// frame returns whether the door is drawn open, and the bytes that the grids took beyond their end marks.
func (p *gridPage) frame(input tiles.Input) (open bool, gridBytes int) {
	ask, switches := request{dt: milliseconds(2 * frameTime), source: fromPage}, options{}
	if p.port.pilot != nil {
		ask.source = fromPilot
	}
	inbox := optionSets.append(requests.append(p.port.Inbox[:0], unsafe.Pointer(&ask)), unsafe.Pointer(&switches))
	p.port.inputs.append(inbox, unsafe.Pointer(&input))
	p.server.Advance(2 * frameTime)

	reply := p.port.Frame()[statuses.maxSize:]
	for kind := range 2 { // diggers, and then doors
		count := int(binary.LittleEndian.Uint32(reply))
		reply = reply[lengthSize:]
		size := count * (8 + 1 + p.port.kinds[kind].maxSize)
		open = count > 0 && reply[size-1] == 1
		reply = reply[size:]
	}
	rest := readSpans(readSpans(reply, p.port.grids[0], p.tiles), p.port.grids[1], p.voxels)
	return open, len(reply) - len(rest) - 2*4
}

func readSpans[T any](reply []byte, g *gridPacker, cells map[[3]int]T) []byte {
	for binary.LittleEndian.Uint32(reply) != endOfSpans {
		region, first, count := int(binary.LittleEndian.Uint32(reply)), int(reply[4]), int(binary.LittleEndian.Uint16(reply[5:]))
		reply = reply[7:]
		for place := 0; count == 0 && place < 256; place++ {
			delete(cells, g.grid.Coordinates(region, place))
		}
		for i := range count {
			var value T
			reply = g.cell.read(reply, unsafe.Pointer(&value))
			cells[g.grid.Coordinates(region, first+i)] = value
		}
	}
	return reply[4:]
}

// play runs 2 s of frames, and returns the bytes that the grids took.
func (p *gridPage) play(input tiles.Input) (total int) {
	for range 60 {
		_, size := p.frame(input)
		total += size
	}
	return total
}

// wantClientsTiles checks that the page has just the tiles that the Go client has.
func (p *gridPage) wantClientsTiles(t *testing.T) {
	t.Helper()
	want := map[[3]int]tiles.Tile{}
	for x := range 4096 {
		for y := tiles.Start - 100; y < tiles.Start+100; y++ {
			if tile, err := foretick.LookupCell[tiles.Tile](p.port.client, x, y, 0); err == nil {
				want[[3]int{x, y}] = tile
			}
		}
	}
	if len(want) == 0 || !maps.Equal(p.tiles, want) {
		t.Errorf("the page's %d tiles differ from the client's %d", len(p.tiles), len(want))
	}
}

func TestAPageHasTheCellsThatItsClientHas(t *testing.T) {
	p := newGridPage(nil)
	size := p.play(tiles.Input{})
	p.wantClientsTiles(t)
	if got := p.tiles[[3]int{tiles.Start + 1, tiles.Start}]; got != tiles.Rock || len(p.voxels) != 10*3*6 {
		t.Errorf("the rock is %d, and there are %d voxels", got, len(p.voxels))
	}
	if values := len(p.tiles) + len(p.voxels)*p.port.grids[1].cell.maxSize; size > values*11/10 {
		t.Errorf("%d bytes of values arrived in %d", values, size)
	}
	if size := p.play(tiles.Input{}); size != 0 {
		t.Errorf("grids at rest took %d bytes", size)
	}
	p.frame(tiles.Input{Paint: 3})
	for _, x := range []float32{500, 0} {
		p.play(tiles.Input{X: x})
		p.wantClientsTiles(t)
	}
	if got := p.tiles[[3]int{tiles.Start, tiles.Start}]; got != 3 {
		t.Errorf("a painted tile has come back as %d", got)
	}
}

func TestAStepsWritesAreInTheFrameOfThePress(t *testing.T) {
	p := newGridPage(nil)
	p.play(tiles.Input{})
	open, size := p.frame(tiles.Input{Paint: 3, Use: true})
	tile, voxel := p.tiles[[3]int{tiles.Start, tiles.Start}], p.voxels[[3]int{9, 2, 5}]
	if !open || tile != 3 || voxel != (tiles.Voxel{Lit: true, Ore: -3, Shade: [2]float32{0.25, 1}}) {
		t.Errorf("the door's Open is %v, the tile %d and the voxel %+v", open, tile, voxel)
	}
	if want := (7 + 1) + (7 + 17); size != want {
		t.Errorf("two cells took %d bytes, want %d", size, want)
	}
	for frame := range 60 {
		if open, size := p.frame(tiles.Input{}); !open || size != 0 {
			t.Fatalf("%d frames later, the door's Open is %v, and the grids took %d bytes", frame+1, open, size)
		}
	}
}

func TestAPilotThatReadsChangesTakesNoneFromThePage(t *testing.T) {
	var changes int
	p := newGridPage(func(c *foretick.Client[tiles.Input], _ time.Duration) tiles.Input {
		for range foretick.ChangedCells[tiles.Tile](c) {
			changes++
		}
		return tiles.Input{}
	})
	p.play(tiles.Input{})
	p.wantClientsTiles(t)
	if changes != len(p.tiles) {
		t.Errorf("the pilot was told of %d tiles, and the page of %d", changes, len(p.tiles))
	}
}

func TestPackingAChangedCellAllocatesNothing(t *testing.T) {
	p := newGridPage(nil)
	var input tiles.Input
	paint := func() {
		input.Paint = input.Paint%200 + 1
		p.server.Advance(2 * frameTime)
		p.port.client.Frame(2*frameTime, input)
		p.port.reply = p.port.grids[0].appendChanges(p.port.reply[:0])
	}
	for range 600 {
		paint()
	}
	if n := testing.AllocsPerRun(200, paint); n != 0 || len(p.port.reply) != 7+1+4 {
		t.Errorf("a frame allocates %v times, and packs %d bytes", n, len(p.port.reply))
	}
}
