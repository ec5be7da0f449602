package bots

import (
	"errors"
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
)

// ageEvery is how many frames share one reading of a picture's age, which changes slowly.
const ageEvery = 16

type bot[I any] struct {
	index   int
	client  *foretick.Client[I] // nil until it has connected
	pilot   lab.Pilot[I]
	meter   lab.Meter
	last    time.Time
	frames  int
	age     time.Duration // of its picture
	audited bool
}

// A worker runs a share of the bots on one goroutine.
type worker[I any] struct {
	run       *run[I]
	bots      []*bot[I]
	dialed    chan *bot[I]
	connected []*bot[I] // that have been received from dialed
	frames    <-chan time.Time
}

func (w *worker[I]) play(frame time.Duration) error {
	w.frames = time.Tick(frame)
	if err := w.while(func() bool { return len(w.connected) < len(w.bots) }); err != nil {
		return err
	}
	if err := w.until("let every bot in", func(b *bot[I]) bool { return b.client.Playing() }); err != nil {
		return err
	}
	if w.run.joining.Add(-1) == 0 {
		close(w.run.joined)
	}
	if err := w.while(func() bool { return !w.run.over.Load() }); err != nil {
		return err
	}
	return w.audit()
}

func (w *worker[I]) while(condition func() bool) error {
	for condition() {
		if err := w.frame(); err != nil {
			return err
		}
	}
	return nil
}

// frame waits for the next frame, and runs it for each bot.
func (w *worker[I]) frame() error {
	<-w.frames
	for len(w.dialed) > 0 {
		w.connected = append(w.connected, <-w.dialed)
	}
	for _, b := range w.connected {
		now := time.Now()
		dt := now.Sub(b.last)
		b.last = now
		b.client.Frame(dt, b.pilot(b.client, dt))
		if err := b.client.Err(); err != nil {
			return fmt.Errorf("bot %d: %w", b.index+1, err)
		}
		b.frames++
		if b.frames%ageEvery == 1 {
			stats := b.client.Stats()
			b.age = stats.RoundTrip/2 + stats.Delay
		}
		b.meter.Frame(dt, b.client.Shown(), b.age)
	}
	return w.run.failure.Err()
}

func (w *worker[I]) until(what string, done func(*bot[I]) bool) error {
	deadline := time.Now().Add(serverTimeout)
	for _, b := range w.connected {
		if err := w.while(func() bool { return !done(b) && b.mayWait(&deadline) }); err != nil {
			return err
		}
		if !done(b) {
			return errors.New("the server did not " + what + " within " + serverTimeout.String())
		}
	}
	return nil
}

// mayWait puts the deadline off while the bot loads a level. The server ends a load that stalls.
func (b *bot[I]) mayWait(deadline *time.Time) bool {
	if _, loading := b.client.Loading(); loading && b.client.ID() != 0 {
		*deadline = time.Now().Add(serverTimeout)
	}
	return time.Now().Before(*deadline)
}

// audit asks the server what became of each bot's inputs.
func (w *worker[I]) audit() error {
	for _, b := range w.connected {
		b.client.Audit(func(counts foretick.InputCounts) {
			w.run.reports[b.index] = b.meter.Report(b.client.Stats(), counts)
			b.audited = true
		})
	}
	return w.until("count every bot's inputs", func(b *bot[I]) bool { return b.audited })
}

func (w *worker[I]) close() {
	for _, b := range w.bots {
		if b.client != nil {
			b.client.Close()
		}
	}
}
