package mine

import (
	"math/rand/v2"
	"slices"

	"github.com/foretick/foretick"
)

// A Monster chases the nearest miner. Only the server moves it, and no step depends on it.
type Monster struct {
	Pos    Vec `net:"position,step=0.05"`
	Health int8
}

type room struct {
	srv      *foretick.Server
	random   *rand.Rand
	cave     Cave
	doors    map[Vec]*Door
	monsters int
}

// NewRoom returns a room whose caves keep that many monsters. The full game has 200.
func NewRoom(monsters int) *foretick.Server {
	r := &room{srv: Game.NewServer(), random: rand.New(rand.NewPCG(1, 0)), monsters: monsters}
	r.srv.SetInterest(foretick.Interest{Radius: 24, Hysteresis: 3})
	r.srv.OnJoin(func(p *foretick.Peer) {
		foretick.Spawn(r.srv, p, Miner{Pos: r.cave.Start, Rest: restSteps, Health: maxHealth})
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
		m.Pos, m.Health, m.Faints, m.Rest = r.cave.Start, maxHealth, 0, restSteps
	}
}

func (r *room) tickMiners(t foretick.Tick) {
	match, step := foretick.Single[Match](r.srv), t.Number*stepsPerTick
	for id, m := range foretick.All[Miner](r.srv) {
		switch {
		case m.Health == 0 && step > m.Faints:
			m.Health = maxHealth
		case m.Health > 0 && m.Health < maxHealth && t.Number%10 == 0:
			m.Health++
		case match.Countdown == 0 && r.cave.Depth == 0 && !r.srv.Owner(id).Loading():
			match.Countdown = 10 * tickRate
		case match.Countdown == 0 && m.Pos.distance(r.cave.Stairs) < 1:
			match.Countdown = 3 * tickRate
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
		r.chase(m, t, 37*int64(id)+t.Number)
	}
	for range missing {
		if at := centreOf(40+r.random.IntN(176), 40+r.random.IntN(176)); !r.blocked(at) && r.nearest(at, 16) == nil {
			foretick.Spawn(r.srv, nil, Monster{Pos: at, Health: int8(min(2+r.cave.Depth, 6))})
		}
	}
}

// chase moves a monster. Its own clock, in ticks, times its wandering and its bites.
func (r *room) chase(m *Monster, t foretick.Tick, clock int64) {
	direction := Vec{float32(clock/20*7%9-4) / 8, float32(clock/31*5%9-4) / 8}
	if prey := r.nearest(m.Pos, 12); prey != nil {
		direction = prey.Pos.plus(m.Pos, -1).capped().plus(direction, 0.6)
		if clock%20 == 0 && prey.Rest == 0 && prey.Pos.distance(m.Pos) < 0.8 {
			prey.Health = max(0, prey.Health-20)
			if prey.Health == 0 {
				prey.Faints = (t.Number + tickRate) * stepsPerTick // so far ahead that the client predicts it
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
	if m == nil {
		return false
	}
	m.Pos.slide(foretick.Get[Miner](r.srv, cause.Entity).Aim, 0.3, r.blocked)
	m.Health--
	if m.Health == 0 {
		r.srv.Despawn(hit.Monster)
		foretick.Single[Match](r.srv).Score += 5
	}
	return true
}

// generate replaces the level, the map and everything in it but the miners.
func (r *room) generate(depth int) {
	despawnAll[Monster](r.srv)
	despawnAll[Door](r.srv)
	despawnAll[Chest](r.srv)
	r.cave, r.doors = Cave{Depth: depth, Water: make([]uint8, Side*Side)}, map[Vec]*Door{}
	square(Side/2, Side/2, Side/2, r.put(Rock))
	r.scatter(900, 7, 0, r.put(Coal))
	r.scatter(500, 6, 0, r.put(Gold))
	r.scatter(100+30*min(depth, 10), 3, 0, r.put(Gem))
	r.scatter(330, 70, 1, r.put(Floor))
	r.scatter(90, 25, 1, func(x, y int) { r.cave.Water[y*Side+x] = 1 })
	var huts [11 * 11]Vec
	for i := range huts {
		huts[i] = r.hut(8+i%11*23+r.random.IntN(11), 8+i/11*23+r.random.IntN(11))
	}
	// The start is the middle hut of the lattice, and the stairs are three huts away.
	r.cave.Start, r.cave.Stairs = huts[60], huts[60+[]int{-35, -32, -14, -3, 3, 14, 32, 35}[r.random.IntN(8)]]
	_ = foretick.SetLevel(r.srv, r.cave) // it fails only above 16 MiB
}

func (r *room) hut(x, y int) Vec {
	square(x, y, 3, r.put(Brick))
	square(x, y, 2, r.put(Floor))
	r.put(Torch)(x-2, y-2)
	foretick.Spawn(r.srv, nil, Chest{centreOf(x+2, y-2), [...]Item{Torch, Torch, Gold, Gem, Torch, Gold, Gem, Gem}, uint8(3 + r.random.IntN(6))})
	for _, side := range [...]Vec{{3, 0}, {-3, 0}, {0, 3}, {0, -3}} {
		at := centreOf(x, y).plus(side, 1)
		r.put(Floor)(at.cell())
		r.doors[at] = foretick.Get[Door](r.srv, foretick.Spawn(r.srv, nil, Door{Pos: at}))
	}
	return centreOf(x, y)
}

// scatter paints random walks with a square brush.
func (r *room) scatter(walks, length, radius int, paint func(x, y int)) {
	for range walks {
		x, y := r.random.IntN(Side), r.random.IntN(Side)
		for range length {
			square(x, y, radius, paint)
			x, y = x+r.random.IntN(3)-1, y+r.random.IntN(3)-1
		}
	}
}

func (r *room) put(item Item) func(x, y int) {
	return func(x, y int) { set(r.srv, x, y, Tile{Item: item}) }
}

func square(x, y, radius int, paint func(x, y int)) {
	for row := max(y-radius, 0); row <= min(y+radius, Side-1); row++ {
		for column := max(x-radius, 0); column <= min(x+radius, Side-1); column++ {
			paint(column, row)
		}
	}
}

func despawnAll[T any](srv *foretick.Server) {
	for id := range foretick.All[T](srv) {
		srv.Despawn(id)
	}
}
