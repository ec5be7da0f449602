package predict

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// Error smoothing draws an entity at an offset from its corrected state.
const (
	smoothingHalfLife = 0.05 // seconds
	// smoothingTime is how long after the last correction the offsets are dropped.
	smoothingTime = 600 * time.Millisecond
	// leastOffset ends the offset of one field while others go on being corrected.
	leastOffset = 1e-12
)

// A ServerState is the authoritative state of one entity that the client predicts.
type ServerState struct {
	ID       uint64
	Kind     *rules.Kind
	Words    []int64
	Teleport int64 // the first snapshot after its last teleport, or 0
}

// A simulation is a Player or a Shared.
type simulation interface {
	Prepare(latest *command.Command)
	Step()
	Forget(step int64)
}

// A Predictor runs a client's timeline ahead of the server, and runs it again when the
// server disagrees.
type Predictor struct {
	*Timeline
	Commands *command.ClientQueue
	Last     Correction // the difference that caused the last replay
	Oldest   int64      // the first step that can still be run again

	simulation simulation
	claims     *present.Claims
	smoothing  time.Duration // that is left

	// Compare sets these.
	comparison comparison
	comparedAt int64
	corrects   bool // states are compared too, and not only which entities there are
	hadGuessed bool // some step since the comparison before has called Guess
	predicted  bool // the step had been reached
}

// A Client is what a predictor's steps need of their client.
type Client interface {
	// Emit gets each event that a step emits, in replays too.
	Emit(event Event, value unsafe.Pointer)
	Present(t *Timeline) present.Source
}

// ForPlayer initialises a player's timeline for a client, and returns its predictor.
func ForPlayer(p *Player, format *command.Format, commands *command.ClientQueue, scene view.Scene, client Client) *Predictor {
	p.Init(clientEffects{client}, format, scene, scene.Game.Steps(command.Horizon))
	return &Predictor{Timeline: &p.Timeline, Commands: commands, simulation: p, claims: &p.Claims}
}

// ForShared is ForPlayer for the shared timeline.
func ForShared(s *Shared, format *command.Format, commands *command.ClientQueue, scene view.Scene, client Client) *Predictor {
	s.Init(clientEffects{client}, format, scene.Game, scene.Scratch, scene.Game.Steps(command.Horizon))
	return &Predictor{Timeline: &s.Timeline, Commands: commands, simulation: s, claims: new(present.Claims)}
}

// RunTo runs the steps before the given one.
func (p *Predictor) RunTo(end int64) {
	span := p.Game.Steps(command.Horizon)
	if end-p.Next >= span {
		// The client was not running. The next snapshot will say what happened meanwhile.
		p.skipTo(end - p.format.SelfHistory())
	}
	if len(p.Entities) == 0 {
		p.Next = max(p.Next, end)
	}
	for p.Next < end {
		p.runStep()
	}
	p.Record()
	p.Oldest = max(p.Oldest, p.Next-span+1)
	p.simulation.Forget(p.Oldest - p.Game.Steps(BaseMemory))
}

func (p *Predictor) runStep() {
	p.simulation.Prepare(p.Commands.Latest(p.Next))
	p.simulation.Step()
}

func (p *Predictor) skipTo(step int64) {
	p.SkipTo(step)
	p.Oldest = step
}

// Agrees reports whether the prediction is known to match the server's states at the
// start of a step. It corrects nothing.
func (p *Predictor) Agrees(step int64, states []ServerState) bool {
	if step < p.Oldest || step > p.Next {
		return false
	}
	p.comparison.run(p, step, states, true)
	return !p.comparison.differs
}

// Compare starts a reconciliation with the server's states at the start of a step. Without corrects, the
// predictor only learns which entities there are. It returns false if the step is too old to be replayed.
//
// If the states differ, or the caller has another reason, RollBack, RunTo and Measure follow.
func (p *Predictor) Compare(step int64, states []ServerState, corrects bool) bool {
	if step < p.Oldest {
		p.comparison.differs = false
		return false
	}
	p.comparedAt, p.corrects, p.predicted = step, corrects, step <= p.Next
	if !p.predicted {
		p.skipTo(step)
		p.Record()
	}
	p.noteTeleports(step, states)
	p.comparison.run(p, step, states, corrects)
	p.hadGuessed = p.guessedUntil > p.Oldest
	for _, e := range p.Entities {
		e.hadGuessed = p.guessed(e)
	}
	p.Oldest = step
	return true
}

// Differed reports whether the last Compare found a difference.
func (p *Predictor) Differed() bool { return p.comparison.differs }

// noteTeleports ends the error smoothing of each entity that the server has teleported.
func (p *Predictor) noteTeleports(step int64, states []ServerState) {
	for _, state := range states {
		if e := p.Find(state.ID); e != nil && state.Teleport > e.serverTeleport {
			e.serverTeleport, e.serverTeleportStep = state.Teleport, step
			e.smoothing = false
			clear(e.offset)
		}
	}
}

// keepPresent saves what Measure compares the result of a replay with.
func (p *Predictor) keepPresent(step int64) {
	for _, e := range p.Entities {
		e.wasThere = p.predicted && e.LivesAt(p.Next)
		if e.wasThere {
			e.before = append(e.before[:0], e.at(p.Next)...)
			e.hadTeleported = e.teleportedAt > step
		}
	}
}

// RollBack goes back to the step and the states that Compare was given.
func (p *Predictor) RollBack(states []ServerState) {
	step := p.comparedAt
	p.keepPresent(step)
	p.Next = step
	p.claims.RollBack(step, false)
	for _, e := range p.Entities {
		e.wasKnown = e.LivesAt(step)
		e.Gone, e.guessedUntil = min(e.Gone, step), 0
	}
	for _, state := range states {
		e, words := p.Find(state.ID), state.Words
		if e == nil || e.Kind != state.Kind || !e.wasKnown {
			e = p.Add(state.Kind, state.ID)
			e.allocate()
			e.serverTeleport = state.Teleport
		} else if !p.corrects {
			words = e.at(step)
		}
		e.Gone, e.teleportedAt = never, 0
		if e.serverTeleportStep == step || e.wasKnown && e.teleportedBefore(step) {
			e.teleportedAt = step
		}
		exact(e.Kind).Unpack(words, e.State)
		copy(e.Relay, exact(e.Kind).Relayed(state.Words))
	}
}

// Measure compares the result of a replay with the prediction that it replaces, sets Last, and
// starts to smooth the difference. It reports whether the prediction was wrong.
func (p *Predictor) Measure() (corrected bool) {
	corrected = p.predicted && p.corrects && p.comparison.mispredicted
	explained := p.comparison.explains()
	p.comparison.moveTo(&p.Last)
	p.Last.Size, p.Last.Guessed = 0, p.hadGuessed
	for _, e := range p.Entities {
		if !e.wasThere {
			continue
		}
		field, changed := p.measure(e)
		changed = changed && !e.hadGuessed && !p.guessed(e)
		if changed && !corrected && !explained { // The replay's own difference is all there is to report.
			p.Last.Step = p.Next
			p.Last.set(e.ID, e.Kind, field, e.before, e.stateIfAlive(p.Next))
		}
		corrected = corrected || changed
	}
	return corrected
}

// measure returns the first field that a replay has changed beyond its tolerance, unless all such are tagged server.
// A teleport is shown at once, and adds nothing to the correction's size.
func (p *Predictor) measure(e *Entity) (field int, changed bool) {
	layout, step, now := exact(e.Kind), p.comparedAt, e.stateIfAlive(p.Next)
	switch {
	case now == nil:
		return wholeEntity, IsLaunched(e.ID)
	case slices.Equal(e.before, now):
		return wholeEntity, false
	case e.serverTeleportStep != step && e.teleportedAt <= step && !e.hadTeleported:
		p.Last.Size = max(p.Last.Size, layout.Distance(e.before, now))
		layout.AddOffset(e.offset, e.before, now)
		e.smoothing, p.smoothing = true, smoothingTime
	}
	field = layout.FirstDifference(e.before, now)
	return field, field >= 0 && !layout.IsByServer(field)
}

// Smooth shrinks the offsets of error smoothing over a frame.
func (p *Predictor) Smooth(dt time.Duration) {
	if p.smoothing <= 0 {
		return
	}
	p.smoothing -= dt
	keep := math.Exp2(-dt.Seconds() / smoothingHalfLife)
	for _, e := range p.Entities {
		e.smoothing = e.smoothing && p.smoothing > 0
		for i := range e.offset {
			e.offset[i] *= keep
			if !e.smoothing || math.Abs(e.offset[i]) < leastOffset {
				e.offset[i] = 0
			}
		}
	}
}

// clientEffects assumes that each effect succeeds, until the server says otherwise.
type clientEffects struct{ Client }

func (clientEffects) Launch(e *Entity, state unsafe.Pointer) bool {
	e.allocate()
	e.Kind.Copy(e.State, state)
	return true
}

func (clientEffects) Remove(*Entity)                    {}
func (clientEffects) Teleport(e *Entity)                { e.smoothing = false }
func (clientEffects) Claim(uint64) (granted, gone bool) { return true, true }
