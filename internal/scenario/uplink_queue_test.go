package scenario

import (
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

func TestAGrowingUplinkQueueIsKeptShort(t *testing.T) {
	r := newRoom(t)
	p := r.join(steady)
	p.Link.SetDirection(network.Up, network.Conditions{RTT: steady.RTT, BytesPerSecond: 2000})
	worst := time.Duration(0)
	p.eachFrame(func() { worst = max(worst, p.Client.Stats().RoundTrip) })
	r.Run(30 * time.Second)
	between(t, "the longest round trip", worst, 0, time.Second)
}

func TestMessagesSpeedUpOnAShorterPath(t *testing.T) {
	r := newRoom(t, foretick.Message[Chat]())
	p := r.join(network.Conditions{RTT: 600 * ms, BytesPerSecond: 3000})
	arrived := floodUplink(r, p)
	r.Run(15 * time.Second)
	p.Link.Set(steady)
	*arrived = 0
	r.Run(2500 * ms)
	between(t, "bytes of messages", *arrived, 8000, 100_000)
}

func TestAnUplinkThatCarriesEveryPacketLeavesTheDownlinkItsBudget(t *testing.T) {
	for _, rtt := range []time.Duration{40 * ms, 100 * ms, 300 * ms} {
		r := newRoom(t, foretick.Replicated[Monster]())
		r.addMonsters(600, 100)
		p := r.join(network.Conditions{RTT: rtt})
		p.Peer().SetBudget(24_000)
		r.Run(2 * time.Second)
		p.Link.SetDirection(network.Up, network.Conditions{RTT: rtt, BytesPerSecond: 3500})
		r.Run(3 * time.Second)
		between(t, "the downlink's bytes per second at "+rtt.String(), r.downlinkRate(p, 10*time.Second), 23_000, 24_500)
	}
}
