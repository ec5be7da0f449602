package scenario

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

type number interface {
	~int | ~int32 | ~int64 | ~float32 | ~float64
}

func between[T number](t testing.TB, what string, got, lo, hi T) {
	t.Helper()
	if inside := got >= lo && got <= hi; !inside {
		t.Errorf("%s: got %v, want %v to %v", what, got, lo, hi)
	}
}

func near[T number](t testing.TB, what string, got, want, tolerance T) {
	t.Helper()
	between(t, what, got, want-tolerance, want+tolerance)
}

// says checks that a message, an error or a panic's value has all the parts.
func says(t testing.TB, message any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(message); !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
}

// within is false for NaN.
func within[T float32 | float64 | time.Duration](got, want, tolerance T) bool {
	return math.Abs(float64(got-want)) <= float64(tolerance)
}

func abs(v float32) float32 { return float32(math.Abs(float64(v))) }

// heapGrowth returns how many more bytes are in use after f than before.
func heapGrowth(f func()) int64 {
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := inUse()
	f()
	return inUse() - before
}

// skipIfShort leaves a long test out of the second run, in WebAssembly, which is four times slower.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}
