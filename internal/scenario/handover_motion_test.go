package scenario

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// Car is Player with a velocity tag.
type Car struct {
	X     float32 `net:"step=0.01,position,velocity=Speed"`
	Y     float32 `net:"step=0.01,position"`
	Speed float32 `net:"step=0.01"`
}

func drive(c *Car, in Input, s *foretick.Step) {
	c.Speed = in.Move * walkSpeed
	c.X += float32(c.Speed * s.Dt)
}

// A setting is a link, and the frame rate of the players on it.
type setting struct {
	link network.Conditions
	fps  float64
}

func inEachSetting(t *testing.T, test func(*testing.T, setting)) {
	for _, rtt := range []time.Duration{20 * ms, 150 * ms, 400 * ms, time.Second, 2 * time.Second} {
		for _, link := range []network.Conditions{{RTT: rtt}, {RTT: rtt, Jitter: min(rtt/2, 30*ms), Loss: 0.05}} {
			for _, fps := range []float64{30, 60, 240} {
				t.Run(fmt.Sprintf("%v, loss %v, %v fps", rtt, link.Loss, fps), func(t *testing.T) { test(t, setting{link, fps}) })
			}
		}
	}
}

// settled is long enough for a change to reach a player, and for its handover to end.
func (s setting) settled() time.Duration { return time.Second + 5*s.link.RTT/2 }

// drivers returns players who hold the throttle down, once their clocks have settled.
func (r room) drivers(at setting, n int) (players []*player) {
	for range n {
		s := r.connect(at.link)
		s.FrameTime, s.input.Move = lab.FPS(at.fps), 1
		players = append(players, s)
	}
	r.Run(2*time.Second + 3*at.link.RTT)
	return players
}

// A motion is the least and the most that an entity has moved in a frame, in metres.
type motion struct{ least, most float32 }

// motionOf follows an entity on a player's screen. One that is missing from a frame
// has moved without bound.
func motionOf[T any](s *player, id foretick.ID, x func(T) float32) *motion {
	m, last := new(motion), x(find[T](s.Client, id))
	s.eachFrame(func() {
		drawn, ok := foretick.Find[T](s.Client, id)
		if !ok {
			m.most = math.MaxFloat32
			return
		}
		m.least, m.most = min(m.least, x(drawn)-last), max(m.most, x(drawn)-last)
		last = x(drawn)
	})
	return m
}

// wantSteady allows for a handover's catching up, and for the server's after late input.
func (m *motion) wantSteady(t *testing.T, who string, speed float32, at setting) {
	t.Helper()
	const rounding = 1e-4
	between(t, who+": the furthest back in a frame", -m.least, 0, rounding)
	between(t, who+": the top speed, in true speeds", m.most*float32(at.fps)/speed, 0.9, 2.75)
}

// A vehicle is a kind whose entities drive along x.
type vehicle[T any] struct {
	step func(*T, Input, *foretick.Step)
	x    func(*T) *float32
}

func (v vehicle[T]) changesOwner(t *testing.T, at setting, to string) {
	r := emptyRoom(t, foretick.Config{}, foretick.Predicted(v.step))
	players := r.drivers(at, 3)
	bot := foretick.AddBot(r.Server, func(*foretick.Peer) Input { return Input{Move: 1} })
	slowBot := foretick.AddBot(r.Server, func(*foretick.Peer) Input { return Input{Move: 0.8} })
	id := foretick.Spawn(r.Server, players[0].Peer(), *new(T))
	r.Server.OnTick(func(foretick.Tick) {
		if r.Server.Owner(id) == nil {
			*v.x(foretick.Get[T](r.Server, id)) += walkSpeed * float32(tick.Seconds())
		}
	})
	r.Run(at.settled())
	x := func(state T) float32 { return *v.x(&state) }
	motions := map[string]*motion{
		"the old owner": motionOf(players[0], id, x), "the second player": motionOf(players[1], id, x), "a bystander": motionOf(players[2], id, x),
	}
	r.Server.SetOwner(id, map[string]*foretick.Peer{"a player": players[1].Peer(), "a bot": bot, "a slower bot": slowBot}[to])
	r.Run(at.settled() + at.link.RTT)
	for who, m := range motions {
		m.wantSteady(t, "to "+to+", "+who, walkSpeed, at)
	}
	behind := (players[0].Client.Shown() - players[2].Client.Shown()).Seconds() * walkSpeed
	near(t, "to "+to+", the old owner's picture less a bystander's", x(find[T](players[0].Client, id))-x(find[T](players[2].Client, id)), float32(behind), 0.25)
}

func TestAnEntityThatChangesOwnerNeverRunsBackwards(t *testing.T) {
	skipIfShort(t)
	for _, to := range []string{"a player", "a bot", "a slower bot", "nobody"} {
		t.Run("linear", func(t *testing.T) {
			inEachSetting(t, func(t *testing.T, at setting) {
				vehicle[Player]{walk, func(p *Player) *float32 { return &p.X }}.changesOwner(t, at, to)
			})
		})
		t.Run("with a velocity", func(t *testing.T) {
			inEachSetting(t, func(t *testing.T, at setting) {
				vehicle[Car]{drive, func(c *Car) *float32 { return &c.X }}.changesOwner(t, at, to)
			})
		})
	}
}

func TestAMemberThatChangesOwnerNeverRunsBackwards(t *testing.T) {
	group := foretick.Group(func(s *foretick.Step) {
		for id, car := range foretick.Members[Car](s) {
			drive(car, foretick.InputOf[Input](s, id), s)
		}
	}, foretick.Member[Car]())
	inEachSetting(t, func(t *testing.T, at setting) {
		for _, predicts := range []bool{false, true} {
			r := emptyRoom(t, foretick.Config{}, group)
			r.Server.PredictWhen(func(*foretick.Peer, foretick.ID) bool { return predicts })
			players := r.drivers(at, 3)
			owner := players[0]
			id := foretick.Spawn(r.Server, owner.Peer(), Car{})
			r.Server.OnTick(func(foretick.Tick) { r.Server.SetOwner(id, owner.Peer()) })
			r.Run(at.settled())
			var motions []*motion
			for _, s := range players {
				motions = append(motions, motionOf(s, id, func(c Car) float32 { return c.X }))
			}
			owner = players[1]
			r.Run(at.settled())
			for i, m := range motions {
				m.wantSteady(t, fmt.Sprintf("predicted by all: %v, player %d", predicts, i), walkSpeed, at)
			}
		}
	})
}

func TestALiftAndItsRiderNeverRunBackwardsAsPredictionStartsAndStops(t *testing.T) {
	inEachSetting(t, func(t *testing.T, at setting) {
		y := &yard{room: emptyRoom(t, foretick.Config{}, foretick.Ownerless(slide), foretick.Predicted(ride))}
		y.lift = foretick.Spawn(y.Server, nil, Lift{})
		y.watcher = y.drivers(at, 1)[0]
		bot := foretick.AddBot(y.Server, func(*foretick.Peer) Input { return Input{} })
		y.rider = &player{id: foretick.Spawn(y.Server, bot, Rider{X: foretick.Get[Lift](y.Server, y.lift).X + 1})}
		predicts := true
		y.Server.PredictWhen(func(*foretick.Peer, foretick.ID) bool { return predicts })
		y.Run(at.settled())
		worst := y.worstOffset(y.watcher, y.trueOffset())
		lift := motionOf(y.watcher, y.lift, func(l Lift) float32 { return l.X })
		rider := motionOf(y.watcher, y.rider.id, riderX)
		lasting := []time.Duration{at.settled(), at.settled(), 200 * ms, tick, tick, 3 * tick, at.settled()}
		for range 20 { // some of these are lost whole
			lasting = append(lasting, tick, 300*ms)
		}
		for _, lasts := range lasting {
			predicts = !predicts
			y.Run(lasts)
		}
		lift.wantSteady(t, "the lift", liftSpeed, at)
		rider.wantSteady(t, "the rider", liftSpeed, at)
		between(t, "the rider's error on the lift", *worst, 0, 0.002)
	})
}

// A client that replays a lot puts reconciliations off, and with them the start of
// a prediction.
func TestAHandoverIsSmoothWhileReplaysAreRationed(t *testing.T) {
	inEachSetting(t, func(t *testing.T, at setting) {
		r := newRink(t, skate, foretick.Ownerless(slide))
		addRestlessBot(r)
		lift, predicts := foretick.Spawn(r.Server, nil, Lift{}), true
		r.Server.PredictWhen(func(_ *foretick.Peer, id foretick.ID) bool { return predicts || id != lift })
		m := motionOf(r.drivers(at, 1)[0], lift, func(l Lift) float32 { return l.X })
		for i := range 8 {
			predicts = !predicts
			r.Run(at.settled() + time.Duration(i)*tick)
		}
		m.wantSteady(t, "the lift", liftSpeed, at)
	})
}

func TestAnEntityThatStopsOrCreepsSoonReachesItsTruePlace(t *testing.T) {
	for speed, limit := range map[float32]time.Duration{0: time.Second, 0.3: 1500 * ms} {
		r := newRoom(t)
		s := r.join(distant)
		s.input.Move = 1
		r.Run(time.Second)
		r.Server.SetOwner(s.id, nil)
		r.Server.OnTick(func(foretick.Tick) { r.live(s).X += speed * float32(tick.Seconds()) })
		m := motionOf(s, s.id, func(p Player) float32 { return p.X })
		r.Run(limit)
		near(t, "where it is drawn", s.drawn().X, r.live(s).X-speed*float32((r.Now()-s.Client.Shown()).Seconds()), 0.02)
		between(t, "the furthest back in a frame", -m.least, 0, stride(walkSpeed))
	}
}

func TestHandoversAllocateNothing(t *testing.T) {
	y := newYard(t, network.Conditions{RTT: time.Second}, ride)
	predicts := true
	y.Server.PredictWhen(func(p *foretick.Peer, _ foretick.ID) bool { return predicts || p == y.rider.Peer() })
	y.worstOffset(y.watcher, 0)
	for range 21 {
		predicts = !predicts
		y.Run(3 * time.Second)
	}
	predicts = true
	y.Run(700 * ms)
	equal(t, "allocations in a tick and its frames", testing.AllocsPerRun(20, func() { y.Run(tick) }), 0)
}
