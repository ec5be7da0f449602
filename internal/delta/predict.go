package delta

import "github.com/foretick/foretick/internal/bits"

// A context is a speed class times bendClasses plus a bend class, or one of
// the two for a word whose motion is unknown.
const (
	bendClasses  = 8
	speedClasses = 4
	contextStill = 0
	contextCold  = speedClasses * bendClasses // no two recent bases
	contextFull  = contextCold + 1            // no bases
	contexts     = contextFull + 1

	maxSpan = 64 // snapshots; motion over a longer time says nothing of now
)

// reciprocals holds 2^16/n, rounded.
var reciprocals = func() (table [2*maxSpan + 1]int64) {
	for n := 1; n < len(table); n++ {
		table[n] = int64((1<<16 + n/2) / n)
	}
	return table
}()

// A history is a list of bases made regular: it always gives two slopes,
// newest-older and from-to, which are equal or zero when bases are lacking.
type history struct {
	newest, older, from, to []int64
	nearScale, farScale     int64 // from each slope to a move, in 4096ths
	curve                   int64 // from a bend to a parabola's extra move, in 16ths
	still                   uint  // the context of a word with neither slope
}

func (h *history) init(bases []Base, zeros []int64) {
	h.newest, h.still = zeros, contextFull
	if len(bases) > 0 {
		h.newest, h.still = bases[0].Words, contextCold
	}
	h.older, h.from, h.to = h.newest, h.newest, h.newest
	if len(bases) < 2 || !recent(bases[0].Age) || !recent(bases[1].Age-bases[0].Age) {
		return
	}
	age, near := bases[0].Age, bases[1].Age-bases[0].Age
	h.older, h.to, h.still = bases[1].Words, bases[1].Words, contextStill
	h.nearScale = int64(age) * reciprocals[near] >> 4
	h.farScale = h.nearScale
	if len(bases) < 3 || !recent(bases[2].Age-bases[1].Age) {
		return
	}
	far := bases[2].Age - bases[1].Age
	h.from, h.to = h.older, bases[2].Words
	h.farScale = int64(age) * reciprocals[far] >> 4
	h.curve = int64(age+near) * reciprocals[near+far] >> 12
}

func recent(span int) bool { return uint(span-1) < maxSpan }

// slopes returns the last two changes of word i.
func (h *history) slopes(f Field, i int) (near, far int64) {
	near, far = h.newest[i]-h.older[i], h.from[i]-h.to[i]
	if f.Modulus != 0 {
		return f.shortWay(near), f.shortWay(far)
	}
	return near, far
}

// motion returns, in 16ths, the move since the newest base at the latest
// speed, and how much more that is than at the speed before.
func (h *history) motion(near, far int64) (line, bend int64) {
	line = near * h.nearScale >> 8
	return line, line - far*h.farScale>>8
}

// classify returns the context of a motion, and by how many bits its bend
// exceeds the top class. Errors are taken to be that much larger too, so one
// model serves every scale.
func classify(line, bend int64) (context, excess uint) {
	size := bitLength((bits.Zigzag(bend) + 16) >> 5)
	class := min(size, bendClasses-1)
	return uint(speedClass[bitLength(bits.Zigzag(line))]) + class, size - class
}

// speedClass is indexed by the length of a zigzagged line: the classes are
// moves of 0, under 4, under 32, and more.
var speedClass = func() (table [65]uint8) {
	for n := range table {
		table[n] = bendClasses * uint8(min(n, 1)+min(n/8, 1)+min(n/11, 1))
	}
	return table
}()

// A predictor weighs a line, a bend and a parabola's extra move, in quarters.
type predictor struct{ line, bend, curve int8 }

const (
	hold   = 0
	linear = 1
)

var predictors = [8]predictor{
	hold:                {},
	linear:              {line: 4},
	{line: 4, bend: -2}, // the mean of both speeds, which halves rounding noise
	{line: 4, curve: 4},
	{line: 4, curve: 2},
	{line: 3, bend: -1},
	{line: 2, bend: -1},
	{line: 3},
}

func (p predictor) move(h *history, line, bend int64) int64 {
	return (line*int64(p.line) + bend*(int64(p.bend)*16+int64(p.curve)*h.curve)>>4 + 32) >> 6
}

// predict returns how far word i should have moved since the newest base, and
// how the error is written.
func (c *Code) predict(h *history, i int) (move int64, shape, shift uint) {
	f, table := c.fields[i], c.tableOf(i)
	near, far := h.slopes(f, i)
	if near|far == 0 {
		m := table[h.still]
		return 0, uint(m.shape), uint(m.shift)
	}
	line, bend := h.motion(near, far)
	context, excess := classify(line, bend)
	m := table[context]
	move = predictors[m.predictor%8].move(h, line, bend)
	return f.limit(move), uint(m.shape), min(uint(m.shift)+excess, maxShift)
}

// limit keeps a predicted move within half a turn.
func (f Field) limit(move int64) int64 {
	if f.Modulus != 0 {
		return min(max(move, -(f.Modulus>>1)), (f.Modulus-1)>>1)
	}
	return move
}

// shortWay brings a difference of up to a turn within half a turn.
func (f Field) shortWay(d int64) int64 {
	if d > (f.Modulus-1)>>1 {
		d -= f.Modulus
	}
	if d < -(f.Modulus >> 1) {
		d += f.Modulus
	}
	return d
}

// miss returns the zigzagged error of predicting now as base plus move.
func (f Field) miss(now, base, move int64) uint64 {
	if f.Modulus != 0 {
		return bits.Zigzag(f.shortWay(f.shortWay(now-base) - move))
	}
	return bits.Zigzag(now - base - move)
}

// add returns base plus move. Only garbage moves more than a turn, and gets 0.
func (f Field) add(base, move int64) int64 {
	sum := base + move
	if f.Modulus == 0 || uint64(sum) < uint64(f.Modulus) {
		return sum
	}
	if move < 0 {
		sum += f.Modulus
	} else {
		sum -= f.Modulus
	}
	if uint64(sum) >= uint64(f.Modulus) {
		return 0
	}
	return sum
}
