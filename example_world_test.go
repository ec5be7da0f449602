package foretick_test

import (
	"fmt"
	"log"
	"math"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

type Tile uint8

const (
	Rock Tile = iota // zero, so that cells outside the map block too
	Floor
)

type Pad struct {
	Move float32 `net:"min=-1,max=1,step=0.01"`
	Use  bool    `net:"press"`
}

type Miner struct {
	X, Y  float32 `net:"position,step=0.01"`
	Stone int
}

func tunnel(m *Miner, in Pad, s *foretick.Step) {
	x, y := int(math.Floor(float64(m.X))), int(math.Floor(float64(m.Y)))
	if in.Use && foretick.Cell[Tile](s, x+1, y) == Rock && foretick.SetCell(s, x+1, y, Floor) == nil {
		m.Stone++
	}
	if next := m.X + in.Move*4*s.Dt; foretick.Cell[Tile](s, int(math.Floor(float64(next))), y) == Floor {
		m.X = next
	}
}

// A miner digs through a grid. The client draws each dug cell at once, and is never corrected.
func ExampleGrid() {
	game := foretick.NewGame[Pad]("cave", foretick.Config{}, foretick.Predicted(tunnel), foretick.Grid[Tile](256, 256))
	l := lab.New(game, game.NewServer, 1)
	srv := l.Server

	// On the server:
	if err := foretick.SetCell(srv, 10, 10, Floor); err != nil {
		log.Fatal(err)
	}
	srv.SetInterest(foretick.Interest{Radius: 30, Hysteresis: 3})
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Miner{X: 10.5, Y: 10.5}) })

	player := l.Join(network.Conditions{RTT: 200 * time.Millisecond}, nil)
	client, tiles := player.Client, map[[2]int]Tile{}
	player.AfterFrame = func() {
		// On the client, after each frame:
		for change := range foretick.ChangedCells[Tile](client) {
			if at := [2]int{change.X, change.Y}; change.Known {
				tiles[at] = change.Value
			} else {
				delete(tiles, at)
			}
		}
	}
	l.Run(2 * time.Second)
	player.Pilot = func(*foretick.Client[Pad], time.Duration) Pad { return Pad{Move: 1, Use: true} }
	l.Run(2 * time.Second)

	_, miner := foretick.Self[Miner](client)
	fmt.Println(miner.Stone, "stone;", tiles[[2]int{18, 10}] == Floor, client.Stats().Corrections)
	// Output: 9 stone; true 0
}

type Door struct {
	X, Y float32 `net:"position,step=0.01"`
	Open bool
}

func walkAndUse(m *Miner, in Pad, s *foretick.Step) {
	next := m.X + in.Move*4*s.Dt
	for id, door := range foretick.PresentNear[Door](s, [3]float32{next, m.Y}, 1.5) {
		if in.Use {
			foretick.Edit[Door](s, id).Open = !door.Open
		}
		if !door.Open && (m.X < door.X) != (next < door.X) {
			next = m.X
		}
	}
	m.X = next
}

// A shut door stops a player, who opens it and walks on with no correction.
func ExampleEdit() {
	game := foretick.NewGame[Pad]("doors", foretick.Config{}, foretick.Predicted(walkAndUse), foretick.Editable[Door]())
	l := lab.New(game, game.NewServer, 1)
	foretick.Spawn(l.Server, nil, Door{X: 3})
	l.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(l.Server, p, Miner{}) })

	pad := Pad{Move: 1}
	client := l.Join(network.Conditions{RTT: 200 * time.Millisecond}, func(*foretick.Client[Pad], time.Duration) Pad {
		defer func() { pad.Use = false }()
		return pad
	}).Client
	for range 2 {
		l.Run(2 * time.Second)
		_, miner := foretick.Self[Miner](client)
		fmt.Println("past the door:", miner.X > 3)
		pad.Use = true
	}
	fmt.Println(client.Stats().Corrections, "corrections")
	// Output:
	// past the door: false
	// past the door: true
	// 0 corrections
}
