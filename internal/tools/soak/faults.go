package soak

import (
	"time"

	"github.com/foretick/foretick/lab/network"
)

const (
	maxPlayers = 5
	// maxCrashes keeps a player within the limit of 4 clients that download one level.
	maxCrashes = 3
	left       = "the player left"
	kicked     = "kicked at random"
)

// injectFaults injects random faults until faultTime, and checks memory now and then.
func (r *run) injectFaults() {
	for i := 1; r.Now() < faultTime && r.failure == nil; i++ {
		r.injectFault(pick(r.random, r.players...))
		r.Run(min(r.upTo(time.Second), faultTime-r.Now()))
		r.checkInputs()
		if i%8 == 0 {
			r.checkMemory()
		}
	}
}

// faultDuration returns how long a fault lasts. None lasts past faultTime.
func (r *run) faultDuration(most time.Duration) time.Duration {
	return min(r.upTo(pick(r.random, most/10, most)), faultTime-r.Now())
}

func (r *run) injectFault(p *player) {
	switch roll := r.IntN(20); {
	case roll < 2:
		hitch := r.faultDuration(2 * time.Second)
		r.logf("the server freezes for %v", hitch)
		r.Freeze(hitch)
	case roll < 3 && len(r.players) < maxPlayers:
		r.join()
	case p.reason != "":
	case roll < 7:
		p.setLink(p.badLink())
	case roll < 10:
		r.startOutage(p)
	case roll < 12:
		p.client.pause = r.faultDuration(4 * time.Second)
		r.logf("%v has a frame of %v", p, p.client.pause)
	case roll < 13:
		options := p.client.Client.Options()
		options.Linear = r.oneIn(2)
		options.NoInterpolation = r.oneIn(4)
		options.NoEasing = r.oneIn(4)
		r.logf("%v sets %+v", p, options)
		p.client.Client.SetOptions(options)
	case p.client.Client.Playing():
		r.injectPlayerFault(p)
	}
}

// injectPlayerFault injects one of the faults that need a player who has joined.
func (r *run) injectPlayerFault(p *player) {
	switch roll := r.IntN(14); {
	case roll < 3 && !r.noRespawns:
		r.logf("%v respawns", p)
		r.respawn(p)
	case roll < 8:
		p.conn.cut = true
		p.conn.err = pick(r.random, nil, errReset, errReset)
		r.logf("%v has its connection cut, with the error %v", p, p.conn.err)
	case roll < 12 && (r.world == nil || p.crashes < maxCrashes):
		p.crashes++
		r.logf("%v crashes, and a successor starts", p)
		p.conn.cut = true
		p.client.gone = true
		r.newClient(p)
	case p.conn.cut || p.client.Client.Resuming():
		// With no connection, neither side could give the other its reason.
	case roll < 13:
		r.logf("%v leaves", p)
		p.reason = left
		p.client.Client.Close()
	default:
		r.logf("%v is kicked", p)
		p.reason = kicked
		if p.peer.ID()%2 == 0 { // the others go in the next tick
			p.peer.Kick(p.reason)
		}
	}
}

func (r *run) startOutage(p *player) {
	end, ways := r.Now()+r.faultDuration(5*time.Second), pick(r.random, "up", "down", "both ways")
	r.logf("%v has an outage %s until %v", p, ways, end)
	if ways != "down" {
		p.outages[network.Up] = end
	}
	if ways != "up" {
		p.outages[network.Down] = end
	}
}

// checkInputs compares the server's count of each player's inputs with its client's.
func (r *run) checkInputs() {
	for _, p := range r.players {
		if !p.present() {
			continue
		}
		counts, made := p.peer.Stats().Inputs, p.served.Client.Stats().Inputs
		if counts.Received-p.earlierInputs > made || counts.Applied+counts.Expired+counts.Queued != counts.Received {
			r.fail(inputsOnce, "%v has made %d inputs, and the server counts %+v", p, made, counts)
		}
	}
}
