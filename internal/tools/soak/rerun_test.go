package soak

import (
	"bytes"
	"testing"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/replay"
)

// openRepeatable is open for a room that a rerun can repeat. It has the world, with avatars
// and shared entities, but none of the changes that depend on the run's own random source.
func (r *run) openRepeatable() *foretick.Server {
	srv := r.Server
	r.setInterest()
	r.world.open()
	srv.OnJoin(func(peer *foretick.Peer) {
		start := state{Pos: r.world.place(), Vel: [2]float32{1, 1}, Hint: 1, Mark: 1}
		peer.Follow(foretick.Spawn(srv, peer, avatar(start)))
		if r.Lifts {
			foretick.Spawn(srv, nil, lift(start))
		}
		if r.Pucks {
			foretick.Spawn(srv, peer, puck(start))
		}
	})
	srv.OnTick(func(t foretick.Tick) { r.filterTick = t.Number })
	return srv
}

// stormOf injects a run's faults into its repeatable room. The checks that need the usual room fail, and are ignored.
func stormOf(r *run) {
	r.noRespawns = true
	r.Server.OnJoin(func(peer *foretick.Peer) {
		joined, _ := foretick.JoinedWith[joinRequest](peer)
		p := r.players[joined.Player]
		p.peer = peer
		peer.SetBudget(p.budget)
	})
	r.Server.OnTick(r.recordIfDue)
	for range r.Players {
		r.join()
	}
	for r.Now() < faultTime {
		r.injectFault(pick(r.random, r.players...))
		r.Run(r.upTo(faultTime / 14))
	}
}

func TestAStormInAWorldReruns(t *testing.T) {
	for _, seed := range []uint64{4, 7} { // one changes its level, and one has large cells
		r, file := newRun(seed), new(bytes.Buffer)
		recorder := must(replay.Record(file, r.openRepeatable(), replay.Options{Wait: true}))
		stormOf(r)
		recording := must(replay.Read(bytes.NewReader(must(file, recorder.Close()).Bytes()), int64(file.Len())))
		again := newRun(seed)
		again.onClient = true // Its steps have no players to check.
		if err := recording.Resimulate(again.openRepeatable); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
