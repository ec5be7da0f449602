package mine

import (
	"math/rand/v2"
	"slices"

	"github.com/foretick/foretick"
)

const lobbyTicks, stairsTicks = 240, 90

// A Monster chases the nearest miner. Only the server moves it, and no step depends on it.
type Monster struct {
	Pos     Vec  `net:"position,step=0.05"`
	Health  int8 // from 0 down, it counts the ticks since its death
	Heading Vec  `net:"owner"`
}

type room struct {
	srv      *foretick.Server
	random   *rand.Rand
	cave     Cave
	doors    map[Vec]*Door
	monsters int
}

// NewRoom returns a room of the whole game.
func NewRoom() *foretick.Server { return NewRoomWith(200) }

// NewRoomWith returns a room whose caves keep that many monsters.
func NewRoomWith(monsters int) *foretick.Server {
	r := &room{srv: Game.NewServer(), random: rand.New(rand.NewPCG(1, 0)), monsters: monsters}
	r.srv.SetInterest(foretick.Interest{Radius: 24, Hysteresis: 3})
	r.srv.OnJoin(func(p *foretick.Peer) {
		foretick.Spawn(r.srv, p, Miner{Pos: r.cave.Start, Player: p.ID(), Health: MaxHealth})
	})
	foretick.Judge(r.srv, r.hit)
	r.srv.OnTick(r.tickMiners)
	r.srv.OnTick(r.tickMonsters)
	r.enter(0)
	return r.srv
}

// enter sells the miners' treasure, and puts them in a new cave.
func (r *room) enter(depth int) {
	r.generate(depth)
	for _, m := range foretick.All[Miner](r.srv) {
		for _, item := range m.Bag[:m.Count] {
			foretick.Single[Match](r.srv).Score += Worth[item]
		}
		m.Count = uint16(len(slices.DeleteFunc(m.Bag[:m.Count], func(i Item) bool { return Worth[i] > 0 })))
		m.Pos, m.Health, m.Faints = r.cave.Start, MaxHealth, 0
	}
}

func (r *room) tickMiners(t foretick.Tick) {
	match, step := foretick.Single[Match](r.srv), t.Number*stepsPerTick
	for id, m := range foretick.All[Miner](r.srv) {
		switch {
		case m.Health == 0 && step > m.Faints:
			m.Health = MaxHealth
		case m.Health > 0 && m.Health < MaxHealth && t.Number%10 == 0:
			m.Health++
		case match.Countdown == 0 && r.cave.Depth == 0 && !r.srv.Owner(id).Loading():
			match.Countdown = lobbyTicks
		case match.Countdown == 0 && m.Pos.distance(r.cave.Stairs) < 1:
			match.Countdown = stairsTicks
		}
	}
	if match.Countdown == 1 {
		r.enter(r.cave.Depth + 1)
	}
	match.Countdown -= min(match.Countdown, 1)
}

func (r *room) tickMonsters(t foretick.Tick) {
	missing := r.monsters * min(r.cave.Depth, 1)
	for id, m := range foretick.All[Monster](r.srv) {
		missing--
		if m.Health > 0 {
			r.chase(m, t, (int64(id)+t.Number)%20 == 0)
		} else if m.Health--; m.Health < -10 {
			r.srv.Despawn(id)
		}
	}
	for range missing {
		if at := centreOf(40+r.random.IntN(176), 40+r.random.IntN(176)); !r.blocked(at) && r.nearest(at, 16) == nil {
			foretick.Spawn(r.srv, nil, Monster{Pos: at, Health: 3})
		}
	}
}

// chase moves a monster. When it acts, it picks a new heading and bites.
func (r *room) chase(m *Monster, t foretick.Tick, acts bool) {
	if acts {
		m.Heading = Vec{float32(r.random.IntN(9)-4) / 8, float32(r.random.IntN(9)-4) / 8}
	}
	direction := m.Heading
	if prey := r.nearest(m.Pos, 10); prey != nil {
		direction = prey.Pos.plus(m.Pos, -1).capped().plus(m.Heading, 0.6)
		if acts && prey.Pos.distance(m.Pos) < 0.8 {
			// A second's notice reaches the client in time for it to predict the fainting.
			if prey.Health = max(0, prey.Health-15); prey.Health == 0 {
				prey.Faints = (t.Number + 30) * stepsPerTick
			}
		}
	}
	m.Pos.slide(direction, min(3+float32(r.cave.Depth)/2, 6)*t.Dt, r.blocked)
}

func (r *room) nearest(to Vec, within float32) (found *Miner) {
	for _, m := range foretick.All[Miner](r.srv) {
		if d := m.Pos.distance(to); d < within && m.Health > 0 {
			found, within = m, d
		}
	}
	return found
}

func (r *room) blocked(at Vec) bool {
	return itemAt(r.srv, at).solid() || r.doors[at] != nil && !r.doors[at].Open
}

func (r *room) hit(cause foretick.Cause, hit *Hit) bool {
	m := foretick.Get[Monster](r.srv, hit.Monster)
	if m == nil || m.Health <= 0 {
		return false
	}
	m.Pos.slide(foretick.Get[Miner](r.srv, cause.Entity).Aim, 0.6, r.blocked)
	if m.Health--; m.Health == 0 {
		foretick.Single[Match](r.srv).Score += 5
	}
	return true
}
