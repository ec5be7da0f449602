package scenario

import (
	"math"
	"testing"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// A cave is the game of the tests of grids, the present and predicted writes. Its miners walk along x.

type Tile uint8

const (
	rock Tile = iota
	floor
	wall
)

type Miner struct {
	X, Y   float32 `net:"step=0.01,position"`
	Stone  int32
	Health int8 `net:"server"`
}

type Gate struct {
	X, Y float32 `net:"step=0.01,position"`
	Open bool
}

type Coffer struct {
	X, Y  float32 `net:"step=0.01,position"`
	Stone int32
}

// The values of Input.Act in a cave.
const (
	actDig   = 1 + iota // the cell ahead
	actBuild            // the cell behind
	actUse              // a gate
	actTake             // all of a coffer's stone
	actPut              // one stone into a coffer
)

const caveSide = 256

func cellOf(v float32) int { return int(math.Floor(float64(v))) }

func mine(m *Miner, in Input, s *foretick.Step) {
	next := m.X + float32(in.Move*walkSpeed*s.Dt)
	blocked := foretick.Cell[Tile](s, cellOf(next), cellOf(m.Y)) != floor || m.Health < 0
	for _, gate := range foretick.PresentNear[Gate](s, [3]float32{next, m.Y}, 1) {
		blocked = blocked || !gate.Open && (m.X < gate.X) != (next < gate.X)
	}
	if !blocked {
		m.X = next
	}
	digOrBuild(m, in.Act, s)
	if in.Act >= actUse {
		useFurniture(m, in.Act, s)
	}
}

func digOrBuild(m *Miner, act uint8, s *foretick.Step) {
	x, y := cellOf(m.X), cellOf(m.Y)
	if act == actDig && foretick.Cell[Tile](s, x+1, y) != floor && foretick.SetCell(s, x+1, y, floor) == nil {
		m.Stone++
	}
	if act == actBuild && m.Stone > 0 && foretick.Cell[Tile](s, x-1, y) == floor && foretick.SetCell(s, x-1, y, wall) == nil {
		m.Stone--
	}
}

func useFurniture(m *Miner, act uint8, s *foretick.Step) {
	const reach = 8
	at := [3]float32{m.X, m.Y}
	for id, gate := range foretick.PresentNear[Gate](s, at, reach) {
		if act == actUse {
			foretick.Edit[Gate](s, id).Open = !gate.Open
		}
	}
	for id := range foretick.PresentNear[Coffer](s, at, reach) {
		switch coffer := foretick.Edit[Coffer](s, id); {
		case act == actTake:
			m.Stone, coffer.Stone = m.Stone+coffer.Stone, 0
		case act == actPut && m.Stone > 0:
			m.Stone, coffer.Stone = m.Stone-1, coffer.Stone+1
		}
	}
}

type cave struct {
	room
	steps *int // how often miners have been stepped, on any side
}

func newCave(t testing.TB, more ...foretick.Kind) cave { return caveOf(t, caveSide, more...) }

func caveOf(t testing.TB, side int, more ...foretick.Kind) cave {
	steps := new(int)
	miner := foretick.Predicted(func(m *Miner, in Input, s *foretick.Step) {
		*steps++
		mine(m, in, s)
	})
	kinds := append([]foretick.Kind{miner, foretick.Grid[Tile](side, side), foretick.Editable[Gate](), foretick.Editable[Coffer]()}, more...)
	c := cave{emptyRoom(t, foretick.Config{}, kinds...), steps}
	c.Server.SetInterest(foretick.Interest{Radius: 20, Hysteresis: 2})
	return c
}

// checked has the lab run every step again, and fail the test if one comes out differently.
func (c cave) checked() cave {
	c.Check(func(d *lab.Divergence) { c.t.Error(d) })
	return c
}

// enter returns a player whose miner stands in the middle of a cell, which is made floor.
func (c cave) enter(link network.Conditions, x, y int) *player {
	c.t.Helper()
	p := c.connect(link)
	c.until("the player joins", 50*tick, func() bool { return p.Peer() != nil })
	c.set(x, y, floor)
	p.id = foretick.Spawn(c.Server, p.Peer(), Miner{X: float32(x) + 0.5, Y: float32(y) + 0.5})
	c.Run(60 * tick)
	return p
}

func (c cave) set(x, y int, tile Tile) {
	c.t.Helper()
	must(c.t, foretick.SetCell(c.Server, x, y, tile))
}

// corridor makes floor of a row's cells from first up to end.
func (c cave) corridor(y, first, end int) {
	for x := first; x < end; x++ {
		c.set(x, y, floor)
	}
}

func (c cave) miner(p *player) *Miner { return foretick.Get[Miner](c.Server, p.id) }

func (p *player) corrections() int64 { return p.Client.Stats().Corrections }

func (p *player) knowsCell(x, y int) bool {
	_, err := foretick.LookupCell[Tile](p.Client, x, y, 0)
	return err == nil
}

// mapOf keeps a map of the cells that a client knows, from ChangedCells alone.
func mapOf(p *player) map[[2]int]Tile {
	tiles := map[[2]int]Tile{}
	p.eachFrame(func() {
		for change := range foretick.ChangedCells[Tile](p.Client) {
			delete(tiles, [2]int{change.X, change.Y})
			if change.Known {
				tiles[[2]int{change.X, change.Y}] = change.Value
			}
		}
	})
	return tiles
}

// agrees checks a map against the server's cells, and that it has those around the player.
func (c cave) agrees(p *player, tiles map[[2]int]Tile) {
	c.t.Helper()
	for at, tile := range tiles {
		if live, read := foretick.Cell[Tile](c.Server, at[0], at[1]), foretick.Cell[Tile](p.Client, at[0], at[1]); tile != live || read != live {
			c.t.Fatalf("the cell %v is %d, but player %d reads %d and was told of %d", at, live, p.Client.ID(), read, tile)
		}
	}
	between(c.t, "known cells", len(tiles), 256, 8000)
}
