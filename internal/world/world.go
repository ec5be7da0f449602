// Package world holds the server's live entities, and finds those that changed.
//
// A game changes an entity through a plain pointer, with no dirty flag. So the entities
// of a kind lie side by side in chunks, and [World.Sweep] compares each chunk with a copy
// from the sweep before. Spawns, despawns and other changes outside an entity's state are
// reported with [World.Touch].
package world

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// A chunk has as many entities as fit maxChunkBytes, from 1 to maxChunkSize.
const (
	maxChunkSize  = 64
	maxChunkBytes = 64 << 10
)

// chunkShift returns the binary logarithm of how many entities of a kind are compared at once.
func chunkShift(kind *rules.Kind) int {
	return bits.Len(uint(min(max(maxChunkBytes/max(kind.Type.Size(), 1), 1), maxChunkSize))) - 1
}

// An Entity is one live value of a kind.
type Entity struct {
	ID         uint64
	Kind       *rules.Kind
	State      unsafe.Pointer // does not move until the entity is despawned
	Owner      uint32         // a peer, or 0
	Slot       int32          // small, and unique until the Sweep after its despawn
	Born, Died int64          // ticks; Died is 0 while it lives
	Relay      []int64        // sent after the exact state of a member of a group
	Teleported bool           // since the last Sweep
	NextStep   int64          // the first step that its former owners have not run for it

	place   int // in its pool
	touched [trackers]bool
}

// Snapshots and the journal each track changes, at their own times.
const (
	forSnapshots = iota
	forJournal
	trackers
)

// A chunk holds entities side by side, and a copy of them as last swept.
type chunk struct {
	live     unsafe.Pointer
	previous [trackers]unsafe.Pointer
	entities [maxChunkSize]*Entity
	spawns   int64
}

type pool struct {
	chunks []*chunk
	places freeList
	shift  int // see chunkShift
}

// locate returns the chunk of a place, and the place's index in it.
func (p *pool) locate(place int) (*chunk, int) {
	return p.chunks[place>>p.shift], place & (1<<p.shift - 1)
}

// A freeList hands out small numbers.
type freeList struct {
	free []int
	used int
}

func (f *freeList) take() int {
	if n := len(f.free) - 1; n >= 0 {
		place := f.free[n]
		f.free = f.free[:n]
		return place
	}
	f.used++
	return f.used - 1
}

// A World is a set of entities.
type World struct {
	Tick int64 // the tick that changes belong to

	Regions Regions

	pools   []pool
	byID    map[uint64]*Entity
	dead    map[uint64]*Entity // despawned since the last Sweep
	slots   freeList
	touched [trackers][]*Entity
	watched bool // for a journal
	lastID  uint64
}

// New returns an empty world.
func New(game *rules.Game) *World {
	w := &World{Tick: 1, pools: make([]pool, len(game.Kinds)), byID: map[uint64]*Entity{}, dead: map[uint64]*Entity{}}
	for i, kind := range game.Kinds {
		w.pools[i].shift = chunkShift(kind)
	}
	w.Regions.init(w, game)
	return w
}

// NewID returns an id that no entity has had.
func (w *World) NewID() uint64 {
	w.lastID++
	return w.lastID
}

// ReserveIDs keeps NewID from returning the ids up to last.
func (w *World) ReserveIDs(last uint64) { w.lastID = max(w.lastID, last) }

// Spawn adds a copy of state.
func (w *World) Spawn(kind *rules.Kind, id uint64, state unsafe.Pointer) *Entity {
	p := &w.pools[kind.Index]
	e := &Entity{ID: id, Kind: kind, Born: w.Tick, Slot: int32(w.slots.take()), place: p.places.take()}
	if e.place>>p.shift == len(p.chunks) {
		p.chunks = append(p.chunks, &chunk{live: kind.NewArray(1 << p.shift)})
	}
	c, i := p.locate(e.place)
	e.State = unsafe.Add(c.live, uintptr(i)*kind.Type.Size())
	kind.Copy(e.State, state)
	c.entities[i] = e
	c.spawns++
	w.byID[id] = e
	w.Touch(e)
	return e
}

// Despawn removes an entity. Its slot and memory are reused after the next Sweep.
func (w *World) Despawn(e *Entity) {
	e.Died = w.Tick
	delete(w.byID, e.ID)
	w.dead[e.ID] = e
	w.Touch(e)
}

// Touch makes the next Sweep report an entity, for a change outside its state.
func (w *World) Touch(e *Entity) {
	w.touch(e, forSnapshots)
	if w.watched {
		w.touch(e, forJournal)
	}
}

func (w *World) touch(e *Entity, tracker int) {
	if !e.touched[tracker] {
		e.touched[tracker] = true
		w.touched[tracker] = append(w.touched[tracker], e)
	}
}

// Watch starts tracking changes for Changes. Call it before the first Sweep.
func (w *World) Watch() {
	w.watched = true
	for _, e := range w.touched[forSnapshots] {
		w.touch(e, forJournal)
	}
}

// Unwatch ends what Watch began.
func (w *World) Unwatch() {
	w.watched = false
	w.touched[forJournal] = nil
}

// Find returns the live entity with an id, or nil.
func (w *World) Find(id uint64) *Entity { return w.byID[id] }

// FindLive is Find for a caller that changes the entity. It never returns one that WithAlive has lent.
func (w *World) FindLive(id uint64) *Entity {
	if e := w.byID[id]; e != nil && e.Died == 0 {
		return e
	}
	return nil
}

// FindDead returns the entity with an id if it was despawned since the last Sweep, or nil.
func (w *World) FindDead(id uint64) *Entity { return w.dead[id] }

// WithAlive runs f while Find returns an entity, even one that FindDead has returned.
func (w *World) WithAlive(e *Entity, f func()) {
	if e.Died != 0 {
		w.byID[e.ID] = e
		defer delete(w.byID, e.ID)
	}
	f()
}

// Places returns the upper bound of the places that At takes for a kind.
func (w *World) Places(kind *rules.Kind) int { return w.pools[kind.Index].places.used }

// At returns the live entity at one of a kind's places, or nil.
func (w *World) At(kind *rules.Kind, place int) *Entity {
	c, i := w.pools[kind.Index].locate(place)
	if e := c.entities[i]; e != nil && e.Died == 0 {
		return e
	}
	return nil
}

// Sweep reports each entity that was touched since the last Sweep, and then
// each live one whose memory has changed. Games write through plain pointers, so
// comparing is the only way to miss nothing.
func (w *World) Sweep(game *rules.Game, touched, changed func(*Entity)) {
	for _, e := range w.touched[forSnapshots] {
		touched(e)
		e.Teleported = false
		if e.Died != 0 {
			delete(w.dead, e.ID)
			p := &w.pools[e.Kind.Index]
			c, i := p.locate(e.place)
			c.entities[i] = nil
			p.places.free = append(p.places.free, e.place)
			w.slots.free = append(w.slots.free, int(e.Slot))
		}
	}
	w.sweep(game, forSnapshots, changed)
}

// Changes is Sweep for a journal. It does not affect what Sweep reports.
func (w *World) Changes(game *rules.Game, touched, changed func(*Entity)) {
	for _, e := range w.touched[forJournal] {
		touched(e)
	}
	w.sweep(game, forJournal, changed)
}

// sweep reports the changed entities that were not touched, and clears the touched list.
func (w *World) sweep(game *rules.Game, tracker int, changed func(*Entity)) {
	for i, kind := range game.Kinds {
		p := &w.pools[i]
		for j, c := range p.chunks {
			c.sweep(kind, min(p.places.used-j<<p.shift, 1<<p.shift), tracker, changed)
		}
	}
	for _, e := range w.touched[tracker] {
		e.touched[tracker] = false
	}
	clear(w.touched[tracker])
	w.touched[tracker] = w.touched[tracker][:0]
}

func (c *chunk) sweep(kind *rules.Kind, used, tracker int, changed func(*Entity)) {
	size := kind.Type.Size()
	if c.previous[tracker] == nil {
		c.previous[tracker] = kind.NewArray(1 << chunkShift(kind))
	}
	if same(c.live, c.previous[tracker], uintptr(used)*size) {
		return
	}
	for i, e := range c.entities[:used] {
		live, previous := unsafe.Add(c.live, uintptr(i)*size), unsafe.Add(c.previous[tracker], uintptr(i)*size)
		if same(live, previous, size) {
			continue
		}
		kind.Copy(previous, live)
		if e != nil && e.Died == 0 && !e.touched[tracker] {
			changed(e)
		}
	}
}

func same(a, b unsafe.Pointer, size uintptr) bool {
	return bytes.Equal(unsafe.Slice((*byte)(a), size), unsafe.Slice((*byte)(b), size))
}
