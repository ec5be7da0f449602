package foretick_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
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

// deaf is a client's end that stops receiving.
type deaf struct {
	transport.Conn
	on *bool
}

func (d deaf) Receive() ([]byte, time.Duration, error) {
	packet, age, err := d.Conn.Receive()
	for *d.on && packet != nil {
		packet, age, err = d.Conn.Receive()
	}
	return packet, age, err
}

func TestAClientThatSendsButNeverAcknowledgesIsDropped(t *testing.T) {
	game := foretick.NewGame[Input]("deaf", foretick.Config{}, foretick.Replicated[Player]())
	srv, stopped, left := game.NewServer(), false, error(nil)
	var last foretick.ID
	srv.OnTick(func(foretick.Tick) { srv.Despawn(last); last = foretick.Spawn(srv, nil, Player{}) })
	srv.OnLeave(func(p *foretick.Peer) { left = p.Err() })
	near, far := transport.Pair()
	srv.Accept(far)
	c := game.NewClient(deaf{near, &stopped})
	c.SetTimeout(0)
	for left == nil && srv.Now() < time.Minute {
		stopped = srv.Now() > 20*time.Second
		c.Frame(time.Second/30, Input{})
		srv.Advance(time.Second / 30)
	}
	says(t, left, "does not acknowledge")
	between(t, "when it was dropped", srv.Now(), 35*time.Second, 36*time.Second)
}

func TestAnInputListWhoseElementsExcludeZeroNeedsNoCorrection(t *testing.T) {
	type Picks struct {
		N     uint8
		Slots [3]uint8 `net:"len=N,min=1,max=9"`
	}
	type Sum struct{ Total uint32 }
	game := foretick.NewGame[Picks]("picks", foretick.Config{}, foretick.Predicted(func(s *Sum, in Picks, _ *foretick.Step) {
		s.Total += uint32(in.Slots[0]) + uint32(in.Slots[1]) + uint32(in.Slots[2])
	}))
	l, frame := lab.New(game, game.NewServer, 1), 0
	l.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(l.Server, p, Sum{}) })
	p := l.Join(network.Conditions{RTT: 100 * ms}, func(*foretick.Client[Picks], time.Duration) Picks {
		frame++
		return Picks{uint8(frame % 4), [3]uint8{3, uint8(1 + frame%9), 7}}
	})
	l.Run(3 * time.Second)
	between(t, "inputs applied", p.Report().InputsApplied, 150, 180)
	equal(t, "corrections", p.Report().Corrections, 0)
}
