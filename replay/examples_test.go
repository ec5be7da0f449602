package replay_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/arena"
	"github.com/foretick/foretick/examples/pitch"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/examples/swarm"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/replay"
)

// An example is a game with all that it takes to record it and look at it.
type example[I any] struct {
	game    *foretick.Game[I]
	newRoom func() *foretick.Server
	pilot   func(seat int) lab.Pilot[I]
	camera  camera[I]
	length  time.Duration
}

func TestArenaPlaysBackAndRerunsExactly(t *testing.T) {
	example[arena.Input]{
		arena.Game, arena.NewRoom, func(seat int) lab.Pilot[arena.Input] { return arena.Autopilot(seat) },
		func(c *foretick.Client[arena.Input], add func(foretick.ID, any)) {
			film[arena.Player](c, add)
			film[arena.Rocket](c, add)
			film[arena.Pickup](c, add)
			film[arena.Scoreboard](c, add)
		}, 30 * time.Second,
	}.check(t)
}

func TestSquaresPlaysBackAndRerunsExactly(t *testing.T) {
	example[squares.Input]{
		squares.Game, squares.NewRoom, func(seat int) lab.Pilot[squares.Input] { return squares.Autopilot(seat) },
		func(c *foretick.Client[squares.Input], add func(foretick.ID, any)) {
			film[squares.Player](c, add)
			film[squares.Bot](c, add)
		}, 40 * time.Second,
	}.check(t)
}

func TestPitchPlaysBackAndRerunsExactly(t *testing.T) {
	example[pitch.Input]{
		pitch.Game, pitch.NewRoom, func(seat int) lab.Pilot[pitch.Input] { return pitch.Autopilot(seat) },
		func(c *foretick.Client[pitch.Input], add func(foretick.ID, any)) {
			film[pitch.Player](c, add)
			film[pitch.Ball](c, add)
			film[pitch.Ferry](c, add)
		}, 20 * time.Second,
	}.check(t)
}

func TestSwarmPlaysBackAndRerunsExactly(t *testing.T) {
	example[swarm.Input]{
		swarm.Game, swarm.NewRoom, func(seat int) lab.Pilot[swarm.Input] { return swarm.Autopilot(seat) },
		func(c *foretick.Client[swarm.Input], add func(foretick.ID, any)) {
			film[swarm.Hunter](c, add)
			film[swarm.Mote](c, add)
			film[swarm.Pearl](c, add)
		}, 2 * time.Second,
	}.check(t)
}

// check plays on a good link, a bad one and one that is too narrow for the game.
func (e example[I]) check(t *testing.T) {
	narrow := network.Conditions{RTT: 80 * ms, Loss: 0.02, BytesPerSecond: 9000}
	m := newMatch(t, e.game, e.newRoom, 1)
	var players []*lab.Player[I]
	var drawn []*[]shot
	for seat, link := range []network.Conditions{steady, rough, narrow} {
		p := m.Join(link, e.pilot(seat))
		p.FrameTime = lab.FPS([]float64{60, 100, 24}[seat])
		players, drawn = append(players, p), append(drawn, e.camera.follow(p))
		m.Run(300 * ms)
	}
	m.Run(e.length)
	recording := m.finish()
	if err := recording.Resimulate(e.newRoom); err != nil {
		t.Error(err)
	}
	for i, p := range players {
		// The last frames' commands never reached the server.
		e.camera.compare(t, must(replay.Play(recording, e.game, p.Client.ID())), (*drawn[i])[:len(*drawn[i])*3/4])
	}
}
