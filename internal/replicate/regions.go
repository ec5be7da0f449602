package replicate

import (
	"math"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/world"
)

// regionMargin is how far the centre may move before a client's regions are checked again, as a
// share of a region's width. Regions enter that much early, so every cell within the radius is known.
const regionMargin = 0.25

// A RegionFilter says whether a client may know a region that is in range.
type RegionFilter func(peer uint32, region int) bool

// regionStore holds the histories of the regions that some client has. The others need none,
// since no view is rewound to a region.
type regionStore struct {
	histories map[uint64]*entityHistory
	unlinked  []*entityHistory // those that have lost their last replica since the last snapshot
	filters   []RegionFilter   // by grid
}

// SetRegionFilter sets the filter of a grid, or removes it for nil.
func (s *Store) SetRegionFilter(grid *cells.Grid, filter RegionFilter) {
	s.regions.filters[grid.Index] = filter
	s.coders.filtered = s.hasFilter()
	s.version++
}

func (s *Store) hasFilter() bool {
	for _, filter := range s.regions.filters {
		if filter != nil {
			return true
		}
	}
	return s.Filter != nil
}

// regionHistory returns the history of a region, and starts it if necessary.
func (s *Store) regionHistory(kind *rules.Kind, region int) *levelHistory {
	eh := s.regions.histories[kind.Grid.ID(region)]
	if eh == nil {
		eh = &entityHistory{entity: s.world.Regions.Entity(kind, region)}
		s.regions.histories[eh.entity.ID] = eh
		s.start(&eh.public, eh, schema.Public)
	}
	return &eh.public
}

func (s *Store) captureRegion(e *world.Entity) {
	if eh := s.regions.histories[e.ID]; eh != nil {
		s.captureLevel(&eh.public, false)
	}
}

// dropUnused forgets the histories that no replica follows.
func (rs *regionStore) dropUnused() {
	for _, eh := range rs.unlinked {
		if len(eh.public.replicas) == 0 && rs.histories[eh.entity.ID] == eh {
			delete(rs.histories, eh.entity.ID)
		}
	}
	clear(rs.unlinked)
	rs.unlinked = rs.unlinked[:0]
}

// A regionArea is the part of one grid that a client is sent.
type regionArea struct {
	kind    *rules.Kind
	x, y    float64 // the centre when it was last checked
	checked box     // holds every region that the client has
}

// A box is the regions from first up to end along each axis.
type box struct{ first, end [3]int }

func (b box) all(yield func(at [3]int) bool) {
	for z := b.first[2]; z < b.end[2]; z++ {
		for y := b.first[1]; y < b.end[1]; y++ {
			for x := b.first[0]; x < b.end[0]; x++ {
				if !yield([3]int{x, y, z}) {
					return
				}
			}
		}
	}
}

func (b box) contains(at [3]int) bool {
	for axis, v := range at {
		if v < b.first[axis] || v >= b.end[axis] {
			return false
		}
	}
	return true
}

func newRegionAreas(game *rules.Game) (areas []regionArea) {
	for _, kind := range game.Kinds {
		if kind.Grid != nil {
			areas = append(areas, regionArea{kind: kind, x: math.NaN()})
		}
	}
	return areas
}

// update adds and removes the client's regions if its centre has moved far, or if the rule has changed.
func (ra *regionArea) update(rv *relevance, ruleChanged bool) {
	grid, a := ra.kind.Grid, rv.area
	margin := float64(regionMargin * grid.Width())
	enter, leave := math.Inf(1), math.Inf(1)
	if a.radius() > 0 && !ra.kind.Always {
		enter = a.radius() + margin
		leave = enter + a.rule.Hysteresis + margin
	}
	moved := !math.IsInf(enter, 1) && !(a.distanceSquared(ra.x, ra.y) <= margin*margin)
	if !moved && !ruleChanged && rv.store.regions.filters[grid.Index] == nil {
		return
	}
	before := ra.checked
	ra.x, ra.y, ra.checked = a.x, a.y, boxAround(grid, a, leave)
	for at := range before.all {
		if !ra.checked.contains(at) {
			rv.tables.drop(grid.ID(grid.RegionAt(at)))
		}
	}
	for at := range ra.checked.all {
		ra.check(rv, grid.RegionAt(at), enter, leave)
	}
}

// boxAround returns the regions that may lie within reach of the centre.
func boxAround(grid *cells.Grid, a *area, reach float64) box {
	b := box{end: grid.Regions}
	switch {
	case math.IsInf(reach, 1):
	case math.IsNaN(a.x + a.y):
		return box{}
	default:
		for i, at := range [...]float64{a.x, a.y} {
			axis := grid.Ground[i]
			b.first[axis], b.end[axis] = grid.Span(axis, at, reach)
		}
	}
	return b
}

// check applies the rule to one region.
func (ra *regionArea) check(rv *relevance, region int, enter, leave float64) {
	grid, t := ra.kind.Grid, &rv.tables.others
	index, limit := t.liveIndex(grid.ID(region)), enter
	if index >= 0 {
		limit = leave
	}
	x, y := grid.Center(region)
	distance := regionDistance(grid, rv.area, x, y)
	switch visible := !(distance > limit) && ra.passesFilter(rv, region); {
	case index >= 0 && !visible:
		t.leave(index, rv.store.tick())
	case index < 0 && visible:
		t.enter(rv.store.regionHistory(ra.kind, region), schema.Public, rv.store.tick())
		if distance < grid.Width()/2 && grid.Dimensions == 2 {
			rv.required.Require(forContinuity, grid.ID(region), 0) // The player stands on it, or is about to.
		}
	}
}

func (ra *regionArea) passesFilter(rv *relevance, region int) bool {
	filter := rv.store.regions.filters[ra.kind.Grid.Index]
	if filter == nil {
		return true
	}
	rv.rule.inCallback = true
	visible := filter(rv.tables.peer, region)
	rv.rule.inCallback = false
	return visible
}

// regionDistance returns how far the centre is from the nearest edge of the region around x, y.
// It is NaN if the centre is not set.
func regionDistance(grid *cells.Grid, a *area, x, y float64) float64 {
	half := float64(grid.Width() / 2)
	dx, dy := max(math.Abs(x-a.x)-half, 0), max(math.Abs(y-a.y)-half, 0)
	return math.Sqrt(float64(dx*dx) + float64(dy*dy))
}

// groundBits is the room of a snapshot in which a player enters. It leaves a margin for the
// last update chosen, so that one packet has both the player and the regions that it stands on.
// With two, the loss of one would have the client step with no ground. A player with no budget
// is exempt, since it is sent every change.
const groundBits = maxListBits * 3 / 4

// entersWithGround reports whether a predicted entity is entering, and a required region too.
func (ts *tables) entersWithGround(required bitset) bool {
	ground := false
	for index := range required.all() {
		r := &ts.others.replicas[index]
		ground = ground || r.history.isRegion && r.stage == entering
	}
	if !ground {
		return false
	}
	for index := range ts.own.active.all() {
		if ts.own.replicas[index].stage == entering {
			return true
		}
	}
	return false
}
