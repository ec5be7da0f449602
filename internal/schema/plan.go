// Package schema turns a tagged struct into a plan of offsets, and uses the
// plan to round, compare, blend and send values with no further reflection.
//
// Outside the game's own structs a value is a vector of int64 words, laid out
// by a Layout.
//
// [NewPlan] flattens a struct into its leaves (plan.go, leaf.go, tag.go), and makes a
// [Layout] for each [Level] of detail. A layout packs and unpacks (layout.go, slot.go),
// interpolates (blend.go), and compares a prediction with the authoritative state (compare.go).
package schema

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/foretick/foretick/internal/smallfmt"
)

// A Use is what a struct is for; it decides which tags make sense.
type Use int

// The uses of a struct.
const (
	Replicated Use = iota
	Predicted
	Input
	Event
	Message
)

// A Level is how much of an entity a client is sent.
type Level uint8

// Each level holds all that the one before it does.
const (
	Public   Level = iota
	Revealed       // with the fields tagged secret
	Owner          // with the fields tagged owner
	Exact          // not rounded
	Levels
)

// MaxState is the most bytes of an entity or a singleton: see Plan.Bytes.
const MaxState = 64 << 10

// maxLeaves bounds the work of planning. No state within MaxState has more.
const maxLeaves = MaxState

// A Plan describes one struct type.
type Plan struct {
	Name    string
	Type    reflect.Type
	Use     Use
	Leaves  []*Leaf
	Layouts [Levels]*Layout // levels that hold the same share one
	Axes    []*Leaf         // the leaves tagged position, in order
	Ground  [2]int          // the Axes that span the ground
	Rides   *Leaf           // the leaf tagged rides, or nil
	Lines   []string        // what both sides must agree on, a field a line
}

// NewPlan plans the struct type t, or returns an error that names the unsupported field.
func NewPlan(t reflect.Type, use Use) (*Plan, error) {
	if t.Kind() != reflect.Struct || t.Name() == "" {
		return nil, smallfmt.Errorf("%v is not a named struct type", t)
	}
	return NewNamedPlan(t.Name(), t, use)
}

// NewNamedPlan is NewPlan for a struct that wraps one of the game's types, and goes by that one's name.
func NewNamedPlan(name string, t reflect.Type, use Use) (*Plan, error) {
	p := &Plan{Name: name, Type: t, Use: use}
	if err := p.addStruct(t, place{name: p.Name, described: true}, nil); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.findAxes(), p.findRides()); err != nil {
		return nil, err
	}
	p.addLayouts()
	return p, nil
}

// New returns a zero value of the plan's type.
func (p *Plan) New() unsafe.Pointer {
	// Value.UnsafePointer would link reflect's calling of methods into the wasm.
	return unsafe.Pointer(reflect.New(p.Type).Elem().UnsafeAddr())
}

// NewArray returns n zero values of the plan's type, side by side.
func (p *Plan) NewArray(n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(p.Type), n, n).UnsafePointer()
}

// Bytes returns the size of the struct with no padding, and with each string at its maxlen.
func (p *Plan) Bytes() (size int) {
	for _, leaf := range p.Leaves {
		size += cmp.Or(leaf.MaxLen, int(leaf.Type.Size()))
	}
	return size
}

// A place is where a value lies in the planned struct.
type place struct {
	name      string
	offset    uintptr
	described bool // false past an array's first element, whose line describes them all
}

func (p *Plan) add(t reflect.Type, at place, options tag) error {
	switch t.Kind() {
	case reflect.Struct:
		return p.addStruct(t, at, options)
	case reflect.Array:
		return p.addArray(t, at, options)
	}
	scalar, ok := scalars[t.Kind()]
	if !ok {
		return smallfmt.Errorf("%s is a %v, but state must be a plain value: use numbers, bools, strings with maxlen, arrays (with len for a list), structs, or an entity's ID", at.name, t.Kind())
	}
	if len(p.Leaves) == maxLeaves {
		return smallfmt.Errorf("%s is too big: it has over %d values, and so takes over %d KiB; split it", p.Name, maxLeaves, MaxState>>10)
	}
	leaf, err := newLeaf(at, scalar, options.suiting(scalar), p.Use)
	if err != nil {
		return smallfmt.Errorf("%s: %w", at.name, err)
	}
	leaf.Type = t
	p.Leaves = append(p.Leaves, leaf)
	name := t.Kind().String()
	if (t.Kind() == reflect.Int || t.Kind() == reflect.Uint) && t.Bits() == 32 {
		name += "32" // so that a 64-bit side is told of the mismatch
	}
	if at.described {
		p.describe(at, name+" "+leaf.tag.String())
	}
	return nil
}

func (p *Plan) describe(at place, what string) {
	if at.described {
		p.Lines = append(p.Lines, strings.TrimSpace(at.name+" "+what))
	}
}

func (p *Plan) addArray(t reflect.Type, at place, options tag) error {
	p.describe(at, "array of "+strconv.Itoa(t.Len()))
	for i := range t.Len() {
		element := place{at.name + "[" + strconv.Itoa(i) + "]", at.offset + uintptr(i)*t.Elem().Size(), at.described && i == 0}
		if err := p.add(t.Elem(), element, options); err != nil {
			return err
		}
	}
	return nil
}

// A field is a struct field with the leaves that it gave.
type field struct {
	reflect.StructField
	tag    tag
	leaves []*Leaf
}

func (p *Plan) addStruct(t reflect.Type, at place, outer tag) error {
	var fields []field
	for sf := range t.Fields() {
		f, err := p.addField(sf, place{at.name + "." + sf.Name, at.offset + sf.Offset, at.described}, outer)
		if err != nil {
			return err
		}
		fields = append(fields, f)
	}
	for _, f := range fields {
		if err := f.link(fields); err != nil {
			return smallfmt.Errorf("%s.%s: %w", at.name, f.Name, err)
		}
	}
	return nil
}

func (p *Plan) addField(sf reflect.StructField, at place, outer tag) (field, error) {
	text, tagged := sf.Tag.Lookup("net")
	if !tagged && mentionsNet(string(sf.Tag)) {
		return field{}, smallfmt.Errorf("%s: write the tag as `net:\"...\"`", at.name)
	}
	own, err := parseTag(text)
	if err != nil {
		return field{}, smallfmt.Errorf("%s: %w", at.name, err)
	}
	first := len(p.Leaves)
	err = p.add(sf.Type, at, own.within(outer))
	return field{sf, own, p.Leaves[first:]}, err
}

// link applies the options that concern a field as a whole.
func (f field) link(siblings []field) error {
	for _, name := range sortedKeys(f.tag) {
		if !slices.ContainsFunc(f.leaves, func(l *Leaf) bool { return l.tag.has(name) }) {
			return smallfmt.Errorf("option %s needs %s", name, options[name].needs)
		}
	}
	return errors.Join(f.linkQuaternions(), f.linkVelocity(siblings), f.linkLength(siblings))
}

func (f field) linkQuaternions() error {
	if !f.tag.has("quat") {
		return nil
	}
	for four := range slices.Chunk(f.leaves, 4) {
		if len(four) < 4 || slices.ContainsFunc(four, func(l *Leaf) bool { return !l.tag.has("quat") || l.level != four[0].level }) {
			return errors.New("option quat needs four floats that the same clients are sent")
		}
		four[0].startsQuat = true
	}
	return nil
}

func (f field) linkVelocity(siblings []field) error {
	other, err := f.sibling("velocity", siblings)
	if other == nil {
		return err
	}
	if len(other) != len(f.leaves) || slices.ContainsFunc(other, func(l *Leaf) bool { return !l.Scalar.IsFloat() }) {
		return smallfmt.Errorf("its velocity %s must be %d floats", f.tag["velocity"], len(f.leaves))
	}
	for i, leaf := range f.leaves {
		leaf.velocity, other[i].isVelocity = other[i], true
	}
	return nil
}

func (f field) linkLength(siblings []field) error {
	other, err := f.sibling("len", siblings)
	if other == nil {
		return err
	}
	if f.Type.Kind() != reflect.Array || len(other) != 1 || !other[0].Scalar.isNumber() || other[0].Scalar.IsFloat() {
		return errors.New("option len goes on an array, and names an integer")
	}
	other[0].min, other[0].max = max(other[0].min, 0), min(other[0].max, float64(f.Type.Len()))
	if err := other[0].check(); err != nil {
		return smallfmt.Errorf("its length %s: %w", f.tag["len"], err)
	}
	for i, leaf := range f.leaves {
		if leaf.count == nil {
			leaf.count, leaf.element = other[0], int64(i/(len(f.leaves)/f.Type.Len()))
		}
	}
	return nil
}

// sibling returns the leaves of the field that an option names, or nil.
func (f field) sibling(option string, siblings []field) ([]*Leaf, error) {
	if !f.tag.has(option) {
		return nil, nil
	}
	i := slices.IndexFunc(siblings, func(s field) bool { return s.Name == f.tag[option] && s.Name != f.Name })
	if i < 0 || len(siblings[i].leaves) == 0 {
		return nil, smallfmt.Errorf("option %s names %s, which is not another field of this struct", option, f.tag[option])
	}
	for _, leaf := range siblings[i].leaves {
		if slices.ContainsFunc(f.leaves, func(l *Leaf) bool { return l.level < leaf.level }) {
			return nil, smallfmt.Errorf("option %s names %s, which fewer clients are sent", option, f.tag[option])
		}
	}
	return siblings[i].leaves, nil
}

func (p *Plan) findAxes() error {
	p.Ground = [2]int{0, 1}
	for _, leaf := range p.Leaves {
		if leaf.tag.has("position") {
			p.Axes = append(p.Axes, leaf)
		}
		if leaf.tag["position"] == "xz" {
			p.Ground[1] = 2
		}
	}
	if n := len(p.Axes); n > 3 || n > 0 && n <= p.Ground[1] {
		return smallfmt.Errorf("%s: option position needs two or three floats (three for xz), but is on %d", p.Name, n)
	}
	return nil
}

func (p *Plan) addLayouts() {
	for level := range Levels {
		if level == Public || level == Exact || slices.ContainsFunc(p.Leaves, func(l *Leaf) bool { return l.level == level }) {
			p.Layouts[level] = newLayout(p, level)
		} else {
			p.Layouts[level] = p.Layouts[level-1]
		}
	}
}
