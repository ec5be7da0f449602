package replicate

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// farShare is the priority at the edge of the area of interest, as a share of that at its centre.
	farShare = 0.25
	// nearDueShare is how soon an entity at the centre is due, as a share of dueAfter.
	nearDueShare = farShare
	// An entity that has just entered stands still until its second state is drawn, and may
	// be gone within a second. So it is due sooner: at first after newDueShare of dueAfter,
	// and after all of it once the client has had it for youth.
	newDueShare = 1.0 / 3
	// An update costs more the fewer of its neighbours in the table are sent. To keep as many
	// entities all the same, newDueShare rises by up to this as more of them are left out.
	sparseDueShare = 0.36
	// nearerShare is how near an entity must be to displace another, as a share of that one's distance.
	nearerShare = 0.6
	// An entity counts as moving if it has changed within dueAfter, and before that within movingSpan.
	movingSpan = 2 * time.Second
	// A moving entity that is younger than youth may be short-lived, like a bullet, and is
	// worth less the later it enters. Each agePenalty of its age adds its distance once more.
	youth      = 4 * time.Second
	agePenalty = 50 * time.Millisecond
)

// A ranker scores one client's updates in one snapshot. Its times are in snapshots. Products
// are converted before they are added, so that a rerun on another CPU makes the same choices.
type ranker struct {
	table           *table
	area            *area
	bases           bitset
	now, settled    int64
	due             float64
	remove          int64
	youth           int64
	slowdown        slowdown
	newDue          float64 // a share of due
	moving, favored int64
	namedFrom       int64 // an entity that was named after this is not removed
	repeat          int64 // how long an ack is given to arrive

	overdue       bool // some moving entity that the client has is standing still
	waiting, kept int  // moving entities that the client lacks, and has
	// Of the moving entities that the client has, the one that would be removed first.
	worstPriority, worstDistance float32
	lowestPriority               float32 // of any update
}

func (sc *scheduler) newRanker() ranker {
	game := sc.store.game
	due := game.Snapshots(dueAfter)
	return ranker{
		table: sc.table, area: sc.relevance.area, bases: sc.relevance.bases.slots, now: sc.store.now, settled: sc.acks.settled,
		due: float64(due), remove: game.Snapshots(removeAfter), youth: game.Snapshots(youth),
		moving: game.Snapshots(movingSpan), favored: game.Snapshots(favoredWithin),
		repeat:        game.Snapshots(sc.budget.Congestion.RoundTrip+sc.budget.ackDelay) + 1,
		namedFrom:     max(0, sc.relevance.required.drain.drained-game.Snapshots(namedFor)),
		slowdown:      sc.slowdown,
		newDue:        newDueShare + float64(sparseDueShare*sc.leftOut),
		worstPriority: math.MaxFloat32, lowestPriority: math.MaxFloat32,
	}
}

// waited returns how long an update has waited. An entity that was at rest has waited only since it changed.
func (rk *ranker) waited(index int32) int64 {
	r := &rk.table.replicas[index]
	return rk.now - max(r.sent, rk.table.pacing[index].activated-1, r.acked-1)
}

func (rk *ranker) isFavored(r *replica) bool {
	e := r.history.parent.entity
	if grid := e.Kind.Grid; grid != nil {
		return max(regionDistance(grid, rk.area, r.history.x, r.history.y), rk.heightGap(r)) <= grid.Width()/2
	}
	return e.Kind.Single || e.Owner == rk.table.parent.peer
}

// heightGap returns how far a region lies above or below the centre.
func (rk *ranker) heightGap(r *replica) float64 {
	e := r.history.parent.entity
	return e.Kind.Grid.HeightGap(e.Kind.Grid.Region(e.ID), rk.area.height)
}

// isOptional reports whether the client may go without an entity: it is moving, and neither
// the game nor a rider needs it to be known.
func (rk *ranker) isOptional(r *replica) bool {
	h, e := r.history, r.history.parent.entity
	if h.final || h.isRegion || float64(rk.now-h.changed) >= rk.due || rk.isFavored(r) || e.Kind.Always || rk.bases.has(e.Slot) {
		return false
	}
	// The first test is the usual case, and saves reading the rows.
	return h.still < h.changed-1 || h.rows.Len() == 1 || rk.now-h.rows.Back(1).Snapshot() < rk.moving
}

// isStale reports whether an entity must be removed, because the client's copy has stopped moving.
func (rk *ranker) isStale(index int32) bool {
	r := &rk.table.replicas[index]
	if r.stage == leaving || r.sent == 0 || rk.waited(index) <= rk.remove || rk.table.pacing[index].namedAt > rk.namedFrom {
		return false
	}
	promised := rk.table.pacing[index].extra / snapshot.ExtraUnit
	_, due := rk.pace(index, 1)
	return rk.waited(index) > rk.remove+max(int64(due), promised-rk.remove/2) && rk.isOptional(r)
}

// distance returns how far an entity is from the centre, and that as a share of the radius.
func (rk *ranker) distance(r *replica) (distance, share float64) {
	distance = math.Sqrt(rk.area.distanceSquared(r.history.x, r.history.y))
	if !(distance < math.Inf(1)) || !hasRange(r.history.parent.entity.Kind) && !r.history.isRegion {
		return 0, 0
	}
	if r.history.isRegion {
		return distance + rk.heightGap(r), 0
	}
	if !r.ranged || rk.area.radius() == 0 {
		return distance, 0
	}
	return distance, min(distance/rk.area.radius(), 1)
}

// pace returns the score that a replica gains in each snapshot, and the wait at which it is due.
func (rk *ranker) pace(index int32, share float64) (gain, due float64) {
	r, info := &rk.table.replicas[index], &rk.table.info.All[index]
	gain, dueShare := float64(info.Kind.Priority), 1.0
	if r.ranged {
		gain *= 1 - float64((1-farShare)*share)
		dueShare = nearDueShare + float64((1-nearDueShare)*share)
	}
	gain = rk.slowdown.apply(info.Kind.Priority, gain, rk.due)
	age := 0.0 // as a share of youth
	if r.sent != 0 {
		entered := max(rk.table.pacing[index].firstSent, info.Since/rk.table.parent.store.game.TicksPerSnapshot)
		age = float64(rk.now-entered) / float64(rk.youth)
	}
	return gain, rk.due * max(rk.newDue, min(dueShare, age))
}

// interval returns the expected time between a replica's updates, given the score that they need.
func (rk *ranker) interval(index int32, cutoff float64) float64 {
	r := &rk.table.replicas[index]
	if r.history.isRegion {
		return 0
	}
	// A favored entity needs a delay only if it keeps changing, and its updates are late.
	if rk.isFavored(r) && (rk.now-r.history.still <= rk.favored || r.history.changed < rk.now || rk.waited(index) <= rk.favored) {
		return 0
	}
	_, share := rk.distance(r)
	gain, due := rk.pace(index, share)
	return min(cutoff/gain, due)
}

// candidate scores an update. It returns false for a repeat whose ack may still be on its way.
func (rk *ranker) candidate(index int32) (c candidate, ok bool) {
	r := &rk.table.replicas[index]
	priority, waited := r.history.parent.entity.Kind.Priority, rk.waited(index)
	rk.lowestPriority = min(rk.lowestPriority, priority)
	distance, share := rk.distance(r)
	c = candidate{score: float64(priority) * rk.due, distance: float32(distance), since: int32(-waited), index: index, class: ordinary}
	c.accumulated = float32(c.score)
	var gain, due float64
	if r.sent != 0 {
		gain, due = rk.pace(index, share)
	}
	switch optional := rk.isOptional(r); {
	case r.stage == leaving:
		c.class = removal
		c.score *= leaveFactor
		return c, rk.now-rk.table.pacing[index].leaveSent > rk.repeat
	case r.sent >= r.history.changed && rk.now-r.sent <= rk.repeat, r.isHeld(rk.settled):
		return c, false
	case rk.isFavored(r):
		c.class = favored
		if !r.history.isRegion {
			c.distance = 0
		}
	case r.sent == 0 && optional:
		rk.rankEnter(&c, r)
	case r.sent == 0:
		c.class = resting
		c.score *= enterFactor
	case float64(waited) < due:
		c.accumulated = float32(gain * float64(waited))
		if float64(waited*snapshot.ExtraUnit)*extraMargin >= float64(rk.table.pacing[index].extra) {
			c.score *= enterFactor + (1-enterFactor)*float64(waited)/due // The client is about to run out of its states.
		} else {
			c.score = float64(c.accumulated)
		}
		if optional {
			rk.noteKept(index, false, priority, c.distance)
		}
	case !optional:
		c.class, c.distance = resting, 0 // oldest first
	default:
		rk.overdue = rk.overdue || float64(waited) > due*extraMargin
		rk.noteKept(index, float64(waited) > due+1, priority, c.distance)
	}
	return c, true
}

func (rk *ranker) rankEnter(c *candidate, r *replica) {
	s := rk.table.parent.store
	age := youth
	if ticks := s.tick() - r.history.parent.entity.Born; ticks <= rk.youth*s.game.TicksPerSnapshot {
		age = s.game.TickTime(ticks)
	}
	c.enters = true
	rk.waiting++
	c.score *= enterFactor
	c.since = int32(min(age, youth).Milliseconds())
	if age < youth {
		c.distance *= 1 + float32(age)/float32(agePenalty)
	}
}

// noteKept counts a moving entity that the client has. One that is overdue, or is there only
// because a record named it, is about to be removed, and so cannot be displaced.
func (rk *ranker) noteKept(index int32, overdue bool, priority, distance float32) {
	rk.kept++
	if overdue || rk.table.pacing[index].namedAt > rk.namedFrom {
		return
	}
	if priority < rk.worstPriority || priority == rk.worstPriority && distance > rk.worstDistance {
		rk.worstPriority, rk.worstDistance = priority, distance
	}
}

// classify finds the classes that depend on the other candidates. With full, an old entity
// enters only in place of another, so that those at the margin do not come and go.
func (rk *ranker) classify(candidates []candidate, full bool) {
	for i := range candidates {
		c := &candidates[i]
		switch priority := rk.table.info.All[c.index].Kind.Priority; {
		case c.class != favored && priority > rk.lowestPriority && c.score >= enterFactor*float64(priority)*rk.due:
			c.class = important
		case c.enters && priority == rk.worstPriority && c.distance < nearerShare*rk.worstDistance:
			c.class = nearer
		case c.enters && full && priority <= rk.worstPriority && c.since == int32(youth.Milliseconds()):
			c.score = 0
		}
	}
}
