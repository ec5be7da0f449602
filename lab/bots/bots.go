// Package bots plays a game in real time over real connections, to try or to
// load a server.
package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/transport"
)

const (
	// dialers is how many bots connect at once.
	dialers = 32
	// patience is how long the server gets to let a bot in, and to answer its audit.
	patience = 10 * time.Second
)

// A Crowd is a set of bots. One goroutine runs all of their frames.
type Crowd[I any] struct {
	Game    *foretick.Game[I]
	Players int
	FPS     float64 // the default is 60
	// Dial connects one bot, and again if its connection breaks. Several calls run at once.
	Dial func(context.Context) (transport.Conn, error)
	// Pilot returns the pilot of each bot, from seat 0 on.
	Pilot func(seat int) lab.Pilot[I]
	// Joined, if set, is called once all the bots are playing.
	Joined func()
}

type bot[I any] struct {
	client  *foretick.Client[I]
	pilot   lab.Pilot[I]
	meter   lab.Meter
	last    time.Time
	report  lab.Report
	audited bool
}

type dialed struct {
	conn transport.Conn
	err  error
}

// A run is a crowd at play.
type run[I any] struct {
	Crowd[I]
	bots   []*bot[I]
	ticker *time.Ticker
}

// Play connects the bots and lets them play until ctx ends or, if duration is
// not 0, for that long after the last has joined. It fails as soon as any bot is
// sent away, or times out before it can resume. With no access to the server's
// clock, a report's picture age is half the round trip plus the delay.
func (c Crowd[I]) Play(ctx context.Context, duration time.Duration) ([]lab.Report, error) {
	r := run[I]{Crowd: c, ticker: time.NewTicker(lab.FPS(cmp.Or(c.FPS, 60))())}
	defer r.close()
	if err := r.join(ctx); err != nil {
		return nil, err
	}
	if c.Joined != nil {
		c.Joined()
	}
	for start := time.Now(); ctx.Err() == nil && (duration == 0 || time.Since(start) < duration); {
		if err := r.frame(); err != nil {
			return nil, err
		}
	}
	return r.audit()
}

func (r *run[I]) join(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	results := r.dial(ctx)
	defer func() {
		cancel()
		for d := range results {
			if d.err == nil {
				d.conn.Close("the player left")
			}
		}
	}()
	for len(r.bots) < r.Players {
		select {
		case d := <-results:
			if d.err != nil {
				return d.err
			}
			client := r.Game.NewClient(d.conn)
			client.SetRedial(func() transport.Conn { return transport.Dialing(r.Dial) })
			r.bots = append(r.bots, &bot[I]{client: client, pilot: r.Pilot(len(r.bots)), last: time.Now()})
		default:
			if err := r.frame(); err != nil {
				return err
			}
		}
	}
	return r.until("let every bot in", func(b *bot[I]) bool { return b.client.Playing() })
}

// dial gives a result for each player, and then closes its channel.
func (r *run[I]) dial(ctx context.Context) <-chan dialed {
	results := make(chan dialed, r.Players)
	var wg sync.WaitGroup
	for first := range dialers {
		wg.Go(func() {
			for seat := first; seat < r.Players; seat += dialers {
				conn, err := r.Dial(ctx)
				results <- dialed{conn, err}
			}
		})
	}
	go func() {
		wg.Wait()
		close(results)
	}()
	return results
}

// frame waits for the next frame, and runs it for each bot.
func (r *run[I]) frame() error {
	<-r.ticker.C
	for seat, b := range r.bots {
		now := time.Now()
		dt := now.Sub(b.last)
		b.last = now
		b.client.Frame(dt, b.pilot(b.client, dt))
		if err := b.client.Err(); err != nil {
			return fmt.Errorf("bot %d: %w", seat+1, err)
		}
		stats := b.client.Stats()
		b.meter.Frame(dt, b.client.Shown(), stats.RoundTrip/2+stats.Delay)
	}
	return nil
}

func (r *run[I]) until(what string, done func(*bot[I]) bool) error {
	deadline := time.Now().Add(patience)
	for _, b := range r.bots {
		for !done(b) {
			if time.Now().After(deadline) {
				return errors.New("the server did not " + what + " within " + patience.String())
			}
			if err := r.frame(); err != nil {
				return err
			}
		}
	}
	return nil
}

// audit asks the server what became of each bot's inputs.
func (r *run[I]) audit() ([]lab.Report, error) {
	for _, b := range r.bots {
		b.client.Audit(func(counts foretick.InputCounts) {
			b.report, b.audited = b.meter.Report(b.client.Stats(), counts), true
		})
	}
	if err := r.until("count every bot's inputs", func(b *bot[I]) bool { return b.audited }); err != nil {
		return nil, err
	}
	reports := make([]lab.Report, len(r.bots))
	for i, b := range r.bots {
		reports[i] = b.report
	}
	return reports, nil
}

func (r *run[I]) close() {
	r.ticker.Stop()
	for _, b := range r.bots {
		b.client.Close()
	}
}
