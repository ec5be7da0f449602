package clock

import "slices"

const (
	// worstCovered is how far above the median a window's Cover may lie, in
	// seconds. Anything worse is an outage, which no delay should be paid for.
	worstCovered = 0.15
	// A window starts afresh when shiftRun samples in a row all lie over
	// shiftSize seconds to one side of its median: the link has changed.
	shiftRun  = 8
	shiftSize = 0.25
)

// A window holds the latest samples of a time, in seconds.
type window struct {
	ring   []float64 // in order of arrival, once it has wrapped from oldest
	sorted []float64
	oldest int
	run    int // samples in a row far above (positive) or below the median
}

func newWindow(size int64) window {
	size = max(size, 2*shiftRun)
	return window{ring: make([]float64, 0, size), sorted: make([]float64, 0, size)}
}

func (w *window) empty() bool { return len(w.ring) == 0 }

func (w *window) reset() { w.ring, w.sorted, w.oldest, w.run = w.ring[:0], w.sorted[:0], 0, 0 }

func (w *window) add(sample float64) {
	if !w.empty() && w.shifted(sample-w.median()) {
		w.reset()
	}
	if len(w.ring) < cap(w.ring) {
		w.ring = append(w.ring, sample)
	} else {
		i, _ := slices.BinarySearch(w.sorted, w.ring[w.oldest])
		w.sorted = slices.Delete(w.sorted, i, i+1)
		w.ring[w.oldest], w.oldest = sample, (w.oldest+1)%len(w.ring)
	}
	i, _ := slices.BinarySearch(w.sorted, sample)
	w.sorted = slices.Insert(w.sorted, i, sample)
}

func (w *window) shifted(offMedian float64) bool {
	switch {
	case offMedian > shiftSize:
		w.run = max(w.run, 0) + 1
	case offMedian < -shiftSize:
		w.run = min(w.run, 0) - 1
	default:
		w.run = 0
	}
	return w.run == shiftRun || w.run == -shiftRun
}

func (w *window) median() float64 { return w.sorted[(len(w.sorted)-1)/2] }

// cover returns a time that the given share of samples, outages aside, stay under.
func (w *window) cover(share float64) float64 {
	ordinary, _ := slices.BinarySearch(w.sorted, w.median()+worstCovered)
	return w.sorted[min(int(share*float64(ordinary)), ordinary-1)]
}

// unsure falls from 1 to 0 as the first samples come in.
func (w *window) unsure() float64 { return max(0, 1-float64(len(w.ring))/float64(2*shiftRun)) }
