package schema

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/smallfmt"
)

const (
	// defaultAngleSteps divides a turn where the tag gives no step.
	defaultAngleSteps = 1 << 16
	// maxRounded is where a rounded float saturates, in steps: the last
	// integer that a float64 holds exactly.
	maxRounded = 1 << 53
	maxTextLen = 1 << 16
)

// A Leaf is one number, bool or string of a struct.
type Leaf struct {
	Name   string // such as Player.Pos[0]
	Offset uintptr
	Type   reflect.Type
	Scalar Scalar
	MaxLen int // of a string, in bytes

	tag        tag
	level      Level // the lowest level that has it
	min, max   float64
	step       float64 // 0: exact
	turn       float64 // a full turn of an angle; 0 for other leaves
	tolerance  float64
	blends     bool
	startsQuat bool
	isVelocity bool
	byServer   bool // it is tagged server
	velocity   *Leaf
	count      *Leaf // the length of the list that holds this leaf
	element    int64 // its place in that list
}

// usable lists the options that mean something for only some uses.
var usable = []struct {
	options []string
	uses    []Use
	where   string
}{
	{[]string{"hold", "press"}, []Use{Input}, "the input"},
	{[]string{"tolerance", "rides", "server"}, []Use{Predicted}, "a predicted kind"},
	{[]string{"owner", "secret", "position", "velocity", "snap"}, []Use{Predicted, Replicated}, "an entity's state"},
}

func newLeaf(at place, scalar Scalar, t tag, use Use) (*Leaf, error) {
	l := &Leaf{
		Name: at.name, Offset: at.offset, Scalar: scalar, MaxLen: int(t.number("maxlen", 0)), tag: t,
		min: t.number("min", math.Inf(-1)), max: t.number("max", math.Inf(1)),
		step: t.number("step", 0), tolerance: t.number("tolerance", 0),
		blends: scalar.IsFloat() && !t.has("snap"), byServer: t.has("server"),
	}
	switch {
	case t.has("owner"):
		l.level = Owner
	case t.has("secret"):
		l.level = Revealed
	}
	if t.has("angle") {
		l.turn = t.number("angle", 2*math.Pi)
		l.step = t.number("step", l.turn/defaultAngleSteps)
	}
	if scalar.IsFloat() && (use == Input || use == Message) {
		// What a client sends is always finite.
		largest := math.MaxFloat64
		if scalar == Float32 {
			largest = math.MaxFloat32
		}
		l.min, l.max = max(l.min, -largest), min(l.max, largest)
	}
	if err := t.check(use); err != nil {
		return nil, err
	}
	return l, l.check()
}

func (t tag) check(use Use) error {
	for _, pair := range conflicts {
		if t.has(pair[0]) && t.has(pair[1]) {
			return smallfmt.Errorf("options %s and %s do not go together", pair[0], pair[1])
		}
	}
	for _, rule := range usable {
		if i := slices.IndexFunc(rule.options, t.has); i >= 0 && !slices.Contains(rule.uses, use) {
			return smallfmt.Errorf("option %s belongs on %s", rule.options[i], rule.where)
		}
	}
	return nil
}

func (l *Leaf) check() error {
	switch {
	case l.Scalar == Text && (l.MaxLen < 1 || l.MaxLen > maxTextLen):
		return smallfmt.Errorf("a string needs a maximum length in bytes, from 1 to %d, as in `net:\"maxlen=32\"`", maxTextLen)
	case l.tag.has("step") && !(l.step >= 1e-300):
		return errors.New("step must be above 0")
	case l.tag.has("angle") && !(l.turn/l.step >= 2 && l.turn/l.step <= 1<<32):
		return errors.New("an angle's full turn must be from 2 to 2^32 steps")
	case l.tolerance < 0:
		return errors.New("tolerance must not be negative")
	case l.tag.has("press") && (l.min > 0 || l.max < 0):
		return errors.New("a press must be able to be 0")
	}
	if s := newSlot(l, false); s.lo > s.hi || l.min > l.max {
		return errors.New("no value lies between min and max")
	}
	return nil
}

// Float returns the value of a float leaf of the struct at p.
func (l *Leaf) Float(p unsafe.Pointer) float64 {
	return l.Scalar.loadFloat(unsafe.Add(p, l.Offset))
}

// Words returns how many words the leaf takes.
func (l *Leaf) Words() int { return 1 + (l.MaxLen+7)/8 }

// Turn returns the full turn of an angle, or 0 for another leaf.
func (l *Leaf) Turn() float64 { return l.turn }

// IsPress reports whether the leaf is tagged press.
func (l *Leaf) IsPress() bool { return l.tag.has("press") }

// towards returns to-from, the short way round for an angle.
func (l *Leaf) towards(from, to float64) float64 {
	if l.turn == 0 {
		return to - from
	}
	return math.Remainder(to-from, l.turn)
}
