package delta_test

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func randomKind(rng *rand.Rand) (fields []delta.Field, widths []uint) {
	for range pick(rng, 0, 1, 2, 4, 4, 9, 33, 64, 65, 400) {
		f := delta.Field{Smooth: rng.IntN(2) == 0}
		if rng.IntN(3) == 0 {
			f.Modulus = pick[int64](rng, 1, 2, 3, 360, 1024, 1<<62, 1<<62+1, math.MaxInt64)
		}
		fields, widths = append(fields, f), append(widths, pick[uint](rng, 1, 2, 8, 20, 32, 47, 64))
	}
	return fields, widths
}

// randomSample mixes rest, small steps, leaps and extremes, at any ages.
func randomSample(rng *rand.Rand, fields []delta.Field, widths []uint) sample {
	states, calm := make([][]int64, 1+rng.IntN(delta.MaxBases+1)), rng.IntN(2) == 0
	for i, f := range fields {
		v := int64(rng.Uint64())
		for n := range states {
			if !calm || rng.IntN(10) == 0 {
				v = pick(rng, v, v+1, v-3, v+int64(rng.Uint64())>>rng.UintN(64), 0, -1<<(widths[i]-1), 1<<(widths[i]-1)-1)
			}
			word := v << (64 - widths[i]) >> (64 - widths[i])
			if f.Modulus != 0 {
				word = (v%f.Modulus + f.Modulus*(v%f.Modulus>>63&1))
			}
			states[n] = append(states[n], word)
		}
	}
	s, age := sample{now: states[0]}, 0
	for _, words := range states[1:] {
		age += pick(rng, 1, 1, 1, 2, 3, 7, 64, 65, 1<<29)
		s.bases = append(s.bases, delta.Base{Words: words, Age: age})
	}
	return s
}

// randomCode is any code that the format allows, however badly it suits.
func randomCode(t *testing.T, rng *rand.Rand, fields []delta.Field) *delta.Code {
	var w bits.Writer
	for range min(len(fields)*34, 120) {
		w.Uint(1, 1)
		w.Write(rng.Uint64N(1<<7), 7)
		w.Uint(rng.Uint64N(35), 1)
	}
	w.Uint(0, 1)
	r := readerOf(w.AppendTo(nil))
	code := delta.ReadCode(r, fields)
	if r.Failed() {
		t.Fatal("a valid code was refused")
	}
	return code
}

func TestAnyStateRoundTripsWithinItsBound(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 1))
		fields, widths := randomKind(rng)
		l, odd, limit := newLink(fields), randomCode(t, rng, fields), 64+78*len(fields) // the raw form
		if delta.IsWide(len(fields)) {
			limit = 8 * delta.MaxWordBytes * len(fields)
		}
		for range 100 {
			s := randomSample(rng, fields, widths)
			l.send(t, s)
			for _, code := range []*delta.Code{l.sender, odd} {
				if n := roundTrip(t, code, code, s); n > limit {
					t.Fatalf("seed %d: %d bits, over the limit of %d", seed, n, limit)
				}
			}
		}
	}
}

func TestMeasureAddsUpToEncode(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 2))
		fields, widths := randomKind(rng)
		s, code, cost := randomSample(rng, fields, widths), delta.NewCode(fields), make([]float64, len(fields))
		code.Measure(cost, s.now, s.bases)
		left := float64(roundTrip(t, code, code, s))
		for _, n := range cost {
			left -= n
		}
		if len(fields) > 0 && math.Abs(left) > 1e-6 {
			t.Fatalf("seed %d: %v bits are unaccounted for", seed, left)
		}
	}
}

func TestMeasureBlamesTheWordThatChanged(t *testing.T) {
	cost, rest := make([]float64, 4), []int64{1, 2, 3, 4}
	delta.NewCode(pose).Measure(cost, []int64{1, 9000, 3, 4}, []delta.Base{{Words: rest, Age: 1}, {Words: rest, Age: 2}})
	if cost[1] < 14 || cost[0] > 2 {
		t.Fatalf("costs %v", cost)
	}
}

// The bytes change only if the format in docs/internals/codec.md does.
func TestFormatIsStable(t *testing.T) {
	moving := []delta.Base{{Words: []int64{130, -48, 7, 1020}, Age: 3}, {Words: []int64{120, -45, 7, 1016}, Age: 4}, {Words: []int64{101, -40, 7, 1009}, Age: 6}}
	for want, s := range map[string]sample{
		"33402f36d000":                 {[]int64{130, -48, 7, 1020}, nil},
		"2e0e":                         {[]int64{161, -57, 7, 9}, moving},
		"3f175704":                     {[]int64{161, -57, 12, 9}, moving},
		"7f0c00000000c4ffffffbfc20400": {[]int64{1 << 30, -1 << 30, 12, 9}, moving},
	} {
		var w bits.Writer
		delta.NewCode(pose).Encode(&w, s.now, s.bases)
		if got := hex.EncodeToString(w.AppendTo(nil)); got != want {
			t.Errorf("%v is coded as %s, want %s", s.now, got, want)
		}
	}
}

func TestMotionIsSmall(t *testing.T) {
	for name, test := range map[string]struct {
		word           func(float64) int64
		start, learned float64
	}{
		"centimetres": {centimetres, 14.5, 12.6},
		"float32":     {exact32, 30, 21},
		"float64":     {exact64, 92, 80},
	} {
		samples := acknowledged(run(1, 10000, test.word), 4)
		start, learned := meanBits(t, delta.NewCode(pose), samples), newLink(pose).send(t, samples...)
		if start > test.start || learned > test.learned {
			t.Errorf("%s: %.1f bits at the start and %.1f learned, want %v and %v", name, start, learned, test.start, test.learned)
		}
	}
}

func TestSpinningThroughZeroCostsNothingMore(t *testing.T) {
	var states [][]int64
	for tick := range int64(100) {
		states = append(states, []int64{tick * 50 % 360})
	}
	code := delta.NewCode([]delta.Field{{Modulus: 360, Smooth: true}})
	for _, s := range acknowledged(states, 4)[6:] {
		if n := roundTrip(t, code, code, s); n > 2 {
			t.Fatalf("%v took %d bits", s, n)
		}
	}
}

func TestOneChangeInAWideKindIsSmall(t *testing.T) {
	code, before := delta.NewCode(make([]delta.Field, 500)), slices.Repeat([]int64{1234}, 500)
	now := slices.Clone(before)
	now[321]++
	for _, age := range []int{4, 100000} {
		if n := roundTrip(t, code, code, sample{now, []delta.Base{{Words: before, Age: age}, {Words: before, Age: age + 1}}}); n > 20 {
			t.Errorf("at age %d: %d bits", age, n)
		}
	}
}

func TestCodesStopInASteadyGame(t *testing.T) {
	l := newLink(pose)
	l.send(t, acknowledged(run(1, 20000, centimetres), 4)...)
	early := l.codes
	l.send(t, acknowledged(run(2, 40000, centimetres), 4)...)
	if early == 0 || l.codes != early {
		t.Fatalf("%d codes at first, and %d more in a steady game", early, l.codes-early)
	}
}

func TestCodesFollowAChange(t *testing.T) {
	l, rng := newLink(make([]delta.Field, 1)), rand.New(rand.NewPCG(1, 5))
	noise := func(count int, size int64) float64 {
		samples := make([]sample, count)
		for i := range samples {
			samples[i].now = []int64{rng.Int64N(2*size) - size}
		}
		return l.send(t, samples...)
	}
	noise(40000, 1<<19)
	noise(30000, 4)
	if n := noise(1000, 4); n > 4 {
		t.Fatalf("three bits of noise still take %.1f", n)
	}
}

func TestWideCodeIsCutToSize(t *testing.T) {
	states := run(1, 3000, centimetres)
	for i := range states {
		states[i] = slices.Repeat(states[i], 12)
	}
	l := newLink(slices.Repeat(pose, 12))
	l.send(t, acknowledged(states, 8)...)
	var w bits.Writer
	l.sender.Write(&w)
	if w.Len() < 280*8 {
		t.Fatalf("the code uses only %d bits of its room", w.Len())
	}
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	samples := acknowledged(run(1, 8192, centimetres), 4)
	samples[100].now = []int64{1 << 40, 0, 5, 0}
	l, got := newLink(pose), make([]int64, 4)
	l.send(t, slices.Repeat(samples, 3)...)
	var w bits.Writer
	var r bits.Reader
	var data []byte
	if n := testing.AllocsPerRun(1, func() {
		for _, s := range samples {
			w.Reset()
			l.sender.Encode(&w, s.now, s.bases)
			data = w.AppendTo(data[:0])
			r.Reset(data)
			l.sender.Decode(&r, got, s.bases)
			l.learner.Observe(s.now, s.bases)
			l.learner.Propose(l.sender)
		}
	}); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}

func TestMalformedCodesAreRefused(t *testing.T) {
	for name, test := range map[string]struct{ models, step, shift uint64 }{
		"cell past the end": {1, 10000, 0},
		"shift too large":   {1, 1, 35},
		"over 300 bytes":    {250, 1, 0},
	} {
		var w bits.Writer
		for range test.models {
			w.Uint(test.step, 1)
			w.Write(0, 7)
			w.Uint(test.shift, 1)
		}
		w.Uint(0, 1)
		r := readerOf(w.AppendTo(nil))
		delta.ReadCode(r, make([]delta.Field, 20))
		if !r.Failed() {
			t.Errorf("%s: accepted", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(30) {
		f.Add(seed, []byte{0x17, 0x5a, 0x01}, []byte{0x3f | byte(seed)<<6, 0xa5, 0xff, 0, 0x81, byte(seed)})
	}
	f.Fuzz(func(t *testing.T, seed uint64, codeData, data []byte) {
		rng := rand.New(rand.NewPCG(seed, 3))
		fields, widths := randomKind(rng)
		s, code := randomSample(rng, fields, widths), delta.ReadCode(readerOf(codeData), fields)
		code.Decode(readerOf(data), s.now, s.bases)
		for i, field := range fields {
			if field.Modulus != 0 && (s.now[i] < 0 || s.now[i] >= field.Modulus) {
				t.Fatalf("word %d is %d, outside modulus %d", i, s.now[i], field.Modulus)
			}
		}
		roundTrip(t, code, code, s)
	})
}

func FuzzReadCode(f *testing.F) {
	f.Add(uint64(1), []byte{0x17, 0x5a, 0x01})
	f.Fuzz(func(t *testing.T, seed uint64, data []byte) {
		rng := rand.New(rand.NewPCG(seed, 4))
		fields, widths := randomKind(rng)
		code := delta.ReadCode(readerOf(data), fields)
		var w bits.Writer
		code.Write(&w)
		r := readerOf(w.AppendTo(nil))
		roundTrip(t, code, delta.ReadCode(r, fields), randomSample(rng, fields, widths))
		if r.Failed() {
			t.Fatal("a code that was read could not be sent on")
		}
	})
}

func BenchmarkScoreboard(b *testing.B) {
	code, before, now := delta.NewCode(make([]delta.Field, 500)), make([]int64, 500), make([]int64, 500)
	now[321]++
	var w bits.Writer
	for b.Loop() {
		w.Reset()
		code.Encode(&w, now, []delta.Base{{Words: before, Age: 4}})
	}
}

func BenchmarkPose(b *testing.B) {
	samples, l := acknowledged(run(1, 4096, centimetres), 4), newLink(pose)
	l.send(b, samples...)
	var w bits.Writer
	for _, s := range samples {
		l.sender.Encode(&w, s.now, s.bases)
	}
	data, r, got := w.AppendTo(nil), new(bits.Reader), make([]int64, 4)
	each := func(name string, do func(*sample)) {
		b.Run(name, func(b *testing.B) {
			for i := range b.N {
				if i%4096 == 0 {
					w.Reset()
					r.Reset(data)
				}
				do(&samples[i%4096])
			}
		})
	}
	each("Encode", func(s *sample) { l.sender.Encode(&w, s.now, s.bases) })
	each("Decode", func(s *sample) { l.sender.Decode(r, got, s.bases) })
	each("Observe", func(s *sample) { l.learner.Observe(s.now, s.bases) })
}
