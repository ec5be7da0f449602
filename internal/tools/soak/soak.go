// Package soak plays random games under random faults in virtual time, and checks the
// library's invariants throughout. A run repeats exactly from its seed.
package soak

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// An Invariant is a promise that a run checks.
type Invariant string

const (
	trueStates     Invariant = "every accepted state is the server's"
	truePictures   Invariant = "the server rebuilds each picture"
	nothingHidden  Invariant = "nothing hidden is sent"
	inputsOnce     Invariant = "inputs run once and in order"
	eventsOnce     Invariant = "events fire once and in order"
	messagesOnce   Invariant = "messages arrive once and in order"
	keepsTime      Invariant = "nobody outruns the clock"
	boundedMemory  Invariant = "memory is bounded"
	lastingLinks   Invariant = "a connection ends only for its reason"
	converges      Invariant = "all converge within 2 s"
	deliversLast   Invariant = "a deliberate end delivers all first"
	namedFirst     Invariant = "an entity arrives before what names it"
	reportsAll     Invariant = "every misprediction is reported"
	stepsIntact    Invariant = "no callback corrupts a step"
	itemsConserved Invariant = "items are conserved"
	sameWorld      Invariant = "all end with the server's world"
	oneLevel       Invariant = "no frame mixes two levels"
	serverFields   Invariant = "a server's field is no correction"
	noPanic        Invariant = "nothing panics"
)

// A Failure is the first invariant that a seed broke.
type Failure struct {
	Seed      uint64    `json:"seed"`
	Invariant Invariant `json:"invariant"`
	Detail    string    `json:"detail"`
	// Log has the game's parameters, and each fault that was injected before the failure.
	Log []string `json:"story"`
}

// A Result sums up some seeds.
type Result struct {
	Seeds          int       `json:"seeds"`
	Failures       int       `json:"failures"`
	SimulatedHours float64   `json:"simulated_hours"`
	Failed         []Failure `json:"failed,omitempty"` // by seed
}

// String lists the failures and the totals. A single failure is preceded by its log.
func (r Result) String() string {
	var lines []string
	if len(r.Failed) == 1 {
		lines = append(lines, r.Failed[0].Log...)
	}
	for _, f := range r.Failed {
		lines = append(lines, fmt.Sprintf("seed %d broke %q: %s", f.Seed, f.Invariant, f.Detail))
	}
	totals := fmt.Sprintf("seeds %d, failures %d, simulated hours %.2f", r.Seeds, r.Failures, r.SimulatedHours)
	return strings.Join(append(lines, totals), "\n")
}

// Run plays count seeds from first on, on all cores, and calls played after each,
// one call at a time. Once ctx ends it starts no more.
func Run(ctx context.Context, first uint64, count int, played func()) Result {
	var (
		result    Result
		simulated time.Duration
		taken     atomic.Int64
		mu        sync.Mutex
		workers   sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := taken.Add(1); n <= int64(count) && ctx.Err() == nil; n = taken.Add(1) {
				r := newRun(first + uint64(n-1))
				r.play()
				if r.failure == nil {
					r.failure = playCallbacks(r.seed)
				}
				mu.Lock()
				result.Seeds++
				simulated += r.Now()
				if r.failure != nil {
					result.Failed = append(result.Failed, *r.failure)
				}
				played()
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	slices.SortFunc(result.Failed, func(a, b Failure) int { return cmp.Compare(a.Seed, b.Seed) })
	result.Failures = len(result.Failed)
	result.SimulatedHours = simulated.Hours()
	return result
}
