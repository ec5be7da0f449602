// Package world holds the server's live entities, and finds those that changed.
package world

import (
	"bytes"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// chunkSize is the number of entities whose memory is compared at once.
const chunkSize = 64

// An Entity is one live value of a kind.
type Entity struct {
	ID         uint64
	Kind       *rules.Kind
	State      unsafe.Pointer // stays put for the entity's life
	Owner      uint32         // a peer, or 0
	Slot       int32          // small, and unique until the Sweep after its end
	Born, Died int64          // ticks; Died is 0 while it lives
	Relay      []int64        // sent after the exact state of a member of a group
	Teleported bool           // since the last Sweep

	place   int // in its pool
	touched bool
}

// A chunk holds entities side by side, and a copy of them as last swept.
type chunk struct {
	live, swept unsafe.Pointer
	entities    [chunkSize]*Entity
}

type pool struct {
	chunks []*chunk
	places freeList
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

	pools   []pool
	byID    map[uint64]*Entity
	slots   freeList
	touched []*Entity
	lastID  uint64
}

// New returns an empty world.
func New(game *rules.Game) *World {
	return &World{Tick: 1, pools: make([]pool, len(game.Kinds)), byID: map[uint64]*Entity{}}
}

// NewID returns an id that no entity has had.
func (w *World) NewID() uint64 {
	w.lastID++
	return w.lastID
}

// Spawn adds a copy of state.
func (w *World) Spawn(kind *rules.Kind, id uint64, state unsafe.Pointer) *Entity {
	p := &w.pools[kind.Index]
	e := &Entity{ID: id, Kind: kind, Born: w.Tick, Slot: int32(w.slots.take()), place: p.places.take()}
	if e.place/chunkSize == len(p.chunks) {
		p.chunks = append(p.chunks, &chunk{live: kind.New(chunkSize), swept: kind.New(chunkSize)})
	}
	c, i := p.chunks[e.place/chunkSize], e.place%chunkSize
	e.State = unsafe.Add(c.live, uintptr(i)*kind.Type.Size())
	kind.Copy(e.State, state)
	c.entities[i], w.byID[id] = e, e
	w.Touch(e)
	return e
}

// Despawn ends an entity's life.
func (w *World) Despawn(e *Entity) {
	e.Died = w.Tick
	delete(w.byID, e.ID)
	w.Touch(e)
}

// Touch has the next Sweep report an entity, for a change outside its state.
func (w *World) Touch(e *Entity) {
	if !e.touched {
		e.touched, w.touched = true, append(w.touched, e)
	}
}

// Find returns the live entity with an id, or nil.
func (w *World) Find(id uint64) *Entity { return w.byID[id] }

// Places bounds the places of a kind.
func (w *World) Places(kind *rules.Kind) int { return w.pools[kind.Index].places.used }

// At returns the live entity at one of a kind's places, or nil.
func (w *World) At(kind *rules.Kind, place int) *Entity {
	if e := w.pools[kind.Index].chunks[place/chunkSize].entities[place%chunkSize]; e != nil && e.Died == 0 {
		return e
	}
	return nil
}

// Sweep reports each entity that was touched since the last Sweep, and then
// each live one whose memory has changed. Games write through plain pointers, so
// comparing is the only way to miss nothing.
func (w *World) Sweep(game *rules.Game, touched, changed func(*Entity)) {
	for _, e := range w.touched {
		touched(e)
		e.touched, e.Teleported = false, false
		if e.Died != 0 {
			p := &w.pools[e.Kind.Index]
			p.chunks[e.place/chunkSize].entities[e.place%chunkSize] = nil
			p.places.free, w.slots.free = append(p.places.free, e.place), append(w.slots.free, int(e.Slot))
		}
	}
	clear(w.touched)
	w.touched = w.touched[:0]
	for i, kind := range game.Kinds {
		for _, c := range w.pools[i].chunks {
			c.sweep(kind, changed)
		}
	}
}

func (c *chunk) sweep(kind *rules.Kind, changed func(*Entity)) {
	size := kind.Type.Size()
	if same(c.live, c.swept, chunkSize*size) {
		return
	}
	for i, e := range &c.entities {
		live, swept := unsafe.Add(c.live, uintptr(i)*size), unsafe.Add(c.swept, uintptr(i)*size)
		if same(live, swept, size) {
			continue
		}
		kind.Copy(swept, live)
		if e != nil {
			changed(e)
		}
	}
}

func same(a, b unsafe.Pointer, size uintptr) bool {
	return bytes.Equal(unsafe.Slice((*byte)(a), size), unsafe.Slice((*byte)(b), size))
}
