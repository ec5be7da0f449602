package replicate

import (
	"cmp"
	"math"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/world"
)

// recheckShare is how far the centre may move, as a share of the hysteresis, before the
// resting entities around it are checked again.
const recheckShare = 0.25

// An area is the circle of one client's area of interest.
type area struct {
	store     *Store
	rule      *interestRule
	x, y      float64 // NaN until the centre is set
	height    float64 // of the entity at the centre, or NaN; it only orders the regions of a grid
	ownRadius float64 // 0 means the rule's radius

	// The centre and the version of the rule when resting entities were last checked.
	checkedX, checkedY float64
	checkedVersion     int64 // -1 forces a check
}

// SetCenter moves the centre of the client's area of interest.
func (a *area) SetCenter(x, y float64) { a.x, a.y, a.height = x, y, math.NaN() }

// CenterOn moves the centre to an entity's position.
func (a *area) CenterOn(e *world.Entity) {
	a.x, a.y = groundPosition(e)
	a.height = e.Kind.Position(e.State)[cells.UpAxis(e.Kind.Ground)]
}

// SetRadius gives the client its own radius. For 0 it uses the rule's.
func (a *area) SetRadius(radius float64) {
	a.ownRadius = radius
	a.recheckAll()
	a.rule.firstOwnRadius = cmp.Or(a.rule.firstOwnRadius, radius)
	if a.store.grid.spacing == 0 && radius > 0 {
		a.store.SetInterest(a.rule.Interest)
	}
}

// Locality returns a number that is close for clients that are close (a Z-order index).
// Serving clients in this order keeps the entities that they share in the CPU's cache.
func (a *area) Locality() (order uint64) {
	if g := &a.store.grid; g.spacing > 0 {
		column, row := uint64(g.column(a.x)), uint64(g.column(a.y))
		for bit := range 16 {
			order |= (column>>bit&1 | row>>bit&1<<1) << (2 * bit)
		}
	}
	return order
}

// radius returns the distance at which entities enter, or 0 if there is no limit.
func (a *area) radius() float64 { return cmp.Or(a.ownRadius, a.rule.Radius) }

// leaveRadius returns the distance beyond which known entities leave.
func (a *area) leaveRadius() float64 { return a.radius() + a.rule.Hysteresis }

func (a *area) distanceSquared(x, y float64) float64 {
	return float64((x-a.x)*(x-a.x)) + float64((y-a.y)*(y-a.y))
}

// limits reports whether the client is sent an entity only while that is in range.
func (a *area) limits(eh *entityHistory) bool { return eh.location.inCell && a.radius() > 0 }

// contains reports whether an entity at x, y is in range. known says that the client has it already.
func (a *area) contains(e *world.Entity, x, y float64, known bool) bool {
	limit := a.radius()
	if limit == 0 || !hasRange(e.Kind) {
		return true
	}
	if known {
		limit = a.leaveRadius()
	}
	return a.distanceSquared(x, y) <= limit*limit
}

// recheckAll makes the next update apply the whole rule to every entity.
func (a *area) recheckAll() { a.checkedVersion = -1 }

// moved reports whether the centre has moved far since markChecked, or is not set.
func (a *area) moved() bool {
	return !(math.Hypot(a.x-a.checkedX, a.y-a.checkedY) <= recheckShare*a.rule.Hysteresis)
}

func (a *area) markChecked() {
	a.checkedX, a.checkedY = a.x, a.y
	a.checkedVersion = a.rule.version
}
