// Package testgame has one of everything that crosses the bridge, for the bridge's tests.
package testgame

import (
	"math"

	"github.com/foretick/foretick"
)

// Input is the game's input.
type Input struct {
	Move float32 `net:"min=-1,max=1,step=0.01"`
	Aim  float32 `net:"step=0.25,hold"`
	Fire bool    `net:"press"`
}

// A Ship shows the input that it was last given.
type Ship struct {
	X, Aim float32
	Name   string `net:"maxlen=16"`
}

// A Rocket is launched by a ship that fires.
type Rocket struct{ Age int32 }

// A Mote circles.
type Mote struct {
	Pos  [3]float32 `net:"step=0.01"`
	Spin float32    `net:"angle"`
}

// A Board is the singleton.
type Board struct{ Tick int32 }

// A Stash is a large singleton. Its last slot counts the seconds.
type Stash struct {
	Tick  int32
	Slots [2000]uint8
}

// Fired is emitted by a step. The server refuses it if Aim is negative.
type Fired struct {
	Aim    float32
	Rocket foretick.ID
}

// Beat is announced every tick.
type Beat struct{ Tick int32 }

// Count is sent to each player every tick.
type Count struct{ Tick int32 }

// Hello is what a player joins with.
type Hello struct {
	Name string `net:"maxlen=16"`
}

// Kick asks the server to end the connection, after a last Board, Beat and Count of -1.
type Kick struct {
	Reason string `net:"maxlen=64"`
}

// Sampler has every type of field, with padding between. The server echoes it.
type Sampler struct {
	Bool   bool
	I64    int64
	I8     int8
	U8     uint8
	I16    int16
	U16    uint16
	I32    int32
	U32    uint32
	U64    uint64
	Int    int
	Uint   uint
	F32    float32
	Text   string `net:"maxlen=8"`
	F64    float64
	ID     foretick.ID
	_      uint8
	Nested [2]struct {
		Tag  string `net:"maxlen=4"`
		Grid [2][5]int8
	}
}

// Game is shared by the server and the page.
var Game = foretick.NewGame[Input]("testgame", foretick.Config{},
	foretick.Predicted(steer), foretick.Predicted(fly), foretick.Replicated[Mote](), foretick.Singleton[Board](),
	foretick.Singleton[Stash](), foretick.Event[Fired](), foretick.Event[Beat](),
	foretick.Message[Count](), foretick.Message[Hello](), foretick.Message[Kick](), foretick.Message[Sampler]())

func steer(ship *Ship, in Input, s *foretick.Step) {
	ship.X, ship.Aim = ship.X+float32(in.Move*s.Dt), in.Aim
	if in.Fire {
		foretick.Emit(s, Fired{in.Aim, foretick.Launch(s, Rocket{})})
	}
}

func fly(r *Rocket, _ Input, _ *foretick.Step) { r.Age++ }

// NewRoom returns a room with that many motes.
func NewRoom(motes int) *foretick.Server {
	srv := Game.NewServer()
	for range motes {
		foretick.Spawn(srv, nil, Mote{})
	}
	srv.OnJoin(func(p *foretick.Peer) {
		hello, _ := foretick.JoinedWith[Hello](p)
		foretick.Spawn(srv, p, Ship{Name: hello.Name})
	})
	srv.OnTick(func(t foretick.Tick) {
		for id, m := range foretick.All[Mote](srv) {
			turn := t.Time.Seconds() + float64(id)
			*m = Mote{[3]float32{float32(9 * math.Cos(turn)), float32(9 * math.Sin(turn)), float32(math.Sin(3 * turn))}, float32(turn)}
		}
		tick := int32(t.Number)
		foretick.Single[Board](srv).Tick = tick
		stash := foretick.Single[Stash](srv)
		stash.Tick, stash.Slots[len(stash.Slots)-1] = tick, uint8(tick/30)
		foretick.Announce(srv, Beat{tick}, nil)
		for p := range srv.Peers() {
			_ = foretick.Send(p, Count{tick}) // a test sees the gap
		}
	})
	foretick.Judge(srv, func(_ foretick.Cause, f *Fired) bool { return f.Aim >= 0 })
	foretick.Receive(srv, func(p *foretick.Peer, s Sampler) { _ = foretick.Send(p, s) })
	foretick.Receive(srv, func(p *foretick.Peer, k Kick) {
		foretick.Single[Board](srv).Tick = -1
		foretick.Announce(srv, Beat{-1}, func(other *foretick.Peer) bool { return other == p })
		_ = foretick.Send(p, Count{-1})
		p.Kick(k.Reason)
	})
	return srv
}
