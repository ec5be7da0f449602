package replicate

import (
	"math"
	"slices"
)

// maxHeld bounds the requirements that one queue holds for a suspended viewer. Past it, the
// records that name the oldest are sent without their entities.
const maxHeld = 1 << 15

// Suspend has the next snapshot remove all entities from the client, which is loading a
// level. None enters, and the records that name one wait, until Resume.
func (v *Viewer) Suspend() { v.suspended = true }

// Resume lets all the entities that the client may know enter again.
func (v *Viewer) Resume() {
	v.suspended, v.inherits = false, true
	v.recheckAll()
}

// Suspended reports whether the viewer is between Suspend and Resume.
func (v *Viewer) Suspended() bool { return v.suspended }

// removeAll also removes those that have entered by getting the player as their owner.
func (ts *tables) removeAll() {
	for _, t := range ts.bothTables() {
		for index := range t.live.all() {
			t.leave(index, ts.store.tick())
		}
	}
}

// holdAll stops each stream at the first record that names an entity.
func (rq *requirements) holdAll() {
	for purpose, queue := range &rq.queues {
		if len(queue) > maxHeld {
			queue = slices.Delete(queue, 0, len(queue)-maxHeld/2)
			rq.queues[purpose] = queue
		}
		rq.sendable[purpose] = math.MaxInt64
		if len(queue) > 0 {
			rq.sendable[purpose] = queue[0].offset
		}
	}
}
