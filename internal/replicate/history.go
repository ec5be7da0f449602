package replicate

import (
	"slices"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/world"
)

// An entityHistory holds the past states of one entity, at each level that some client
// is sent. It outlives the entity for as long as a view can be rewound to it.
type entityHistory struct {
	public      levelHistory
	entity      *world.Entity
	owner       uint32
	formerOwner uint32                       // set only in the snapshot in which the owner changed
	private     [schema.Levels]*levelHistory // by level; nil until some client is sent it
	rider       *riderHistories              // nil until some client knows the entity but not its base
	location    gridLocation
	bounds      [depths]bounds
}

// levels yields each level that some client has been sent. The loop must not break.
func (eh *entityHistory) levels(yield func(*levelHistory) bool) {
	yield(&eh.public)
	for _, h := range &eh.private {
		if h != nil {
			yield(h)
		}
	}
	for level := 0; eh.rider != nil && level < len(eh.rider.absolute); level++ {
		if h := eh.rider.absolute[level]; h != nil {
			yield(h)
		}
	}
}

// A levelHistory holds the past states of one entity at one level. The fields that every
// client's snapshot reads come first, so that they share a line of the CPU's cache.
type levelHistory struct {
	changed  int64   // the snapshot of the newest row
	teleport int64   // the first snapshot after the last teleport
	cached   int64   // the snapshot that cache belongs to
	still    int64   // each snapshot after this, up to changed, has a row
	x, y     float64 // on the ground plane
	layout   int32   // a LayoutID
	hasIdle  bool    // some replica is up to date, so the next change must activate it
	absolute bool    // the entity is a rider, stored in world coordinates with no base
	final    bool    // it is a leaving player's final state
	isRegion bool    // of a grid
	rows     snapshot.History
	cache    cache
	parent   *entityHistory
	replicas []replicaRef
	// Of a wide history, these are worked out once for all clients, and last until it changes.
	copied   []int64 // the newest state
	fullBits uint16  // its size with no baselines
	recorded int32   // how many of the replicas are in the journal
}

// A replicaRef locates a replica in some client's table.
type replicaRef struct {
	table *table
	index int32
}

func (h *levelHistory) level() schema.Level { return schema.Level(h.layout % int32(schema.Levels)) }

// newest returns the words of the newest state.
func (h *levelHistory) newest() []int64 { return h.rows.Newest().Words() }

// copyNewest returns the newest state in memory that never changes.
func (h *levelHistory) copyNewest() []int64 {
	if h.copied == nil {
		h.copied = slices.Clone(h.newest())
	}
	return h.copied
}

// push adds the state of snapshot n. Rows from keepFrom on are kept, for at most span snapshots.
func (h *levelHistory) push(n int64, words []int64, keepFrom, span int64) {
	h.rows.Push(snapshot.NewStamp(snapshot.NewPacketID(n, 0), 0, h.still, h.teleport), words, keepFrom, span)
	h.changed = n
	h.copied, h.fullBits = nil, 0
}

func (h *levelHistory) activateReplicas(now int64) {
	if h.hasIdle {
		h.hasIdle = false
		for _, ref := range h.replicas {
			ref.table.activate(ref.index, now)
		}
	}
}

// find is snapshot.History.Find, but needs no search for an entity that keeps moving.
func (h *levelHistory) find(n int64) int {
	if back := max(h.changed-n, 0); n > h.still && back < int64(h.rows.Len()) {
		return int(back)
	}
	return h.rows.Find(n)
}

// sample returns the state at a snapshot, or else the oldest that is stored.
func (h *levelHistory) sample(n int64, buffers *snapshot.Buffers) view.Sample {
	sample := view.SampleOf(&h.rows, min(h.find(n), h.rows.Len()-1), buffers)
	sample.Snapshot = n
	return sample
}

// distinctLevel returns the lowest level that has the same fields as the given one.
func distinctLevel(kind *rules.Kind, level schema.Level) schema.Level {
	return schema.Level(kind.LayoutID(level) % int(schema.Levels))
}

// groundPosition returns an entity's exact position, which the wire may round or clamp.
func groundPosition(e *world.Entity) (x, y float64) {
	if grid := e.Kind.Grid; grid != nil {
		return grid.Center(grid.Region(e.ID))
	}
	at := e.Kind.Position(e.State)
	return at[e.Kind.Ground[0]], at[e.Kind.Ground[1]]
}
