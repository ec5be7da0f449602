package foretick_test

import (
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
)

type Keys struct {
	Forward float32 `net:"min=-1,max=1,step=0.01"`
	Yaw     float32 `net:"angle,hold"` // kept when input is missing
	Fire    bool    `net:"press"`      // reaches exactly one step
}

type Ship struct {
	Pos    [2]float32 `net:"step=0.01,position,velocity=Vel"`
	Vel    [2]float32 `net:"step=0.1"`
	Name   string     `net:"maxlen=16"`
	Cargo  [8]uint8   `net:"len=Loaded,owner"` // a list that no other player learns
	Loaded uint8      `net:"owner"`
}

func sail(ship *Ship, keys Keys, s *foretick.Step) {
	ship.Vel[0] = 10 * keys.Forward
	ship.Pos[0] = min(ship.Pos[0]+ship.Vel[0]*s.Dt, 5)
}

// A whole game in one process: a server, and a client joined to it in memory.
func Example() {
	game := foretick.NewGame[Keys]("ships", foretick.Config{}, foretick.Predicted(sail))
	srv := game.NewServer()
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Ship{Name: "Swift"}) })

	here, there := transport.Pair()
	srv.Accept(there)
	c := game.NewClient(here)
	for range 60 {
		c.Frame(time.Second/60, Keys{Forward: 1})
		srv.Advance(time.Second / 60)
	}
	for id, ship := range foretick.Seen[Ship](c) {
		fmt.Println(ship.Name, ship.Pos, c.Owns(id))
	}
	// Output: Swift [5 0] true
}

// A shot is tested against what its player saw, however far the target has moved since.
func ExampleAlong() {
	type Hit struct{ Target foretick.ID }
	type Duck struct {
		X, Y float32 `net:"step=0.01,position"`
	}
	fire := func(ship *Ship, keys Keys, s *foretick.Step) {
		if keys.Fire {
			for id := range foretick.Along[Duck](s, [3]float32{ship.Pos[0], ship.Pos[1]}, [3]float32{1, 0}, 100, 0.2) {
				foretick.Emit(s, Hit{id})
			}
		}
	}
	game := foretick.NewGame[Keys]("ducks", foretick.Config{}, foretick.Predicted(fire), foretick.Replicated[Duck](), foretick.Event[Hit]())
	l := lab.New(game, game.NewServer, 1)
	srv := l.Server
	duck := foretick.Spawn(srv, nil, Duck{X: 20, Y: -20})
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Ship{}) })
	srv.OnTick(func(t foretick.Tick) { foretick.Get[Duck](srv, duck).Y += 10 * t.Dt })
	foretick.Judge(srv, func(_ foretick.Cause, hit *Hit) bool {
		fmt.Printf("a hit, on a duck that is %.0f m away by now\n", foretick.Get[Duck](srv, hit.Target).Y)
		return true
	})

	p := l.Join(network.Conditions{RTT: 200 * time.Millisecond}, func(c *foretick.Client[Keys], _ time.Duration) Keys {
		seen, ok := foretick.Find[Duck](c, duck)
		return Keys{Fire: ok && seen.Y >= 0 && seen.Y < 0.16}
	})
	foretick.OnEvent(p.Client, func(_ Hit, outcome foretick.Outcome) { fmt.Println("confirmed:", outcome.Status == foretick.Confirmed) })
	l.Run(3 * time.Second)
	// Output:
	// confirmed: false
	// a hit, on a duck that is 3 m away by now
	// confirmed: true
}

func ExampleSend() {
	type Say struct {
		Text string `net:"maxlen=8"`
	}
	game := foretick.NewGame[Keys]("chat", foretick.Config{}, foretick.Message[Say]())
	l := lab.New(game, game.NewServer, 1)
	foretick.Receive(l.Server, func(from *foretick.Peer, say Say) { fmt.Printf("player %d says %q\n", from.ID(), say.Text) })

	p := l.Join(network.Conditions{RTT: 100 * time.Millisecond, Loss: 0.2}, nil)
	fmt.Println(foretick.Send(p.Client, Say{"far too long"}))
	fmt.Println(foretick.Send(p.Client, Say{"ahoy"}))
	l.Run(3 * time.Second)
	// Output:
	// Say.Text has 12 bytes, but its maxlen is 8
	// <nil>
	// player 1 says "ahoy"
}

func ExampleServer_SetInterest() {
	game := foretick.NewGame[Keys]("ships", foretick.Config{}, foretick.Predicted(sail))
	l := lab.New(game, game.NewServer, 1)
	srv := l.Server
	srv.SetInterest(foretick.Interest{Radius: 100, Hysteresis: 10})
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Ship{Name: "mine"}) })
	foretick.Spawn(srv, nil, Ship{Name: "near", Pos: [2]float32{0, 90}})
	foretick.Spawn(srv, nil, Ship{Name: "far", Pos: [2]float32{0, 120}})

	p := l.Join(network.Conditions{}, nil)
	l.Run(time.Second)
	for _, ship := range foretick.Seen[Ship](p.Client) {
		fmt.Println(ship.Name)
	}
	// Output:
	// mine
	// near
}

func ExampleClient_OnCorrection() {
	game := foretick.NewGame[Keys]("ships", foretick.Config{}, foretick.Predicted(sail))
	l := lab.New(game, game.NewServer, 1)
	l.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(l.Server, p, Ship{}) })
	p := l.Join(network.Conditions{RTT: 100 * time.Millisecond}, nil)
	p.Client.OnCorrection(func(c foretick.Correction) {
		fmt.Printf("%s was predicted as %s, but is %s\n", c.Field, c.Predicted, c.Server)
	})
	l.Run(time.Second)

	for _, ship := range foretick.All[Ship](l.Server) {
		ship.Pos[1] = 2.5 // a wave that the client knew nothing of
	}
	l.Run(time.Second)
	// Output: Ship.Pos[1] was predicted as 0, but is 2.5
}
