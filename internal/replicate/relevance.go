package replicate

import (
	"math"

	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/world"
)

// nearShare is the share of the radius within which an editable entity is sent ahead of others as it enters.
const nearShare = 0.25

// relevance adds replicas to one client's tables as entities enter its area of interest,
// and removes them as they leave it.
type relevance struct {
	store    *Store
	rule     *interestRule
	tables   *tables
	area     *area
	required *requirements
	bases    riderBases
	regions  []regionArea // by grid
	updated  bool         // Update has been called
	inherits bool         // the entities that the player owned before a Restart or a Resume have yet to enter
}

// HasHadSnapshot reports whether the player has been sent the world, on this client or an earlier one.
func (rv *relevance) HasHadSnapshot() bool { return rv.updated || rv.inherits }

// Update brings the set of the client's entities up to the newest snapshot.
func (rv *relevance) Update() {
	s, a := rv.store, rv.area
	own, others := &rv.tables.own, &rv.tables.others
	limited := a.radius() > 0
	own.recycle(s.now)
	others.recycle(s.now)
	if !rv.updated || rv.inherits {
		rv.tables.startedAt = s.tick()
	}
	rv.updated = true
	if rv.tables.suspended {
		rv.tables.removeAll()
		return
	}
	rv.enterInherited()
	for i := 0; i < len(rv.regions) && !rv.tables.Bot; i++ {
		rv.regions[i].update(rv, a.checkedVersion != rv.rule.version)
	}
	everything := a.checkedVersion != rv.rule.version || rv.rule.Filter != nil
	if s.game.Shares && (everything || limited || rv.rule.Predicts != nil) {
		rv.checkAll(own)
	}
	if rv.rule.Predicts != nil && !everything {
		rv.checkShared()
	}
	// In a game with shared entities, a base may carry a rider out of range with no update of the rider.
	moved := limited && (s.game.Shares || a.moved())
	switch {
	case everything:
		a.markChecked()
		rv.checkAll(others)
	case moved:
		a.markChecked()
		rv.checkRange(others.live)
	case limited:
		rv.checkRange(others.active)
	}
	rv.enterUnranged(everything)
	if a.radius() > 0 && !math.IsNaN(a.x+a.y) {
		rv.search(everything || moved)
	}
	if s.game.Rides {
		rv.bases.update(rv)
	}
}

// checkRange removes those of the given interpolated replicas that are out of range.
func (rv *relevance) checkRange(replicas bitset) {
	t, limit := &rv.tables.others, rv.area.leaveRadius()
	for index := range replicas.all() {
		if r := &t.replicas[index]; r.ranged && !rv.stays(r.history, limit) && r.stage != leaving {
			t.leave(index, rv.store.tick())
		}
	}
}

// stays reports whether a known entity is within limit, or carries a known rider.
func (rv *relevance) stays(h *levelHistory, limit float64) bool {
	return rv.area.distanceSquared(h.x, h.y) <= limit*limit || rv.bases.slots.has(h.parent.entity.Slot)
}

func (rv *relevance) checkAll(t *table) {
	limit := rv.area.leaveRadius()
	for index := range t.live.all() {
		rv.check(t, index, limit)
	}
}

// checkShared looks for interpolated entities that the client should now predict.
func (rv *relevance) checkShared() {
	t, limit := &rv.tables.others, rv.area.leaveRadius()
	for index := range t.live.all() {
		if t.info.All[index].Kind.Shared {
			rv.check(t, index, limit)
		}
	}
}

// check applies the whole rule to a replica, which may then leave or change its level.
func (rv *relevance) check(t *table, index int32, limit float64) {
	r := &t.replicas[index]
	eh := r.history.parent
	if eh.owner == rv.tables.peer || r.history.isRegion {
		return
	}
	level, visible := schema.Public, false
	r.ranged = rv.area.limits(eh)
	if !r.ranged || rv.stays(&eh.public, limit) {
		level, visible = rv.rule.levelFor(rv.tables.peer, eh.entity)
	}
	if !visible || distinctLevel(eh.entity.Kind, level) != r.history.level() {
		t.leave(index, rv.store.tick())
		if visible {
			rv.enter(eh, level, t == &rv.tables.own)
		}
	}
}

func (rv *relevance) enterInherited() {
	for i := 0; rv.inherits && i < len(rv.store.entities); i++ {
		if eh := rv.store.entities[i]; eh != nil && eh.owner == rv.tables.peer && !rv.tables.known.has(eh.entity.Slot) {
			rv.enterOwned(eh)
		}
	}
	rv.inherits = false
}

// enterUnranged considers the entities that are relevant to the client at any distance:
// all of them, or only the new ones.
func (rv *relevance) enterUnranged(all bool) {
	entities := rv.store.fresh
	if all {
		entities = rv.store.grid.everywhere
	}
	if all && rv.area.radius() == 0 && rv.store.grid.spacing > 0 {
		entities = rv.store.entities
	}
	for _, eh := range entities {
		if eh != nil && !rv.area.limits(eh) && !rv.tables.known.has(eh.entity.Slot) {
			rv.consider(eh)
		}
	}
}

// search considers the unknown entities within the radius: the moving ones, and the
// static ones too if static is set.
func (rv *relevance) search(static bool) {
	g, a := &rv.store.grid, rv.area
	radius := a.radius()
	left, top := g.column(a.x-radius), g.column(a.y-radius)
	right, bottom := min(g.column(a.x+radius), left+g.side-1), min(g.column(a.y+radius), top+g.side-1)
	g.prefetched += rv.tables.known.prefetch()
	for row := top; row <= bottom; row++ {
		for column := left; column <= right; column++ {
			c := &g.cells[g.wrap(column, row)]
			rv.searchEntries(c.moving, radius*radius)
			if static {
				rv.searchEntries(c.static, radius*radius)
			}
		}
	}
}

func (rv *relevance) searchEntries(entries []cellEntry, radiusSquared float64) {
	a, ts := rv.area, rv.tables
	for i := range entries {
		// One branch that is rarely taken costs less than two that are unpredictable.
		e := &entries[i]
		if flag(a.distanceSquared(e.x, e.y) <= radiusSquared) > flag(ts.known.has(e.slot)) {
			rv.consider(rv.store.entities[e.slot])
		}
	}
}

// consider adds an unknown entity that is in range, unless the game's filter hides it.
func (rv *relevance) consider(eh *entityHistory) {
	if level, visible := rv.rule.levelFor(rv.tables.peer, eh.entity); visible {
		rv.enter(eh, level, eh.formerOwner == rv.tables.peer)
	}
}

func (rv *relevance) enterOwned(eh *entityHistory) { rv.enter(eh, ownersLevel(eh.entity), false) }

func (rv *relevance) enter(eh *entityHistory, level schema.Level, wasPredicted bool) {
	game, since := rv.store.game, rv.store.tick()
	if wasPredicted {
		// The client stops predicting the entity at once, and interpolates it in the past.
		since -= game.History * game.TicksPerSnapshot
		rv.required.Require(forContinuity, eh.entity.ID, 0)
	} else if eh.entity.Born > since-game.TicksPerSnapshot {
		since = eh.entity.Born
	}
	if r := rv.tables.tableFor(level).enter(rv.store.levelOf(eh, level, false), level, since); r != nil {
		r.ranged = rv.area.limits(eh) && eh.owner != rv.tables.peer
	}
	// A player that joins or teleports next to a door must not be predicted through it.
	if near := nearShare * rv.area.radius(); eh.entity.Kind.Editable && rv.area.distanceSquared(eh.public.x, eh.public.y) < near*near {
		rv.required.Require(forBlocking, eh.entity.ID, 0)
	}
}

// Knows answers the game's code between two snapshots. It reports whether the client had
// an entity at the last snapshot or, for one that has since spawned, teleported or become
// its own, whether it may know it now. It does the same once the centre has teleported.
// center returns the entity that the area of interest follows, or nil.
func (rv *relevance) Knows(id uint64, center func() *world.Entity) bool {
	w, ts := rv.store.world, rv.tables
	e := w.Find(id)
	if e == nil {
		e = w.FindDead(id)
	}
	switch {
	case e == nil:
		return ts.own.endedByDespawn(id, w.Tick-1) || ts.others.endedByDespawn(id, w.Tick-1)
	case ts.closed:
		return false
	case ts.known.has(e.Slot):
		return true
	case rv.rule.inCallback: // called from the game's filter, which must not run again
		return false
	}
	c := center()
	unchanged := rv.updated && rv.store.historyOf(e) != nil && !e.Teleported && e.Owner != ts.peer && (c == nil || !c.Teleported)
	return !unchanged && rv.mayKnowNow(e, c)
}

// mayKnowNow applies the rule to an entity that the client does not have.
func (rv *relevance) mayKnowNow(e, center *world.Entity) (visible bool) {
	a := *rv.area
	if center != nil {
		a.CenterOn(center)
	}
	x, y := groundPosition(e)
	inRange := a.contains(e, x, y, rv.tables.known.has(e.Slot))
	rv.store.world.WithAlive(e, func() { _, visible = rv.levelNow(e, inRange) })
	return visible
}

// levelNow applies the whole rule to an entity as it is now, not as the last snapshot had it.
func (rv *relevance) levelNow(e *world.Entity, inRange bool) (level schema.Level, visible bool) {
	switch {
	case e.Owner == rv.tables.peer:
		return ownersLevel(e), true
	case !inRange:
		return schema.Public, false
	}
	return rv.rule.levelFor(rv.tables.peer, e)
}
