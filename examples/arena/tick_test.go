package arena_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/arena"
	"github.com/foretick/foretick/transport"
)

// Run this for arm64 and wasm too. A change to the rules changes the digest.
func TestEveryCPUPlaysTheSameGame(t *testing.T) {
	const want = 0xd3816435d90483f0
	srv, digest, events := arena.Game.NewServer(), fnv.New64a(), map[string]int{}
	arena.Courtyard.Host(srv, 0)
	random := rand.New(rand.NewPCG(1, 1))
	for range arena.Seats {
		var in arena.Input
		foretick.AddBot(srv, func(*foretick.Peer) arena.Input {
			if n := random.IntN; n(20) == 0 {
				in = arena.Input{
					Forward: 1, Right: float32(n(3) - 1), Yaw: float32(n(628)) / 100, Pitch: float32(n(40)-30) / 100,
					Crouch: n(5) == 0, Jump: n(5) == 0, Fire: n(2) == 0, Rocket: n(9) == 0,
				}
			}
			return in
		})
	}
	srv.OnRuling(func(r foretick.Ruling) {
		events[fmt.Sprintf("%T", r.Event)]++
		_, _ = fmt.Fprint(digest, r.Event)
	})
	for range 60 {
		srv.Advance(time.Second)
		for _, p := range foretick.All[arena.Player](srv) {
			_, _ = fmt.Fprint(digest, *p)
		}
	}
	if got := digest.Sum64(); got != want || len(events) != 4 {
		t.Errorf("the digest is %#x, want %#x, after %v", got, uint64(want), events)
	}
}

// A match is ten clients on autopilot, joined to their server in memory.
type match struct {
	srv     *foretick.Server
	clients [10]*client
	pilots  [10]func(*client, time.Duration) arena.Input
}

func newMatch(config foretick.Config) *match {
	game := arena.Courtyard.NewGame(config)
	m := &match{srv: game.NewServer()}
	arena.Courtyard.Host(m.srv, 0)
	for i := range m.clients {
		near, far := transport.Pair()
		m.srv.Accept(far)
		m.clients[i], m.pilots[i] = game.NewClient(near), arena.Autopilot(i)
	}
	for m.srv.Now() < 30*time.Second {
		m.tick()
	}
	return m
}

// tick runs a frame on each client and then a tick, and returns how long the tick took.
func (m *match) tick() time.Duration {
	dt := m.srv.UntilTick()
	for i, c := range m.clients {
		c.Frame(dt, m.pilots[i](c, dt))
	}
	start := time.Now()
	m.srv.Advance(dt)
	return time.Since(start)
}

// BenchmarkServerTick times the server alone: packets in, steps, rules and snapshots out.
func BenchmarkServerTick(b *testing.B) {
	for _, snapshots := range []int{128, 32} {
		b.Run(fmt.Sprintf("players=10/ticks=128/snapshots=%d", snapshots), func(b *testing.B) {
			m := newMatch(foretick.Config{TickRate: 128, SnapshotRate: snapshots})
			var spent time.Duration
			for b.Loop() {
				spent += m.tick()
			}
			for _, c := range m.clients {
				if !c.Playing() {
					b.Fatal("a client is not playing:", c.Err())
				}
			}
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "ns/op")
		})
	}
}
