package delta

import "github.com/foretick/foretick/internal/bits"

// Most words of a wide state rest. So only its moving words have symbols, and every other
// change is written in runs of consecutive words. An unchanged word takes no bits.
const (
	// maxNarrow is the most words of a state that is not wide. Such a state always fits a packet.
	maxNarrow = 64
	// MaxWordBytes bounds what one word adds to a wide state.
	MaxWordBytes = 32
	// With more moving words than this, the encoder also tries a state without their motion.
	// They may have changed once, all together, and then each would take bits for nothing.
	manyMoving = 16
	// firstLength is the expected length in bits of the first miss in a run.
	firstLength = 5
)

// IsWide reports whether a state of that many words is coded and stored by its changes.
func IsWide(words int) bool { return words > maxNarrow }

// NextChange returns the first index from i on at which a and b differ, or their length.
func NextChange(a, b []int64, i int) int {
	const block = 16 // words that are compared as memory
	for i+block <= len(a) && a[i] == b[i] && *(*[block]int64)(a[i:]) == *(*[block]int64)(b[i:]) {
		i += block
	}
	for i < len(a) && a[i] == b[i] {
		i++
	}
	return i
}

// ChangedRuns calls f for each longest range of indexes at which a and b differ.
func ChangedRuns(a, b []int64, f func(first, end int)) {
	for first := NextChange(a, b, 0); first < len(a); {
		end := first + 1
		for end < len(a) && a[end] != b[end] {
			end++
		}
		f(first, end)
		first = NextChange(a, b, end)
	}
}

// A movingWords steps through the words that have a slope.
type movingWords struct {
	*baselines
	near, far int // the next word with each slope
}

func (h *baselines) moving() movingWords {
	if h.still != contextStill {
		return movingWords{h, len(h.newest), len(h.newest)}
	}
	return movingWords{h, -1, -1}
}

// next returns the first moving word from i on, or the number of words. i must not go back.
func (m *movingWords) next(i int) int {
	if m.near < i {
		m.near = NextChange(m.newest, m.older, i)
	}
	if m.far < i {
		m.far = NextChange(m.from, m.to, i)
	}
	return min(m.near, m.far)
}

// predict returns the guess for a moving word, and how its error is written.
func (c *Code) predict(h *baselines, i int) (guess int64, shape, shift uint) {
	word := &c.words[i]
	near, far := h.slopes(i)
	line, bend := h.motion(word.shortWay(near), word.shortWay(far))
	context, excess := classify(line, bend)
	m := &word.table[context]
	return h.newest[i] + m.move(line, bend), uint(m.shape), min(uint(m.shift)+excess, maxShift)
}

func (c *Code) encodeWide(w *bits.Writer, now []int64, bases []Base, spent bitCounts) {
	start := w.Len()
	if c.writeWide(w, now, bases, true, spent) <= manyMoving {
		return
	}
	withMotion := w.Len()
	c.writeWide(w, now, bases, false, nil)
	if w.Len()-withMotion >= withMotion-start {
		w.Truncate(withMotion)
		return
	}
	w.Truncate(start)
	clear(spent)
	c.writeWide(w, now, bases, false, spent)
}

// writeWide returns how many words were moving.
func (c *Code) writeWide(w *bits.Writer, now []int64, bases []Base, motion bool, spent bitCounts) (count int) {
	e := encoding{now: now, spent: spent}
	e.init(bases, c.zeros)
	if e.still == contextStill && !w.Bool(motion) {
		e.init(bases[:1], c.zeros)
	}
	moving := e.moving()
	for i := moving.next(0); i < len(now); i = moving.next(i + 1) {
		guess, shape, shift := c.predict(&e.baselines, i)
		miss := bits.Zigzag(c.words[i].shortWay(now[i] - guess))
		symbol := symbolOf(miss, shift)
		if !expresses(shape, symbol) {
			symbol = 0
		}
		spent.add(i, writeSymbol(w, shape, shift, symbol, miss))
		count++
	}
	c.writeRuns(w, &e)
	return count
}

// leftOver returns the miss of a word that no symbol has expressed, or 0.
func (c *Code) leftOver(e *encoding, i int) uint64 {
	if near, far := e.slopes(i); near|far == 0 {
		return bits.Zigzag(c.words[i].shortWay(e.now[i] - e.newest[i]))
	}
	guess, shape, shift := c.predict(&e.baselines, i)
	if miss := bits.Zigzag(c.words[i].shortWay(e.now[i] - guess)); !expresses(shape, symbolOf(miss, shift)) {
		return miss
	}
	return 0
}

func (c *Code) writeRuns(w *bits.Writer, e *encoding) {
	moving, changed := e.moving(), -1
	last, length := 0, uint(firstLength) // last is the end of the run before
	for end := 0; end < len(e.now); end++ {
		if changed < end {
			changed = NextChange(e.now, e.newest, end)
		}
		first := min(changed, moving.next(end))
		for end = first; end < len(e.now) && c.leftOver(e, end) != 0; {
			end++
		}
		if end == first {
			continue
		}
		start := w.Len()
		w.Bool(true)
		if last == 0 {
			w.Write(uint64(first), indexBits(len(e.now)))
		} else {
			w.Uint(uint64(first-last-1), 1)
		}
		w.Uint(uint64(end-first-1), 0)
		for i := first; i < end; i++ {
			length = writeMiss(w, c.leftOver(e, i), length)
			e.spent.add(i, w.Len()-start)
			start = w.Len()
		}
		last = end
	}
	w.Bool(false)
}

// writeMiss writes the length of a miss as its difference from the one before, and then
// its bits below the top one. It returns that length.
func writeMiss(w *bits.Writer, miss uint64, before uint) uint {
	length := bitLength(miss)
	w.Int(int64(length)-int64(before), 0)
	w.Write(miss&^(1<<(length-1)), length-1)
	return length
}

func (c *Code) decodeWide(r *bits.Reader, now []int64, bases []Base) {
	var h baselines
	h.init(bases, c.zeros)
	if h.still == contextStill && !r.Bool() {
		h.init(bases[:1], c.zeros)
	}
	copy(now, h.newest)
	moving := h.moving()
	for i := moving.next(0); i < len(now); i = moving.next(i + 1) {
		guess, shape, shift := c.predict(&h, i)
		if shape != silent {
			guess += readSymbol(r, shape, shift)
		}
		now[i] = guess
	}
	readRuns(r, now)
	c.wrap(r, now)
}

func readRuns(r *bits.Reader, now []int64) {
	for i, length := 0, int64(firstLength); r.Bool(); {
		if i == 0 {
			i = int(r.Read(indexBits(len(now))))
		} else {
			i += 1 + r.Count(1, len(now))
		}
		for end := i + 1 + r.Count(0, len(now)-i-1); i < end; i++ {
			length += r.Int(0)
			if r.Failed() || length < 1 || length > 64 {
				r.Fail()
				return
			}
			now[i] += bits.Unzigzag(1<<(length-1) | r.Read(uint(length-1)))
		}
	}
}

// writeSymbol returns how many bits it wrote. The loops of a narrow state have this and
// readSymbol written out, as a call costs them a third more time.
func writeSymbol(w *bits.Writer, shape, shift, symbol uint, miss uint64) int {
	prefix, extra := prefixes[shape][symbol], extraBits(symbol, shift)
	w.Write(prefix.bits()|(miss-1)&(1<<extra-1)<<prefix.length(), prefix.length()+extra)
	return int(prefix.length() + extra)
}

func readSymbol(r *bits.Reader, shape, shift uint) int64 {
	ahead := r.Peek()
	entry := lookup[shape][ahead%(1<<maxPrefix)]
	symbol, length := uint(entry%symbols), uint(entry/symbols)
	extra := extraBits(symbol, shift)
	r.Skip(length + extra)
	if length == 0 {
		r.Fail()
	}
	return bits.Unzigzag(missOf(symbol, extra, ahead>>length))
}
