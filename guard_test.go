package foretick_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// On a perfect link, frames that keep step with the ticks show the server no
// jitter at all, so its allowance is at its least.
func TestFramesInStepWithTheTicksAreNeverClamped(t *testing.T) {
	for _, config := range []foretick.Config{{}, {TickRate: 10}, {TickRate: 60, SnapshotRate: 20}, {TickRate: 20, StepsPerTick: 1}, {Delay: 100 * ms}} {
		for i, fps := range []float64{10, 15, 20, 30, 60} {
			r := emptyRoom(t, config, foretick.Predicted(walk))
			r.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(r.Server, p, Player{}) })
			p := r.join(network.Conditions{RTT: time.Duration(20+43*i) * ms})
			p.FrameTime = lab.FPS(fps)
			r.Run(20 * time.Second)
			equal(t, fmt.Sprintf("views clamped at %v fps with %+v", fps, config), p.Peer().Stats().ViewsClamped, 0)
		}
	}
}
