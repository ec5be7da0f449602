package scenario

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// farPlayer joins a game of 60 ticks per second over a link that loses nothing, so that
// most of its packets are partial.
func farPlayer(t *testing.T, rtt time.Duration, stepsPerTick int) (room, *player) {
	r := emptyRoom(t, foretick.Config{TickRate: 60, StepsPerTick: stepsPerTick, SnapshotRate: 20}, foretick.Predicted(walk))
	r.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(r.Server, p, Player{}) })
	p := r.join(network.Conditions{RTT: rtt})
	r.Run(3 * time.Second)
	return r, p
}

// loseUplink loses the player's packets for which lost is true, for a length of time.
func loseUplink(r room, p *player, length time.Duration, lost func() bool) {
	p.Link.SetRule(network.Up, lose(func([]byte) bool { return lost() }))
	r.Run(length)
	p.Link.SetRule(network.Up, nil)
}

// expiredInSuddenLoss returns the inputs that expire in 2 s of random loss. If every packet were
// full, they would expire only after 250 ms in which none arrived. The loss here stops short
// of that, at 12 packets in a row.
func expiredInSuddenLoss(r room, p *player, loss float64, seed uint64) int64 {
	random, inARow := rand.New(rand.NewPCG(seed, 1)), 0
	r.Run(time.Duration(seed) * 17 * ms)
	loseUplink(r, p, 2*time.Second, func() bool {
		inARow++
		if random.Float64() >= loss || inARow > 12 {
			inARow = 0
		}
		return inARow > 0
	})
	r.Run(2 * time.Second)
	return p.inputs().Expired
}

func TestSuddenHeavyLossExpiresNoInput(t *testing.T) {
	skipIfShort(t)
	for _, rtt := range []time.Duration{150 * ms, 400 * ms, 500 * ms, 600 * ms, 800 * ms} {
		for _, loss := range []float64{0.3, 0.6} {
			t.Run(fmt.Sprint(rtt, ",", loss), func(t *testing.T) {
				for seed := range uint64(60) {
					r, p := farPlayer(t, rtt, 2)
					equal(t, fmt.Sprint("inputs expired with seed ", seed), expiredInSuddenLoss(r, p, loss, seed), 0)
				}
			})
		}
	}
}

// The server waits for at most 255 steps, which here is less than the client takes to hear of a gap.
func TestSuddenHeavyLossExpiresNoInputAtAHighStepRate(t *testing.T) {
	for _, stepsPerTick := range []int{8, 16} {
		for seed := range uint64(20) {
			r, p := farPlayer(t, 400*ms, stepsPerTick)
			name := fmt.Sprint("inputs expired at ", stepsPerTick, " steps per tick with seed ", seed)
			equal(t, name, expiredInSuddenLoss(r, p, 0.6, seed), 0)
		}
	}
}

func TestAGapIsWaitedForAfterOutagesHaveUsedTheAllowance(t *testing.T) {
	for phase := range time.Duration(9) {
		r, p := farPlayer(t, 400*ms, 2)
		// Each outage is too short to expire anything by itself, and together they empty the allowance.
		for range 12 {
			loseUplink(r, p, 230*ms, func() bool { return true })
			r.Run(300 * ms)
		}
		if p.inputs().Expired == 0 {
			t.Fatal("the allowance was not used up")
		}
		// The client goes back to partial packets, and then loses two of every three.
		r.Run(6*time.Second + phase*17*ms)
		before, sent := p.inputs().Expired, 0
		loseUplink(r, p, 450*ms, func() bool {
			sent++
			return sent%3 != 0
		})
		r.Run(2 * time.Second)
		equal(t, "inputs expired in the gap", p.inputs().Expired-before, 0)
	}
}
