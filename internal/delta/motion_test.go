package delta_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
)

var pose = []delta.Field{{Smooth: true}, {Smooth: true}, {Smooth: true}, {Modulus: 1024, Smooth: true}}

type sample struct {
	now   []int64
	bases []delta.Base
}

// acknowledged pairs each state with the three that are age snapshots old or more.
func acknowledged(states [][]int64, age int) []sample {
	samples := make([]sample, len(states))
	for t, now := range states {
		samples[t].now = now
		for back := age; back < age+delta.MaxBases && back <= t; back++ {
			samples[t].bases = append(samples[t].bases, delta.Base{Words: states[t-back], Age: back})
		}
	}
	return samples
}

// run gives the poses, at 30 Hz, of someone who steers about on flat ground.
func run(seed uint64, ticks int, word func(metres float64) int64) [][]int64 {
	rng := rand.New(rand.NewPCG(seed, 0))
	var x, y, yaw, turning float64
	states := make([][]int64, ticks)
	for t := range states {
		if rng.IntN(30) == 0 {
			turning = rng.NormFloat64() / 30
		}
		yaw += turning
		x, y = x+math.Cos(yaw)/6, y+math.Sin(yaw)/6
		states[t] = []int64{word(x), word(y), word(1.8), int64(math.Round(yaw*512/math.Pi)) & 1023}
	}
	return states
}

func centimetres(metres float64) int64 { return int64(math.Round(metres * 100)) }
func exact32(metres float64) int64     { return int64(math.Float32bits(float32(metres + 1000))) }
func exact64(metres float64) int64     { return int64(math.Float64bits(metres + 1000)) }

// roundTrip checks that a state decodes from among other bits, and returns its size.
func roundTrip(t testing.TB, sender, receiver *delta.Code, s sample) int {
	t.Helper()
	const ones = 0xff // the bits likeliest to be mistaken for an escape
	var w bits.Writer
	w.Write(ones, 8)
	sender.Encode(&w, s.now, s.bases)
	w.Write(ones, 8)
	r, got := readerOf(w.AppendTo(nil)), make([]int64, len(s.now))
	r.Skip(8)
	receiver.Decode(r, got, s.bases)
	if !slices.Equal(got, s.now) || r.Read(8) != ones || r.Left() != -w.Len()&7 {
		t.Fatalf("sent %v against %v, got %v with %d bits left", s.now, s.bases, got, r.Left())
	}
	return w.Len() - 16
}

func meanBits(t testing.TB, code *delta.Code, samples []sample) float64 {
	t.Helper()
	total := 0
	for _, s := range samples {
		total += roundTrip(t, code, code, s)
	}
	return float64(total) / float64(len(samples))
}

func readerOf(data []byte) *bits.Reader {
	var r bits.Reader
	r.Reset(data)
	return &r
}

// A link is a sender that learns, and a receiver that is sent each new code.
type link struct {
	fields           []delta.Field
	learner          *delta.Learner
	sender, receiver *delta.Code
	codes            int
}

func newLink(fields []delta.Field) *link {
	return &link{fields: fields, learner: delta.NewLearner(fields), sender: delta.NewCode(fields), receiver: delta.NewCode(fields)}
}

// send returns the mean bits for a sample, codes included.
func (l *link) send(t testing.TB, samples ...sample) float64 {
	t.Helper()
	total := 0
	for _, s := range samples {
		total += roundTrip(t, l.sender, l.receiver, s)
		l.learner.Observe(s.now, s.bases)
		if code := l.learner.Propose(l.sender); code != nil {
			var w bits.Writer
			code.Write(&w)
			r := readerOf(w.AppendTo(nil))
			l.sender, l.receiver = code, delta.ReadCode(r, l.fields)
			if r.Failed() || w.Len() > 300*8 {
				t.Fatalf("a code of %d bits; failed: %t", w.Len(), r.Failed())
			}
			total += w.Len()
			l.codes++
		}
	}
	return float64(total) / float64(len(samples))
}
