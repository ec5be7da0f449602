package arena_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick/examples/arena"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// autopilot returns a player that has fought the bots for 5 s.
func autopilot(link network.Conditions, fps float64) *lab.Player[arena.Input] {
	return seatedAutopilot(0, link, fps)
}

// seatedAutopilot is autopilot with a different fight for each seat.
func seatedAutopilot(seat int, link network.Conditions, fps float64) *lab.Player[arena.Input] {
	p := lab.New(arena.Game, arena.NewRoom, uint64(seat)+1).Join(link, arena.Autopilot(seat))
	p.FrameTime = lab.FPS(fps)
	p.Lab().Run(5 * time.Second)
	return p
}

// uplinkRate plays on for some seconds, and returns the bytes per second that the player
// sent, with the given overhead for each packet.
func uplinkRate(p *lab.Player[arena.Input], seconds, overhead int) int {
	before := p.Link.Counts(network.Up)
	p.Lab().Run(time.Duration(seconds) * time.Second)
	after := p.Link.Counts(network.Up)
	return (after.Bytes - before.Bytes + overhead*(after.Packets-before.Packets)) / seconds
}

func cutUplink(p *lab.Player[arena.Input], length time.Duration) {
	p.Link.SetRule(network.Up, func([]byte) (int, time.Duration) { return 0, 0 })
	p.Lab().Run(length)
	p.Link.SetRule(network.Up, nil)
}

func TestTheUplinkHardlyGrowsWithTheRoundTrip(t *testing.T) {
	for seat := range 8 {
		near := uplinkRate(seatedAutopilot(seat, network.Conditions{RTT: 40 * ms}, 144), 30, 0)
		far := uplinkRate(seatedAutopilot(seat, network.Conditions{RTT: 400 * ms}, 144), 30, 0)
		t.Logf("seat %d: %d bytes per second at 40 ms, and %d at 400 ms", seat, near, far)
		if far > 3600 || 10*far > 13*near {
			t.Error("want at most 3,600 at 400 ms, and at most 1.3 times the figure at 40 ms")
		}
	}
}

// afterOutage returns the longest round trip, and the inputs that expired, from 3 s after an outage.
func afterOutage(rtt time.Duration, capacity int, outage time.Duration) (worst time.Duration, expired int64) {
	p := autopilot(network.Conditions{RTT: rtt}, 60)
	p.Link.SetDirection(network.Up, network.Conditions{RTT: rtt, BytesPerSecond: capacity})
	p.Lab().Run(3 * time.Second)
	cutUplink(p, outage)
	p.Lab().Run(3 * time.Second)
	before := p.Report().InputsExpired
	p.AfterFrame = func() { worst = max(worst, p.Client.Stats().RoundTrip) }
	p.Lab().Run(12 * time.Second)
	return worst, p.Report().InputsExpired - before
}

func TestAThinUplinkRecoversFromAnOutage(t *testing.T) {
	for _, rtt := range []time.Duration{60 * ms, 200 * ms, 400 * ms} {
		needed := uplinkRate(autopilot(network.Conditions{RTT: rtt}, 60), 10, network.PacketOverhead)
		for _, capacity := range []int{8000, needed * 105 / 100} {
			normal, _ := afterOutage(rtt, capacity, 0)
			worst, expired := afterOutage(rtt, capacity, 500*ms)
			t.Logf("%v, %d bytes per second: up to %v with no outage, and %v after one", rtt, capacity, normal, worst)
			if normal > rtt+100*ms || worst > normal+40*ms || expired > 0 {
				t.Errorf("the round trip is too long, or inputs expired: %d", expired)
			}
		}
	}
}

func TestASuddenShortOutageLosesNoInput(t *testing.T) {
	for phase := range time.Duration(6) {
		p := autopilot(network.Conditions{RTT: 400 * ms}, 144)
		p.Lab().Run(phase * time.Second / 60)
		cutUplink(p, 240*ms)
		p.Lab().Run(time.Second)
		if inputs := p.Peer().Stats().Inputs; inputs.Expired > 0 {
			t.Errorf("%d ticks later: %+v", phase, inputs)
		}
	}
}
