package predict

import (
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
	}
	clear(b.offset)
	*b = Body{ID: id, Kind: kind, State: b.State, past: b.past, history: history, offset: b.offset, before: b.before}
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
}

// step returns the step that starts at or just after the drawn moment.
func (s *Self) step() int64 { return (s.View.Self + view.StepUnit - 1) / view.StepUnit }

// Len implements view.Layer.
func (s *Self) Len() int { return len(s.Owner.Bodies) }

// Index implements view.Layer.
func (s *Self) Index(id uint64) int {
	if i := s.Owner.index(id); i >= 0 && s.Owner.Bodies[i].livesAt(s.step()) {
		return i
	}
	return -1
}

// Draw implements view.Layer.
func (s *Self) Draw(index int, kind *rules.Kind, dst unsafe.Pointer) uint64 {
	b, step := s.Owner.Bodies[index], s.step()
	if b.Kind != kind || !b.livesAt(step) {
		return 0
	}
	if jumped := b.row(step)[0] != 0; jumped || step == b.Born {
		exact(kind).Unpack(b.at(step), dst)
	} else {
		share := float64(s.View.Self-(step-1)*view.StepUnit) / view.StepUnit
		exact(kind).Blend(b.at(step-1), b.at(step), schema.Mix{Share: share, Early: true}, dst)
	}
	if s.Eased && b.easing {
		exact(kind).Shift(dst, b.offset)
	}
	return b.ID
}
