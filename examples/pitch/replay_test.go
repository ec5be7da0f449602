package pitch_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/pitch"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// BenchmarkReplay times the frames of a client that replay at least 250 ms of a
// group of 20: itself, 18 bots and the ball. Such a frame also decodes a snapshot,
// makes its own steps and sends them.
func BenchmarkReplay(b *testing.B) {
	const replaySteps, frameSteps = 30, 2
	steps := 0
	game := pitch.NewGame(func(s *foretick.Step) { steps++; pitch.Play(s) })
	l := lab.New(game, game.NewServer, 1)
	pitch.Host(l.Server, 19) // the client takes the place of one
	var began time.Time
	var spent time.Duration
	latest := make([]time.Duration, 4096) // for a median, which a busy machine moves less
	var frames, replayed int
	pilot := pitch.Autopilot(0)
	p := l.Join(network.Conditions{RTT: 240 * ms}, func(c *foretick.Client[pitch.Input], dt time.Duration) pitch.Input {
		in := pilot(c, dt)
		steps, began = 0, time.Now()
		return in
	})
	l.Run(time.Minute) // until buffers have grown, and a browser has optimized the wasm
	p.AfterFrame = func() {
		if steps >= replaySteps+frameSteps {
			took := time.Since(began)
			latest[frames%len(latest)] = took
			spent, frames, replayed = spent+took, frames+1, replayed+steps-frameSteps
		}
	}
	b.ReportAllocs()
	for runtime.GC(); b.Loop(); {
		l.Run(time.Second / 30)
	}
	if frames == 0 {
		b.Fatal("no frame replayed 250 ms")
	}
	latest = latest[:min(frames, len(latest))]
	slices.Sort(latest)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(latest[len(latest)/2].Seconds()*1000, "median-ms/frame")
	b.ReportMetric(spent.Seconds()*1000/float64(frames), "ms/frame")
	b.ReportMetric(float64(replayed)/float64(frames), "steps/replay")
}
