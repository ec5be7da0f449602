package replay_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/arena"
	"github.com/foretick/foretick/examples/mine"
	"github.com/foretick/foretick/examples/pitch"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/examples/swarm"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/replay"
)

// An example is a game with all that it takes to record it and look at it.
type example[I any] struct {
	game         *foretick.Game[I]
	newRoom      func() *foretick.Server
	pilot        func(joinClients int) lab.Pilot[I]
	entityLister entityLister[I]
	length       time.Duration
}

func TestArenaPlaysBackAndRerunsExactly(t *testing.T) {
	example[arena.Input]{
		arena.Game, arena.NewRoom, func(joinClients int) lab.Pilot[arena.Input] { return arena.Autopilot(joinClients) },
		func(c *foretick.Client[arena.Input], add func(foretick.ID, any)) {
			listKind[arena.Player](c, add)
			listKind[arena.Rocket](c, add)
			listKind[arena.Pickup](c, add)
			listKind[arena.Scoreboard](c, add)
		}, 30 * time.Second,
	}.check(t)
}

func TestSquaresPlaysBackAndRerunsExactly(t *testing.T) {
	example[squares.Input]{
		squares.Game, squares.NewRoom, func(joinClients int) lab.Pilot[squares.Input] { return squares.Autopilot(joinClients) },
		func(c *foretick.Client[squares.Input], add func(foretick.ID, any)) {
			listKind[squares.Player](c, add)
			listKind[squares.Bot](c, add)
		}, 40 * time.Second,
	}.check(t)
}

func TestPitchPlaysBackAndRerunsExactly(t *testing.T) {
	example[pitch.Input]{
		pitch.Game, pitch.NewRoom, func(joinClients int) lab.Pilot[pitch.Input] { return pitch.Autopilot(joinClients) },
		func(c *foretick.Client[pitch.Input], add func(foretick.ID, any)) {
			listKind[pitch.Player](c, add)
			listKind[pitch.Ball](c, add)
			listKind[pitch.Ferry](c, add)
		}, 20 * time.Second,
	}.check(t)
}

func TestSwarmPlaysBackAndRerunsExactly(t *testing.T) {
	example[swarm.Input]{
		swarm.Game, swarm.NewRoom, func(joinClients int) lab.Pilot[swarm.Input] { return swarm.Autopilot(joinClients) },
		func(c *foretick.Client[swarm.Input], add func(foretick.ID, any)) {
			listKind[swarm.Hunter](c, add)
			listKind[swarm.Mote](c, add)
			listKind[swarm.Pearl](c, add)
		}, 2 * time.Second,
	}.check(t)
}

// The match outlasts the lobby, so it has two levels. Only the player at 24 frames per second
// digs. Each of its frames starts a step, so every picture that it presses in is recorded.
func TestMinePlaysBackAndRerunsExactly(t *testing.T) {
	example[mine.Input]{
		mine.Game, func() *foretick.Server { return mine.NewRoom(200) },
		func(joinClients int) lab.Pilot[mine.Input] {
			return [...]lab.Pilot[mine.Input]{2: mine.Autopilot(2)}[joinClients]
		},
		func(c *foretick.Client[mine.Input], add func(foretick.ID, any)) {
			for id, m := range foretick.Seen[mine.Miner](c) {
				add(id, []any{m.Pos, m.Health, m.Bag[:m.Count]})
			}
			listKind[mine.Monster](c, add)
			listKind[mine.Door](c, add)
			listKind[mine.Chest](c, add)
		}, 20 * time.Second,
	}.check(t)
}

// check plays on a good link, a bad one and one that is too narrow for the game.
func (e example[I]) check(t *testing.T) {
	narrow := network.Conditions{RTT: 80 * ms, Loss: 0.02, BytesPerSecond: 9000}
	m := newMatch(t, e.game, e.newRoom, 1)
	var players []*lab.Player[I]
	var drawn []*[]picture
	for joinClients, link := range []network.Conditions{steady, rough, narrow} {
		p := m.Join(link, e.pilot(joinClients))
		p.FrameTime = lab.FPS([]float64{60, 100, 24}[joinClients])
		players, drawn = append(players, p), append(drawn, e.entityLister.follow(p))
		m.Run(300 * ms)
	}
	m.Run(e.length)
	recording := m.finish()
	if err := recording.Resimulate(e.newRoom); err != nil {
		t.Error(err)
	}
	for i, p := range players {
		// The last frames' commands never reached the server.
		e.entityLister.compare(t, must(replay.Play(recording, e.game, p.Client.ID())), (*drawn[i])[:len(*drawn[i])*3/4])
	}
}
