package protocol

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const exactLevel = 3

// A leaf's value is a string, or else a float64.
type leaf struct {
	path, goType string
	options      map[string]string
	element      int // in its array
	listSize     int // of the list whose length it is
}

func (l leaf) has(option string) bool { _, ok := l.options[option]; return ok }
func (l leaf) isFloat() bool          { return strings.HasPrefix(l.goType, "float") }

func (l leaf) number(option string, otherwise float64) float64 {
	if v, err := strconv.ParseFloat(l.options[option], 64); err == nil {
		return v
	}
	return otherwise
}

type kind struct {
	role, name string
	leaves     []leaf
	layouts    [4]*layout
}

// A schema is all that the client knows of a game. It reads the game's lines, whose
// arrays must hold leaves.
type schema struct {
	lines              []string
	rate, steps, every int64
	input              *layout
	kinds              []*kind
	shares             bool
}

func newSchema(text string) *schema {
	s := &schema{lines: strings.Split(text, "\n")}
	if _, err := fmt.Sscanf(s.lines[1], "%d ticks a second, %d steps a tick, a snapshot every %d", &s.rate, &s.steps, &s.every); err != nil {
		panic(err)
	}
	input := &kind{role: "Input"}
	k, count := input, 1
	for _, line := range s.lines[3:] {
		switch words := strings.Fields(line); {
		case !strings.Contains(words[0], "."):
			k = &kind{role: words[0], name: words[len(words)-1]}
			s.kinds, s.shares = append(s.kinds, k), s.shares || k.role == "Ownerless" || k.role == "Member"
		case words[1] == "array":
			count, _ = strconv.Atoi(words[3])
		default:
			k.add(words, count)
			count = 1
		}
	}
	s.input = newLayout(input, 0)
	for _, k := range s.kinds {
		for level := range k.layouts {
			k.layouts[level] = newLayout(k, level)
		}
		if exact := k.layouts[exactLevel]; k.role == "Member" {
			exact.fields = append(append(exact.fields, field{}), s.input.fields...)
		}
	}
	return s
}

func (k *kind) add(words []string, count int) {
	l := leaf{path: strings.TrimSuffix(words[0], "[0]"), goType: words[1], options: map[string]string{}}
	for option := range strings.SplitSeq(strings.Join(words[2:], ""), ",") {
		name, value, _ := strings.Cut(option, "=")
		l.options[name] = value
	}
	for l.element = 0; l.element < count; l.element++ {
		k.leaves = append(k.leaves, l)
	}
}

func (s *schema) kindNumber(name string) int {
	return slices.IndexFunc(s.kinds, func(k *kind) bool { return k.name == name })
}

func (s *schema) layoutID(number, level int64) int64 {
	layouts := s.kinds[number].layouts
	for level != exactLevel && level > 0 && len(layouts[level].slots) == len(layouts[level-1].slots) {
		level--
	}
	return 4*number + level
}

// A value is an entity, an event or a message.
type value struct {
	kind   string
	leaves []any
}

func (s *schema) encode(v value) []byte {
	var w writer
	number := s.kindNumber(v.kind)
	l := s.kinds[number].layouts[0]
	w.uint(2, int64(number))
	l.writePlain(&w, l.pack(v.leaves))
	return w.data
}

func (s *schema) readValue(r *reader) value {
	k := s.kinds[r.uint(2)]
	return value{k.name, k.layouts[0].unpack(k.layouts[0].readPlain(r))}
}
