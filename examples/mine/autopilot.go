package mine

import (
	"time"

	"github.com/foretick/foretick"
)

// A pilot needs no route, since it can dig through whatever is in its way.
type pilot struct {
	client *foretick.Client[Input]
	self   Miner
	// detour is where it goes first on each level, from the start, so that several pilots spread out.
	detour Vec
	passed *Cave // the last level on which it has been there
	// These are the times since it last pressed Use, and last built.
	sinceUse, sinceBuilt time.Duration
	builds               int
}

// Autopilot returns a pilot that plays by what its client has drawn. It fights
// what is close, digs the ore and opens the chests nearby, and heads for the stairs.
func Autopilot(seat int) func(*foretick.Client[Input], time.Duration) Input {
	detours := [...]Vec{{}, {20, 0}, {-20, 0}, {0, 20}, {0, -20}, {20, 20}, {-20, -20}, {20, -20}, {-20, 20}}
	return (&pilot{detour: detours[seat%len(detours)]}).play
}

func (p *pilot) play(c *foretick.Client[Input], dt time.Duration) Input {
	var id foretick.ID
	id, p.self = foretick.Self[Miner](c)
	p.client, p.sinceUse, p.sinceBuilt = c, p.sinceUse+dt, p.sinceBuilt+dt
	if id == 0 {
		return Input{}
	}
	for _, m := range foretick.Near[Monster](c, p.self.Pos.point(), 1.5) {
		if to := m.Pos.plus(p.self.Pos, -1); itemAt(c, p.self.Pos.plus(to, 0.5)) == Floor {
			return Input{Aim: to.capped(), Swing: true}
		}
	}
	return p.advance(p.heading(p.goal()))
}

// goal returns the nearest thing worth having, or else its destination. While
// a countdown runs, plain rock will do.
func (p *pilot) goal() Vec {
	goal, nearest := p.destination(), float32(7)
	consider := func(at Vec) {
		if d := at.distance(p.self.Pos.centre()); d < nearest && !p.isTaken(at) {
			goal, nearest = at, d
		}
	}
	for _, chest := range foretick.Seen[Chest](p.client) {
		if chest.Count > 0 && p.self.Count < slots {
			consider(chest.Pos)
		}
	}
	waiting := foretick.SeenSingle[Match](p.client).Countdown > 0
	x, y := p.self.Pos.cell()
	square(x, y, 4, func(x, y int) {
		item := itemAt(p.client, centreOf(x, y))
		if item == Gem || item >= Coal && centreOf(x, y).distance(p.self.Pos.centre()) < 2 || waiting && item == Rock {
			consider(centreOf(x, y))
		}
	})
	return goal
}

func (p *pilot) destination() Vec {
	cave := foretick.LevelOf[Cave](p.client)
	detour := cave.Start.plus(p.detour, 1)
	if detour.distance(p.self.Pos) < 6 {
		p.passed = cave
	}
	if p.passed != cave && p.detour != (Vec{}) {
		return detour
	}
	return cave.Stairs
}

// isTaken reports whether another miner is nearer to a place.
func (p *pilot) isTaken(at Vec) bool {
	for id := range foretick.Near[Miner](p.client, at.point(), at.distance(p.self.Pos)) {
		if !p.client.Owns(id) {
			return true
		}
	}
	return false
}

// heading returns the axis along which the goal is further.
func (p *pilot) heading(goal Vec) Vec {
	to := goal.plus(p.self.Pos.centre(), -1)
	if to.X*to.X >= to.Y*to.Y {
		return Vec{X: to.X}.capped()
	}
	return Vec{Y: to.Y}.capped()
}

func (p *pilot) advance(heading Vec) Input {
	here := p.self.Pos.centre()
	ahead := here.plus(heading, 1)
	in := Input{Move: ahead.plus(p.self.Pos, -1).capped(), Aim: heading, Swing: itemAt(p.client, ahead).solid()}
	if p.sinceUse > 300*time.Millisecond && p.wantsToUse(ahead) {
		in.Use, p.sinceUse = true, 0
	}
	if !in.Swing && p.sinceBuilt > 2*time.Second {
		in.Aim, in.Build = Vec{}.plus(heading, -1), p.material()
	}
	return in
}

// material alternates between torches and bricks, for a moment at a time.
func (p *pilot) material() Item {
	if p.sinceBuilt > 2200*time.Millisecond {
		p.sinceBuilt, p.builds = 0, p.builds+1
	}
	return [...]Item{Torch, Torch, Brick}[p.builds%3]
}

func (p *pilot) wantsToUse(ahead Vec) bool {
	for _, door := range foretick.Near[Door](p.client, ahead.point(), 0.1) {
		return !door.Open
	}
	for _, chest := range foretick.Near[Chest](p.client, p.self.Pos.point(), 1.5) {
		return chest.Count > 0
	}
	return false
}
