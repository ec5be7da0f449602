package soak

import (
	"math"

	"github.com/foretick/foretick"
)

const (
	side      = 30   // metres from the middle of the world to its edge
	speed     = 12   // metres per second
	maxBody   = 2000 // bytes
	precision = 0.01
	boltLife  = 0.25 // seconds
)

// An input numbers its frame and its press, so that the server can tell a repeat.
type input struct {
	Frame       uint32
	Move        [2]float32 `net:"min=-1,max=1,step=0.01"`
	Press       uint32     `net:"press"`
	PictureHash uint64     // with a press, the hash of the picture that it was aimed at
}

// A state is what every kind of entity holds. Hint and Mark are never zero on
// the server, so a client that has either has been sent it.
type state struct {
	Pos   [2]float32 `net:"step=0.01,position,velocity=Vel"`
	Vel   [2]float32 `net:"step=0.01"`
	Age   float32
	Hint  uint16 `net:"secret"`
	Mark  uint16 `net:"owner"`
	Label uint8
}

// An openState is a state with nothing to hide, as a shared kind must be.
type openState struct {
	Pos   [2]float32 `net:"step=0.01,position,velocity=Vel"`
	Vel   [2]float32 `net:"step=0.01"`
	Age   float32
	Hint  uint16
	Mark  uint16
	Label uint8
}

// The kinds of entity.
type (
	avatar state     // predicted: each player's own
	cart   state     // predicted, and changes hands
	bolt   state     // launched
	mote   state     // replicated
	board  state     // the singleton
	lift   openState // ownerless
	puck   openState // in a group
)

type entity interface {
	avatar | cart | bolt | mote | board | lift | puck
}

// The events and the messages.
type (
	shot struct{ Press, Frame uint32 } // emitted by an avatar
	bump struct{}                      // emitted by the group
	call struct {                      // announced
		Serial uint32
		About  foretick.ID
	}
	message struct {
		Serial uint32
		About  foretick.ID
		Body   string `net:"maxlen=2000"`
	}
	joinRequest struct{ Player uint8 } // to join with
)

// kinds returns what the run's game registers. One that shares nothing runs
// other code than one whose shared kinds merely have no entities.
func (r *run) kinds() []foretick.Kind {
	kinds := []foretick.Kind{
		foretick.Predicted(r.stepAvatar), foretick.Predicted(stepCart), foretick.Predicted(stepBolt),
		foretick.Replicated[mote](), foretick.Singleton[board](),
		foretick.Event[shot](), foretick.Event[bump](), foretick.Event[call](),
		foretick.Message[message](), foretick.Message[joinRequest](),
	}
	if r.Lifts {
		kinds = append(kinds, foretick.Ownerless(r.stepLift))
	}
	if r.Pucks {
		kinds = append(kinds, foretick.Group(r.stepPucks, foretick.Member[puck]()))
	}
	if r.hasScroll() {
		kinds = append(kinds, foretick.Singleton[scroll]())
	}
	if r.world != nil {
		kinds = append(kinds, r.world.kinds()...)
	}
	return kinds
}

// move moves a state by its velocity, within the world.
func (s *state) move(dt float32) {
	for i := range s.Pos {
		s.Pos[i] = min(max(s.Pos[i]+float32(s.Vel[i]*dt), -side), side)
	}
}

func (s *state) steer(in input, dt float32) {
	s.Vel = [2]float32{in.Move[0] * speed, in.Move[1] * speed}
	s.move(dt)
}

func (s *state) distanceTo(other *state) float64 {
	return math.Hypot(float64(s.Pos[0]-other.Pos[0]), float64(s.Pos[1]-other.Pos[1]))
}

func (r *run) stepAvatar(a *avatar, in input, s *foretick.Step) {
	if r.world != nil && r.world.slows(a, s) {
		in.Move = [2]float32{in.Move[0] / 4, in.Move[1] / 4}
	}
	(*state)(a).steer(in, s.Dt)
	if !r.onClient {
		r.checkStep(in, s)
	}
	if in.Press == 0 {
		return
	}
	a.Label++
	a.Mark = 1 + uint16(s.Rand().IntN(1000))
	foretick.Emit(s, shot{in.Press, in.Frame})
	if r.Bolts {
		foretick.Launch(s, bolt{Pos: a.Pos, Vel: [2]float32{speed, -speed}, Hint: 1, Mark: a.Mark})
	}
}

func stepCart(c *cart, in input, s *foretick.Step) { (*state)(c).steer(in, s.Dt) }

func stepBolt(b *bolt, _ input, s *foretick.Step) {
	(*state)(b).move(s.Dt)
	b.Age += s.Dt
	if b.Age > boltLife {
		s.Despawn()
	}
}

func (r *run) stepLift(l *lift, s *foretick.Step) {
	(*state)(l).move(s.Dt)
	if r.world != nil {
		r.world.sweep(l.Pos, s)
	}
}

// stepPucks moves each puck by its owner's input. A moving puck changes those near it.
func (r *run) stepPucks(s *foretick.Step) {
	for id, p := range foretick.Members[puck](s) {
		in := foretick.InputOf[input](s, id)
		(*state)(p).steer(in, s.Dt)
		if r.world != nil {
			r.world.sweep(p.Pos, s)
		}
		if in.Press != 0 {
			foretick.Emit(s, bump{})
		}
		for other, q := range foretick.Members[puck](s) {
			if other != id && p.Vel != [2]float32{} && (*state)(p).distanceTo((*state)(q)) < side/2 {
				q.Age += s.Dt
			}
		}
	}
}

// pictureHash returns a hash of the motes in a picture, in any order.
func pictureHash(picture foretick.Picture) (sum uint64) {
	const prime = 1099511628211
	for id, m := range foretick.Seen[mote](picture) {
		hash := uint64(id)<<40 | uint64(m.Hint)<<24 | uint64(m.Mark)<<8 | uint64(m.Label)
		for _, f := range [...]float32{m.Pos[0], m.Pos[1], m.Vel[0], m.Vel[1], m.Age} {
			hash = (hash ^ hash>>32 ^ uint64(math.Float32bits(f))) * prime
		}
		sum += hash
	}
	return sum
}

// A class is a kind of entity with its Go type erased.
type class struct {
	name              string
	predicted, shared bool
	everywhere        bool
	live              func(*foretick.Server, func(foretick.ID, *state))
	seen              func(foretick.Picture, func(foretick.ID, state))
}

func classOf[T entity](c class, pointer func(*T) *state) *class {
	c.live = func(srv *foretick.Server, visit func(foretick.ID, *state)) {
		for id, e := range foretick.All[T](srv) {
			visit(id, pointer(e))
		}
	}
	c.seen = func(picture foretick.Picture, visit func(foretick.ID, state)) {
		for id, e := range foretick.Seen[T](picture) {
			visit(id, state(e))
		}
	}
	return &c
}

var (
	avatars = classOf(class{name: "avatar", predicted: true}, func(e *avatar) *state { return (*state)(e) })
	carts   = classOf(class{name: "cart", predicted: true}, func(e *cart) *state { return (*state)(e) })
	bolts   = classOf(class{name: "bolt", predicted: true}, func(e *bolt) *state { return (*state)(e) })
	motes   = classOf(class{name: "mote"}, func(e *mote) *state { return (*state)(e) })
	boards  = classOf(class{name: "board", everywhere: true}, func(e *board) *state { return (*state)(e) })
	lifts   = classOf(class{name: "lift", predicted: true, shared: true}, func(e *lift) *state { return (*state)(e) })
	pucks   = classOf(class{name: "puck", predicted: true, shared: true}, func(e *puck) *state { return (*state)(e) })
)

func (s scenario) classes() []*class {
	classes := []*class{avatars, carts, bolts, motes, boards}
	if s.Lifts {
		classes = append(classes, lifts)
	}
	if s.Pucks {
		classes = append(classes, pucks)
	}
	return classes
}
