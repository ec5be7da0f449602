package schema

import (
	mathbits "math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
)

// A Layout maps a struct to the words that one Level holds of it.
type Layout struct {
	Plan   *Plan
	Words  int
	Fields []delta.Field // for each word
	Names  []string      // the leaf of each word

	slots   []slot
	hidden  []slot  // the leaves that this level lacks
	listed  []*slot // the slots that lie in a list
	texts   []*slot
	axes    []*slot
	rides   *slot
	relayed int     // how many words follow the struct's own
	zero    []int64 // enough zero words for any hidden slot
}

func newLayout(p *Plan, level Level) *Layout {
	n := len(p.Leaves)
	l := &Layout{Plan: p, slots: make([]slot, 0, n), Fields: make([]delta.Field, 0, n), Names: make([]string, 0, n)}
	for _, leaf := range p.Leaves {
		if leaf.level > level {
			l.hide(newSlot(leaf, true))
		} else {
			l.add(newSlot(leaf, level == Exact))
		}
	}
	slotOf := make(map[*Leaf]*slot, len(l.slots))
	for i := range l.slots {
		slotOf[l.slots[i].Leaf] = &l.slots[i]
	}
	for i := range l.slots {
		s := &l.slots[i]
		s.velocitySlot = slotOf[s.velocity]
		if s.form == text {
			l.texts = append(l.texts, s)
		}
		// A prediction must be exact past the end of a list too.
		if s.count != nil && level != Exact {
			s.countSlot = slotOf[s.count]
			l.listed = append(l.listed, s)
		}
	}
	// The length of a list within a list comes before its elements.
	slices.SortStableFunc(l.listed, func(a, b *slot) int { return a.depth() - b.depth() })
	l.rides = slotOf[p.Rides]
	for _, leaf := range p.Axes {
		l.axes = append(l.axes, slotOf[leaf])
	}
	return l
}

func (l *Layout) hide(s slot) {
	l.hidden = append(l.hidden, s)
	if len(l.zero) < s.Words() {
		l.zero = make([]int64, s.Words())
	}
}

func (l *Layout) add(s slot) {
	s.word = l.Words
	l.slots = append(l.slots, s)
	l.Words += s.Words()
	field := delta.Field{Smooth: s.Scalar.IsFloat()}
	if s.form == angle || s.Scalar == Bool {
		field.Modulus = s.hi + 1
	}
	for range s.Words() {
		l.Fields = append(l.Fields, field)
		l.Names = append(l.Names, s.Name)
	}
}

// Pack rounds and clamps the struct at p into words.
func (l *Layout) Pack(p unsafe.Pointer, words []int64) {
	for i := range l.slots {
		// Most of an exact state is such floats, and each step packs one.
		if s := &l.slots[i]; s.plain32 {
			words[s.word] = int64(order32(*(*int32)(unsafe.Add(p, s.Offset))))
		} else {
			s.pack(p, words)
		}
	}
	l.clearUnused(words)
}

func (l *Layout) clearUnused(words []int64) {
	for _, s := range l.listed {
		if s.unused(words) {
			clear(words[s.word : s.word+s.Words()])
		}
	}
}

// Unpack sets the struct at p from words. Fields that the level lacks are zeroed.
func (l *Layout) Unpack(words []int64, p unsafe.Pointer) {
	for i := range l.slots {
		l.slots[i].unpack(words, p)
	}
	l.zeroHidden(p)
}

func (l *Layout) zeroHidden(p unsafe.Pointer) {
	for i := range l.hidden {
		l.hidden[i].unpack(l.zero, p)
	}
}

// Clamp brings words that came from the network within their fields' limits.
func (l *Layout) Clamp(words []int64) {
	for i := range l.slots {
		s := &l.slots[i]
		words[s.word] = s.clamp(words[s.word])
	}
	l.clearUnused(words)
}

// Tagged returns the words whose leaves have the given option.
func (l *Layout) Tagged(option string) []int {
	var words []int
	for _, s := range l.slots {
		for i := 0; i < s.Words() && s.tag.has(option); i++ {
			words = append(words, s.word+i)
		}
	}
	return words
}

// WordsOfType returns the words whose leaves have the Go type t.
func (l *Layout) WordsOfType(t reflect.Type) []int {
	var words []int
	for _, s := range l.slots {
		if s.Type == t {
			words = append(words, s.word)
		}
	}
	return words
}

// Write sends words on their own, without delta compression. Lists come
// last, so that their lengths are known by then.
func (l *Layout) Write(w *bits.Writer, words []int64) {
	for i := range l.slots {
		if s := &l.slots[i]; s.countSlot == nil {
			s.write(w, words)
		}
	}
	for _, s := range l.listed {
		if !s.unused(words) {
			s.write(w, words)
		}
	}
}

// Read undoes Write, and clamps what it reads.
func (l *Layout) Read(r *bits.Reader, words []int64) {
	clear(words)
	for i := range l.slots {
		if s := &l.slots[i]; s.countSlot == nil {
			s.read(r, words)
		}
	}
	for _, s := range l.listed {
		if !s.unused(words) {
			s.read(r, words)
		}
	}
}

// MaxWritten returns the most bytes that Write takes.
func (l *Layout) MaxWritten() int {
	n := 0
	for _, s := range l.slots {
		n += int(s.width()) + 8*s.MaxLen
	}
	return (n + 7) / 8
}

func (s *slot) width() uint { return uint(mathbits.Len64(uint64(s.hi - s.lo))) }

func (s *slot) write(w *bits.Writer, words []int64) {
	// Clamped, since a list's unused length may lie outside its limits.
	w.Write(uint64(s.clamp(words[s.word])-s.lo), s.width())
	if s.form == text {
		w.Bytes(textBytes(words[s.word : s.word+s.Words()])[:words[s.word]])
	}
}

func (s *slot) read(r *bits.Reader, words []int64) {
	words[s.word] = s.clamp(s.lo + int64(r.Read(s.width())))
	if s.form == text {
		r.Bytes(textBytes(words[s.word : s.word+s.Words()])[:words[s.word]])
	}
}
