package predict

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// This file serves the lab's check mode, which runs steps twice to find those that are not deterministic.

// A StepResult is an entity as a step left it, or an event that the step emitted.
type StepResult struct {
	Kind   *rules.Kind
	Entity uint64 // of an event, the one whose step emitted it
	Words  []int64
}

// EntitiesAfter returns a predictor's entities as a step left them, by id.
func EntitiesAfter(p *Predictor, step int64) (entities []StepResult) {
	for _, e := range p.Entities {
		if e.LivesAt(step + 1) {
			entities = append(entities, StepResult{e.Kind, e.ID, slices.Clone(e.at(step + 1))})
		}
	}
	return entities
}

// RunAgain runs a step from Oldest up to Next again, on copies of the entities. Nothing
// that it does takes effect.
func RunAgain(p *Predictor, step int64) (entities, events []StepResult) {
	actual, claims := *p.Timeline, *p.claims
	defer func() { *p.Timeline, *p.claims = actual, claims }()
	p.effects = eventRecorder{p.effects, &events}
	p.Next, p.Entities, p.spare = step, nil, nil
	*p.claims = claims.Clone()
	p.claims.RollBack(step, false)
	for _, e := range actual.Entities {
		if e.Born <= step {
			// A copy shares the entity's history, of which a step writes these two rows.
			defer copy(e.row(step), slices.Clone(e.row(step)))
			defer copy(e.row(step+1), slices.Clone(e.row(step+1)))
			p.Entities = append(p.Entities, e.copyAt(step))
		}
	}
	p.runStep()
	p.Record()
	return EntitiesAfter(p, step), events
}

// An eventRecorder lists the events of a step, and passes on its other effects.
type eventRecorder struct {
	Effects
	events *[]StepResult
}

func (r eventRecorder) Emit(event Event, value unsafe.Pointer) {
	*r.events = append(*r.events, ResultOf(event.Kind, event.Entity, value))
}

// ResultOf packs a value exactly.
func ResultOf(kind *rules.Kind, entity uint64, value unsafe.Pointer) StepResult {
	words := make([]int64, exact(kind).Words)
	exact(kind).Pack(value, words)
	return StepResult{kind, entity, words}
}
