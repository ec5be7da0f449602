package soak

import (
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// heal repairs every link and stops all movement. A little later, each client must have
// the server's state, with nothing left in flight.
func (r *run) heal() {
	r.healed = true
	for _, p := range r.players {
		// A longer round trip than before would look like a queue to congestion control.
		p.setLink(network.Conditions{RTT: r.upTo(min(100*ms, p.bestRTT))})
		// A path that works again answers a dead connection with a reset.
		p.conn.err = errReset
	}
	for _, class := range r.classes {
		if !class.predicted || class == lifts {
			class.live(r.Server, func(_ foretick.ID, e *state) { e.Vel = [2]float32{} })
		}
	}
	r.Run(healTime)
	r.checkConverged()
	r.checkMemory()
}

func (r *run) checkConverged() {
	for _, p := range r.players {
		if p.reason != "" || p.mayBeDownloading() {
			continue
		}
		if lag := r.divergence(p); lag != "" {
			r.fail(converges, "%v %s", p, lag)
		}
		r.checkScroll(p, p.client.Client, true)
	}
}

// awaitDelayed waits out the extra interpolation delay that a budget can cause.
func (r *run) awaitDelayed() {
	r.Run(extraDelay)
	r.checkConverged()
}

// divergence says how a player differs from the server, or returns "" if it has converged.
func (r *run) divergence(p *player) string {
	c := p.client
	if !c.Client.Playing() || c.Client.Resuming() || p.served != c {
		return "is not playing"
	}
	if c.Client.Following() != p.avatar || !c.Client.Owns(p.avatar) {
		return fmt.Sprintf("does not both follow and own its avatar %d", p.avatar)
	}
	if drawn, _ := foretick.Find[avatar](c.Client, p.avatar); drawn != *foretick.Get[avatar](r.Server, p.avatar) {
		return fmt.Sprintf("draws itself as %+v", drawn)
	}
	if f := r.compare(p, c.Client.Raw(), int64(len(r.snapshots)), false); f != (mismatch{}) {
		return "of what it was sent, " + f.detail
	}
	if p.budget == 0 || r.Now() >= faultTime+healTime+extraDelay {
		if f := r.compare(p, c.Client, int64(len(r.snapshots)), false); f != (mismatch{}) {
			return "of what it draws, " + f.detail
		}
	}
	return c.backlog()
}

// corrections returns each player's count.
func (r *run) corrections() (counts []int64) {
	for _, p := range r.players {
		counts = append(counts, p.client.Client.Stats().Corrections)
	}
	return counts
}

// checkControl has each player press once more. The server must run that press exactly as
// the client predicted it.
func (r *run) checkControl() {
	began, corrections := r.serial, r.corrections()
	for _, p := range r.players {
		p.client.press = true
	}
	r.Run(healTime)
	for i, p := range r.players {
		if p.reason != "" {
			continue
		}
		if corrected := p.client.Client.Stats().Corrections - corrections[i]; p.ranPress <= began || corrected > 0 {
			r.fail(converges, "%v pressed once more; the press ran: %v, with %d corrections", p, p.ranPress > began, corrected)
		}
	}
}

// checkReporting has the server change a field of each avatar that the next step
// overwrites. The replay then changes nothing, and must still be reported.
func (r *run) checkReporting() {
	corrections := r.corrections()
	r.beforeRecord = func() {
		avatars.live(r.Server, func(_ foretick.ID, e *state) { e.Vel[0] = 1 })
	}
	r.Run(time.Second)
	r.beforeRecord = nil
	r.Run(time.Second)
	for i, p := range r.players {
		if p.reason == "" && p.client.Client.Stats().Corrections == corrections[i] {
			r.fail(reportsAll, "%v was not told that the server changed its velocity", p)
		}
	}
}

// empty despawns every entity and lets one new player join. That must free the memory that
// the entities and the earlier players took.
func (r *run) empty() {
	for _, class := range r.classes {
		class.live(r.Server, func(id foretick.ID, _ *state) { r.Server.Despawn(id) })
	}
	limit := emptyBytes + r.historyLength()*(r.Motes+otherEntities)*emptyRowBytes
	if r.world != nil {
		r.world.empty()
		limit += worldBytes
	}
	r.join().setLink(network.Conditions{})
	r.Run(r.Config.MaxRewind + 4*time.Second) // the history reaches 3.2 s beyond a rewind
	r.checkSize("the emptied server", r.Server, limit)
}
