package replicate

import (
	"math"
	mathbits "math/bits"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// observations is about how many states a learner is shown in a snapshot.
	observations = 32
	// baselineSpan is how far apart a state's baselines may lie, in snapshots.
	baselineSpan = 32
	// A key of the cache is the baselines, their age, and a code's version.
	ageBits     = 20
	versionBits = 64 - baselineSpan - ageBits
)

// A versionedCode has the version 0 if it is the starting code.
type versionedCode struct {
	*delta.Code
	version uint64
}

// A coder holds the best known code for one layout.
type coder struct {
	best    versionedCode
	written bits.Writer // that code in its wire format
	learner *delta.Learner
	learns  bool // false if a learned code would reveal how private fields change
	encoded int  // how many states were encoded in this snapshot
	stride  int  // how many states are skipped between two that the learner observes
	skip    int
	cost    []float64 // bits by word, while traffic is measured
}

// A coded state is its length in the low bits, then a flag, then the state itself
// or, for a long one, its index in coders.long.
type coded uint64

const (
	codedLong  = 63     // as a length
	codedFull  = 1 << 6 // a baseline is no longer known, so none was used
	codedShift = 7
)

// A cache holds the newest state of one history as encoded for this snapshot, so that
// clients with the same baselines share the work. The age picks the entry.
type cache [8]cached

type cached struct {
	key   uint64
	state coded
}

func (c *cache) entry(age uint64, baselines uint32, version uint64) (key uint64, at *cached) {
	return (version<<ageBits|age)<<baselineSpan | uint64(baselines), &c[age%uint64(len(c))]
}

// coders delta-compresses states for all clients, and learns better codes from them.
type coders struct {
	game       *rules.Game
	layouts    []coder       // by LayoutID
	long       []bits.Writer // the long states of this snapshot, and then a spare
	used       int           // how many long states there are
	likelyRows int           // how many of the newest rows clients are likely to have as baselines
	prefetched int64         // only keeps the reads of prepare from being optimised away
	filtered   bool          // a filter hides entities, and a learned code would reveal how they move
	measuring  bool
	baselines  [delta.MaxBases]delta.Base
	buffers    snapshot.Buffers
}

func newCoders(game *rules.Game) coders {
	c := coders{game: game, layouts: make([]coder, len(game.Codes)), long: make([]bits.Writer, 1)}
	for id, code := range game.Codes {
		if code == nil {
			continue
		}
		k, layout := &c.layouts[id], game.Layout(id)
		k.best.Code = code
		k.learns = layout.Plan.Private() == nil || layout == layout.Plan.Layouts[schema.Public]
	}
	return c
}

// enterBits estimates the size of an entity that enters. That of a wide one is
// measured, since it depends on how many of its words are in use.
func (c *coders) enterBits(h *levelHistory) uint16 {
	const noteBits, wordBits = 32, 16
	if !h.rows.IsWide() {
		return uint16(noteBits + wordBits*len(h.newest()))
	}
	if h.fullBits == 0 {
		w := c.open()
		c.game.Codes[h.layout].Encode(w, h.newest(), nil)
		h.fullBits = uint16(min(noteBits+w.Len(), maxStateBits))
	}
	return h.fullBits
}

func (c *coders) nextSnapshot() {
	c.used = 0
	c.likelyRows = max(c.likelyRows-1, 0)
	for i := range c.layouts {
		k := &c.layouts[i]
		if k.encoded == 0 {
			continue
		}
		k.stride = k.encoded / observations
		k.encoded = 0
		if better := k.learner.Propose(k.best.Code); better != nil {
			k.best = versionedCode{better, k.best.version%(1<<versionBits-1) + 1}
			k.written.Reset()
			better.Write(&k.written)
		}
	}
}

// expect sizes the prefetch by the age of one client's newest baseline.
func (c *coders) expect(age int64) {
	const mostRows = 10
	c.likelyRows = max(c.likelyRows, int(min(age+delta.MaxBases, mostRows)))
}

// prepare readies a history for encode. It reads the likely baselines now, when
// the CPU can fetch those of many entities at once and need not wait for each.
func (c *coders) prepare(h *levelHistory, now int64) {
	if h.cached != now {
		h.cached = now
		h.cache = cache{}
		c.prefetched += h.rows.Prefetch(c.likelyRows)
	}
}

// encode returns the newest state of a history, delta-compressed. Bit i of baselines
// says that snapshot acked-i is a baseline.
func (c *coders) encode(h *levelHistory, now, acked int64, baselines uint32, code versionedCode) coded {
	age := uint64(now - acked)
	if baselines == 0 {
		age = 1
	}
	key, hit := h.cache.entry(age, baselines, code.version)
	if age >= 1<<ageBits {
		return c.encodeAnew(h, now, acked, baselines, code.Code)
	}
	if hit.key != key {
		hit.key, hit.state = key, c.encodeAnew(h, now, acked, baselines, code.Code)
	}
	return hit.state
}

func (c *coders) encodeAnew(h *levelHistory, now, acked int64, baselines uint32, code *delta.Code) (state coded) {
	known := c.lookUp(h, now, acked, baselines)
	words, w := h.newest(), c.open()
	if len(known) == 0 && baselines != 0 {
		state = codedFull
	}
	if h.rows.IsWide() {
		w.Bool(false) // It is not coded against a staged state.
	}
	code.Encode(w, words, known)
	// A rerun sends no final states, and must learn the same codes.
	if c.layouts[h.layout].learns && !c.filtered && !h.final {
		c.observe(h.layout, words, known)
	}
	return state | c.close()
}

// open returns the writer of a state, which close then returns.
func (c *coders) open() *bits.Writer {
	c.long[c.used].Reset()
	return &c.long[c.used]
}

func (c *coders) close() coded {
	if value, n, ok := c.long[c.used].Short(); ok && n <= 64-codedShift {
		return coded(value<<codedShift | uint64(n))
	}
	c.used++
	if c.used == len(c.long) {
		c.long = append(c.long, bits.Writer{})
	}
	return coded(c.used-1)<<codedShift | codedLong
}

func (c *coders) size(state coded) int {
	if state&codedLong == codedLong {
		return c.long[state>>codedShift].Len()
	}
	return int(state & codedLong)
}

func (c *coders) write(w *bits.Writer, state coded) {
	if state&codedLong == codedLong {
		w.Append(&c.long[state>>codedShift])
	} else {
		w.Write(uint64(state>>codedShift), uint(state&codedLong))
	}
}

// lookUp returns the states of the baselines, or none if any has been dropped.
func (c *coders) lookUp(h *levelHistory, now, acked int64, baselines uint32) []delta.Base {
	count := 0
	for ; baselines != 0; baselines &= baselines - 1 {
		n := acked - int64(mathbits.TrailingZeros32(baselines))
		i := h.find(n)
		if i == h.rows.Len() {
			return nil
		}
		c.baselines[count] = newBaseline(h.rows.State(i, &c.buffers), now-n)
		count++
	}
	return c.baselines[:count]
}

func (c *coders) onlyBaseline(words []int64) []delta.Base {
	return append(c.baselines[:0], newBaseline(words, 1))
}

func newBaseline(words []int64, age int64) delta.Base {
	return delta.Base{Words: words, Age: int(min(age, math.MaxInt32))}
}

func (c *coders) observe(layout int32, words []int64, baselines []delta.Base) {
	k := &c.layouts[layout]
	k.encoded++
	k.skip--
	if k.skip >= 0 {
		return
	}
	if k.learner == nil {
		k.learner = delta.NewLearner(c.game.Layout(int(layout)).Fields)
	}
	k.skip = k.stride
	k.learner.Observe(words, baselines)
}

// A FieldCost is the bits that one field has taken, over all clients.
type FieldCost struct {
	Kind, Field string
	Bits        float64
}

func (c *coders) measure(h *levelHistory, code *delta.Code, baselines []delta.Base) {
	k, words := &c.layouts[h.layout], h.newest()
	if k.cost == nil {
		k.cost = make([]float64, len(words))
	}
	code.Measure(k.cost, words, baselines)
}

func (c *coders) traffic() []FieldCost {
	var costs []FieldCost
	at := map[string]int{}
	for id := range c.layouts {
		for word, spent := range c.layouts[id].cost {
			layout := c.game.Layout(id)
			name := layout.Names[word]
			if grid := c.game.Kinds[id/int(schema.Levels)].Grid; grid != nil {
				name = grid.Cell.Names[word%grid.Cell.Words] // all its cells count together
			}
			if _, ok := at[name]; !ok {
				at[name] = len(costs)
				costs = append(costs, FieldCost{Kind: layout.Plan.Name, Field: name})
			}
			costs[at[name]].Bits += spent
		}
	}
	return costs
}
