// Package delta codes the state of an entity, a vector of words, against
// earlier states that the receiver already has.
package delta

import "github.com/foretick/foretick/internal/bits"

// A Field describes one word of a state.
type Field struct {
	Modulus int64 // the word is in [0, Modulus) and wraps; 0 allows any int64
	Smooth  bool  // the word stands for a float
}

// MaxBases is the most earlier states that a code draws on.
const MaxBases = 3

// A Base is an earlier state that both sides have.
type Base struct {
	Words []int64
	Age   int // in snapshots: at least 1, and rising through a slice of bases
}

// A Code turns states into bits and back. It is immutable.
type Code struct{ fields []Field }

// NewCode returns the starting code, which both sides know.
func NewCode(fields []Field) *Code { return &Code{fields} }

func guess(bases []Base, i int) int64 {
	if len(bases) == 0 {
		return 0
	}
	return bases[0].Words[i]
}

// Encode writes now, in full if there are no bases.
func (c *Code) Encode(w *bits.Writer, now []int64, bases []Base) {
	for i := range c.fields {
		w.Int(now[i]-guess(bases, i), 0)
	}
}

// Decode reads into now what Encode wrote with the same bases.
func (c *Code) Decode(r *bits.Reader, now []int64, bases []Base) {
	for i, f := range c.fields {
		now[i] = guess(bases, i) + r.Int(0)
		if f.Modulus != 0 && uint64(now[i]) >= uint64(f.Modulus) {
			now[i] = 0
			r.Fail()
		}
	}
}

// Measure adds the bits that Encode spends on each word to cost.
func (c *Code) Measure(cost []float64, now []int64, bases []Base) {
	for i := range c.fields {
		var w bits.Writer
		w.Int(now[i]-guess(bases, i), 0)
		cost[i] += float64(w.Len())
	}
}

// Write writes the code itself.
func (c *Code) Write(*bits.Writer) {}

// ReadCode reads what Write wrote.
func ReadCode(_ *bits.Reader, fields []Field) *Code { return NewCode(fields) }

// MaxBits returns the most bits that Encode takes if word i always fits
// widths[i] bits as a signed number.
func MaxBits(_ []Field, widths []uint) int {
	total := 0
	for _, width := range widths {
		total += 2*int(width) + 3
	}
	return total
}

// A Learner fits codes to the states that it observes.
type Learner struct{}

// NewLearner returns a learner that has observed nothing.
func NewLearner([]Field) *Learner { return &Learner{} }

// Observe records one state that was sent.
func (l *Learner) Observe([]int64, []Base) {}

// Propose returns a code that is worth sending in place of current, or nil.
func (l *Learner) Propose(*Code) *Code { return nil }
