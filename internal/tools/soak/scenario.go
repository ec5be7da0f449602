package soak

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

const (
	ms            = time.Millisecond
	defaultBudget = 128_000
)

// A random makes the random choices of one run.
type random struct{ *rand.Rand }

func pick[T any](d random, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d random) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d random) upTo(most time.Duration) time.Duration {
	return time.Duration(d.Int64N(int64(most) + 1))
}

// every is true about once a period, if it is asked every dt.
func (d random) every(period, dt time.Duration) bool { return d.upTo(period) < dt }

func (d random) vector(most float32) [2]float32 {
	return [2]float32{(2*d.Float32() - 1) * most, (2*d.Float32() - 1) * most}
}

// A scenario holds the parameters of one seed's game.
type scenario struct {
	Config              foretick.Config
	Motes               int
	ChangeEvery         time.Duration // between random changes to one entity
	Radius, Hysteresis  float64
	FilterTicks         int64 // between changes of the filter's answer; 0 for no filter
	PredictTicks        int64 // likewise for PredictWhen
	Carts, Bolts, Lifts bool
	Pucks, Bot          bool
	Players             int // at the start
}

func (d random) config() foretick.Config {
	config := pick(d,
		foretick.Config{TickRate: 30}, foretick.Config{TickRate: 30}, foretick.Config{TickRate: 30, SnapshotRate: 5},
		foretick.Config{TickRate: 10}, foretick.Config{TickRate: 20}, foretick.Config{TickRate: 60, SnapshotRate: 20},
		foretick.Config{TickRate: 64}, foretick.Config{TickRate: 128, SnapshotRate: 32}, foretick.Config{TickRate: 128})
	config.SnapshotRate = cmp.Or(config.SnapshotRate, config.TickRate)
	config.StepsPerTick = pick(d, 1, 2, (120+config.TickRate/2)/config.TickRate)
	config.Delay = pick(d, 0, 0, 0, 100*ms)
	config.MaxRewind = pick(d, 300*ms, time.Second, time.Second, 2*time.Second)
	// No fault lasts this long, so any timeout is a bug.
	config.Timeout = 2 * faultTime
	return config
}

func (d random) scenario() scenario {
	s := scenario{
		Config: d.config(), ChangeEvery: pick(d, 200*ms, time.Second, 6*time.Second), Players: 1 + d.IntN(3),
		Carts: d.oneIn(2), Bolts: d.oneIn(2), Lifts: d.oneIn(3), Pucks: d.oneIn(3), Bot: d.oneIn(4),
	}
	// The highest count makes snapshots of several datagrams.
	s.Motes = min(pick(d, 0, 5, 20, 20, 100), 2000/s.Config.SnapshotRate)
	if d.oneIn(2) {
		s.Radius, s.Hysteresis = 0.7*side, pick(d, 0.0, 3)
	}
	if d.oneIn(2) {
		s.FilterTicks = 1 + d.Int64N(3*int64(s.Config.TickRate))
	}
	if d.oneIn(2) {
		s.PredictTicks = 1 + d.Int64N(3*int64(s.Config.TickRate))
	}
	return s
}

// budget returns a player's bytes per second: no limit, the default, or a little more than
// its headers take.
func (d random) budget(s scenario) int {
	const headers = network.PacketOverhead + 13
	return pick(d, 0, 0, defaultBudget, headers*s.Config.SnapshotRate+pick(d, 4000, 10_000))
}

func (d random) badLink() network.Conditions {
	return network.Conditions{
		RTT: d.upTo(pick(d, 100*ms, 400*ms, time.Second)), Jitter: pick(d, 0, 10*ms, 40*ms, 100*ms), Reorder: d.oneIn(2),
		Loss: pick(d, 0, 0.02, 0.1, 0.25), Burst: pick(d, 1.0, 1, 3), Duplicate: pick(d, 0, 0.05, 0.25),
		BytesPerSecond: pick(d, 0, 0, 0, 0, 60_000),
	}
}

func (d random) frameTime() func() time.Duration {
	if d.oneIn(5) {
		return func() time.Duration { return ms + d.upTo(60*ms) }
	}
	return lab.FPS(pick(d, 10.0, 24, 30, 60, 60, 144, 300))
}
