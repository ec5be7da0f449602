package predict

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

const (
	// easeHalfLife is how long an offset takes to halve, in seconds.
	easeHalfLife = 0.05
	// BaseMemory is how long an entity that has ended can still be stood on in a picture.
	BaseMemory = time.Second
	// easeTime after the last correction, what is left of the offset is dropped.
	easeTime = 600 * time.Millisecond
)

// A Truth is the server's state of one of the client's own entities.
type Truth struct {
	ID       uint64
	Kind     *rules.Kind
	Words    []int64
	Teleport int64 // the first snapshot after its last teleport, or 0
}

// A Correction says where the server first differed from the prediction, and
// how far the replay moved an entity.
type Correction struct {
	Step              int64
	Entity            uint64
	Field             string
	Predicted, Server []int64 // nil where that side lacks the entity
	Size              float64

	kind  *rules.Kind
	field int
}

// Differences that are in no field.
const (
	wholeEntity = -1
	relayField  = -2
)

// Values returns the two values of the field, as text.
func (c *Correction) Values() (predicted, server string) {
	if c.field == relayField {
		return "held", "changed"
	}
	if len(c.Server) == 0 {
		return "present", "absent"
	}
	if len(c.Predicted) == 0 {
		return "absent", "present"
	}
	return exact(c.kind).Describe(c.field, c.Predicted), exact(c.kind).Describe(c.field, c.Server)
}

// A Predictor runs a client's steps ahead of the server, and runs them again
// when the server disagrees.
type Predictor struct {
	Owner
	Outbox  *command.Outbox
	Emitted func(e Event, value unsafe.Pointer) // in replays too
	Last    Correction

	oldest int64 // the first step that the bodies remember
	easing time.Duration
	first  Correction // of the reconciliation in hand
}

// NewPredictor returns a predictor with no entities, for the commands of an outbox.
func NewPredictor(format *command.Format, outbox *command.Outbox, scene view.Scene) *Predictor {
	p := &Predictor{Outbox: outbox}
	p.Init(clientHost{p}, format, scene, scene.Game.Steps(command.Horizon))
	return p
}

// RunTo runs the steps before the given one.
func (p *Predictor) RunTo(end int64) {
	span := p.Scene.Game.Steps(command.Horizon)
	if end-p.Next >= span {
		// Nobody was playing. The next snapshot will say what happened meanwhile.
		p.skipTo(end - p.format.SelfHistory())
	}
	if len(p.Bodies) == 0 {
		p.Next = max(p.Next, end)
	}
	for p.Next < end {
		p.Prepare(p.Outbox.Latest(p.Next))
		p.Step()
	}
	p.Record()
	p.oldest = max(p.oldest, p.Next-span+1)
	p.Forget(p.oldest - p.Scene.Game.Steps(BaseMemory))
}

func (p *Predictor) skipTo(step int64) {
	p.SkipTo(step)
	p.oldest = step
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
		if b.wasThere = predicted && b.livesAt(p.Next); b.wasThere {
			b.before = append(b.before[:0], b.at(p.Next)...)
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
		if b == nil || b.Kind != truth.Kind || !b.livesAt(step) {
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
		if b.livesAt(step) {
			matched++
		}
	}
	for i := 0; matched != len(truths); i++ {
		b := p.Bodies[i]
		if b.livesAt(step) && !slices.ContainsFunc(truths, func(t Truth) bool { return t.ID == b.ID }) {
			p.first.set(step, b.ID, b.Kind, wholeEntity, b.at(step), nil)
			return true
		}
	}
	return false
}

func (c *Correction) set(step int64, id uint64, kind *rules.Kind, field int, predicted, server []int64) {
	c.Step, c.Entity, c.kind, c.field, c.Field = step, id, kind, field, kind.Name
	if field >= 0 {
		c.Field = exact(kind).FieldName(field)
	} else if field == relayField {
		c.Field = exact(kind).Names[exact(kind).Words-1]
	}
	c.Predicted, c.Server = append(c.Predicted[:0], predicted...), append(c.Server[:0], server...)
}

// rewind goes back to the start of a step, with the server's entities.
func (p *Predictor) rewind(step int64, truths []Truth, mend bool) {
	p.Next = step
	p.claims = slices.DeleteFunc(p.claims, func(c claim) bool { return !c.ruled && c.step >= step })
	for _, b := range p.Bodies {
		b.knew = b.livesAt(step)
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

// provide gives a body the memory that it needs on a client.
func (b *Body) provide() {
	if b.State == nil {
		b.State, b.offset = b.Kind.New(1), make([]float64, exact(b.Kind).Words)
	}
}

// measure compares the present with what it was before a replay, and starts
// easing the difference.
func (p *Predictor) measure(step int64) (corrected bool) {
	size := 0.0
	for _, b := range p.Bodies {
		switch now := b.at(p.Next); {
		case !b.wasThere:
		case !b.livesAt(p.Next):
			corrected = corrected || IsLaunched(b.ID)
		case !slices.Equal(b.before, now):
			corrected, size = true, max(size, exact(b.Kind).Distance(b.before, now))
			if b.snapsAt != step && b.jumpedTo <= step {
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

// Ease shrinks the offsets over a frame.
func (p *Predictor) Ease(dt time.Duration) {
	if p.easing <= 0 {
		return
	}
	p.easing -= dt
	keep := math.Exp2(-dt.Seconds() / easeHalfLife)
	for _, b := range p.Bodies {
		for i := range b.offset {
			b.offset[i] *= keep
		}
		if b.easing = b.easing && p.easing > 0; !b.easing {
			clear(b.offset)
		}
	}
}

// RuleClaim takes the server's word that an entity was gone as of a step's claim.
func (p *Predictor) RuleClaim(id uint64, step int64) {
	if len(p.claims) < MaxLaunched {
		p.claims = append(p.claims, claim{id: id, step: step, ruled: true})
	}
}

// RefuseClaims drops the claims before a step that the server has not upheld.
func (p *Predictor) RefuseClaims(before int64) {
	p.claims = slices.DeleteFunc(p.claims, func(c claim) bool { return !c.ruled && c.step < before })
}

// A clientHost lets a step have its way until the server says otherwise.
type clientHost struct{ *Predictor }

func (clientHost) Launch(b *Body, state unsafe.Pointer) bool {
	b.provide()
	b.Kind.Copy(b.State, state)
	return true
}

func (clientHost) Remove(*Body) {}

func (clientHost) Teleport(b *Body) { b.easing = false }

func (h clientHost) Emit(e Event, value unsafe.Pointer) { h.Emitted(e, value) }

func (clientHost) Claim(uint64) (granted, gone bool) { return true, true }
