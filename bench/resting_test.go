package bench_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bench"
	"github.com/foretick/foretick/transport"
)

const (
	worldSide = 125_000 // cm
	tickTime  = time.Second / 30
)

type idle struct{}

// A town is 500 clients among 5,000 entities that run in circles.
type town struct {
	srv     *foretick.Server
	clients []*foretick.Client[idle]
}

func newTown(resting int, restingFrom float64) *town {
	game := foretick.NewGame[idle]("town", foretick.Config{}, foretick.Replicated[bench.Mover]())
	t, random := &town{srv: game.NewServer()}, rand.New(rand.NewPCG(1, 2))
	spawn := func(from float64) foretick.ID {
		return foretick.Spawn(t.srv, nil, bench.Mover{X: from + worldSide*random.Float64(), Y: worldSide * random.Float64(), Yaw: 1024 * random.Float32()})
	}
	var runners []*bench.Mover
	var ids []foretick.ID
	for i := range 5000 {
		ids = append(ids, spawn(0))
		runners = append(runners, foretick.Get[bench.Mover](t.srv, ids[i]))
	}
	for range resting {
		spawn(restingFrom)
	}
	t.srv.SetInterest(foretick.Interest{Radius: 10_000, Hysteresis: 1000})
	t.srv.OnJoin(func(p *foretick.Peer) { p.Follow(ids[p.ID()]) })
	t.srv.OnTick(func(foretick.Tick) {
		for _, m := range runners {
			sin, cos := math.Sincos(float64(m.Yaw) * 2 * math.Pi / 1024)
			m.X, m.Y, m.Yaw = m.X+16*cos, m.Y+16*sin, m.Yaw+1
		}
	})
	for range 500 {
		near, far := transport.Pair()
		t.srv.Accept(far)
		t.clients = append(t.clients, game.NewClient(near))
	}
	return t
}

func (t *town) frames() {
	for _, c := range t.clients {
		c.Frame(tickTime, idle{})
	}
}

// Those in sight are 2,000 to a client, and enter and leave as it moves.
func BenchmarkTickWithRestingEntities(b *testing.B) {
	for _, tc := range []struct {
		name    string
		resting int
		from    float64
	}{{"none", 0, 0}, {"100000 out of sight", 100_000, 2 * worldSide}, {"100000 in sight", 100_000, 0}} {
		b.Run(tc.name, func(b *testing.B) {
			t := newTown(tc.resting, tc.from)
			for range 200 {
				t.frames()
				t.srv.Advance(tickTime)
			}
			for b.Loop() {
				b.StopTimer()
				t.frames()
				b.StartTimer()
				t.srv.Advance(tickTime)
			}
		})
	}
}
