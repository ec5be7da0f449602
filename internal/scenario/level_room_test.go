package scenario

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/level"
)

// A Floor is a level. Its Noise does not compress.
type Floor struct {
	Number uint8
	Name   string
	Noise  []byte
}

func newFloor(number uint8, bytes int) Floor {
	f := Floor{number, fmt.Sprint("floor ", number), make([]byte, bytes)}
	_, _ = rand.NewChaCha8([32]byte{number}).Read(f.Noise)
	return f
}

// Pace is local data.
type Pace struct{ Speed float32 }

func paceOf(f *Floor) *Pace { return &Pace{float32(f.Number)} }

// Each of these says which floor it is on.
type (
	Climber struct {
		X, Y  float32 `net:"position"`
		Floor uint8
		Steps int32
	}
	Ember struct{ Floor, Age uint8 }
	Torch struct {
		X, Y  float32 `net:"step=0.01,position"`
		Floor uint8
	}
	Winch struct {
		Floor uint8
		Steps int32
	}
	Sign  struct{ Floor uint8 }
	Paint uint8
)

const paintSide = 32

// Pointed and Lit name an entity.
type (
	Pointed struct {
		N  int
		At foretick.ID
	}
	Lit Pointed
)

func climb(c *Climber, in Input, s *foretick.Step) {
	c.X += float32(in.Move * foretick.LocalOf[Pace](s).Speed * s.Dt)
	c.Steps += int32(foretick.LevelOf[Floor](s).Number)
	c.Steps += int32(foretick.Cell[Paint](s, 0, 0)) + int32(foretick.PresentSingle[Sign](s).Floor)
	if in.Turn != 0 && s.Number()%4 == 0 {
		foretick.Launch(s, Ember{Floor: c.Floor})
	}
}

func glow(ember *Ember, _ Input, s *foretick.Step) {
	ember.Age++
	if ember.Age > 30 {
		s.Despawn()
	}
}

func raise(l *Winch, s *foretick.Step) { l.Steps += int32(foretick.LevelOf[Floor](s).Number) }

func towerGame(config foretick.Config) *foretick.Game[Input] {
	return foretick.NewGame[Input]("tower", config, foretick.Local(paceOf), level.Kind[Floor](),
		foretick.Predicted(climb), foretick.Predicted(glow), foretick.Replicated[Torch](), foretick.Ownerless(raise), foretick.Singleton[Sign](), foretick.Grid[Paint](paintSide, paintSide),
		foretick.Message[Numbered](), foretick.Event[Counted](), foretick.Message[Pointed](), foretick.Event[Lit]())
}

// openTower returns a room with no level.
func openTower(game *foretick.Game[Input]) *foretick.Server {
	srv := game.NewServer()
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Climber{Floor: foretick.Single[Sign](srv).Floor}) })
	srv.OnTick(func(foretick.Tick) {
		for _, torch := range foretick.All[Torch](srv) {
			torch.Y += 0.01
		}
	})
	return srv
}

// enterFloor sets a level. Climbers and the first torch go along, and the other entities are replaced.
func enterFloor(t testing.TB, srv *foretick.Server, f Floor) {
	must(t, foretick.SetLevel(srv, f))
	foretick.Single[Sign](srv).Floor = f.Number
	for i := range paintSide {
		must(t, foretick.SetCell(srv, i, i, Paint(f.Number)))
	}
	for _, c := range foretick.All[Climber](srv) {
		c.Floor = f.Number
	}
	for _, ember := range foretick.All[Ember](srv) {
		ember.Floor = f.Number
	}
	for id := range foretick.All[Winch](srv) {
		srv.Despawn(id)
	}
	foretick.Spawn(srv, nil, Winch{Floor: f.Number})
	kept := 0
	for id, torch := range foretick.All[Torch](srv) {
		torch.Floor = f.Number
		kept++
		if kept > 1 {
			srv.Despawn(id)
		}
	}
	for i := min(kept, 1); i < torches; i++ {
		foretick.Spawn(srv, nil, Torch{X: float32(i), Floor: f.Number})
	}
}

const torches = 8

// A tower is a room with levels.
type tower struct{ *hall }

func towerOf(t *testing.T, config foretick.Config, seed uint64) tower {
	game := towerGame(config)
	return tower{&hall{room: room{lab.New(game, func() *foretick.Server { return openTower(game) }, seed), t}, game: game}}
}

func newTower(t *testing.T, first Floor) tower {
	r := towerOf(t, foretick.Config{}, 1)
	r.set(first)
	return r
}

func (r tower) set(f Floor) { enterFloor(r.t, r.Server, f) }

// floorOf returns 0 for no level.
func floorOf(side foretick.Side) uint8 {
	if f := foretick.LevelOf[Floor](side); f != nil {
		return f.Number
	}
	return 0
}

// checkOneFloor checks that all that a client draws is of its level.
func checkOneFloor(t testing.TB, c *foretick.Client[Input]) {
	t.Helper()
	want := floorOf(c)
	check := func(what string, got uint8) {
		if got != want {
			t.Fatalf("%s of floor %d is drawn on floor %d", what, got, want)
		}
	}
	if pace := foretick.LocalOf[Pace](c); pace != nil || want != 0 {
		check("the local data", uint8(pace.Speed))
	}
	for _, i := range []int{0, paintSide - 1} {
		if paint := foretick.Cell[Paint](c, i, i); paint != 0 {
			check("a cell", uint8(paint))
		}
	}
	for _, e := range foretick.Seen[Climber](c) {
		check("a climber", e.Floor)
	}
	for _, e := range foretick.Seen[Ember](c) {
		check("an ember", e.Floor)
	}
	for _, e := range foretick.Seen[Torch](c) {
		check("a torch", e.Floor)
	}
	for _, e := range foretick.Seen[Winch](c) {
		check("a winch", e.Floor)
	}
	for _, e := range foretick.Seen[Sign](c) {
		check("the sign", e.Floor)
	}
}

// climber connects a player that keeps walking, and whose every frame is checked.
func (r tower) climber(link network.Conditions) *player {
	p := r.connect(link)
	p.input.Move = 1
	p.eachFrame(func() { checkOneFloor(r.t, p.Client) })
	return p
}

// awaitFloor runs until a player draws the room's level with its own climber on it.
func (r tower) awaitFloor(p *player, limit time.Duration) time.Duration {
	r.t.Helper()
	return r.until("the level loads", limit, func() bool {
		must(r.t, p.Client.Err())
		id, _ := foretick.Self[Climber](p.Client)
		return id != 0 && floorOf(p.Client) == floorOf(r.Server) && !p.Peer().Loading()
	})
}

func climberOf(p *foretick.Peer) (id foretick.ID, c *Climber) {
	for id, c = range foretick.Owned[Climber](p) {
		break
	}
	return id, c
}

func (p *player) bytesDown() int64 { return p.Client.Stats().BytesDown }

// loseOver loses the packets that are over a size.
func loseOver(size int) network.Rule {
	return func(packet []byte) (int, time.Duration) {
		if len(packet) > size {
			return 0, 0
		}
		return 1, 0
	}
}
