package replicate

import (
	"cmp"
	"math"

	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/world"
)

// sweepShare is the share of the hysteresis that a client moves between two
// looks at what rests around it.
const sweepShare = 0.25

// A focus is where a client looks from.
type focus struct {
	x, y           float64 // NaN until it has looked from anywhere
	radius         float64 // 0: the hub's
	sweptX, sweptY float64
	sweptFor       int64 // the version of the rule, or -1 to sweep again
}

// SetRadius gives the client a radius of its own, or the hub's for 0.
func (v *Viewer) SetRadius(radius float64) { v.radius, v.sweptFor = radius, -1 }

// LookFrom moves the centre of the client's interest.
func (v *Viewer) LookFrom(x, y float64) { v.x, v.y = x, y }

// LookFromEntity moves the centre to where the newest snapshot has an entity.
func (v *Viewer) LookFromEntity(e *world.Entity) {
	r := v.hub.records[e.Slot]
	v.LookFrom(r.public.x, r.public.y)
}

// Update brings what the client may know up to the newest snapshot.
func (v *Viewer) Update() {
	rule := &v.hub.interest
	v.own.recycle(v.hub.now)
	v.others.recycle(v.hub.now)
	for i := 0; v.inherits && i < len(v.hub.records); i++ {
		if r := v.hub.records[i]; r != nil && r.owner == v.peer && !v.known.has(r.entity.Slot) {
			v.enterOwned(r)
		}
	}
	v.inherits = false
	everything := v.sweptFor != rule.version || rule.Filter != nil
	if v.hub.game.Shares && (everything || rule.Radius > 0 || v.hub.Predicts != nil) {
		v.review(&v.own, v.own.live, true)
	}
	if v.hub.Predicts != nil && !everything {
		v.reviewShared()
	}
	// In a game that shares entities, a rider with no news may yet be carried out of range.
	moved := rule.Radius > 0 && (v.hub.game.Shares || !(math.Hypot(v.x-v.sweptX, v.y-v.sweptY) <= sweepShare*rule.Hysteresis))
	if everything || moved {
		v.sweptX, v.sweptY, v.sweptFor = v.x, v.y, rule.version
		v.review(&v.others, v.others.live, everything)
	} else if rule.Radius > 0 {
		v.review(&v.others, v.others.active, false)
	}
	fresh := v.hub.fresh
	if everything {
		fresh = rule.everywhere
	}
	for _, r := range fresh {
		if !r.site.placed && !v.known.has(r.entity.Slot) {
			v.consider(r)
		}
	}
	if rule.Radius > 0 && !math.IsNaN(v.x+v.y) {
		v.search(everything || moved)
	}
}

func (v *Viewer) reach() float64 { return cmp.Or(v.radius, v.hub.interest.Radius) }

func (v *Viewer) squareTo(x, y float64) float64 {
	return float64((x-v.x)*(x-v.x)) + float64((y-v.y)*(y-v.y))
}

// review has the given ghosts leave if they are out of range. In a close review,
// the whole rule is applied to each, which may also change its level.
func (v *Viewer) review(t *table, ghosts bitset, closely bool) {
	limit := v.reach() + v.hub.interest.Hysteresis
	for index := range ghosts.all() {
		g := &t.ghosts[index]
		if closely {
			v.reviewClosely(t, index, limit)
		} else if g.ranged && !(v.squareTo(g.source.x, g.source.y) <= limit*limit) && g.stage != leaving {
			t.leave(index, v.hub.tick())
		}
	}
}

// reviewShared looks for interpolated entities that the client should now predict.
func (v *Viewer) reviewShared() {
	limit := v.reach() + v.hub.interest.Hysteresis
	for index := range v.others.live.all() {
		if v.others.roster.Lives[index].Kind.Shared {
			v.reviewClosely(&v.others, index, limit)
		}
	}
}

func (v *Viewer) reviewClosely(t *table, index int32, limit float64) {
	g := &t.ghosts[index]
	r := g.source.record
	if r.owner == v.peer {
		return
	}
	level, visible := schema.Public, false
	if g.ranged = r.site.placed; !g.ranged || v.squareTo(r.public.x, r.public.y) <= limit*limit {
		level, visible = v.filter(r)
	}
	if !visible || v.hub.source(r, level) != g.source {
		t.leave(index, v.hub.tick())
		if visible {
			v.enter(r, level, t == &v.own)
		}
	}
}

// search considers what lies within the radius and is not known.
func (v *Viewer) search(sleepers bool) {
	grid, radius := &v.hub.interest, v.reach()
	left, top := grid.column(v.x-radius), grid.column(v.y-radius)
	right, bottom := min(grid.column(v.x+radius), left+grid.side-1), min(grid.column(v.y+radius), top+grid.side-1)
	grid.fetched += v.known.fetch()
	for row := top; row <= bottom; row++ {
		for column := left; column <= right; column++ {
			c := &grid.cells[grid.wrap(column, row)]
			v.searchSpots(c.awake, radius*radius)
			if sleepers {
				v.searchSpots(c.asleep, radius*radius)
			}
		}
	}
}

func (v *Viewer) searchSpots(spots []spot, square float64) {
	for i := range spots {
		// One branch that is rarely taken costs less than two that are random.
		s := &spots[i]
		if flag(v.squareTo(s.x, s.y) <= square) > flag(v.known.has(s.slot)) {
			v.consider(v.hub.records[s.slot])
		}
	}
}

func flag(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func (v *Viewer) consider(r *record) {
	if level, visible := v.filter(r); visible {
		v.enter(r, level, r.former == v.peer)
	}
}

func (v *Viewer) filter(r *record) (level schema.Level, visible bool) {
	visibility := Visible
	if filter := v.hub.interest.Filter; filter != nil {
		visibility = filter(v.peer, r.entity.ID)
	}
	switch {
	case visibility != Visible && visibility != Revealed:
		return schema.Public, false
	case r.entity.Kind.Shared && (v.hub.Predicts == nil || v.hub.Predicts(v.peer, r.entity.ID)):
		return schema.Exact, true
	case visibility == Revealed:
		return schema.Revealed, true
	}
	return schema.Public, true
}

func (v *Viewer) enterOwned(r *record) {
	if r.entity.Kind.Use == schema.Predicted {
		v.enter(r, schema.Exact, false)
	} else {
		v.enter(r, schema.Owner, false)
	}
}

func (v *Viewer) enter(r *record, level schema.Level, wasPredicted bool) {
	t := &v.others
	if level == schema.Exact {
		t = &v.own
	}
	game, since := v.hub.game, v.hub.tick()
	if wasPredicted {
		// The client stops predicting it at once, so it must be in the past too.
		since -= game.History * game.TicksPerSnapshot
	} else if r.entity.Born > since-game.TicksPerSnapshot {
		since = r.entity.Born
	}
	if g := t.enter(v.hub.source(r, level), level, since); g != nil {
		g.ranged = r.site.placed && r.owner != v.peer
	}
}

// drop has a record leave, if the client knows it.
func (v *Viewer) drop(r *record) {
	for _, t := range [...]*table{&v.own, &v.others} {
		if index := t.roster.Newest(r.entity.ID); index >= 0 && t.live.has(index) {
			t.leave(index, v.hub.tick())
		}
	}
}

// Predicts reports whether the client is being sent an entity exactly.
func (v *Viewer) Predicts(id uint64) bool {
	index := v.own.roster.Newest(id)
	return index >= 0 && v.own.live.has(index)
}

// Knows reports whether the client is being sent an entity.
func (v *Viewer) Knows(e *world.Entity) bool { return v.known.has(e.Slot) }

// Locality returns a number that is close for clients that are close. Serving
// them in its order keeps what they share in the CPU's cache.
func (v *Viewer) Locality() (order uint64) {
	if grid := &v.hub.interest; grid.Radius > 0 {
		column, row := uint64(grid.column(v.x)), uint64(grid.column(v.y))
		for bit := range 16 {
			order |= (column>>bit&1 | row>>bit&1<<1) << (2 * bit)
		}
	}
	return order
}
