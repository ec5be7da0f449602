package predict

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// A Body is one predicted entity.
type Body struct {
	ID         uint64
	Kind       *rules.Kind
	State      unsafe.Pointer
	Born, Gone int64 // the steps from Born up to Gone start with it there

	// Relay is, for a member of a group, its owner's peer id and then its input.
	Relay []int64

	past     []int64 // a ring: at the start of each step, whether it had just teleported, then its state
	history  int64
	jumpedTo int64 // the last step that it started after a teleport

	// Only a client uses these.
	offset   []float64 // added to what is drawn
	easing   bool
	before   []int64 // its state before a replay
	wasThere bool    // before the replay
	knew     bool    // at the step that the replay starts from
	teleport int64   // the server's last, as a snapshot number
	snapsAt  int64   // the step at which the client learned of that
}

func (b *Body) reset(kind *rules.Kind, id uint64, history int64) {
	if b.Kind != kind {
		*b = Body{past: make([]int64, history*int64(1+exact(kind).Words))}
		b.Relay = slices.Clone(exact(kind).Relayed(b.past))
	}
	clear(b.offset)
	clear(b.Relay)
	*b = Body{ID: id, Kind: kind, State: b.State, Relay: b.Relay, past: b.past, history: history, offset: b.offset, before: b.before}
}

func (b *Body) livesAt(step int64) bool { return b.Born <= step && step < b.Gone }

func (b *Body) row(step int64) []int64 {
	stride := int64(1 + exact(b.Kind).Words)
	return b.past[step&(b.history-1)*stride:][:stride]
}

// at returns the state at the start of a recent step.
func (b *Body) at(step int64) []int64 { return b.row(step)[1:] }

func (b *Body) record(step int64) {
	row := b.row(step)
	if row[0] = 0; b.jumpedTo == step {
		row[0] = 1
	}
	exact(b.Kind).Pack(b.State, row[1:])
}

// Self is the view.Layer of an owner's entities: each lies between its states
// at the two ends of a step.
type Self struct {
	Owner *Owner
	View  *view.View
	Eased bool
	// Knows, if set, leaves out the bodies that the viewer does not predict.
	Knows func(id uint64) bool
}

// step returns the step that starts at or just after the drawn moment.
func (s *Self) step() int64 { return (s.View.Self + view.StepUnit - 1) / view.StepUnit }

// Len implements view.Layer.
func (s *Self) Len() int { return len(s.Owner.Bodies) }

// Index implements view.Layer.
func (s *Self) Index(id uint64) int {
	if i := s.Owner.index(id); i >= 0 && s.shows(s.Owner.Bodies[i]) {
		return i
	}
	return -1
}

// Draw implements view.Layer.
func (s *Self) Draw(index int, kind *rules.Kind, dst unsafe.Pointer) uint64 {
	b := s.Owner.Bodies[index]
	if b.Kind != kind || !s.shows(b) {
		return 0
	}
	s.draw(b, dst)
	return b.ID
}

func (s *Self) shows(b *Body) bool { return b.livesAt(s.step()) && (s.Knows == nil || s.Knows(b.ID)) }

func (s *Self) draw(b *Body, dst unsafe.Pointer) {
	layout, step := exact(b.Kind), s.step()
	if step >= b.Gone {
		layout.Unpack(b.at(b.Gone-1), dst)
	} else if jumped := b.row(step)[0] != 0; jumped || step == b.Born {
		layout.Unpack(b.at(step), dst)
	} else {
		share := float64(s.View.Self-(step-1)*view.StepUnit) / view.StepUnit
		layout.Blend(b.at(step-1), b.at(step), schema.Mix{Share: share, Early: true}, dst)
	}
	if s.Eased && b.easing {
		layout.Shift(dst, b.offset)
	}
}

// Origin implements view.Layer. A base that has just ended stays where it last
// was, since those who rode on it are drawn in the past.
func (s *Self) Origin(id uint64) (at [3]float64, ok bool) {
	b := s.Owner.Body(id)
	if b == nil || !b.Kind.IsBase() || b.Born > s.step() || b.Born >= b.Gone {
		return at, false
	}
	dst := s.Owner.Scene.Scratch[b.Kind.Index]
	s.draw(b, dst)
	return b.Kind.Position(dst), true
}
