// Package delta codes the state of an entity, a vector of words, against
// earlier states that the receiver already has.
//
// Each word is predicted from its own past. How it has been moving puts it in
// a context, and a Code holds a model for each context: which predictor to use
// and how to write the error. docs/codec.md gives the bit format.
package delta

import "github.com/foretick/foretick/internal/bits"

// A Field describes one word of a state.
type Field struct {
	Modulus int64 // the word must be in [0, Modulus), and wraps; 0 allows any int64
	Smooth  bool  // the word stands for a float
}

// MaxBases is the most earlier states that a code draws on.
const MaxBases = 3

// A Base is an earlier state that both sides have.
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
	spent := make(tally, len(c.fields))
	c.encode(&w, now, bases, spent)
	shared := w.Len()
	for _, n := range spent {
		shared -= n
	}
	for i, n := range spent {
		cost[i] += float64(n) + float64(shared)/float64(len(spent))
	}
}

// A tally counts the bits spent on each word, unless it is nil.
type tally []int

func (t tally) add(word, n int) {
	if t != nil {
		t[word] += n
	}
}

func (c *Code) encode(w *bits.Writer, now []int64, bases []Base, spent tally) {
	var h history
	h.init(bases, c.zeros)
	start := w.Len()
	if missed := c.writeSymbols(w, now, &h, spent); missed.count > 0 {
		w.Truncate(start)
		clear(spent)
		w.Write(escapePatched, escapeBits+1)
		c.writeSymbols(w, now, &h, spent)
		c.writePatches(w, now, &h, missed, spent)
	} else if w.Len() == start {
		w.Write(0, 1) // or the next state's bits could pass for an escape
	}
	if n := w.Len() - start; n > shortState && n > rawBits(c.fields, now) {
		w.Truncate(start)
		clear(spent)
		w.Write(escapeRaw, escapeBits+1)
		writeRaw(w, c.fields, now, spent)
	}
}

// misses says which words' models could not express their errors.
type misses struct{ first, count int }

// writeSymbols writes the error of each word whose model is not silent. An
// error that its model cannot express is written as zero, for a patch to mend.
func (c *Code) writeSymbols(w *bits.Writer, now []int64, h *history, spent tally) (missed misses) {
	for i, f := range c.fields {
		move, shape, shift := c.predict(h, i)
		miss := f.miss(now[i], h.newest[i], move)
		symbol := symbolOf(miss, shift)
		if !expresses(shape, symbol) {
			if missed.count++; missed.count == 1 {
				missed.first = i
			}
			symbol = 0
		}
		if shape == silent {
			continue
		}
		prefix, extra := prefixes[shape%shapes][symbol%symbols], extraBits(symbol, shift)
		w.Write(uint64(prefix.bits)|(miss-1)&(1<<(extra&63)-1)<<(prefix.length&63), uint(prefix.length)+extra)
		spent.add(i, int(prefix.length)+int(extra))
	}
	return missed
}

func (c *Code) writePatches(w *bits.Writer, now []int64, h *history, missed misses, spent tally) {
	last := missed.first
	for i := last; missed.count > 0; i++ {
		move, shape, shift := c.predict(h, i)
		miss := c.fields[i].miss(now[i], h.newest[i], move)
		if expresses(shape, symbolOf(miss, shift)) {
			continue
		}
		start := w.Len()
		if i == missed.first {
			w.Write(uint64(i), indexBits(len(c.fields)))
		} else {
			w.Uint(uint64(i-last-1), 0)
		}
		writeLong(w, miss-1)
		missed.count--
		w.Bool(missed.count > 0)
		spent.add(i, w.Len()-start)
		last = i
	}
}

// Decode reads into now what Encode wrote with the same bases. Garbage yields
// words within their moduli, and may fail r. now must not overlap a base.
func (c *Code) Decode(r *bits.Reader, now []int64, bases []Base) {
	var h history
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
}

func (c *Code) readSymbols(r *bits.Reader, now []int64, h *history) {
	for i, f := range c.fields {
		move, shape, shift := c.predict(h, i)
		if shape != silent {
			ahead := r.Peek()
			entry := lookup[shape%shapes][ahead%(1<<maxPrefix)]
			symbol, length := uint(entry%symbols), uint(entry/symbols)
			extra := extraBits(symbol, shift)
			r.Skip(length + extra)
			move += bits.Unzigzag(missOf(symbol, extra, ahead>>length))
			if length == 0 {
				r.Fail()
			}
		}
		now[i] = f.add(h.newest[i], move)
	}
}

func (c *Code) readPatches(r *bits.Reader, now []int64) {
	for i := int(r.Read(indexBits(len(c.fields)))); i < len(c.fields); i += 1 + r.Count(0, len(c.fields)) {
		now[i] = c.fields[i].add(now[i], bits.Unzigzag(readLong(r)+1))
		if !r.Bool() {
			return
		}
	}
	r.Fail()
}
