// Package tiles is a game with two grids and a door, for the tests of the bridge and the tools.
package tiles

import "github.com/foretick/foretick"

// Input is the game's input.
type Input struct {
	X     float32 `net:"step=1,hold"` // where the digger is, from Start
	Paint Tile    // if not zero, it is set under the digger
	Use   bool    `net:"press"` // opens the door, and lights the voxel 9, 2, 5
}

// A Digger is a player.
type Digger struct {
	Pos [2]float32 `net:"position"`
}

// A Door is editable.
type Door struct{ Open bool }

// A Tile is a cell of a large grid.
type Tile uint8

// A Voxel is a cell with padding, in a grid whose sides are not whole regions.
type Voxel struct {
	Lit   bool
	Ore   int64      `net:"min=-8,max=7"`
	Shade [2]float32 `net:"min=0,max=1,step=0.25"`
}

// Start is both coordinates of a new digger. The tile east of it is Rock.
const (
	Start = 1000
	Rock  = Tile(7)
)

// Game is shared by the server and the page.
var Game = foretick.NewGame[Input]("tiles", foretick.Config{},
	foretick.Predicted(dig), foretick.Editable[Door](),
	foretick.Grid[Tile](4096, 4096), foretick.Grid3[Voxel](10, 3, 6).AlwaysRelevant())

func dig(d *Digger, in Input, s *foretick.Step) {
	d.Pos[0] = Start + in.X
	if in.Paint != 0 {
		_ = foretick.SetCell(s, int(d.Pos[0]), Start, in.Paint) // outside the grid, nothing happens
	}
	if !in.Use {
		return
	}
	_ = foretick.SetCell3(s, 9, 2, 5, Voxel{Lit: true, Ore: -3, Shade: [2]float32{0.25, 1}}) // it is in range
	for id := range foretick.Present[Door](s) {
		foretick.Edit[Door](s, id).Open = true
	}
}

// NewRoom returns a room in which a player knows what is within 20 tiles.
func NewRoom() *foretick.Server {
	srv := Game.NewServer()
	srv.SetInterest(foretick.Interest{Radius: 20})
	foretick.Spawn(srv, nil, Door{})
	_ = foretick.SetCell(srv, Start+1, Start, Rock) // it is in range
	srv.OnJoin(func(p *foretick.Peer) { p.Follow(foretick.Spawn(srv, p, Digger{[2]float32{Start, Start}})) })
	return srv
}
