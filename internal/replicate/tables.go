package replicate

import (
	"math/bits"
	"time"

	"github.com/foretick/foretick/internal/schema"
)

// tables holds all the replicas of one client.
type tables struct {
	Bot bool // the player has no client

	store       *Store
	peer        uint32
	closed      bool   // the viewer is no longer in the store
	suspended   bool   // see Viewer.Suspend
	own, others table  // the entities that the client predicts, and those that it interpolates
	known       bitset // the slots of the entities in either table
	startedAt   int64  // the tick at which the client began to be sent the world, or its present level
	savedUntil  int64  // the latest pacing.savedUntil of any replica
}

func (ts *tables) initTables(s *Store, peer uint32) {
	ts.store = s
	ts.peer = peer
	ts.own.parent = ts
	ts.others.parent = ts
}

func (ts *tables) bothTables() [2]*table { return [...]*table{&ts.own, &ts.others} }

// tableFor returns the table of the entities that are sent at a level.
func (ts *tables) tableFor(level schema.Level) *table {
	if level == schema.Exact {
		return &ts.own
	}
	return &ts.others
}

// drop removes an entity from the client, if the client has it.
func (ts *tables) drop(id uint64) {
	for _, t := range ts.bothTables() {
		if index := t.liveIndex(id); index >= 0 {
			t.leave(index, ts.store.tick())
		}
	}
}

// detach removes the viewer from the store.
func (ts *tables) detach() {
	ts.closed = true
	delete(ts.store.viewers, ts.peer)
}

// recording reports whether changes to the tables go in the journal.
func (ts *tables) recording() bool { return ts.store.Journal != nil && !ts.Bot && !ts.closed }

// Predicts reports whether the client is being sent an entity's exact state.
func (ts *tables) Predicts(id uint64) bool { return ts.own.liveIndex(id) >= 0 }

// LevelOf returns the level at which the client is sent an entity that it interpolates, or else Public.
func (ts *tables) LevelOf(id uint64) schema.Level {
	if index := ts.others.liveIndex(id); index >= 0 {
		return ts.others.info.All[index].Level
	}
	return schema.Public
}

// IgnoresRemovals reports whether the client has failed, for longer than timeout, to
// acknowledge that some entity has left. The server must remember each until it does.
func (ts *tables) IgnoresRemovals(timeout time.Duration) bool {
	since := ts.store.tick() - ts.store.game.TickAt(timeout)
	for _, t := range ts.bothTables() {
		for high, word := range t.active {
			for word &^= t.live[high]; word != 0; word &= word - 1 {
				if t.info.All[high<<6|bits.TrailingZeros64(word)].Until < since {
					return true
				}
			}
		}
	}
	return false
}
