package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// Labels say which match a recording is of.
type Labels struct {
	Game    string            `json:"game"`
	Room    string            `json:"room,omitempty"`
	Notes   map[string]string `json:"notes,omitempty"`
	Started time.Time         `json:"started"`
}

// A header is the JSON at the start of a file.
type header struct {
	Labels
	TickRate         int64      `json:"tick_rate"`
	StepsPerTick     int64      `json:"steps_per_tick"`
	TicksPerSnapshot int64      `json:"ticks_per_snapshot"`
	Schema           []string   `json:"schema"`
	Input            typeInfo   `json:"input"`
	Kinds            []typeInfo `json:"kinds"`

	format int
}

// A structure describes the exact words of one of the game's types.
type typeInfo struct {
	Name   string  `json:"name"`
	Role   string  `json:"role,omitempty"`
	Words  int     `json:"words"`
	Fields []field `json:"fields,omitempty"`
}

type field struct {
	Name string  `json:"name"`
	Type string  `json:"type"`
	Word int     `json:"word"`
	Axis string  `json:"axis,omitempty"` // of the position: x and y span the ground, and z is up
	Turn float64 `json:"turn,omitempty"` // of an angle
	More int     `json:"more,omitempty"` // elements of its array that follow it, and are alike
}

func headerOf(game *rules.Game, options Options) header {
	h := header{
		Labels:   Labels{game.Name, options.Room, options.Notes, time.Now().UTC().Truncate(time.Millisecond)},
		TickRate: game.TickRate, StepsPerTick: game.StepsPerTick, TicksPerSnapshot: game.TicksPerSnapshot,
		Schema: game.Lines, Input: describe(game.Input, ""),
	}
	for _, kind := range game.Kinds {
		h.Kinds = append(h.Kinds, describeKind(kind, game.Role(kind)))
	}
	return h
}

// describeKind lists the fields of only the first cell of a grid's region.
func describeKind(kind *rules.Kind, role string) typeInfo {
	if kind.Grid == nil {
		return describe(kind.Plan, role)
	}
	s := describe(kind.Grid.Cell.Plan, role)
	s.Words *= cells.PerRegion
	return s
}

func (s *typeInfo) isGrid() bool { return strings.HasPrefix(s.Role, "Grid") }

func describe(plan *schema.Plan, role string) typeInfo {
	s, axes := typeInfo{Name: plan.Name, Role: role}, "xyz"
	if plan.Ground[1] == 2 {
		axes = "xzy"
	}
	wide := delta.IsWide(plan.Layouts[schema.Exact].Words)
	for _, leaf := range plan.Leaves {
		f := field{Name: leaf.Name, Type: leaf.Scalar.String(), Word: s.Words, Turn: leaf.Turn()}
		if i := slices.Index(plan.Axes, leaf); i >= 0 {
			f.Axis = axes[i : i+1]
		}
		switch last := len(s.Fields) - 1; {
		case last >= 0 && s.Fields[last].continuedBy(f):
			s.Fields[last].More++
		case !wide || f.Axis != "" || !isInLaterElement(f.Name):
			s.Fields = append(s.Fields, f)
		}
		s.Words += leaf.Words()
	}
	return s
}

// isInLaterElement reports whether a leaf lies past the first element of some array.
func isInLaterElement(name string) bool { return strings.Count(name, "[") > strings.Count(name, "[0]") }

// continuedBy reports whether next is the following element of f's array, and so needs no entry.
func (f field) continuedBy(next field) bool {
	array, isFirst := strings.CutSuffix(f.Name, "[0]")
	return isFirst && next.Axis == "" && next.Name == fmt.Sprintf("%s[%d]", array, f.More+1)
}

func (h *header) rates() clock.Rates {
	return clock.Rates{TickRate: h.TickRate, StepsPerTick: h.StepsPerTick, TicksPerSnapshot: h.TicksPerSnapshot}
}

// kind returns the kind with an index, or nil.
func (h *header) kind(index int64) *typeInfo {
	if uint64(index) >= uint64(len(h.Kinds)) {
		return nil
	}
	return &h.Kinds[index]
}

func (h *header) check() error {
	const mostPerSecond = 1 << 20
	for _, rate := range [...]int64{h.TickRate, h.StepsPerTick, h.TicksPerSnapshot} {
		if rate < 1 || rate > mostPerSecond {
			return errors.New("its header has no rates")
		}
	}
	for _, kind := range h.Kinds {
		if slices.ContainsFunc(kind.Fields, func(f field) bool { return f.Word < 0 || f.Word >= kind.Words }) {
			return fmt.Errorf("its header has a field outside the kind %q", kind.Name)
		}
	}
	return nil
}

// matches returns an error unless the recording is of a game with this schema.
func (h *header) matches(game *rules.Game) error {
	line := func(lines []string, i int) string {
		if i < len(lines) {
			return lines[i]
		}
		return "nothing more"
	}
	for i := range max(len(h.Schema), len(game.Lines)) {
		if recorded, given := line(h.Schema, i), line(game.Lines, i); recorded != given {
			return fmt.Errorf("%w: the recording has %q where the game has %q", ErrMismatch, recorded, given)
		}
	}
	return nil
}

func (h *header) marshal() ([]byte, error) {
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	if len(text) > maxHeader {
		return nil, fmt.Errorf("%w: its schema and notes take %d bytes, over the limit of %d", ErrOversized, len(text), maxHeader)
	}
	prefix := order.AppendUint32(order.AppendUint32([]byte(magic), Format), uint32(len(text)))
	return appendSum(append(prefix, text...)), nil
}

// read returns the header's size in the file.
func (h *header) read(in io.Reader, fileSize int64) (int64, error) {
	prefix := make([]byte, min(int64(prefixSize), fileSize))
	if _, err := io.ReadFull(in, prefix); err != nil {
		return 0, err
	}
	if fileSize == 0 {
		return 0, fmt.Errorf("%w: the file is empty", ErrNotRecording)
	}
	if n := min(len(prefix), len(magic)); string(prefix[:n]) != magic[:n] {
		return 0, ErrNotRecording
	}
	if len(prefix) < prefixSize {
		return 0, errCutOff
	}
	format, size := order.Uint32(prefix[len(magic):]), int64(order.Uint32(prefix[len(magic)+4:]))
	switch {
	case format > Format:
		return 0, fmt.Errorf("%w: it has format %d, and this version reads up to %d", ErrNewer, format, Format)
	case size > maxHeader:
		return 0, fmt.Errorf("%w: its header claims %d bytes, over the limit of %d", ErrOversized, size, maxHeader)
	case int64(prefixSize)+size+sumSize > fileSize:
		return 0, errCutOff
	}
	all := slices.Concat(prefix, make([]byte, size+sumSize))
	if _, err := io.ReadFull(in, all[prefixSize:]); err != nil {
		return 0, err
	}
	if !hasSum(all) {
		return 0, fmt.Errorf("%w: its header fails its checksum", ErrCorrupt)
	}
	h.format = int(format)
	if err := errors.Join(json.Unmarshal(all[prefixSize:len(all)-sumSize], h), h.check()); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return int64(len(all)), nil
}
