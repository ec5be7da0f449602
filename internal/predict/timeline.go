// Package predict runs a game's step functions. A Player steps one player's entities,
// and a Shared steps those that all players share. The server and the client run the
// same code. The client adds a Predictor, which compares a timeline with the server's
// authoritative state, and rolls it back and replays it if they differ.
package predict

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/snapshot"
)

const never = math.MaxInt64

// Effects is what a step does outside its own entities. The server carries each effect
// out, and a client assumes that it will succeed.
type Effects interface {
	// Launch gives a new entity a copy of state, or refuses.
	Launch(e *Entity, state unsafe.Pointer) bool
	Remove(e *Entity)
	Teleport(e *Entity)
	Emit(event Event, value unsafe.Pointer)
	// Claim reports whether the player gets an entity, and whether that is gone.
	Claim(id uint64) (granted, gone bool)
	// Present returns what a timeline's steps read and edit besides its own entities.
	Present(t *Timeline) present.Source
}

// An Event is what a step emitted.
type Event struct {
	Kind    *rules.Kind
	Step    int64
	Ordinal int    // among those of its kind and source in that step
	Source  uint64 // 0 for a player's own steps; otherwise it stands for the entity or the group
	Entity  uint64
	Group   *rules.Group

	// The server sets these for a player's step.
	Shown   time.Duration // the server time at which the step saw others
	Clamped bool          // the player's view failed validation
}

// A Timeline is a set of entities that are stepped together, with their recent states.
type Timeline struct {
	Game     *rules.Game
	Scratch  rules.Scratch
	Loaded   *rules.Loaded // of its room or its client
	Entities []*Entity     // by id, including those that ended recently
	Next     int64         // the step that is running, or runs next
	Current  *Entity       // whose step function is running; nil in a group's
	Running  bool
	Handle   any // the game's *Step
	PlayerID uint32

	effects  Effects
	present  *present.Access // nil until a step needs it
	format   *command.Format
	history  int64 // steps that each entity remembers; a power of two
	input    unsafe.Pointer
	words    []int64 // of the player's input for the next step
	spare    []*Entity
	buffers  snapshot.Buffers
	unsorted bool  // entities were added in this step
	emitter  Event // the fields that the running function's events have in common
	emitted  []int // counts by kind
	seeded   bool  // for the running function
	source   rand.PCG
	rand     *rand.Rand

	guessedUntil int64 // the step after the last that called Guess
}

func (t *Timeline) init(game *rules.Game, scratch rules.Scratch, effects Effects, format *command.Format, history int64) {
	*t = Timeline{
		Game: game, Scratch: scratch, effects: effects, format: format, history: 1, input: game.Input.New(),
		words: make([]int64, format.Layout.Words), emitted: make([]int, len(game.Kinds)),
	}
	t.rand = rand.New(&t.source)
	for t.history < history {
		t.history *= 2
	}
}

func (t *Timeline) beginStep() {
	t.Record()
	t.Running = true
}

// beginFunction comes before each step function. e is nil for a group's.
func (t *Timeline) beginFunction(e *Entity, emitter Event) {
	t.commitEdits()
	t.Current, t.emitter, t.seeded = e, emitter, false
}

// Access returns the running step's way to the present.
func (t *Timeline) Access() *present.Access {
	if t.present == nil {
		t.present = &present.Access{Source: t.effects.Present(t)}
	}
	return t.present
}

func (t *Timeline) commitEdits() {
	if t.present != nil {
		t.present.Commit()
	}
}

func (t *Timeline) endStep() {
	t.commitEdits()
	if t.unsorted {
		t.sort()
	}
	clear(t.emitted)
	t.Current, t.Running = nil, false
	t.Next++
}

// steps reports whether the running step calls an entity's own step function.
func (t *Timeline) steps(e *Entity) bool {
	return e.Kind.Step != nil && e.LivesAt(t.Next) && t.Survives(e)
}

// Survives reports whether an entity will be there after the running step.
func (t *Timeline) Survives(e *Entity) bool { return e.LivesAt(t.Next + 1) }

// Record stores the state of each entity as the next step finds it.
func (t *Timeline) Record() {
	for _, e := range t.Entities {
		if e.LivesAt(t.Next) {
			e.record(t.Next)
		}
	}
}

// Input returns the input that Prepare has set.
func (t *Timeline) Input() []int64 { return t.words }

// Owns reports whether a shared entity is a member that this client's input moves.
func (t *Timeline) Owns(e *Entity) bool {
	return len(e.Relay) > 0 && t.PlayerID != 0 && e.Relay[0] == int64(t.PlayerID)
}

// CurrentID returns the id of the entity whose step is running, or 0 for a group's.
func (t *Timeline) CurrentID() uint64 { return t.emitter.Entity }

// Remove ends the entity whose step is running.
func (t *Timeline) Remove() {
	if e := t.Current; e.Gone == never {
		t.effects.Remove(e)
		t.Drop(e.ID)
	}
}

// Teleport says that the running step has put an entity in its new place.
func (t *Timeline) Teleport(id uint64) {
	if e := t.Find(id); e != nil && t.Survives(e) {
		e.teleportedAt = t.Next + 1
		t.effects.Teleport(e)
	}
}

// Emit emits an event from the running step.
func (t *Timeline) Emit(kind *rules.Kind, value unsafe.Pointer) {
	event := t.emitter
	event.Kind, event.Step, event.Ordinal = kind, t.Next, t.emitted[kind.Index]
	t.emitted[kind.Index]++
	t.effects.Emit(event, value)
}

// Rand returns a source that depends on the entity and the step alone.
func (t *Timeline) Rand() *rand.Rand {
	if !t.seeded {
		const odd = 0x9e3779b97f4a7c15 // spreads neighbouring steps and ids apart
		t.source.Seed(t.CurrentID()*odd, uint64(t.Next)*odd)
		t.seeded = true
	}
	return t.rand
}

// Find returns the entity with an id, live or recently ended, or nil.
func (t *Timeline) Find(id uint64) *Entity {
	if i := t.index(id); i >= 0 {
		return t.Entities[i]
	}
	return nil
}

func (t *Timeline) index(id uint64) int {
	if t.unsorted {
		return slices.IndexFunc(t.Entities, func(e *Entity) bool { return e.ID == id })
	}
	// The search is written out for speed, since a group's step looks up each member's input.
	for lo, hi := 0, len(t.Entities); lo < hi; {
		switch mid := (lo + hi) / 2; {
		case t.Entities[mid].ID == id:
			return mid
		case t.Entities[mid].ID < id:
			lo = mid + 1
		default:
			hi = mid
		}
	}
	return -1
}

func (t *Timeline) sort() {
	// The stable sort is quick on a list that is nearly sorted, and the wasm has it already.
	slices.SortStableFunc(t.Entities, func(a, b *Entity) int { return cmp.Compare(a.ID, b.ID) })
	t.unsorted = false
}

// countAt returns how many entities a step starts with.
func (t *Timeline) countAt(step int64) (count int) {
	for _, e := range t.Entities {
		if e.LivesAt(step) {
			count++
		}
	}
	return count
}

// Add returns an entity that lives from the next step on. The caller sets its state.
func (t *Timeline) Add(kind *rules.Kind, id uint64) *Entity {
	e := t.Find(id)
	if e == nil {
		e = t.reuse(kind)
		t.Entities, t.unsorted = append(t.Entities, e), true
	}
	if e.ID != id || e.Kind != kind {
		e.reset(kind, id, t.history, &t.buffers)
	}
	e.Born, e.Gone = t.Next, never
	if t.Running {
		e.Born++ // Sorting waits, so that the running step's loops keep their places.
	} else {
		t.sort()
	}
	return e
}

func (t *Timeline) reuse(kind *rules.Kind) *Entity {
	i := slices.IndexFunc(t.spare, func(e *Entity) bool { return e.Kind == kind })
	if i < 0 {
		return new(Entity)
	}
	e := t.spare[i]
	e.ID = 0
	t.spare = slices.Delete(t.spare, i, i+1)
	return e
}

// Drop ends the entity with an id, if there is one: at once, or as the running step ends.
func (t *Timeline) Drop(id uint64) {
	if e := t.Find(id); e != nil && e.Gone == never {
		e.Gone = t.Next
		if t.Running {
			e.Gone++
		}
	}
}

// SkipTo moves on to a step without running those before it.
func (t *Timeline) SkipTo(step int64) {
	for _, e := range t.Entities {
		if e.Gone > t.Next {
			e.Born = max(e.Born, step)
		}
	}
	t.Next = step
}

// Forget drops the entities that no step from the given one on can see.
func (t *Timeline) Forget(step int64) {
	t.Entities = slices.DeleteFunc(t.Entities, func(e *Entity) bool {
		ended := e.Gone < step-t.format.SelfHistory()
		if ended {
			t.spare = append(t.spare, e)
		}
		return ended
	})
}
