package bench_test

import (
	"context"
	"errors"
	"flag"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/bots"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/udp"
)

var floodLength = flag.Duration("flood", 5*time.Second, "how long each flood of BenchmarkFlood lasts")

const (
	floodRate    = 20_000 // a second
	floodHonest  = 50
	floodWarming = 3 * time.Second // for histories to fill before the heap is read
)

// A floodResult is what the flood's side has measured.
type floodResult struct {
	sent, joins         int64
	before, half, after float64 // MB of heap, the clients' included
}

// BenchmarkFlood has 50 honest clients play on a loopback server of its own while
// each kind of flood comes, and then all at once. Run it with -benchtime 1x.
func BenchmarkFlood(b *testing.B) {
	for _, kind := range []struct {
		name     string
		flooders []flooder
	}{
		{"none", nil},
		{"junk", []flooder{floodJunk}},
		{"garbage", []flooder{floodJoined(garbage)}},
		{"inputs", []flooder{floodJoined(renumbered)}},
		{"mutants", []flooder{floodJoined(mutant)}},
		{"rejoins", []flooder{floodRejoins}},
		{"all", []flooder{floodJunk, floodJoined(garbage), floodJoined(renumbered), floodJoined(mutant), floodRejoins}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			for b.Loop() {
				playThroughFlood(b, kind.flooders)
			}
		})
	}
}

func playThroughFlood(b *testing.B, flooders []flooder) {
	listener, err := udp.Listen("127.0.0.1:0", udp.Config{})
	if err != nil {
		b.Fatal(err)
	}
	var joins atomic.Int64
	serving, stopServing := context.WithCancel(b.Context())
	served := make(chan error, 1)
	go func() {
		served <- host.Run(serving, func() *foretick.Server {
			srv := squares.NewCalmRoom()
			srv.OnJoin(func(*foretick.Peer) { joins.Add(1) })
			return srv
		}, listener)
	}()

	playing, stopPlaying := context.WithCancel(serving)
	var flooding sync.WaitGroup
	var result floodResult
	reports, err := bots.Crowd[squares.Input]{
		Game: squares.Game, Players: floodHonest,
		Dial:  func(ctx context.Context) (transport.Conn, error) { return udp.Dial(ctx, listener.Address()) },
		Pilot: func(seat int) lab.Pilot[squares.Input] { return squares.Autopilot(seat) },
		Joined: func() {
			flooding.Go(func() {
				defer stopPlaying()
				result = measureFlood(b, listener, flooders)
			})
		},
	}.Play(playing, 0)
	flooding.Wait()
	stopPlaying()
	stopServing()
	if err := errors.Join(err, <-served); err != nil {
		b.Fatal(err)
	}
	result.joins = joins.Load() - floodHonest
	reportFlood(b, result, reports)
}

func measureFlood(b *testing.B, target *udp.Listener, flooders []flooder) (result floodResult) {
	time.Sleep(floodWarming)
	result.before = heapMB()
	ctx, cancel := context.WithTimeout(b.Context(), *floodLength)
	defer cancel()
	var sent atomic.Int64
	var running sync.WaitGroup
	for _, flood := range flooders {
		running.Go(func() {
			if err := flood(ctx, target, &sent); err != nil && ctx.Err() == nil {
				b.Error(err)
			}
		})
	}
	time.Sleep(*floodLength / 2)
	result.half = heapMB()
	<-ctx.Done()
	running.Wait()
	result.after, result.sent = heapMB(), sent.Load()
	return result
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func reportFlood(b *testing.B, result floodResult, reports []lab.Report) {
	var corrections, expired int64
	for _, r := range reports {
		corrections, expired = corrections+r.Corrections, expired+r.InputsExpired
	}
	for unit, value := range map[string]float64{
		"ns/op": 0, "corrections": float64(corrections), "expired-inputs": float64(expired),
		"flood-packets/s": float64(result.sent) / floodLength.Seconds(), "flood-joins": float64(result.joins),
		"heap-MB-before": result.before, "heap-MB-halfway": result.half, "heap-MB-after": result.after,
	} {
		b.ReportMetric(value, unit)
	}
	if corrections > 0 {
		b.Errorf("the honest clients had %d corrections, and %d of their inputs expired", corrections, expired)
	}
}
