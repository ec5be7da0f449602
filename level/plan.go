package level

import (
	"reflect"
	"slices"

	"github.com/foretick/foretick/internal/smallfmt"
)

// lengthSize is the bytes before the elements of a slice or a string.
const lengthSize = 4

// A node says how to encode one type within a level.
type node struct {
	of      reflect.Type
	kind    reflect.Kind
	size    uintptr // in memory
	offset  uintptr // within its struct
	least   int     // bytes of the encoding of its zero value
	varies  bool    // it holds a slice or a string
	element *node   // of an array or a slice
	length  int     // of an array
	fields  []*node
}

// A planner turns a level's type into nodes, and into the lines that both sides must agree on.
type planner struct {
	lines []string
	open  []reflect.Type // those that hold the present one
}

func planLevel(t reflect.Type) (*node, []string, error) {
	if t.Kind() != reflect.Struct || t.Name() == "" {
		return nil, nil, smallfmt.Errorf("the level %v must be a named struct", t)
	}
	p := planner{lines: []string{"Level " + t.Name()}}
	root, err := p.plan(t, t.Name())
	return root, p.lines, err
}

func (p *planner) plan(t reflect.Type, path string) (n *node, err error) {
	if slices.Contains(p.open, t) {
		return nil, smallfmt.Errorf("%s: a level's type cannot contain itself; link the elements of one slice by their indexes", path)
	}
	p.open = append(p.open, t)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	n = &node{of: t, kind: t.Kind(), size: t.Size()}
	switch {
	case n.kind == reflect.Struct:
		return n, p.planFields(n, path)
	case n.kind == reflect.Array || n.kind == reflect.Slice:
		return n, p.planElements(n, path)
	case n.kind == reflect.String:
		n.least, n.varies = lengthSize, true
	case n.kind <= reflect.Float64 && n.kind != reflect.Uintptr:
		n.least = int(n.size)
	default:
		return nil, smallfmt.Errorf("%s: a level cannot hold a %v; use a slice, and build anything else from that with foretick.Local", path, n.kind)
	}
	p.lines = append(p.lines, path+" "+scalarName(n))
	return n, nil
}

// scalarName tells the int of a 32-bit build from that of others.
func scalarName(n *node) string {
	if (n.kind == reflect.Int || n.kind == reflect.Uint) && n.size == 4 {
		return n.kind.String() + "32"
	}
	return n.kind.String()
}

func (p *planner) planFields(n *node, path string) error {
	for i := range n.of.NumField() {
		declared := n.of.Field(i)
		field, err := p.plan(declared.Type, path+"."+declared.Name)
		if err != nil {
			return err
		}
		field.offset = declared.Offset
		n.fields = append(n.fields, field)
		n.least += field.least
		n.varies = n.varies || field.varies
	}
	return nil
}

func (p *planner) planElements(n *node, path string) (err error) {
	line := path + " slice"
	if n.kind == reflect.Array {
		n.length = n.of.Len()
		line = smallfmt.Sprintf("%s array of %d", path, n.length)
	}
	p.lines = append(p.lines, line)
	if n.element, err = p.plan(n.of.Elem(), path+"[0]"); err != nil {
		return err
	}
	if n.element.least == 0 {
		return smallfmt.Errorf("%s: its elements hold nothing; use a count", path)
	}
	n.least, n.varies = n.length*n.element.least, n.element.varies
	if n.kind == reflect.Slice {
		n.least, n.varies = lengthSize, true
	}
	return nil
}

// isByte reports whether the node's values are their own encoding.
func (n *node) isByte() bool { return n.kind == reflect.Uint8 || n.kind == reflect.Int8 }
