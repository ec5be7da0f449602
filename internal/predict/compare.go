package predict

import (
	"slices"

	"github.com/foretick/foretick/internal/rules"
)

// A comparison finds how the server's entities differ from the client's at one step.
type comparison struct {
	differs bool
	// mispredicted says that the client's steps should have produced the server's result.
	// They could not have predicted a spawn, a despawn, a field tagged server or another player's input.
	mispredicted bool
	first        Correction // the first misprediction or, with none, the first difference
}

// run compares which entities there are and who owns them, and with fields their states too.
func (c *comparison) run(p *Predictor, step int64, states []ServerState, fields bool) {
	c.differs, c.mispredicted, c.first.Step = false, false, step
	matched := 0
	for _, state := range states {
		e := p.Find(state.ID)
		if e == nil || e.Kind != state.Kind || !e.LivesAt(step) {
			c.add(shouldHave(p, state.ID, e, step) && !p.guessed(e), state.ID, state.Kind, wholeEntity, nil, state.Words)
			continue
		}
		matched++
		field, relay := exact(e.Kind).FirstDifference(e.at(step), state.Words), exact(e.Kind).Relayed(state.Words)
		if field >= 0 && fields {
			c.add(!exact(e.Kind).IsByServer(field) && !p.guessed(e), e.ID, e.Kind, field, e.at(step), state.Words)
		} else if !slices.Equal(relay, e.Relay) && (relay[0] != e.Relay[0] || fields && !p.Owns(e)) {
			c.add(false, e.ID, e.Kind, relayField, relay, relay)
		}
	}
	if matched == p.countAt(step) {
		return
	}
	for _, e := range p.Entities {
		if e.LivesAt(step) && !slices.ContainsFunc(states, func(s ServerState) bool { return s.ID == e.ID }) {
			c.add(IsLaunched(e.ID) && !p.guessed(e), e.ID, e.Kind, wholeEntity, e.at(step), nil)
		}
	}
}

func (c *comparison) add(mispredicted bool, id uint64, kind *rules.Kind, field int, predicted, server []int64) {
	if !c.differs || mispredicted && !c.mispredicted {
		c.first.set(id, kind, field, predicted, server)
	}
	c.differs, c.mispredicted = true, c.mispredicted || mispredicted
}

// explains reports whether the difference that was found says why a replay came out differently.
// That of a field tagged server usually does not.
func (c *comparison) explains() bool {
	return c.differs && (c.first.field < 0 || !exact(c.first.kind).IsByServer(c.first.field))
}

// moveTo swaps the difference that was found, if any, into a correction.
func (c *comparison) moveTo(last *Correction) {
	if c.differs {
		c.first, *last = *last, c.first
	}
}

// shouldHave reports whether the client lacks an entity through its own steps' fault:
// since the last comparison, they have despawned it too early or failed to launch it.
func shouldHave(p *Predictor, id uint64, e *Entity, step int64) bool {
	if e != nil && e.LivesAt(p.Oldest) {
		return true
	}
	return p.Commands.Made() > 0 && id >= launchID(p.PlayerID, p.Oldest, 0) && id < launchID(p.PlayerID, step, 0)
}
