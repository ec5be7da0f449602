package bits_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/foretick/foretick/internal/bits"
)

func readerOf(w *bits.Writer) *bits.Reader {
	var r bits.Reader
	r.Reset(w.AppendTo(nil))
	return &r
}

func TestLayout(t *testing.T) {
	var w bits.Writer
	w.Bool(true)
	w.Write(0b10, 2)
	w.Uint(9, 1) // 9>>1 + 1 is 0b101: two zeros, a one, then 01 and the low 1
	w.Int(-1, 0)
	if got, want := w.AppendTo([]byte{7}), []byte{7, 0b01_100_101, 0b010_1}; !bytes.Equal(got, want) || w.Len() != 12 {
		t.Fatalf("wrote %08b in %d bits, want %08b in 12", got, w.Len(), want)
	}
}

// writeRandom writes one value, and returns a check that reads it back.
func writeRandom(rng *rand.Rand, w *bits.Writer) func(*bits.Reader) bool {
	n := rng.UintN(65)
	value, order := rng.Uint64()>>(64-n), rng.UintN(64)>>rng.UintN(7)
	if rng.IntN(4) == 0 {
		value = math.MaxUint64 >> (64 - n)
	}
	switch rng.IntN(5) {
	case 0:
		w.Write(value, n)
		return func(r *bits.Reader) bool { return r.Read(n) == value }
	case 1:
		w.Uint(value, order)
		return func(r *bits.Reader) bool { return r.Uint(order) == value }
	case 2:
		w.Int(bits.Unzigzag(value), order)
		return func(r *bits.Reader) bool { return bits.Zigzag(r.Int(order)) == value }
	case 3:
		flag := w.Bool(n%2 == 0)
		return func(r *bits.Reader) bool { return r.Bool() == flag }
	}
	text, got := make([]byte, n), make([]byte, n)
	for i := range text {
		text[i] = byte(rng.Uint32())
	}
	w.Bytes(text)
	return func(r *bits.Reader) bool { r.Bytes(got); return bytes.Equal(got, text) }
}

func TestRoundTripThroughAppendAndTruncate(t *testing.T) {
	var w, part bits.Writer
	for seed := range uint64(2000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var checks []func(*bits.Reader) bool
		w.Reset()
		for range rng.IntN(20) {
			part.Reset()
			checks = append(checks, writeRandom(rng, &w), writeRandom(rng, &part))
			w.Append(&part)
			kept := w.Len()
			writeRandom(rng, &w)
			w.Truncate(kept)
		}
		r := readerOf(&w)
		for i, check := range checks {
			if !check(r) {
				t.Fatalf("seed %d: value %d came back changed", seed, i)
			}
		}
		if padding := -w.Len() & 7; r.Left() != padding || r.Peek() != 0 {
			t.Fatalf("seed %d: %d bits left (%b), want %d zeros", seed, r.Left(), r.Peek(), padding)
		}
	}
}

func TestShortHoldsUnder64Bits(t *testing.T) {
	var w bits.Writer
	w.Write(5, 63)
	if value, n, ok := w.Short(); value != 5 || n != 63 || !ok {
		t.Fatalf("Short() = %d, %d, %t", value, n, ok)
	}
	w.Bool(false)
	if _, _, ok := w.Short(); ok {
		t.Fatal("64 bits passed for short")
	}
}

func TestReaderFails(t *testing.T) {
	for name, test := range map[string]struct {
		data []byte
		read func(*bits.Reader) int
	}{
		"past the end":     {[]byte{0}, func(r *bits.Reader) int { return int(r.Read(9)) }},
		"endless zeros":    {make([]byte, 100), func(r *bits.Reader) int { return int(r.Uint(0)) }},
		"count over limit": {[]byte{0b110}, func(r *bits.Reader) int { return r.Count(0, 1) }},
		"negative limit":   {[]byte{1}, func(r *bits.Reader) int { return r.Count(0, -1) }},
		"after Fail":       {[]byte{0xff}, func(r *bits.Reader) int { r.Fail(); return int(r.Read(1)) }},
	} {
		var r bits.Reader
		r.Reset(test.data)
		if got := test.read(&r); got != 0 || !r.Failed() {
			t.Errorf("%s: read %d, failed %t", name, got, r.Failed())
		}
	}
}

func TestReusedWriterAllocatesNothing(t *testing.T) {
	var w bits.Writer
	var text [100]byte
	if n := testing.AllocsPerRun(10, func() { w.Reset(); w.Bytes(text[:]) }); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte{0, 9, 130, 255, 66}, []byte{0, 0, 0, 0, 0, 1, 255, 255, 255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, script, data []byte) {
		var r bits.Reader
		r.Reset(data)
		for _, op := range script {
			n, failed := uint(op%64), r.Failed()
			switch op / 64 {
			case 0:
				if value := r.Read(n + 1); value>>(n+1) != 0 {
					t.Fatalf("Read(%d) = %#x", n+1, value)
				}
			case 1:
				r.Int(n)
			case 2:
				if count := r.Count(0, int(n)); count < 0 || count > int(n) {
					t.Fatalf("count %d with limit %d", count, n)
				}
			case 3:
				r.Bytes(make([]byte, n))
			}
			if failed && !r.Failed() {
				t.Fatal("a failure was forgotten")
			}
		}
	})
}

func BenchmarkUint(b *testing.B) {
	var w bits.Writer
	var r bits.Reader
	var data []byte
	for b.Loop() {
		w.Reset()
		for i := range uint64(100) {
			w.Uint(i*i, 2)
		}
		data = w.AppendTo(data[:0])
		r.Reset(data)
		for range 100 {
			r.Uint(2)
		}
	}
}
