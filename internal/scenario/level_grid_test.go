package scenario

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/level"
)

func TestANewLevelWithANewGridCorrectsNoMiner(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 150 * ms, 400 * ms} {
		c, dice := newCave(t, level.Kind[Floor]()).checked(), rand.New(rand.NewPCG(uint64(rtt), 0))
		p := c.enter(network.Conditions{RTT: rtt, Jitter: rtt / 10, Loss: 0.1}, 20, 20)
		tiles := mapOf(p)
		p.input.Move = 1
		for number := range uint8(20) {
			must(t, foretick.SetLevel(c.Server, newFloor(number, 500)))
			for i := range 128 * 128 {
				c.set(i%128, i/128, Tile(dice.IntN(3)))
			}
			x, y := 20+dice.IntN(60), 20+dice.IntN(60)
			c.corridor(y, x, x+30)
			*c.miner(p) = Miner{X: float32(x) + 0.5, Y: float32(y) + 0.5}
			c.until("it loads", 5*time.Second, func() bool { return !p.Peer().Loading() })
			c.Run(2 * time.Second)
			near(t, "how far it has walked", c.miner(p).X-float32(x), 12, 3)
			c.agrees(p, tiles)
		}
		equal(t, "corrections", p.corrections(), 0)
	}
}
