package replicate

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/snapshot"
)

// When the updates do not all fit, a priority accumulator chooses among them: a replica's
// score is its priority times its wait. The score stops growing when the replica is due,
// and an entity that has yet to enter scores just below a due one. So entities enter only
// while those that the client has are kept fresh. A moving entity that cannot be kept
// fresh is removed from the client, and waits to enter again.
const (
	// dueAfter is the longest interval at which a moving entity is updated.
	dueAfter = 500 * time.Millisecond
	// removeAfter is how long a moving entity may be overdue before it is removed.
	removeAfter = 300 * time.Millisecond
	// namedFor is how long an entity that a record names is kept after that record was
	// queued, and for longer until it is acknowledged, so that the record's handler finds it.
	namedFor = time.Second
	// favoredWithin is the wait up to which a favored entity gets no extra delay.
	favoredWithin = 200 * time.Millisecond
	// floorDebt is how much of the floor can be spent in advance by updates that the allowance has
	// room for. When the allowance runs out, nothing is sent for that long.
	floorDebt = 100 * time.Millisecond
	// extraMargin allows for uneven intervals between an entity's updates.
	extraMargin = 1.25
	// These rank removals just above the due updates of their priority, and enters just below.
	leaveFactor, enterFactor = 1.01, 0.98
)

// A class is a group of updates. All but ordinary have a share of the room, which they
// get first. Beyond that they compete by score, so that no class can starve another.
type class uint8

const (
	favored   class = iota // singletons, what the player owns, and the regions around it
	resting                // overdue, but they cost only once, so they are never removed
	important              // due, or about to be, and of a higher priority than some other update
	removal                // the client draws these as if they were still there
	nearer                 // they would displace a moving entity that is further away
	ordinary               // must be last
)

var classShares = [ordinary]float64{favored: 0.5, resting: 0.15, important: 0.7, removal: 0.5, nearer: 0.12}

// A scheduler chooses the interpolated replicas of one client's snapshots, and sets their extra delays.
type scheduler struct {
	store     *Store
	table     *table
	budget    *budget
	acks      *acks
	relevance *relevance

	reserve      int               // unused bits of the budget's floor
	leastReserve int               // what this snapshot's updates may lower that to
	credit       [ordinary]float64 // unused bits of each class's share
	cutoff       float64           // the smoothed score that an update needs to be sent; 0 while all fit
	leftOut      float64           // the smoothed share of the moving entities that wait to enter
	keepUntil    int64             // no entity is removed before this snapshot
	fullUntil    int64             // until this snapshot, the kept entities leave no room for more
	slowdown     slowdown
	pacedUntil   int64 // some entity may be drawn with an extra delay until this snapshot
}

// A selection is the scratch memory for choosing the replicas of one snapshot.
type selection struct {
	required    bitset // these are sent whatever the budget
	chosen      bitset
	own, others bitset // what is written, in a game with wide layouts
	candidates  []candidate
	heaps       classHeaps
}

// chooseUpdates returns the replicas to send within room bits, and whether that leaves any
// update out. wanted is the estimated size of all the updates.
func (sc *scheduler) chooseUpdates(sel *selection, wanted, room int) (chosen bitset, limited bool) {
	floor := sc.budget.floorBits()
	sc.reserve = min(sc.reserve+floor, 2*floor)
	sc.leastReserve = min(sc.reserve, -floor*int(sc.store.game.Snapshots(floorDebt)))
	if sc.reserve > room {
		room, sc.leastReserve = sc.reserve, -maxStateBits
	}
	if wanted == 0 || wanted <= room {
		sc.reserve = max(0, sc.reserve-wanted)
		sc.cutoff /= 2
		sc.leftOut /= 2
		sc.slowdown = slowdown{}
		return sc.table.active, false
	}
	required := sc.rank(sel)
	sc.slowdown.update(sc.table, sel.candidates, float64(sc.store.game.Snapshots(dueAfter)), room-required)
	sel.chosen = append(sel.chosen[:0], sel.required...)
	room -= sc.chooseShare(sel, favored, room) + required
	for cl := favored + 1; cl < ordinary; cl++ {
		room -= sc.chooseShare(sel, cl, room)
	}
	for best := sel.heaps.best(); best != nil; best = sel.heaps.best() {
		if room <= 0 {
			sc.cutoff += (float64((*best)[0].accumulated) - sc.cutoff) / 4
			return sel.chosen, true
		}
		room -= sc.choose(sel, best.pop())
	}
	sc.cutoff -= sc.cutoff / 4
	return sel.chosen, true // Some repeats may have been put off.
}

// chooseShare chooses the best of a class within its share of room, and returns their size.
func (sc *scheduler) chooseShare(sel *selection, cl class, room int) (bits int) {
	share := float64(classShares[cl] * float64(max(room, 0)))
	credit := min(sc.credit[cl]+share, max(sc.credit[cl], 2*share))
	for len(sel.heaps[cl]) > 0 && credit > float64(bits) && room > bits {
		bits += sc.choose(sel, sel.heaps[cl].pop())
	}
	sc.credit[cl] = credit - float64(bits)
	return bits
}

// choose returns the estimated size of the update. The last one chosen may exceed the
// room, or a large entity would never be sent.
func (sc *scheduler) choose(sel *selection, index int32) (bits int) {
	r := &sc.table.replicas[index]
	if r.stage == leaving {
		sc.table.pacing[index].leaveSent = sc.store.now
	}
	sel.chosen.add(index)
	sc.reserve = max(sc.reserve-int(r.bits), sc.leastReserve)
	return int(r.bits)
}

// rank scores the optional updates, and returns the size of the required ones.
func (sc *scheduler) rank(sel *selection) (requiredBits int) {
	t, rk := sc.table, sc.newRanker()
	// An outage is no overload. Removals would arrive just as the link has room again.
	if rk.now-sc.acks.acked > rk.repeat+rk.remove {
		sc.keepUntil = rk.now + int64(rk.due) + rk.remove
	}
	sel.candidates = sel.candidates[:0]
	for index := range t.active.all() {
		if sel.required.has(index) || t.inTransfer.has(index) {
			requiredBits += int(t.replicas[index].bits)
			continue
		}
		if rk.now >= sc.keepUntil && rk.isStale(index) {
			t.reenter(index)
			sc.fullUntil = rk.now + rk.youth
		}
		if c, ok := rk.candidate(index); ok {
			sel.candidates = append(sel.candidates, c)
		}
	}
	sc.leftOut += (float64(rk.waiting)/float64(max(rk.waiting+rk.kept, 1)) - sc.leftOut) / 16
	if rk.overdue {
		sc.fullUntil = max(sc.fullUntil, rk.now+rk.youth/4)
	}
	rk.classify(sel.candidates, rk.now < sc.fullUntil)
	sel.heaps.fill(sel.candidates)
	return requiredBits
}

// paces reports whether the newest snapshot gives extra delays.
func (sc *scheduler) paces(limited bool) bool { return limited || sc.store.now <= sc.pacedUntil }

// extraDelay updates and returns the extra delay of a replica that is being sent: enough
// for its next state to arrive before this one is drawn. While the delay rises, the entity
// keeps half its speed. It falls slowly, so that the entity does not visibly speed up.
func (sc *scheduler) extraDelay(rk *ranker, index int32) int64 {
	now := sc.store.now
	r, p := &sc.table.replicas[index], &sc.table.pacing[index]
	wanted := int64(0)
	if interval := rk.interval(index, sc.cutoff); interval > 1/extraMargin {
		wanted = int64(interval * extraMargin * snapshot.ExtraUnit)
	}
	if r.sent == 0 {
		p.firstSent = now
	} else {
		wanted = min(wanted, p.extra+rk.waited(index)*snapshot.ExtraUnit)
	}
	p.extra = max(wanted, p.extra-(now-r.sent))
	if p.extra > 0 {
		sc.pacedUntil = now + int64(math.Ceil(rk.due*extraMargin))
	}
	return p.extra
}
