package replay_test

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/replay"
)

type Hoarder struct {
	X   float32
	Bag [3000]uint8
}

type Hoard struct{ Bytes [3000]uint8 }

var hoards = foretick.NewGame[Input]("hoards", foretick.Config{}, foretick.Replicated[Hoard](),
	foretick.Predicted(func(h *Hoarder, _ Input, s *foretick.Step) {
		h.X++
		if s.Rand().IntN(100) == 0 {
			fillRandomly(h.Bag[:], s.Rand().Uint64())
		}
	}))

func fillRandomly(bytes []uint8, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for i := range bytes {
		bytes[i] = uint8(rng.Uint32())
	}
}

// newHoards returns a room whose hoard has that many of its bytes changed in each tick.
func newHoards(changed int) func() *foretick.Server {
	return func() *foretick.Server {
		srv := hoards.NewServer()
		hoard := foretick.Get[Hoard](srv, foretick.Spawn(srv, nil, Hoard{}))
		fillRandomly(hoard.Bytes[:], 0)
		srv.OnJoin(func(p *foretick.Peer) {
			p.SetBudget(30_000)
			foretick.Spawn(srv, p, Hoarder{})
		})
		srv.OnTick(func(now foretick.Tick) { fillRandomly(hoard.Bytes[:changed], uint64(now.Number)) })
		return srv
	}
}

func TestLargeValuesPlayBackAndRerun(t *testing.T) {
	list := entityLister[Input](func(c *foretick.Client[Input], add func(foretick.ID, any)) {
		for id, h := range foretick.Seen[Hoard](c) {
			add(id, crc32.ChecksumIEEE(h.Bytes[:]))
		}
		for id, h := range foretick.Seen[Hoarder](c) {
			add(id, [2]any{h.X, crc32.ChecksumIEEE(h.Bag[:])})
		}
	})
	for _, changed := range []int{3, 3000} {
		m := newMatch(t, hoards, newHoards(changed), 1)
		p := m.Join(rough, func(*foretick.Client[Input], time.Duration) Input { return Input{} })
		pictures := list.follow(p)
		m.Run(10 * time.Second)
		recording := m.finish()
		list.compare(t, must(replay.Play(recording, hoards, p.Client.ID())), (*pictures)[:len(*pictures)-40])
		if err := recording.Resimulate(newHoards(changed)); err != nil {
			t.Error(err)
		}
	}
}

func TestARecordingOfALargeValueCostsWhatChanges(t *testing.T) {
	m := newMatch(t, hoards, newHoards(1), 1)
	m.Run(time.Minute)
	m.finish()
	if size := m.file.Len(); size > 25_000 {
		t.Errorf("a minute takes %d bytes", size)
	}
}

// The server sends a changed value in each snapshot of an outage, and a playback reads past that before it draws it.
func TestAPlaybackHoldsOnlyTheChangesOfALargeValue(t *testing.T) {
	m := newMatch(t, hoards, newHoards(1), 1)
	p := m.Join(network.Conditions{}, func(*foretick.Client[Input], time.Duration) Input { return Input{} })
	m.Run(time.Second)
	p.Link.Set(network.Conditions{Loss: 1})
	m.Run(8 * time.Second)
	p.Link.Set(network.Conditions{})
	m.Run(time.Second)
	playback, most := must(replay.Play(m.finish(), hoards, p.Client.ID())), 0
	for playback.Client.Err() == nil {
		playback.Client.Frame(50*time.Millisecond, Input{})
		most = max(most, replay.QueuedWords(playback))
	}
	if states := most / len(Hoard{}.Bytes); states > 40 {
		t.Errorf("the playback held as much as %d states", states)
	}
}
