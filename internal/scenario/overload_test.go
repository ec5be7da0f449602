package scenario

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// These tests give a player more updates than its link or its budget can carry.

type (
	// A Bullet flies straight for a second.
	Bullet struct {
		X, Y   float32 `net:"step=0.01,position"`
		DX, DY float32 `net:"step=0.01"`
	}
	// A Boss circles the origin, and has the highest priority.
	Boss struct {
		X, Y float32 `net:"step=0.01,position"`
	}
	// A Monster wanders at random.
	Monster struct {
		X, Y float32 `net:"step=0.01,position"`
	}
)

// fireBullets keeps about n bullets alive. It returns when each one was despawned.
func (r room) fireBullets(n int, life time.Duration) (died map[foretick.ID]time.Duration) {
	d, pending := newDice(1), 0.0
	born, died := map[foretick.ID]time.Duration{}, map[foretick.ID]time.Duration{}
	r.Server.OnTick(func(tick foretick.Tick) {
		for id, b := range foretick.All[Bullet](r.Server) {
			b.X += b.DX * tick.Dt
			b.Y += b.DY * tick.Dt
			if tick.Time-born[id] >= life {
				r.Server.Despawn(id)
				delete(born, id)
				died[id] = tick.Time
			}
		}
		pending += float64(n) * float64(tick.Dt) / life.Seconds()
		for ; pending >= 1; pending-- {
			sin, cos := math.Sincos(d.Float64() * 2 * math.Pi)
			b := Bullet{100*d.Float32() - 50, 100*d.Float32() - 50, float32(20 * cos), float32(20 * sin)}
			born[foretick.Spawn(r.Server, nil, b)] = tick.Time
		}
	})
	return died
}

func (r room) addMonsters(n int, side float32) {
	d := newDice(2)
	for range n {
		foretick.Spawn(r.Server, nil, Monster{side * (d.Float32() - 0.5), side * (d.Float32() - 0.5)})
	}
	r.Server.OnTick(func(foretick.Tick) {
		for _, m := range foretick.All[Monster](r.Server) {
			m.X += 0.2 * (d.Float32() - 0.5)
			m.Y += 0.2 * (d.Float32() - 0.5)
		}
	})
}

func (r room) addBoss(radius float64) foretick.ID {
	id := foretick.Spawn(r.Server, nil, Boss{X: float32(radius)})
	r.Server.OnTick(func(tick foretick.Tick) {
		sin, cos := math.Sincos(10 * tick.Time.Seconds() / radius)
		*foretick.Get[Boss](r.Server, id) = Boss{float32(radius * cos), float32(radius * sin)}
	})
	return id
}

// drawnBullets returns how many live bullets, and how many dead ones, an average frame draws.
func drawnBullets(r room, s *player, died map[foretick.ID]time.Duration) (live, dead float64) {
	frames := 0.0
	s.AfterFrame = func() {
		frames++
		for id := range foretick.Seen[Bullet](s.Client) {
			if at, ok := died[id]; ok && at < s.Client.Shown()-2*tick {
				dead++
			} else {
				live++
			}
		}
	}
	r.Run(5 * time.Second)
	return live / frames, dead / frames
}

func TestMoreBulletsNeverMeanFewerDrawn(t *testing.T) {
	skipIfShort(t)
	for _, radius := range []float64{0, 80} {
		most := 0.0
		for _, n := range []int{300, 600, 900, 1200, 2400, 6000} {
			r := newRoom(t, foretick.Replicated[Bullet]())
			r.Server.SetInterest(foretick.Interest{Radius: radius})
			s := r.join(network.Conditions{RTT: 60 * ms, BytesPerSecond: 16_000})
			died := r.fireBullets(n, time.Second)
			r.Run(5 * time.Second)
			live, dead := drawnBullets(r, s, died)
			t.Logf("radius %v, %d bullets: %.0f live and %.1f dead are drawn", radius, n, live, dead)
			between(t, fmt.Sprint("live bullets drawn of ", n), live, max(0.9*most, 250), float64(n))
			between(t, fmt.Sprint("dead bullets drawn of ", n), dead, 0, 0.02*live)
			most = max(most, live)
		}
	}
}

func TestWhatAPlayerOwnsAndSingletonsGoFirst(t *testing.T) {
	type Bag struct{ Items [20]uint16 }
	for name, row := range map[string]struct {
		link   network.Conditions
		budget int
	}{
		"a budget":    {steady, 4000},
		"a thin link": {network.Conditions{RTT: steady.RTT, BytesPerSecond: 4000}, 128_000},
	} {
		r := newRoom(t, foretick.Replicated[Monster](), foretick.Replicated[Bag](), foretick.Singleton[Score]())
		r.addMonsters(200, 100)
		s := r.join(row.link)
		s.Peer().SetBudget(row.budget)
		bag := foretick.Spawn(r.Server, s.Peer(), Bag{})
		r.Run(5 * time.Second)
		var worst time.Duration
		for i := range 20 {
			foretick.Get[Bag](r.Server, bag).Items[i] = 999
			foretick.Single[Score](r.Server).Goals++
			worst = max(worst, r.until(name, 5*time.Second, func() bool {
				return find[Bag](s.Client, bag).Items[i] == 999 && int(foretick.SeenSingle[Score](s.Client).Goals) == i+1
			}))
			r.Run(430 * ms)
		}
		between(t, name+": the longest until both are drawn", worst, 0, steady.RTT+200*ms)
	}
}

func TestTheNearestAreKeptWhenAPlayerMoves(t *testing.T) {
	for _, radius := range []float64{0, 400} {
		r := newRoom(t, foretick.Replicated[Monster]())
		r.Server.SetInterest(foretick.Interest{Radius: radius})
		r.addMonsters(3000, 400)
		s := r.join(steady)
		s.Peer().SetBudget(6000)
		r.Run(6 * time.Second)
		r.live(s).X = 100
		r.Server.Teleport(s.id)
		r.Run(3 * time.Second)
		nearby, missing, far := 0, 0, 0
		for id, m := range foretick.All[Monster](r.Server) {
			distance, drawn := math.Hypot(float64(m.X-100), float64(m.Y)), shows[Monster](s.Client, id)
			switch {
			case distance < 30:
				nearby++
				missing += map[bool]int{false: 1}[drawn]
			case distance > 120 && drawn:
				far++
			}
		}
		between(t, "monsters nearby", nearby, 40, 60)
		equal(t, "the near ones that are missing, and the far ones that are drawn", [2]int{missing, far}, [2]int{})
	}
}

func TestTheEntitiesThatAreKeptNeitherBlinkNorStandStill(t *testing.T) {
	skipIfShort(t)
	for _, radius := range []float64{0, 300} {
		for _, row := range []struct {
			monsters int
			link     network.Conditions
		}{{150, steady}, {400, steady}, {2000, steady}, {2000, network.Conditions{RTT: 150 * ms, Jitter: 20 * ms, Loss: 0.02}}} {
			r := newRoom(t, foretick.Replicated[Monster]())
			r.Server.SetInterest(foretick.Interest{Radius: radius})
			r.addMonsters(row.monsters, 400)
			s := r.join(row.link)
			s.Peer().SetBudget(6000)
			r.Run(8 * time.Second)
			last, frames, drawn, still, vanished := seen[Monster](s.Client), 0, 0, 0, 0
			s.AfterFrame = func() {
				now := seen[Monster](s.Client)
				for id, before := range last {
					if m, ok := now[id]; !ok {
						vanished++
					} else if m == before {
						still++
					}
				}
				last = now
				frames++
				drawn += len(now)
			}
			r.Run(5 * time.Second)
			name := fmt.Sprintf("radius %v, %d monsters, loss %v", radius, row.monsters, row.link.Loss)
			between(t, name+": the share that vanished in 5 s", float64(vanished*frames)/float64(drawn), 0, 0.05)
			between(t, name+": the share that stood still", float64(still)/float64(drawn), 0, 0.05)
		}
	}
}

func TestAnOutageRemovesNothing(t *testing.T) {
	for _, way := range []network.Direction{network.Up, network.Down} {
		r := newRoom(t, foretick.Replicated[Monster]())
		r.addMonsters(1200, 100)
		s, fewest := r.join(network.Conditions{RTT: 40 * ms}), 1200
		r.Run(5 * time.Second)
		s.AfterFrame = func() { fewest = min(fewest, count(foretick.Seen[Monster](s.Client))) }
		s.Link.SetDirection(way, network.Conditions{Loss: 1})
		r.Run(1500 * ms)
		s.Link.Set(network.Conditions{RTT: 40 * ms})
		r.Run(3 * time.Second)
		equal(t, "the fewest monsters drawn", fewest, 1200)
	}
}

func TestRestingEntitiesArriveAlthoughMovingOnesFillTheLink(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Monster]().Priority(10))
	r.addMonsters(2000, 100)
	s := r.join(steady)
	s.Peer().SetBudget(8000)
	r.Run(3 * time.Second)
	for i := range 300 {
		foretick.Spawn(r.Server, nil, Crate{X: float32(i)})
	}
	r.until("all have entered", 5*time.Second, func() bool { return count(foretick.Seen[Crate](s.Client)) == 300 })
	for _, c := range foretick.All[Crate](r.Server) {
		c.Y = 1
	}
	r.Run(4 * time.Second)
	for _, c := range foretick.Seen[Crate](s.Client) {
		equal(t, "a crate's Y", c.Y, 1)
	}
	equal(t, "crates", count(foretick.Seen[Crate](s.Client)), 300)
}

// An Aimed event holds the sum of the positions at which its step saw each kind.
type Aimed struct{ Boss, Monster, Bullet [2]float32 }

func sumSeen[T any](s *foretick.Step, at func(T) [2]float32) (sum [2]float32) {
	for _, e := range foretick.Near[T](s, [3]float32{}, 60) {
		sum[0] += at(e)[0]
		sum[1] += at(e)[1]
	}
	return sum
}

func aim(_ *Player, _ Input, s *foretick.Step) {
	foretick.Emit(s, Aimed{
		sumSeen(s, func(b Boss) [2]float32 { return [2]float32{b.X, b.Y} }),
		sumSeen(s, func(m Monster) [2]float32 { return [2]float32{m.X, m.Y} }),
		sumSeen(s, func(b Bullet) [2]float32 { return [2]float32{b.X, b.Y} }),
	})
}

func TestRaisingTheLoadNeverFreezesTheHighestPriorityAndShotsStayExact(t *testing.T) {
	skipIfShort(t)
	for seed := uint64(40); seed < 64; seed++ { // In 54 and 63, congestion leaves nothing but the floor.
		d := newDice(seed)
		priority, radius := []float32{2, 6, 100}[d.IntN(3)], []float64{0, 60, 200}[d.IntN(3)]
		link := network.Conditions{RTT: time.Duration(20+d.IntN(200)) * ms, Jitter: time.Duration(d.IntN(10)) * ms, Loss: 0.01 * float64(d.IntN(2))}
		budget := 128_000
		if rate := 5000 + d.IntN(25_000); d.IntN(2) == 0 {
			budget = rate
		} else {
			link.BytesPerSecond = rate
		}
		r := roomWith(t, acting(aim), foretick.Replicated[Boss]().Priority(priority), foretick.Replicated[Monster](),
			foretick.Replicated[Bullet](), foretick.Event[Aimed]())
		r.Server.SetInterest(foretick.Interest{Radius: radius})
		boss, s := r.addBoss(10+40*d.Float64()), r.join(link)
		s.Peer().SetBudget(budget)
		r.Run(time.Second)
		predicted, shots, inexact := map[int64]Aimed{}, 0, 0
		foretick.OnEvent(s.Client, func(a Aimed, o foretick.Outcome) {
			if _, ok := predicted[o.Step]; !ok {
				predicted[o.Step] = a
			}
		})
		foretick.Judge(r.Server, func(c foretick.Cause, a *Aimed) bool {
			shots++
			if *a != predicted[c.Step] {
				inexact++
			}
			return true
		})
		frames, still, last := 0, 0, Boss{}
		s.AfterFrame = func() {
			now, ok := foretick.Find[Boss](s.Client, boss)
			frames++
			if !ok || now == last {
				still++
			}
			last = now
		}
		r.addMonsters(d.IntN(1500), 100)
		r.fireBullets(d.IntN(2000), time.Duration(300+d.IntN(2000))*ms)
		for range 24 {
			r.press(s, 1)
			r.Run(250 * ms)
		}
		name := fmt.Sprintf("seed %d, priority %v, radius %v, budget %d, %+v", seed, priority, radius, budget, link)
		between(t, name+": frames in which the boss stood still, in percent", 100*still/frames, 0, 5)
		equal(t, name+": inexact shots", inexact, 0)
		between(t, name+": shots", shots, 20, 24)
	}
}
