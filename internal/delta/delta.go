// Package delta is the delta compression of entity states. It codes a state, a vector
// of words, against baselines: earlier states that the receiver already has.
//
// Each word is predicted from its own past. How it has been moving puts it in
// a context, and a Code holds a model for each context: which predictor to use
// and how to write the error. A [Learner] fits better codes to the states that a
// game really sends. docs/internals/codec.md gives the bit format.
package delta

import "github.com/foretick/foretick/internal/bits"

// A Field describes one word of a state.
type Field struct {
	Modulus int64 // the word must be in [0, Modulus), and wraps; 0 allows any int64
	Smooth  bool  // the word stands for a float
}

// MaxBases is the most earlier states that a code uses.
const MaxBases = 3

// A Base is a baseline: an earlier state that both sides have.
type Base struct {
	Words []int64
	Age   int // in snapshots: at least 1, and rising through a slice of bases
}

// A state up to this many bits long is not compared with its raw size.
const shortState = 64

// Encode writes now, in full if there are no bases.
func (c *Code) Encode(w *bits.Writer, now []int64, bases []Base) {
	c.encode(w, now, bases, nil)
}

// Measure adds the bits that Encode spends on each word to cost. Bits that
// belong to no one word are shared equally.
func (c *Code) Measure(cost []float64, now []int64, bases []Base) {
	var w bits.Writer
	spent := make(bitCounts, len(c.fields))
	c.encode(&w, now, bases, spent)
	shared := w.Len()
	for _, n := range spent {
		shared -= n
	}
	for i, n := range spent {
		cost[i] += float64(n) + float64(shared)/float64(len(spent))
	}
}

// bitCounts holds the bits spent on each word. It is nil unless they are being measured.
type bitCounts []int

func (t bitCounts) add(word, n int) {
	if t != nil {
		t[word] += n
	}
}

// An encoding is one state that is being encoded.
type encoding struct {
	baselines
	now   []int64
	spent bitCounts

	missed  int     // how many errors the models could not express
	patches []patch // those errors, once their number is known
}

// A patch corrects a word whose error was written as zero.
type patch struct {
	word int
	miss uint64
}

func (c *Code) encode(w *bits.Writer, now []int64, bases []Base, spent bitCounts) {
	if IsWide(len(c.words)) {
		c.encodeWide(w, now, bases, spent)
		return
	}
	var e encoding
	e.now = now
	e.spent = spent
	e.init(bases, c.zeros)
	start := w.Len()
	c.writeSymbols(w, &e)
	if e.missed > 0 {
		w.Truncate(start)
		c.writePatched(w, e)
	}
	n := w.Len() - start
	if n == 0 {
		w.Write(0, 1) // or the next state's bits could pass for an escape
	} else if n > shortState && n > rawBits(c.fields, now) {
		w.Truncate(start)
		clear(spent)
		writeRaw(w, c.fields, now, spent)
	}
}

// writeSymbols writes the error of each word whose model is not silent. It
// predicts as readSymbols does; sharing that as a call costs a third more time.
func (c *Code) writeSymbols(w *bits.Writer, e *encoding) {
	for i := range c.words {
		word := &c.words[i]
		change := e.now[i] - e.newest[i]
		var shape, shift uint
		if near, far := e.slopes(i); near|far == 0 {
			m := &word.table[e.still]
			if m.shape == silent && change == 0 {
				continue
			}
			shape, shift = uint(m.shape), uint(m.shift)
		} else {
			line, bend := e.motion(word.shortWay(near), word.shortWay(far))
			context, excess := classify(line, bend)
			m := &word.table[context]
			change -= m.move(line, bend)
			shape, shift = uint(m.shape), min(uint(m.shift)+excess, maxShift)
		}
		miss := bits.Zigzag(word.shortWay(change))
		symbol := symbolOf(miss, shift)
		if !expresses(shape, symbol) {
			if e.missed < len(e.patches) {
				e.patches[e.missed] = patch{i, miss}
			}
			e.missed++
			symbol = 0
		}
		prefix, extra := prefixes[shape%shapes][symbol%symbols], extraBits(symbol, shift)
		w.Write(prefix.bits()|(miss-1)&(1<<(extra&63)-1)<<(prefix.length()&63), prefix.length()+extra)
		e.spent.add(i, int(prefix.length()+extra))
	}
}

// writePatched starts a state afresh, now that it is known to need patches.
func (c *Code) writePatched(w *bits.Writer, e encoding) {
	var room [maxNarrow]patch
	e.patches, e.missed = room[:e.missed], 0
	clear(e.spent)
	w.Write(escapePatched, escapeBits+1)
	c.writeSymbols(w, &e)
	for n, p := range e.patches {
		start := w.Len()
		if n == 0 {
			w.Write(uint64(p.word), indexBits(len(c.words)))
		} else {
			w.Uint(uint64(p.word-e.patches[n-1].word-1), 0)
		}
		writeLong(w, p.miss-1)
		w.Bool(n+1 < len(e.patches))
		e.spent.add(p.word, w.Len()-start)
	}
}

// Decode reads into now what Encode wrote with the same bases. Garbage yields
// words within their moduli, and may fail r.
func (c *Code) Decode(r *bits.Reader, now []int64, bases []Base) {
	if IsWide(len(c.words)) {
		c.decodeWide(r, now, bases)
		return
	}
	var h baselines
	h.init(bases, c.zeros)
	switch r.Peek() % (2 << escapeBits) {
	case escapeRaw:
		r.Skip(escapeBits + 1)
		readRaw(r, c.fields, now)
	case escapePatched:
		r.Skip(escapeBits + 1)
		c.readSymbols(r, now, &h)
		c.readPatches(r, now)
	default:
		left := r.Left()
		c.readSymbols(r, now, &h)
		if r.Left() == left {
			r.Skip(1)
		}
	}
	c.wrap(r, now)
}

func (c *Code) readSymbols(r *bits.Reader, now []int64, h *baselines) {
	for i := range c.words {
		word := &c.words[i]
		guess := h.newest[i]
		var shape, shift uint
		if near, far := h.slopes(i); near|far == 0 {
			m := &word.table[h.still]
			shape, shift = uint(m.shape), uint(m.shift)
		} else {
			line, bend := h.motion(word.shortWay(near), word.shortWay(far))
			context, excess := classify(line, bend)
			m := &word.table[context]
			guess += m.move(line, bend)
			shape, shift = uint(m.shape), min(uint(m.shift)+excess, maxShift)
		}
		if shape != silent {
			ahead := r.Peek()
			entry := lookup[shape%shapes][ahead%(1<<maxPrefix)]
			symbol, length := uint(entry%symbols), uint(entry/symbols)
			extra := extraBits(symbol, shift)
			r.Skip(length + extra)
			guess += bits.Unzigzag(missOf(symbol, extra, ahead>>length))
			if length == 0 {
				r.Fail()
			}
		}
		now[i] = guess
	}
}

func (c *Code) readPatches(r *bits.Reader, now []int64) {
	count := len(c.words)
	for i := r.Read(indexBits(count)); i < uint64(count); i += 1 + uint64(r.Count(0, count)) {
		now[i] += bits.Unzigzag(readLong(r) + 1)
		if !r.Bool() {
			return
		}
	}
	r.Fail()
}

// wrap brings words within their moduli. Only garbage is more than a turn out.
func (c *Code) wrap(r *bits.Reader, now []int64) {
	for _, i := range c.wrapping {
		modulus := c.fields[i].Modulus
		if uint64(now[i]) < uint64(modulus) {
			continue
		}
		now[i] -= modulus * (now[i]>>63 | 1)
		if uint64(now[i]) >= uint64(modulus) {
			now[i] = 0
			r.Fail()
		}
	}
}
