package replicate

import (
	"math"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/rules"
)

// observations is about how many states a learner is shown in a snapshot.
const observations = 32

// A coder holds the best known code for one layout.
type coder struct {
	code      *delta.Code
	written   bits.Writer // the code itself, for the wire
	learner   *delta.Learner
	encoded   int // states, in this snapshot
	stride    int
	skip      int
	enterBits uint16    // a guess at what an entity takes to enter
	cost      []float64 // bits by word, while traffic is measured
}

// A coded state is shared by the clients that have the same baselines.
type coded struct {
	bases [delta.MaxBases]int64
	code  *delta.Code
	next  int32 // of the same source, or -1
	full  bool  // a baseline is no longer known, so none was used
	bits  bits.Writer
}

type coders struct {
	game      *rules.Game
	all       []coder // by LayoutID
	cache     []coded // of this snapshot
	cached    int32
	measuring bool
	bases     [delta.MaxBases]delta.Base
}

func (c *coders) init(game *rules.Game) {
	c.game, c.all = game, make([]coder, len(game.Codes))
	for id, code := range game.Codes {
		if code != nil {
			const noteBits, wordBits = 32, 16
			c.all[id] = coder{code: code, enterBits: uint16(min(noteBits+wordBits*game.Layout(id).Words, 8*rules.MaxEntity))}
		}
	}
}

func (c *coders) nextSnapshot() {
	c.cached = 0
	for i := range c.all {
		k := &c.all[i]
		if k.encoded == 0 {
			continue
		}
		k.stride, k.encoded = k.encoded/observations, 0
		if better := k.learner.Propose(k.code); better != nil {
			k.code = better
			k.written.Reset()
			better.Write(&k.written)
		}
	}
}

// encode returns a source's newest state, coded against the given snapshots.
// It is valid until the next call.
func (c *coders) encode(s *source, now int64, bases *[delta.MaxBases]int64, code *delta.Code) *coded {
	if s.coded != now {
		s.coded, s.first = now, -1
	}
	for i := s.first; i >= 0; i = c.cache[i].next {
		if hit := &c.cache[i]; hit.bases == *bases && hit.code == code {
			return hit
		}
	}
	if int(c.cached) == len(c.cache) {
		c.cache = append(c.cache, coded{})
	}
	fresh := &c.cache[c.cached]
	fresh.bases, fresh.code, fresh.next = *bases, code, s.first
	s.first, c.cached = c.cached, c.cached+1
	known, complete := c.lookUp(s, now, bases)
	words := s.track.Back(0).Words()
	fresh.full = !complete
	fresh.bits.Reset()
	code.Encode(&fresh.bits, words, known)
	c.observe(s.layout, words, known)
	return fresh
}

// lookUp returns the states of the given snapshots, or none if any has been dropped.
func (c *coders) lookUp(s *source, now int64, snapshots *[delta.MaxBases]int64) (bases []delta.Base, complete bool) {
	for i, n := range snapshots {
		if n == 0 {
			return c.bases[:i], true
		}
		row := s.track.At(n)
		if row == nil {
			return nil, false
		}
		c.bases[i] = baseOf(row.Words(), now-n)
	}
	return c.bases[:], true
}

func baseOf(words []int64, age int64) delta.Base {
	return delta.Base{Words: words, Age: int(min(age, math.MaxInt32))}
}

func (c *coders) observe(layout int32, words []int64, bases []delta.Base) {
	k := &c.all[layout]
	k.encoded++
	if k.skip--; k.skip >= 0 && k.learner != nil {
		return
	}
	if k.learner == nil {
		k.learner = delta.NewLearner(c.game.Layout(int(layout)).Fields)
	}
	k.skip = k.stride
	k.learner.Observe(words, bases)
}

// A clientCode is the code that one client has for a layout, and the one that is
// on its way. A code counts from when the snapshot that carried it is settled.
type clientCode struct {
	code, next *delta.Code
	at, nextAt int64
	used       bool
}

// codeFor returns the code that both sides use, given the newest snapshot that
// neither may lean on.
func (c *clientCode) codeFor(starting *delta.Code, floor int64) *delta.Code {
	if c.at > floor {
		return c.code
	}
	return starting
}

func (c *clientCode) promote() { c.code, c.at, c.next, c.nextAt = c.next, c.nextAt, nil, 0 }

func (v *Viewer) settleCode(n int64, arrived bool) {
	for i := range v.codes {
		if c := &v.codes[i]; c.nextAt == n && arrived {
			c.promote()
		} else if c.nextAt == n {
			c.next, c.nextAt = nil, 0
		}
	}
}

func (v *Viewer) forgetCodes() {
	for i := range v.codes {
		if c := &v.codes[i]; c.nextAt <= v.forget {
			c.next, c.nextAt = nil, 0
		}
	}
}

// writeCode offers the client one better code, if it lacks any and it fits.
func (v *Viewer) writeCode(w *bits.Writer, room int) {
	for id := range v.codes {
		c, best := &v.codes[id], &v.hub.coders.all[id]
		if c.used && c.next == nil && best.written.Len() < room && c.codeFor(v.hub.game.Codes[id], v.forget) != best.code {
			c.next, c.nextAt = best.code, v.hub.now
			w.Bool(true)
			w.Uint(uint64(id), 0)
			w.Append(&best.written)
			return
		}
	}
	w.Bool(false)
}
