// Package predict runs the steps of one player's entities. The server and the
// client run the same Owner; the client adds a Predictor, which replays it.
package predict

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

const never = math.MaxInt64

// A launched entity's id is made of its owner, its step and its place in that
// step, so both sides know it at once. It fits a JavaScript number.
const (
	launchBits = 4
	stepBits   = 30
	peerBits   = 18
	launched   = 1 << (launchBits + stepBits + peerBits)
)

// MaxLaunched is the most predicted entities that an owner may have for a step
// to launch another.
const MaxLaunched = 1024

// An Event is what a step emitted.
type Event struct {
	Kind    *rules.Kind
	Step    int64
	Ordinal int    // among those of its kind and source in that step
	Source  uint64 // 0 for a player's own steps; else it stands for the entity or the group
	Entity  uint64
	Group   *rules.Group
}

// A Host is what a step acts on outside its owner's entities.
type Host interface {
	// Launch gives a new body a copy of state, or refuses.
	Launch(b *Body, state unsafe.Pointer) bool
	Remove(b *Body)
	Teleport(b *Body)
	Emit(e Event, value unsafe.Pointer)
	// Claim reports whether the owner gets an entity, and whether it is gone.
	Claim(id uint64) (granted, gone bool)
}

// An Owner steps the entities of one player or, if it is its own Shared, those
// that players share.
type Owner struct {
	Scene   view.Scene // what the running step's player saw
	Bodies  []*Body    // by id, including those that ended lately
	Next    int64      // the step that is running, or runs next
	Current *Body      // whose step is running
	Facade  any        // the game's handle on a step
	Peer    uint32
	Running bool // a step function
	// Shared has run each step before this owner does. It is nil in a game that
	// shares nothing.
	Shared *Owner

	host     Host
	format   *command.Format
	history  int64 // steps that each body remembers; a power of two
	input    unsafe.Pointer
	words    []int64
	spare    []*Body
	claims   []claim
	emitted  []int        // in this step, by kind
	launches int          // in this step
	seeded   bool         // for the step function that is running
	group    *rules.Group // whose step is running
	source   rand.PCG
	rand     *rand.Rand
}

// Init prepares an owner whose bodies remember the given number of steps.
func (o *Owner) Init(host Host, format *command.Format, scene view.Scene, history int64) {
	o.host, o.format, o.Scene = host, format, scene
	o.Scene.SetOwn(&Self{Owner: o, View: &o.Scene.Others.View})
	o.Scene.Claimed = o.Claimed
	for o.history = 1; o.history < history; {
		o.history *= 2
	}
	o.input, o.words = scene.Game.Input.New(1), make([]int64, format.Layout.Words)
	o.emitted, o.rand = make([]int, len(scene.Game.Kinds)), rand.New(&o.source)
}

// Prepare sets the input and the view of the next step, and returns the view.
func (o *Owner) Prepare(latest *command.Command) *view.View {
	o.Scene.Others.View = o.format.At(latest, o.Next, o.words)
	return &o.Scene.Others.View
}

// Step runs the step that was prepared.
func (o *Owner) Step() {
	o.Record()
	if o.Running = true; o.IsShared() {
		o.stepShared()
	} else {
		o.format.Layout.Unpack(o.words, o.input)
		o.carry()
		o.stepBodies()
	}
	if o.launches > 0 {
		o.sort()
	}
	clear(o.emitted)
	o.Running, o.launches = false, 0
	o.Next++
	if o.IsShared() {
		o.Record() // for the players' own steps, which come next
	}
}

// begin is called before each step function.
func (o *Owner) begin() {
	if o.seeded = false; o.IsShared() {
		clear(o.emitted)
	}
}

func (o *Owner) stepBodies() {
	for _, b := range o.Bodies {
		if b.Kind.Step != nil && b.livesAt(o.Next) && b.livesAt(o.Next+1) {
			o.Current, o.Scene.Asking = b, b.ID
			o.begin()
			b.Kind.Step(b.State, o.input, o.Facade)
		}
	}
	o.Current = nil
}

// Record notes the state of each body as the next step finds it.
func (o *Owner) Record() {
	for _, b := range o.Bodies {
		if b.livesAt(o.Next) {
			b.record(o.Next)
		}
	}
}

func (o *Owner) sort() {
	slices.SortFunc(o.Bodies, func(a, b *Body) int { return cmp.Compare(a.ID, b.ID) })
}

// Body returns the body with an id, live or lately ended, or nil.
func (o *Owner) Body(id uint64) *Body {
	if i := o.index(id); i >= 0 {
		return o.Bodies[i]
	}
	return nil
}

func (o *Owner) index(id uint64) int {
	if o.launches > 0 { // not sorted until the step ends
		return slices.IndexFunc(o.Bodies, func(b *Body) bool { return b.ID == id })
	}
	if i, ok := slices.BinarySearchFunc(o.Bodies, id, func(b *Body, id uint64) int { return cmp.Compare(b.ID, id) }); ok {
		return i
	}
	return -1
}

// Adopt returns a body that lives from the next step on. The caller sets its state.
func (o *Owner) Adopt(kind *rules.Kind, id uint64) *Body {
	b := o.add(kind, id)
	b.Born, b.Gone = o.Next, never
	o.sort()
	return b
}

func (o *Owner) add(kind *rules.Kind, id uint64) *Body {
	b := o.Body(id)
	if b == nil {
		b = o.reuse(kind)
		o.Bodies = append(o.Bodies, b)
	}
	if b.ID != id || b.Kind != kind {
		b.reset(kind, id, o.history)
	}
	return b
}

func (o *Owner) reuse(kind *rules.Kind) *Body {
	i := slices.IndexFunc(o.spare, func(b *Body) bool { return b.Kind == kind })
	if i < 0 {
		return new(Body)
	}
	b := o.spare[i]
	b.ID, o.spare = 0, slices.Delete(o.spare, i, i+1)
	return b
}

// Drop ends a body, if there is one with the id: at once, or as the running step ends.
func (o *Owner) Drop(id uint64) {
	if b := o.Body(id); b != nil && b.Gone == never {
		if b.Gone = o.Next; o.Running {
			b.Gone++
		}
	}
}

// SkipTo moves on to a step without running those before it.
func (o *Owner) SkipTo(step int64) {
	for _, b := range o.Bodies {
		if b.livesAt(o.Next) {
			b.Born = step
		}
	}
	o.Next = step
}

// IsLaunched reports whether an id is that of an entity that a step launched.
func IsLaunched(id uint64) bool { return id >= launched }

// Forget drops what no step from the given one on can see.
func (o *Owner) Forget(step int64) {
	o.Bodies = slices.DeleteFunc(o.Bodies, func(b *Body) bool {
		ended := b.Gone < step-o.format.SelfHistory()
		if ended {
			o.spare = append(o.spare, b)
		}
		return ended
	})
	game := o.Scene.Game
	oldest := step - game.History*game.TicksPerSnapshot*game.StepsPerTick
	o.claims = slices.DeleteFunc(o.claims, func(c claim) bool { return c.step < oldest })
}

// Lives reports whether a body will be there after the running step.
func (o *Owner) Lives(b *Body) bool { return b.livesAt(o.Next + 1) }

// Launch adds an entity that is stepped from the next step on, and returns its
// id, or 0 past the limits.
func (o *Owner) Launch(kind *rules.Kind, state unsafe.Pointer) uint64 {
	live := 0
	for _, b := range o.Bodies {
		if o.Lives(b) {
			live++
		}
	}
	if o.launches == 1<<launchBits || live >= MaxLaunched {
		return 0
	}
	id := launched | (uint64(o.Peer)%(1<<peerBits)<<stepBits|uint64(o.Next)%(1<<stepBits))<<launchBits | uint64(o.launches)
	o.launches++
	b := o.add(kind, id)
	b.Born, b.Gone = o.Next+1, never
	if !o.host.Launch(b, state) {
		b.Gone = b.Born
		return 0
	}
	return id
}

// Remove ends the running step's entity.
func (o *Owner) Remove() {
	if b := o.Current; b.Gone == never {
		o.host.Remove(b)
		o.Drop(b.ID)
	}
}

// Teleport says that the running step has put an entity in its new place.
func (o *Owner) Teleport(id uint64) {
	if b := o.Body(id); b != nil && o.Lives(b) {
		b.jumpedTo = o.Next + 1
		o.host.Teleport(b)
	}
}

// Entity returns the id of the entity whose step is running, or 0 for a group's.
func (o *Owner) Entity() uint64 {
	if o.Current == nil {
		return 0
	}
	return o.Current.ID
}

// Emit passes an event of the running step to the host. Each client runs only
// the shared steps that it knows of, so their events are numbered apart.
func (o *Owner) Emit(kind *rules.Kind, value unsafe.Pointer) {
	e := Event{Kind: kind, Step: o.Next, Ordinal: o.emitted[kind.Index], Entity: o.Entity(), Group: o.group}
	if o.IsShared() {
		e.Source = cmp.Or(e.Entity<<1, uint64(slices.Index(o.Scene.Game.Groups, o.group))<<1|1)
	}
	o.emitted[kind.Index]++
	o.host.Emit(e, value)
}

// Rand returns a source that depends on the entity and the step alone.
func (o *Owner) Rand() *rand.Rand {
	if !o.seeded {
		const odd = 0x9e3779b97f4a7c15 // spreads neighbouring steps and ids apart
		o.source.Seed(o.Entity()*odd, uint64(o.Next)*odd)
		o.seeded = true
	}
	return o.rand
}

// A claim hides an entity from an owner's steps from one step on.
type claim struct {
	id    uint64
	step  int64
	ruled bool
}

// Claim asks for an entity, which vanishes from the owner's picture.
func (o *Owner) Claim(id uint64) bool {
	if o.Claimed(id) {
		return false
	}
	granted, gone := o.host.Claim(id)
	if gone {
		o.claims = append(o.claims, claim{id: id, step: o.Next})
	}
	return granted
}

// Claimed reports whether a step so far has claimed an entity.
func (o *Owner) Claimed(id uint64) bool {
	for _, c := range o.claims {
		if c.id == id && c.step <= o.Next {
			return true
		}
	}
	return false
}

func exact(kind *rules.Kind) *schema.Layout { return kind.Layouts[schema.Exact] }
