package game

import (
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// practice is a duel in which nobody dies, since a death cancels the shots that
// the victim has on their way.
func practice(rewind bool) lab.Trial[Input] {
	newRoom := func() *foretick.Server {
		srv := NewRoom()
		srv.OnJoin(func(p *foretick.Peer) { p.SetRewind(rewind) })
		srv.OnTick(func(foretick.Tick) {
			for _, p := range foretick.All[Player](srv) {
				p.Health = fullHealth
			}
		})
		return srv
	}
	return lab.Trial[Input]{
		Game: Game, NewRoom: newRoom,
		Pilot: func(int) lab.Pilot[Input] { return Bot },
		Hits:  lab.HitsOf(func(s Shot) foretick.ID { return s.Target }),
	}
}

func TestWhatIsUnderTheCrosshairIsHit(t *testing.T) {
	for _, name := range []string{"lan", "wifi", "intercontinental"} {
		r, err := practice(true).Run(name)
		if err != nil || r.Hits.Seen < 10 || r.Hits.Confirmed != r.Hits.Seen {
			t.Errorf("on %s: %v\n%v", name, err, r)
		}
	}
}

func TestWithoutRewindMostShotsMiss(t *testing.T) {
	r, err := practice(false).RunOn(network.Conditions{RTT: 200 * time.Millisecond})
	if err != nil || r.Hits.Confirmed >= r.Hits.Seen/2 {
		t.Errorf("%v\n%v", err, r)
	}
}

func TestTheDeadComeBackAsNewEntities(t *testing.T) {
	l := lab.New(Game, NewRoom, 1)
	l.Join(network.Conditions{}, Bot)
	victim, lives := l.Join(network.Conditions{}, nil), map[foretick.ID]bool{}
	for range 60 {
		l.Run(time.Second)
		for id := range foretick.Owned[Player](victim.Peer()) {
			lives[id] = true
		}
	}
	if len(lives) < 2 {
		t.Errorf("a player who stood still for a minute had %d lives", len(lives))
	}
}
