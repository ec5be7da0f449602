package replay_test

import (
	"math/rand/v2"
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

var arenaExample = example[arena.Input]{
	arena.Game, arena.NewRoom, func(seat int) lab.Pilot[arena.Input] { return arena.Autopilot(seat) },
	func(c *foretick.Client[arena.Input], add func(foretick.ID, any)) {
		film[arena.Player](c, add)
		film[arena.Rocket](c, add)
		film[arena.Pickup](c, add)
		film[arena.Scoreboard](c, add)
	}, 30 * time.Second,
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

func TestArenaPlaysBackAndRerunsExactly(t *testing.T) { arenaExample.check(t) }

func TestPitchPlaysBackAndRerunsExactly(t *testing.T) {
	example[pitch.Input]{
		pitch.Game, pitch.NewRoom, func(seat int) lab.Pilot[pitch.Input] { return pitch.Autopilot(seat) },
		func(c *foretick.Client[pitch.Input], add func(foretick.ID, any)) {
			film[pitch.Player](c, add)
			film[pitch.Ball](c, add)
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
		}, 7 * time.Second,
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
	t.Log(len(m.file.Bytes())/int(e.length/time.Second), "bytes a second")
	for i, p := range players {
		// The last frames' commands never reached the server.
		shots := (*drawn[i])[:len(*drawn[i])*9/10]
		playback := must(replay.Play(recording, e.game, p.Client.ID()))
		inOrder := tally{}
		for _, s := range shots {
			playback.Client.Frame(s.at-playback.Now(), *new(I))
			inOrder.add(t, s, e.camera.shoot(playback.Client))
		}
		sought, random := tally{}, rand.New(rand.NewPCG(1, 2))
		for range 20 {
			s := shots[random.IntN(len(shots))]
			playback.Seek(s.at)
			sought.add(t, s, e.camera.shoot(playback.Client))
		}
		t.Logf("player %d: %+v %+v", i, inOrder, sought)
	}
}

type tally struct{ frames, others, settled, predicted int }

func (y *tally) add(t *testing.T, drawn, played shot) {
	y.frames++
	if drawn.others != played.others {
		if y.others++; y.others == 1 {
			t.Errorf("at %v the player drew\n%.900s and the playback, at %v,\n%.900s", drawn.at, drawn.others, played.at, played.others)
		}
	}
	if drawn.settled {
		y.settled++
		if drawn.predicted != played.predicted {
			if y.predicted++; y.predicted == 1 {
				t.Errorf("at %v the player predicted\n%s and the playback\n%s", drawn.at, drawn.predicted, played.predicted)
			}
		}
	}
}
