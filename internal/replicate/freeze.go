package replicate

import (
	"slices"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/world"
)

// A finalEntity is an entity at the moment when some players leave. Its histories have
// one row each, are not in the store, and are shared by those players' viewers.
type finalEntity struct {
	entity    *world.Entity
	x, y      float64
	histories *[2][schema.Levels]*levelHistory // by whether it is absolute, and by level
}

func finalEntities(game *rules.Game, w *world.World) (entities []finalEntity) {
	for _, kind := range game.Kinds {
		for place := range w.Places(kind) {
			if e := w.At(kind, place); e != nil {
				x, y := groundPosition(e)
				entities = append(entities, finalEntity{entity: e, x: x, y: y})
			}
		}
	}
	return entities
}

// history returns the entity at a level, for a client that knows the given entities.
func (fe *finalEntity) history(s *Store, level schema.Level, known map[uint64]schema.Level) *levelHistory {
	e := fe.entity
	absolute := false
	if e.Kind.Rides != nil && level != schema.Exact {
		_, baseKnown := known[*e.Kind.Base(e.State)]
		absolute = !baseKnown
	}
	if fe.histories == nil {
		fe.histories = new([2][schema.Levels]*levelHistory)
	}
	h := &fe.histories[flag(absolute)][distinctLevel(e.Kind, level)]
	if *h == nil {
		*h = newFinalHistory(s, e, level, absolute)
	}
	return *h
}

func newFinalHistory(s *Store, e *world.Entity, level schema.Level, absolute bool) *levelHistory {
	h := &levelHistory{parent: &entityHistory{entity: e}, layout: int32(e.Kind.LayoutID(level)), absolute: absolute, final: true, still: s.now}
	if e.Teleported {
		h.teleport = s.now + 1
	} else if eh := s.historyOf(e); eh != nil {
		h.teleport = eh.public.teleport
	}
	s.pack(h)
	h.rows.Reset(len(s.words))
	h.push(s.now+1, s.words, 0, 1)
	return h
}

// A finalState is the world as one leaving player is last sent it.
type finalState struct {
	store     *Store
	tables    *tables
	relevance *relevance
	replicas  []finalReplica // set from Store.CaptureFinal until Freeze
}

type finalReplica struct {
	history *levelHistory
	level   schema.Level
}

// saveFinal saves those of the entities that the client may know, and the regions that it has.
func (f *finalState) saveFinal(entities []finalEntity) {
	levels := f.levels(entities)
	for i := range entities {
		if level, visible := levels[entities[i].entity.ID]; visible {
			f.replicas = append(f.replicas, finalReplica{entities[i].history(f.store, level, levels), level})
		}
	}
	for index := range f.tables.others.live.all() {
		if h := f.tables.others.replicas[index].history; h.isRegion {
			f.replicas = append(f.replicas, finalReplica{newFinalHistory(f.store, h.parent.entity, schema.Public, false), schema.Public})
		}
	}
}

// levels returns the level of each entity that the client may know, by id.
func (f *finalState) levels(entities []finalEntity) map[uint64]schema.Level {
	levels := map[uint64]schema.Level{}
	add := func(e *world.Entity, inRange bool) bool {
		level, visible := f.relevance.levelNow(e, inRange)
		if visible {
			levels[e.ID] = level
		}
		return visible
	}
	for _, fe := range entities {
		e := fe.entity
		if !add(e, f.relevance.area.contains(e, fe.x, fe.y, f.tables.known.has(e.Slot))) {
			continue
		}
		if base := baseOf(f.store.world, e); base != nil {
			add(base, true)
		}
	}
	return levels
}

// Freeze removes the viewer from its store, as Close does. The viewer can still write
// snapshots, which bring its client to the state that Store.CaptureFinal saved.
func (f *finalState) Freeze() {
	both := [...]*table{&f.tables.others, &f.tables.own}
	for _, t := range both {
		for index := range t.live.all() {
			recordExit(t, index)
		}
	}
	f.tables.detach()
	var kept [len(both)]bitset
	for _, r := range f.replicas {
		t := f.tables.tableFor(r.level)
		if index := f.put(t, r); index >= 0 {
			kept[flag(t == &f.tables.own)].add(index)
		}
	}
	f.replicas = nil
	for i, t := range both {
		for index := range t.live.all() {
			if !kept[i].has(index) {
				t.leave(index, f.store.world.Tick)
			}
		}
	}
}

// put makes a table send a final replica. It returns its index, or -1 if the table is full.
func (f *finalState) put(t *table, final finalReplica) int32 {
	h := final.history
	id := h.parent.entity.ID
	index := t.liveIndex(id)
	if index < 0 || t.replicas[index].history.layout != h.layout {
		if r := t.enter(h, final.level, f.store.world.Tick); r != nil {
			r.acked = h.changed
			return t.liveIndex(id)
		}
		return -1
	}
	if !slices.Equal(t.replicas[index].history.newest(), h.newest()) {
		t.active.add(index)
	}
	t.unlink(index)
	t.link(index, h)
	return index
}
