package replay

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/util/motioncsv"
)

// WriteMotion writes CSV with the columns tick, id, x, y, z and yaw: a row for each
// entity at each tick, as the motion benchmarks read it. It takes the named kinds or,
// with none, all that have a position.
//
// Ticks count from 0, and ids from 1 in order of appearance. A position is the fields
// tagged position, or else those named X, Y and Z; x and y span the ground. Yaw, in
// radians from 0 to 2π, is a field named Yaw, the first angle, or the way last moved.
func (r *Recording) WriteMotion(w io.Writer, kinds ...string) error {
	poses, err := r.header.poses(kinds)
	if err != nil {
		return err
	}
	m := motionWriter{world: newWorld(&r.header), poses: poses, out: bufio.NewWriter(w), known: map[*entity]bool{}}
	_, _ = m.out.WriteString(motioncsv.Header + "\n") // the writer keeps its first error
	if err := r.each(m.apply); err != nil {
		return err
	}
	return m.out.Flush()
}

// A pose is the fields that place an entity. Any but x and y may be nil.
type pose struct{ x, y, z, yaw *field }

// poses returns one for each kind, or nil where it is left out.
func (h *header) poses(wanted []string) ([]*pose, error) {
	poses := make([]*pose, len(h.Kinds))
	var placed []string
	for i, kind := range h.Kinds {
		if p := kind.pose(); p != nil && kind.Role != "Event" && kind.Role != "Message" && !kind.isGrid() {
			placed = append(placed, kind.Name)
			if len(wanted) == 0 || containsFold(wanted, kind.Name) {
				poses[i] = p
			}
		}
	}
	if len(placed) == 0 {
		return nil, errors.New("no kind of this game has a position: tag one with position, or name its fields X and Y")
	}
	for _, name := range wanted {
		if !containsFold(placed, name) {
			return nil, fmt.Errorf("no kind named %q has a position; these do: %q", name, placed)
		}
	}
	return poses, nil
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func (s *typeInfo) pose() *pose {
	first := func(is func(f field) bool) *field {
		if i := slices.IndexFunc(s.Fields, func(f field) bool { return strings.HasPrefix(f.Type, "float") && is(f) }); i >= 0 {
			return &s.Fields[i]
		}
		return nil
	}
	named := func(name string) *field {
		return first(func(f field) bool { return strings.HasSuffix(strings.ToLower(f.Name), "."+name) })
	}
	axis := func(name string) *field { return first(func(f field) bool { return f.Axis == name }) }
	if axis("x") == nil {
		axis = named
	}
	p := &pose{axis("x"), axis("y"), axis("z"), cmp.Or(named("yaw"), first(func(f field) bool { return f.Turn > 0 }))}
	if p.x == nil || p.y == nil {
		return nil
	}
	return p
}

func (f *field) value(state []int64) float64 {
	switch {
	case f == nil:
		return 0
	case f.Type == schema.Float32.String():
		return schema.Float32.Float(state[f.Word])
	}
	return schema.Float64.Float(state[f.Word])
}

// append writes the field's value with all the digits that it needs.
func (f *field) append(row []byte, state []int64) []byte {
	size := 64
	if f != nil && f.Type == schema.Float32.String() {
		size = 32
	}
	return strconv.AppendFloat(append(row, ','), f.value(state), 'f', -1, size)
}

// A motionWriter writes the rows of each tick.
type motionWriter struct {
	world  *world
	poses  []*pose
	out    *bufio.Writer
	known  map[*entity]bool
	moving []track // by number
	count  int64
	row    []byte
}

type track struct {
	*entity
	id, number    int64
	x, y, heading float64
}

func (m *motionWriter) apply(r journal.Record) error {
	if err := m.world.apply(r); err != nil || r.Type != journal.Tick {
		return err
	}
	m.moving = slices.DeleteFunc(m.moving, func(t track) bool {
		gone := m.world.entities[t.id] != t.entity
		if gone {
			delete(m.known, t.entity)
		}
		return gone
	})
	for _, c := range m.world.changes {
		if e := m.world.entities[c.id]; e != nil && m.poses[e.kind] != nil && !m.known[e] {
			p := m.poses[e.kind]
			m.count++
			m.known[e] = true
			m.moving = append(m.moving, track{entity: e, id: c.id, number: m.count, x: p.x.value(e.state), y: p.y.value(e.state)})
		}
	}
	m.world.clearChanges()
	for i := range m.moving {
		if err := m.write(&m.moving[i]); err != nil {
			return err
		}
	}
	return nil
}

func (m *motionWriter) write(t *track) error {
	p := m.poses[t.kind]
	x, y := p.x.value(t.state), p.y.value(t.state)
	if p.yaw != nil {
		t.heading = p.yaw.value(t.state) * (2 * math.Pi / cmp.Or(p.yaw.Turn, 2*math.Pi))
	} else if x != t.x || y != t.y {
		t.heading = math.Atan2(y-t.y, x-t.x)
		t.x, t.y = x, y
	}
	row := strconv.AppendInt(append(strconv.AppendInt(m.row[:0], m.world.tick-1, 10), ','), t.number, 10)
	row = p.z.append(p.y.append(p.x.append(row, t.state), t.state), t.state)
	// Rounded down, so that it stays under a full turn.
	yaw := math.Floor(math.Mod(math.Mod(t.heading, 2*math.Pi)+2*math.Pi, 2*math.Pi)*1e6) / 1e6
	m.row = append(strconv.AppendFloat(append(row, ','), yaw, 'f', -1, 64), '\n')
	_, err := m.out.Write(m.row)
	return err
}
