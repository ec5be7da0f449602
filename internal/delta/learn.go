package delta

import (
	"cmp"
	"math"
	"slices"

	"github.com/foretick/foretick/internal/bits"
)

const (
	// The code is reviewed after firstReview states, and then at doubling
	// intervals up to lastReview. From then on each review halves the counts.
	firstReview = 64
	lastReview  = 4096

	modelBits = 16 // roughly what it takes to send one model
	patchBits = 7  // and to escape and place a patch

	// A new code must save this share of the bits, or random variation would keep producing new codes.
	minSaving = 0.01
)

// A histogram counts misses by size: their symbol before a model's own shift.
type histogram [66]float32

// A Learner fits codes to the states that it observes.
type Learner struct {
	start    *Code
	counts   [][]histogram // by cell and predictor; most cells never occur, and have none
	observed int           // since the last review
	interval int

	// Scratch space for a review.
	choices []choice
	draft   *Code
	sized   bits.Writer
}

// A choice is a cell whose model differs from the starting one.
type choice struct {
	cell int
	gain float32 // in bits, over the starting model
}

// NewLearner returns a learner that has observed nothing.
func NewLearner(fields []Field) *Learner {
	cells := tableCount(fields) * contexts
	l := &Learner{
		start: NewCode(fields), draft: NewCode(fields), interval: firstReview,
		counts: make([][]histogram, cells), choices: make([]choice, 0, cells),
	}
	l.sized.Bytes(make([]byte, 4*cells)) // grown now, so that no review allocates
	return l
}

// Observe records a state that was sent.
func (l *Learner) Observe(now []int64, bases []Base) {
	var h baselines
	h.init(bases, l.start.zeros)
	l.observed++
	moving, count := h.moving(), len(l.start.words)
	for i := 0; i < count; i++ {
		if IsWide(count) { // Its other words use no model.
			if i = moving.next(i); i == count {
				break
			}
		}
		word := &l.start.words[i]
		near, far := h.slopes(i)
		line, bend := h.motion(word.shortWay(near), word.shortWay(far))
		context, excess := classify(line, bend)
		if near|far == 0 {
			context = h.still
		}
		cell := tableIndex(l.start.fields[i], i)*contexts + int(context)
		if l.counts[cell] == nil {
			l.counts[cell] = make([]histogram, candidates(cell))
		}
		for p, predictor := range predictors[:len(l.counts[cell])] {
			miss := bits.Zigzag(word.shortWay(now[i] - h.newest[i] - predictor.move(line, bend)))
			l.counts[cell][p][symbolOf(miss, excess)]++
		}
	}
}

// candidates returns how many predictors are worth trying in a cell.
func candidates(cell int) int {
	if context := cell % contexts; context == contextStill || context >= contextCold {
		return 1
	}
	return len(predictors)
}

// Propose returns a code that would have saved, on the states observed lately,
// well over what it takes to send it in place of current. Otherwise, and
// nearly always at once, it returns nil.
func (l *Learner) Propose(current *Code) *Code {
	if l.observed < l.interval {
		return nil
	}
	l.fit(current)
	before, after := l.total(current), l.total(l.draft)
	l.observed = 0
	if l.interval < lastReview {
		l.interval *= 2
	} else {
		l.forget()
	}
	if before-after < minSaving*before+2*float32(l.draftBits()) {
		return nil
	}
	better := NewCode(l.draft.fields)
	copy(better.tables, l.draft.tables)
	return better
}

// fit makes the draft the best code that is small enough to send.
func (l *Learner) fit(current *Code) {
	l.choices = l.choices[:0]
	for cell := range l.counts {
		start, kept := *l.start.model(cell), *current.model(cell)
		best := kept // a context that did not occur lately keeps its learned model
		if l.counts[cell] != nil {
			if fitted := l.bestModel(cell); l.cost(cell, kept)-l.cost(cell, fitted) >= modelBits {
				best = fitted
			}
		}
		*l.draft.model(cell) = best
		if best != start {
			l.choices = append(l.choices, choice{cell, l.cost(cell, start) - l.cost(cell, best)})
		}
	}
	slices.SortFunc(l.choices, func(a, b choice) int { return cmp.Compare(a.gain, b.gain) })
	for rest := l.choices; l.draftBits() > maxCodeBits; {
		drop := 1 + (l.draftBits()-maxCodeBits)/(2*modelBits)
		for _, c := range rest[:drop] {
			*l.draft.model(c.cell) = *l.start.model(c.cell)
		}
		rest = rest[drop:]
	}
}

func (l *Learner) draftBits() int {
	l.sized.Reset()
	l.draft.Write(&l.sized)
	return l.sized.Len()
}

// bestModel takes the predictor with the shortest misses, and then the shape
// and shift that suit those.
func (l *Learner) bestModel(cell int) model {
	var best model
	least := float32(math.MaxFloat32)
	for p := range candidates(cell) {
		var length float32
		for symbol, n := range &l.counts[cell][p] {
			length += n * float32(symbol)
		}
		if length < least {
			least, best.predictor = length, predictors[p]
		}
	}
	used := l.counts[cell][best.index()].used()
	least = used.cost(silent, 0)
	for shift := max(len(used)-2*symbols, 0); shift < min(len(used)-1, maxShift+1); shift++ {
		for shape := uint(silent + 1); shape < shapes; shape++ {
			if cost := used.cost(shape, uint(shift)); cost < least {
				least, best.shape, best.shift = cost, uint8(shape), uint8(shift)
			}
		}
	}
	return best
}

// usedCounts is a histogram without its trailing zeros.
type usedCounts []float32

func (h *histogram) used() usedCounts {
	n := len(h)
	for n > 0 && h[n-1] == 0 {
		n--
	}
	return h[:n]
}

// cost returns about how many bits the counted misses would take.
func (u usedCounts) cost(shape, shift uint) (total float32) {
	for size, n := range u {
		if n == 0 {
			continue
		}
		miss := uint64(min(size, 1)) // the least that has this size
		if size > 1 {
			miss += 1 << (size - 2)
		}
		symbol, patch := symbolOf(miss, shift), uint(0)
		if !expresses(shape, symbol) {
			symbol, patch = 0, patchBits+longBits(miss-1)
		}
		total += n * float32(prefixes[shape][symbol].length()+extraBits(symbol, shift)+patch)
	}
	return total
}

func (l *Learner) cost(cell int, m model) float32 {
	if l.counts[cell] == nil {
		return 0
	}
	p := min(m.index(), candidates(cell)-1)
	return l.counts[cell][p].used().cost(uint(m.shape), uint(m.shift))
}

func (l *Learner) total(c *Code) (sum float32) {
	for cell := range l.counts {
		sum += l.cost(cell, *c.model(cell))
	}
	return sum
}

// forget halves the counts, so that a change in the game soon outweighs them.
func (l *Learner) forget() {
	for cell := range l.counts {
		for p := range l.counts[cell] {
			for symbol, n := range &l.counts[cell][p] {
				if n < 1.0/16 { // or it would decay into slow subnormals
					n = 0
				}
				l.counts[cell][p][symbol] = n / 2
			}
		}
	}
}
