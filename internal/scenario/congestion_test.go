package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// bulletsOver plays 300 bullets and a boss over a network. It returns the percentages of
// the frames that draw under a quarter of the bullets, and that draw the boss standing still.
func bulletsOver(t *testing.T, name string, budget int, length time.Duration) (sparse, still float64) {
	link, err := network.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	r := emptyRoom(t, foretick.Config{Timeout: -1}, foretick.Replicated[Bullet](), foretick.Replicated[Boss]().Priority(100))
	boss, s := r.addBoss(30), r.watch(link)
	s.Peer().SetBudget(budget)
	r.fireBullets(300, time.Second)
	r.Run(3 * time.Second)
	frames, last := 0.0, Boss{}
	s.AfterFrame = func() {
		frames++
		if count(foretick.Seen[Bullet](s.Client)) < 300/4 {
			sparse++
		}
		now, ok := foretick.Find[Boss](s.Client, boss)
		if !ok || now == last {
			still++
		}
		last = now
	}
	r.Run(length)
	return 100 * sparse / frames, 100 * still / frames
}

func TestDelaySpikesAreNotTakenForCongestion(t *testing.T) {
	skipIfShort(t)
	for _, name := range []string{"wifi", "mobile", "satellite", "intercontinental"} {
		sparse, still := bulletsOver(t, name, 128_000, 2*time.Minute)
		_, stillAnyway := bulletsOver(t, name, 0, 2*time.Minute)
		between(t, name+": frames with under a quarter of the bullets, in percent", sparse, 0, 2)
		between(t, name+": frames in which the boss stood still, in percent", still, 0, stillAnyway+1)
	}
}

// A bottleneck caps a player's downlink, and measures the queue at the cap.
type bottleneck struct {
	room    room
	player  *player
	link    network.Conditions
	free    time.Duration // when the queue will be empty
	idle    time.Duration // how long it has been empty in all
	longest time.Duration
}

func (r room) bottleneck(s *player, link network.Conditions) *bottleneck {
	b := &bottleneck{room: r, player: s, link: link, free: r.Now()}
	s.Link.SetRule(network.Down, func(packet []byte) (int, time.Duration) {
		b.idle += max(r.Now()-b.free, 0)
		b.free = max(b.free, r.Now())
		b.longest = max(b.longest, b.free-r.Now())
		if b.free-r.Now() <= network.MaxBacklog {
			b.free += time.Duration(len(packet)+network.PacketOverhead) * time.Second / time.Duration(b.link.BytesPerSecond)
		}
		return 1, 0
	})
	return b
}

func (b *bottleneck) set(bytesPerSecond int) {
	b.link.BytesPerSecond = bytesPerSecond
	b.player.Link.SetDirection(network.Down, b.link)
}

// run returns the share of the time for which the link was in use, and the longest queue.
func (b *bottleneck) run(length time.Duration) (used float64, queue time.Duration) {
	b.idle, b.longest = 0, 0
	b.room.Run(length)
	return 1 - b.idle.Seconds()/length.Seconds(), b.longest
}

func TestALinkIsSoonFilledWithoutALongQueue(t *testing.T) {
	skipIfShort(t)
	for _, link := range []network.Conditions{{RTT: 20 * ms}, {RTT: 100 * ms}, {RTT: 100 * ms, Jitter: 15 * ms, Loss: 0.02}, {RTT: 250 * ms}} {
		for _, capacities := range [][]int{{3200, 16_000, 8000, 48_000}, {48_000, 8000, 32_000}} {
			r := newRoom(t, foretick.Replicated[Monster]())
			r.addMonsters(1200, 100)
			s := r.connect(link)
			b := r.bottleneck(s, link)
			for i, capacity := range capacities {
				b.set(capacity)
				r.until("the player joins", 5*time.Second, s.Client.Playing)
				_, firstQueue := b.run(3 * time.Second)
				used, _ := b.run(time.Second)
				laterUsed, queue := b.run(4 * time.Second)
				name := fmt.Sprintf("%v, jitter %v, %d of %v", link.RTT, link.Jitter, capacity, capacities)
				t.Logf("%s: %.2f and %.2f used, queues of %v and %v", name, used, laterUsed, firstQueue.Round(ms), queue.Round(ms))
				between(t, name+": the share used after 3 s", used, 0.8, 1)
				between(t, name+": the share used later", laterUsed, 0.8, 1)
				between(t, name+": the queue later", queue, 0, link.RTT+150*ms)
				if i == 0 || capacity > capacities[i-1] { // What is in flight when the capacity falls has to queue.
					between(t, name+": the queue at first", firstQueue, 0, link.RTT+400*ms)
				}
			}
		}
	}
}

// downlinkRate runs the lab, and returns the bytes per second that were sent to a player.
func (r room) downlinkRate(s *player, length time.Duration) float64 {
	before := s.Link.Counts(network.Down)
	r.Run(length)
	after := s.Link.Counts(network.Down)
	return float64(after.Bytes-before.Bytes+network.PacketOverhead*(after.Packets-before.Packets)) / length.Seconds()
}

func TestALongerRouteIsNotTakenForCongestion(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Monster]())
	r.addMonsters(1500, 100)
	s := r.join(network.Conditions{RTT: 20 * ms})
	s.Peer().SetBudget(32_000)
	r.Run(3 * time.Second)
	s.Link.Set(network.Conditions{RTT: 250 * ms})
	rate := r.downlinkRate(s, 3*time.Second)
	between(t, "bytes per second at first", rate, 16_000, 34_000)
	rate = r.downlinkRate(s, time.Second)
	between(t, "bytes per second after 3 s", rate, 0.8*32_000, 34_000)
}

func TestAThinLinkIsFilledAtAnySnapshotRate(t *testing.T) {
	for _, rate := range []int{5, 10, 60} {
		r := emptyRoom(t, foretick.Config{TickRate: 60, SnapshotRate: rate}, foretick.Replicated[Monster]())
		s := r.watch(steady)
		b := r.bottleneck(s, steady)
		b.set(8000)
		r.Run(10 * time.Second)
		r.addMonsters(1000, 100)
		_, queue := b.run(3 * time.Second)
		used, laterQueue := b.run(10 * time.Second)
		between(t, fmt.Sprint("the share used at ", rate, " Hz"), used, 0.8, 1)
		between(t, fmt.Sprint("the queue at ", rate, " Hz"), max(queue, laterQueue), 0, 300*ms)
	}
}

func TestTheRateReturnsAfterAnOutage(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Monster]())
	r.addMonsters(1500, 100)
	s := r.join(steady)
	s.Peer().SetBudget(32_000)
	r.Run(3 * time.Second)
	s.Link.Set(network.Conditions{RTT: steady.RTT, Loss: 1})
	between(t, "bytes in the first half second", r.downlinkRate(s, 500*ms)/2, 0, 5500)
	between(t, "bytes per second in the outage", r.downlinkRate(s, 2*time.Second), 0, 4500)
	s.Link.Set(steady)
	r.Run(300 * ms)
	between(t, "bytes per second after it", r.downlinkRate(s, time.Second), 0.9*32_000, 34_000)
}

func TestASuddenFallInCapacityQueuesLittleMoreThanWasInFlight(t *testing.T) {
	for _, tc := range []struct{ roundTrip, queue, drained time.Duration }{
		{20 * ms, 600 * ms, 1300 * ms}, {100 * ms, 1050 * ms, 2000 * ms},
	} {
		link := network.Conditions{RTT: tc.roundTrip}
		r := newRoom(t, foretick.Replicated[Monster]())
		r.addMonsters(1200, 100)
		b := r.bottleneck(r.connect(link), link)
		b.set(48_000)
		r.Run(5 * time.Second)
		b.set(8000)
		_, queue := b.run(tc.drained)
		_, later := b.run(time.Second)
		between(t, fmt.Sprint("the queue at ", link.RTT), queue, 0, tc.queue)
		between(t, fmt.Sprint("the queue later at ", link.RTT), later, 0, 150*ms)
	}
}
