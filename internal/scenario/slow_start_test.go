package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// addResting spawns monsters that never move.
func (r room) addResting(n int) {
	for i := range n {
		foretick.Spawn(r.Server, nil, Monster{X: float32(i), Y: float32(i % 17)})
	}
}

// untilReceived returns how long a player takes to receive n monsters.
func (r room) untilReceived(s *player, n int) time.Duration {
	return r.until("the monsters arrive", 5*time.Second, func() bool { return count(foretick.Seen[Monster](s.Client.Raw())) == n })
}

func TestAFirstBurstTakesOneMoreRoundTrip(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Monster]())
	s := r.watch(steady)
	r.Run(5 * time.Second)
	r.addResting(300)
	between(t, "the time until all have arrived", r.untilReceived(s, 300), 0, 3*steady.RTT/2+2*tick)
}

func TestABacklogSoonFlowsAtTheBudget(t *testing.T) {
	for _, budget := range []int{128_000, 800_000} {
		r := newRoom(t, foretick.Message[Chat]())
		s := r.watch(steady)
		s.Peer().SetBudget(budget)
		keepSending(r, s)
		r.Run(time.Second)
		between(t, fmt.Sprint("the rate after 1 s, of ", budget), s.Peer().Stats().Rate, 0.9*float64(budget), float64(budget))
	}
}

func TestAJoiningPlayerSoonHasItsSurroundings(t *testing.T) {
	var times []time.Duration
	r := newRoom(t, foretick.Replicated[Monster]())
	r.addResting(300)
	for range 21 {
		times = append(times, r.untilReceived(r.connect(network.Conditions{RTT: 150 * ms, Loss: 0.05}), 300))
	}
	slices.Sort(times)
	between(t, "the median time from connecting", times[len(times)/2], 0, 500*ms)
}

func TestSlowStartSurvivesTheLossOfItsFirstPacket(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Monster]())
	r.addResting(800)
	s, lost := r.connect(steady), false
	s.Link.SetRule(network.Down, func(packet []byte) (int, time.Duration) {
		if len(packet) > 900 && !lost {
			lost = true
			return 0, 0
		}
		return 1, 0
	})
	between(t, "the time until all have arrived", r.untilReceived(s, 800), 0, 650*ms)
	equal(t, "a full packet was lost", lost, true)
}
