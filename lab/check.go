package lab

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// A Divergence is a step that came out differently when it was run again with
// the same state, input and picture. Or else it is a value that the wire cannot carry.
type Divergence struct {
	Player foretick.PeerID
	Step   int64
	Entity foretick.ID
	// Field is the first that differs, in the state or in an event. It is the kind's
	// name if one run lacked the entity or the event.
	Field         string
	First, Second string
	// Later says that the second run came about a round trip after the first.
	Later bool
	// OutOfRange says that Field, of an entity or an event on the server, is outside the
	// range of its tags. First is then its value, and Second what clients are sent.
	OutOfRange bool
}

// Error says what differed, and what to look for.
func (d *Divergence) Error() string {
	if d.OutOfRange {
		return fmt.Sprintf("%s is %s at step %d, but clients are sent %s; keep it within its min, max, maxlen or list, or widen that",
			d.Field, d.First, d.Step, d.Second)
	}
	when := "at once"
	if d.Later {
		when = "later"
	}
	return fmt.Sprintf("step %d of entity %d gave %s = %s, and %s when run again %s; "+
		"a step must not read a clock, a global or a map's order, or keep state outside its struct",
		d.Step, d.Entity, d.Field, d.First, d.Second, when)
}

// Check has each client run each of its steps again, on copies: once after the
// frame that made it, and once more just before the server confirms it. No event,
// launch, claim or edit happens twice. It also checks that no field of an entity or an event
// is clamped or cut on the wire. f gets the first divergence, which ends the check.
func (l *Lab[I]) Check(f func(*Divergence)) {
	l.diverged = f
	inspect.Room(l.Server).On.EventSent = func(kind *rules.Kind, event unsafe.Pointer) { l.checkRange(kind, 0, event) }
	inspect.Room(l.Server).On.EditClamped = l.reportRange
}

func (l *Lab[I]) report(d *Divergence) {
	f := l.diverged
	l.diverged = nil
	f(d)
}

// checked is how far each of a client's predictors has been checked, at once and later.
type checked map[*predict.Predictor]*struct{ atOnce, later int64 }

// check runs the steps that are due for it: the newest, or else the oldest.
func (p *Player[I]) check(later bool) {
	if p.lab.diverged == nil {
		return
	}
	core := inspect.Client(p.Client)
	for _, timeline := range core.Prediction.Predictors {
		from, to := p.checked.due(core, timeline, later)
		for step := from; step < to; step++ {
			if d := runAgain(core, timeline, step); d != nil {
				d.Player, d.Step, d.Later = p.Client.ID(), step, later
				p.lab.report(d)
				return
			}
		}
	}
}

func (c checked) due(core *client.Client, timeline *predict.Predictor, later bool) (from, to int64) {
	if c[timeline] == nil {
		c[timeline] = new(struct{ atOnce, later int64 })
	}
	done, to := &c[timeline].atOnce, timeline.Next
	if later {
		// Those that the next two snapshots will confirm, since one may be lost.
		done, to = &c[timeline].later, min(to, timeline.Oldest+2*core.Game.TicksPerSnapshot*core.Game.StepsPerTick)
	}
	from = max(*done, timeline.Oldest)
	if len(timeline.Entities) == 0 || core.NoReconciliation {
		from = to
	}
	*done = max(*done, to)
	return from, to
}

// runAgain compares a step's entities with those that it left. Its events and edits are
// not kept, so they are compared between two fresh runs.
func runAgain(core *client.Client, timeline *predict.Predictor, step int64) *Divergence {
	entities, effects := runOnce(core, timeline, step)
	if d := compare(predict.EntitiesAfter(timeline, step), entities); d != nil || effects == nil {
		return d
	}
	_, again := runOnce(core, timeline, step)
	return compare(effects, again)
}

// runOnce returns the entities that a step leaves, and then its events and what it has edited.
func runOnce(core *client.Client, timeline *predict.Predictor, step int64) (entities, effects []predict.StepResult) {
	core.Mirror().Rewound(step, timeline == core.Prediction.Shared,
		func() { entities, effects = predict.RunAgain(timeline, step) },
		func(kind *rules.Kind, id uint64, state unsafe.Pointer) {
			effects = append(effects, predict.ResultOf(kind, id, state))
		})
	return entities, effects
}

func compare(first, second []predict.StepResult) *Divergence {
	for i := range max(len(first), len(second)) {
		switch order := compareAt(first, second, i); {
		case order < 0:
			return &Divergence{Entity: foretick.ID(first[i].Entity), Field: first[i].Kind.Name, First: "present", Second: "absent"}
		case order > 0:
			return &Divergence{Entity: foretick.ID(second[i].Entity), Field: second[i].Kind.Name, First: "absent", Second: "present"}
		}
		a, b, layout := first[i].Words, second[i].Words, first[i].Kind.Layouts[schema.Exact]
		if field := layout.FirstChange(a, b); field >= 0 {
			return &Divergence{Entity: foretick.ID(first[i].Entity), Field: first[i].Kind.FieldName(first[i].Entity, field),
				First: layout.Describe(field, a), Second: layout.Describe(field, b)}
		}
	}
	return nil
}

// compareAt is negative if only the first list has its outcome at i, and positive
// if only the second has its own.
func compareAt(first, second []predict.StepResult, i int) int {
	if i >= len(first) || i >= len(second) {
		return len(second) - len(first)
	}
	return cmp.Or(cmp.Compare(first[i].Entity, second[i].Entity), cmp.Compare(first[i].Kind.Index, second[i].Kind.Index))
}
