package predict

import (
	"slices"

	"github.com/foretick/foretick/internal/rules"
)

// A Truth is the server's state of one of the client's own entities.
type Truth struct {
	ID       uint64
	Kind     *rules.Kind
	Words    []int64
	Teleport int64 // the first snapshot after its last teleport, or 0
}

// A Mode says how a Predictor reconciles.
type Mode uint8

// The modes.
const (
	// Census only learns which entities there are.
	Census Mode = iota
	// Mend replays if the server disagrees.
	Mend
	// Replay always does, since what the steps depend on has changed.
	Replay
)

// Reconcile takes the server's state at the start of a step. It returns how many
// steps it ran again, and whether that changed the prediction.
func (p *Predictor) Reconcile(step int64, truths []Truth, mode Mode) (replayed int64, corrected bool) {
	mend := mode != Census
	if step < p.oldest {
		return 0, false
	}
	predicted := step <= p.Next
	if !predicted {
		p.skipTo(step)
		p.Record()
	}
	p.oldest = step
	p.noteTeleports(step, truths)
	p.first.Field = ""
	if !p.differs(step, truths, mend) && mode != Replay {
		return 0, false
	}
	for _, b := range p.Bodies {
		if b.wasThere = predicted && b.LivesAt(p.Next); b.wasThere {
			b.before, b.jumped = append(b.before[:0], b.at(p.Next)...), b.jumpedTo > step
		}
	}
	end := p.Next
	p.rewind(step, truths, mend)
	p.RunTo(end)
	return end - step, p.measure(step)
}

// noteTeleports ends the easing of an entity that the server has teleported.
func (p *Predictor) noteTeleports(step int64, truths []Truth) {
	for _, truth := range truths {
		if b := p.Body(truth.ID); b != nil && truth.Teleport > b.teleport {
			b.teleport, b.easing = truth.Teleport, false
			b.snapsAt = step
			clear(b.offset)
		}
	}
}

// differs notes the first difference that it finds.
func (p *Predictor) differs(step int64, truths []Truth, mend bool) bool {
	matched := 0
	for _, truth := range truths {
		b := p.Body(truth.ID)
		if b == nil || b.Kind != truth.Kind || !b.LivesAt(step) {
			p.first.set(step, truth.ID, truth.Kind, wholeEntity, nil, truth.Words)
			return true
		}
		if field := exact(b.Kind).FirstDifference(b.at(step), truth.Words); field >= 0 && mend {
			p.first.set(step, b.ID, b.Kind, field, b.at(step), truth.Words)
			return true
		}
		if relay := exact(b.Kind).Relayed(truth.Words); !slices.Equal(relay, b.Relay) && (relay[0] != b.Relay[0] || mend && !p.Owns(b)) {
			p.first.set(step, b.ID, b.Kind, relayField, relay, relay)
			return true
		}
	}
	for _, b := range p.Bodies {
		if b.LivesAt(step) {
			matched++
		}
	}
	for i := 0; matched != len(truths); i++ {
		b := p.Bodies[i]
		if b.LivesAt(step) && !slices.ContainsFunc(truths, func(t Truth) bool { return t.ID == b.ID }) {
			p.first.set(step, b.ID, b.Kind, wholeEntity, b.at(step), nil)
			return true
		}
	}
	return false
}

// rewind goes back to the start of a step, with the server's entities.
func (p *Predictor) rewind(step int64, truths []Truth, mend bool) {
	p.Next = step
	p.claims = slices.DeleteFunc(p.claims, func(c claim) bool { return !c.ruled && c.step >= step })
	for _, b := range p.Bodies {
		b.knew = b.LivesAt(step)
		b.Gone = min(b.Gone, step)
	}
	for _, truth := range truths {
		b, words := p.Body(truth.ID), truth.Words
		if b == nil || b.Kind != truth.Kind || !b.knew {
			b = p.Adopt(truth.Kind, truth.ID)
			b.provide()
			b.teleport = truth.Teleport
		} else if !mend {
			words = b.at(step)
		}
		if b.Gone, b.jumpedTo = never, 0; b.snapsAt == step || b.knew && b.row(step)[0] != 0 {
			b.jumpedTo = step
		}
		exact(b.Kind).Unpack(words, b.State)
		copy(b.Relay, exact(b.Kind).Relayed(truth.Words))
	}
}

// measure compares the present with what it was before a replay, and starts
// easing the difference.
func (p *Predictor) measure(step int64) (corrected bool) {
	size := 0.0
	for _, b := range p.Bodies {
		switch now := b.at(p.Next); {
		case !b.wasThere:
		case !b.LivesAt(p.Next):
			corrected = corrected || IsLaunched(b.ID)
		case !slices.Equal(b.before, now):
			corrected, size = true, max(size, exact(b.Kind).Distance(b.before, now))
			if b.snapsAt != step && b.jumpedTo <= step && !b.jumped {
				exact(b.Kind).AddOffset(b.offset, b.before, now)
				b.easing, p.easing = true, easeTime
			}
		}
	}
	if corrected {
		if p.first.Field != "" {
			p.first, p.Last = p.Last, p.first
		}
		p.Last.Size = size
	}
	return corrected
}
