package replay

import (
	"slices"

	"github.com/foretick/foretick/internal/journal"
)

// entityWords is about what an entity takes of memory besides its state.
const entityWords = 24

type entity struct {
	kind       int64
	owner      int64
	spawnTick  int64
	teleported bool // since clearChanges
	changed    bool
	state      []int64
}

// A change names an entity that was spawned, changed or, at a tick, despawned.
type change struct{ id, despawnTick int64 }

// A world tracks the exact state of a recording's entities.
type world struct {
	header   *header
	tick     int64 // the last that has ended
	entities map[int64]*entity
	changes  []change
	words    int   // of memory
	declared int64 // the entity whose State must come next
}

func newWorld(h *header) *world { return &world{header: h, entities: map[int64]*entity{}} }

func (w *world) apply(r journal.Record) error {
	if w.declared != 0 && (r.Type != journal.State && r.Type != journal.StateChange || r.Key != w.declared) {
		return errDamaged
	}
	switch r.Type {
	case journal.Tick:
		w.tick = r.Fields[0]
	case journal.Entity:
		return w.declare(r.Key, r.Fields[0], r.Fields[1], r.Fields[2] != 0)
	case journal.State:
		return w.set(r.Key, r.Fields)
	case journal.StateChange:
		e := w.entities[r.Key]
		if e == nil || !journal.ApplyChanges(e.state, r.Fields) {
			return errDamaged
		}
		return w.set(r.Key, e.state)
	case journal.Despawn:
		if e := w.entities[r.Key]; e != nil {
			delete(w.entities, r.Key)
			w.changes = append(w.changes, change{r.Key, w.tick + 1})
			w.words -= len(e.state) + entityWords
		}
	}
	return nil
}

func (w *world) declare(id, kind, owner int64, teleported bool) error {
	e := w.entities[id]
	if w.header.kind(kind) == nil || id == 0 || e != nil && e.kind != kind {
		return errDamaged
	}
	if e == nil {
		e = &entity{kind: kind, spawnTick: w.tick + 1}
		w.words += entityWords
		w.entities[id] = e
	}
	e.owner = owner
	e.teleported = e.teleported || teleported
	w.declared = id
	return nil
}

func (w *world) set(id int64, state []int64) error {
	e := w.entities[id]
	if e == nil || len(state) != w.header.Kinds[e.kind].Words {
		return errDamaged
	}
	w.words += len(state) - len(e.state)
	if w.words+entityWords*len(w.changes) > maxHeld {
		return oversized("its entities")
	}
	e.state = append(e.state[:0], state...)
	w.declared = 0
	w.markChanged(id, e)
	return nil
}

func (w *world) markChanged(id int64, e *entity) {
	if !e.changed {
		e.changed = true
		w.changes = append(w.changes, change{id: id})
	}
}

func (w *world) clearChanges() {
	for _, c := range w.changes {
		if e := w.entities[c.id]; e != nil {
			e.changed, e.teleported = false, false
		}
	}
	w.changes = w.changes[:0]
}

func (w *world) clone() *world {
	c := *w
	c.entities, c.changes = make(map[int64]*entity, len(w.entities)), slices.Clone(w.changes)
	for id, e := range w.entities {
		copied := *e
		copied.state = slices.Clone(e.state)
		c.entities[id] = &copied
	}
	return &c
}
