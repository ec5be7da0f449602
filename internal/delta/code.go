package delta

import "github.com/foretick/foretick/internal/bits"

// A model says how to code a word in one context.
type model struct {
	predictor
	shape, shift uint8
}

// A table holds a word's model for each context.
type table [contexts]model

const (
	// The first ownTables words have a table each. Later words share two: one
	// for the smooth and one for the rest.
	ownTables = 32

	maxCodeBits = 300 * 8
)

// A Code turns states into bits and back. It is immutable.
type Code struct {
	fields   []Field
	words    []word
	wrapping []int   // the words that have a modulus
	zeros    []int64 // the base of a state that has none
	tables   []table
}

// A word is what the inner loops need of a field.
type word struct {
	turn
	table *table
}

// NewCode returns the starting code, which both sides know.
func NewCode(fields []Field) *Code {
	c := &Code{fields: fields, words: make([]word, 0, len(fields)), zeros: make([]int64, len(fields)), tables: make([]table, tableCount(fields))}
	for i, f := range fields {
		c.words = append(c.words, word{turnOf(f.Modulus), &c.tables[tableIndex(f, i)]})
		if f.Modulus != 0 {
			c.wrapping = append(c.wrapping, i)
		}
	}
	for cell := range len(c.tables) * contexts {
		*c.model(cell) = startingModel(fields, cell)
	}
	return c
}

func tableCount(fields []Field) int {
	if len(fields) > ownTables {
		return ownTables + 2
	}
	return len(fields)
}

func tableIndex(f Field, word int) int {
	switch {
	case word < ownTables:
		return word
	case f.Smooth:
		return ownTables + 1
	}
	return ownTables
}

// model returns the model in a cell. Cells number the contexts of each table
// in turn.
func (c *Code) model(cell int) *model { return &c.tables[cell/contexts][cell%contexts] }

// startingModel expects a still word to stay so, and errors of about the bend.
func startingModel(fields []Field, cell int) model {
	const peaked, mostlyZero, broad = 5, 3, 10 // shapes
	index, context := cell/contexts, cell%contexts
	smooth := index > ownTables || index < ownTables && fields[index].Smooth
	bend := uint8(context % bendClasses)
	switch {
	case context == contextStill, context == contextCold && !smooth:
		return model{}
	case context == contextFull && smooth:
		return model{hold, broad, 8}
	case context == contextCold:
		return model{hold, broad, 1}
	case context == contextFull, !smooth && bend > 0:
		return model{hold, mostlyZero, 1}
	case !smooth:
		return model{linear, mostlyZero, 1}
	}
	return model{averaged, peaked, max(bend, 3) - 2}
}

// Write writes the code itself, as its differences from the starting code. It
// takes at most 300 bytes.
func (c *Code) Write(w *bits.Writer) {
	next := 0
	for cell := range len(c.tables) * contexts {
		m := *c.model(cell)
		if m == startingModel(c.fields, cell) {
			continue
		}
		w.Uint(uint64(cell-next+1), 1)
		w.Write(uint64(m.index()), 3)
		w.Write(uint64(m.shape), 4)
		w.Uint(uint64(m.shift), 1)
		next = cell + 1
	}
	w.Uint(0, 1)
}

// ReadCode reads what Write wrote for the same fields. On garbage it may fail
// r, but still returns a code that is safe to use.
func ReadCode(r *bits.Reader, fields []Field) *Code {
	c, left := NewCode(fields), r.Left()
	for next := 0; ; {
		step := r.Count(1, len(c.tables)*contexts-next)
		if step == 0 {
			break
		}
		next += step
		*c.model(next - 1) = model{predictors[r.Read(3)], uint8(r.Read(4)), uint8(r.Count(1, maxShift))}
	}
	if r.Failed() || left-r.Left() > maxCodeBits {
		r.Fail()
		return NewCode(fields)
	}
	return c
}
