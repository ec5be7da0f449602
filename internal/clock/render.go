package clock

import "time"

// All in seconds, but for the shares.
const (
	renderMemory = 6 * time.Second
	renderCover  = 0.99  // share of snapshots that should arrive before they are needed
	renderSafety = 0.003 // on top of that
	renderDoubt  = 0.03  // on top again, until there are samples
	renderSlower = 0.1   // the most that the clock runs slow, as a share
	renderFaster = 0.15
	// An error is mended over about this long. Delay is given up more slowly than
	// it is taken on, since a link's bad moments come in clusters.
	renderEaseBack = 0.2
	renderEaseOn   = 1.5
	renderJump     = 0.25 // further behind than this, it jumps
)

// A Render clock gives the server time at which others are drawn. It never goes
// back, and never passes the newest snapshot.
type Render struct {
	rates  Rates
	newest int64
	shown  float64
	// Each of these samples the client's clock less a time on the server's.
	transits window // as a snapshot arrives, less its own time
	needs    window // as a snapshot arrives, less the time of the one before
	sampled  bool   // in this frame: a burst after an outage counts once
}

// NewRender returns a clock that starts with the first snapshot.
func NewRender(rates Rates) Render {
	return Render{rates: rates, transits: newWindow(rates, renderMemory), needs: newWindow(rates, renderMemory)}
}

// Arrive records that a snapshot newer than any other came at the given time.
func (r *Render) Arrive(snapshot int64, at time.Duration) {
	if r.newest == 0 {
		r.newest = snapshot - 1
	}
	if !r.sampled {
		r.transits.add((at - r.rates.SnapshotTime(snapshot)).Seconds(), at)
		r.needs.add((at - r.rates.SnapshotTime(r.newest)).Seconds(), at)
	}
	r.newest, r.sampled = snapshot, true
}

// Advance moves the clock over a frame that ends now, and returns the time to
// show, in seconds. A delay of 0 adapts to the link.
func (r *Render) Advance(now, dt, delay time.Duration) float64 {
	r.sampled = false
	frame, target := dt.Seconds(), now.Seconds()-r.lag(delay)
	next := r.shown + frame
	if wrong := target - next; wrong > renderJump || r.shown == 0 {
		next = target
	} else if wrong > 0 {
		next += slew(wrong, frame, renderEaseOn, renderFaster)
	} else {
		next += slew(wrong, frame, renderEaseBack, renderSlower)
	}
	r.shown = max(r.shown, min(next, r.rates.SnapshotTime(r.newest).Seconds()))
	return r.shown
}

// Skip moves the clock to the newest snapshot, and returns the time to show.
func (r *Render) Skip() float64 {
	r.sampled, r.shown = false, r.rates.SnapshotTime(r.newest).Seconds()
	return r.shown
}

func (r *Render) lag(delay time.Duration) float64 {
	if delay > 0 {
		return r.transits.median() + delay.Seconds()
	}
	return r.needs.cover(renderCover) + renderSafety + renderDoubt*r.needs.unsure()
}

// Delay returns how long a snapshot that is on time waits to be shown.
func (r *Render) Delay(now time.Duration) time.Duration {
	if r.transits.empty() {
		return 0
	}
	return max(0, now-Seconds(r.transits.median()+r.shown))
}
