package predict

import (
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// A launched entity's id is made of its player, its step and its place in that step, so
// both sides know it at once. It fits a JavaScript number.
const (
	launchBits = 4
	stepBits   = 30
	playerBits = 18
	launched   = 1 << (launchBits + stepBits + playerBits)
)

// maxLaunched is the most predicted entities that a player may have for a step to launch another.
const maxLaunched = 1024

// IsLaunched reports whether an id is that of an entity that a step launched.
func IsLaunched(id uint64) bool { return id >= launched }

func launchID(player uint32, step int64, ordinal int) uint64 {
	return launched | (uint64(player)%(1<<playerBits)<<stepBits|uint64(step)%(1<<stepBits))<<launchBits | uint64(ordinal)
}

// A Player is the timeline of one player's own entities.
type Player struct {
	Timeline
	Scene  view.Scene // what the player saw when it gave the running step's input
	Claims present.Claims
	Shared *Shared // which runs each step first; nil in a game that shares nothing

	launches int // in this step
}

// Init prepares a player whose entities remember the given number of steps.
func (p *Player) Init(effects Effects, format *command.Format, scene view.Scene, history int64) {
	p.init(scene.Game, scene.Scratch, effects, format, history)
	p.Scene = scene
	p.Scene.SetOwn(&Layer{Timeline: &p.Timeline, View: &p.Scene.Others.View})
	p.Scene.Claimed = p.Claimed
}

// Share lets the player's steps see shared entities: those that knows accepts, or all for nil.
func (p *Player) Share(shared *Shared, knows func(id uint64) bool) {
	p.Shared = shared
	p.Scene.SetOwn(&view.Pair{First: p.Scene.Own, Second: &Layer{Timeline: &shared.Timeline, View: &p.Scene.Others.View, Knows: knows}})
}

// Prepare sets the input and the view of the next step.
func (p *Player) Prepare(latest *command.Command) {
	p.Scene.Others.View = p.format.At(latest, p.Next, p.words)
}

// Step runs the step that was prepared.
func (p *Player) Step() {
	p.beginStep()
	p.format.Layout.Unpack(p.words, p.input)
	if p.Shared != nil {
		p.Shared.carryRiders(&p.Timeline)
	}
	for _, e := range p.Entities {
		if p.steps(e) {
			p.Scene.Excluded = e.ID
			p.beginFunction(e, Event{Entity: e.ID})
			e.Kind.Step(e.State, p.input, p.Handle)
		}
	}
	p.launches = 0
	p.endStep()
}

// Launch adds an entity that is stepped from the next step on. It returns the entity's
// id, or 0 past the limits.
func (p *Player) Launch(kind *rules.Kind, state unsafe.Pointer) uint64 {
	if p.launches == 1<<launchBits || p.countAt(p.Next+1) >= maxLaunched {
		return 0
	}
	e := p.Add(kind, launchID(p.PlayerID, p.Next, p.launches))
	p.launches++
	if !p.effects.Launch(e, state) {
		e.Gone = e.Born
		return 0
	}
	return e.ID
}

// Claim asks for an entity, which then vanishes from the player's picture.
func (p *Player) Claim(id uint64) bool {
	if p.Claimed(id) {
		return false
	}
	granted, gone := p.effects.Claim(id)
	if gone {
		p.Claims.Add(id, p.Next)
	}
	return granted
}

// Claimed reports whether a step so far has claimed an entity.
func (p *Player) Claimed(id uint64) bool { return p.Claims.Has(id, p.Next) }

// Present returns the state of a shared entity as the running step leaves it.
func (p *Player) Present(e *Entity) unsafe.Pointer {
	dst := p.Scratch[e.Kind.Index]
	exact(e.Kind).Unpack(e.at(p.Next+1), dst)
	return dst
}

// Forget drops the entities and the claims that no step from the given one on can see.
func (p *Player) Forget(step int64) {
	p.Timeline.Forget(step)
	p.Claims.Forget(step - p.Game.History*p.Game.TicksPerSnapshot*p.Game.StepsPerTick)
}
