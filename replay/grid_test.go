package replay_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/replay"
)

type Ground uint8

type Lever struct {
	X, Y  float32 `net:"position,step=0.01"`
	Pulls uint8
}

var quarry = foretick.NewGame[Input]("quarry", foretick.Config{}, foretick.Grid[Ground](100, 20), foretick.Editable[Lever](),
	foretick.Predicted(func(r *Runner, in Input, s *foretick.Step) {
		r.X += float32((in.Move + 0.5) * runSpeed * s.Dt)
		if x := int(r.X); in.Fire && foretick.SetCell(s, x, 1, foretick.Cell[Ground](s, x, 1)+1) == nil {
			r.Coins += uint8(foretick.Cell[Ground](s, x, 1))
		}
		for id := range foretick.PresentNear[Lever](s, [3]float32{r.X}, 20) {
			if in.Fire {
				foretick.Edit[Lever](s, id).Pulls++
			}
		}
	}))

func newQuarry() *foretick.Server {
	srv := quarry.NewServer()
	srv.SetInterest(foretick.Interest{Radius: 22})
	must(0, foretick.SetCell(srv, 99, 19, Ground(9)))
	foretick.Spawn(srv, nil, Lever{X: 15})
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Runner{}) })
	srv.OnTick(func(t foretick.Tick) { must(0, foretick.SetCell(srv, int(t.Number%100), 18, Ground(t.Number))) })
	return srv
}

// quarryEntities lists the cells as ChangedCells has told of them, which must hold across seeks.
func quarryEntities() entityLister[Input] {
	maps := map[*foretick.Client[Input]]*[20][100]int{}
	return func(c *foretick.Client[Input], add func(foretick.ID, any)) {
		if maps[c] == nil {
			maps[c] = new([20][100]int)
		}
		for change := range foretick.ChangedCells[Ground](c) {
			maps[c][change.Y][change.X] = 0
			if change.Known {
				maps[c][change.Y][change.X] = 1 + int(change.Value)
			}
		}
		add(0, fmt.Sprint(maps[c][1], maps[c][18]))
		listKind[Lever](c, add)
		listKind[Runner](c, add)
	}
}

func TestGridsAndEditsArePlayedBackAndRerun(t *testing.T) {
	m := newMatch(t, quarry, newQuarry, 1)
	p := m.enter(rough)
	m.enter(steady)
	pictures := quarryEntities().follow(p)
	m.Run(12 * time.Second)
	recording := m.finish()
	if p.Client.Stats().Corrections == 0 {
		t.Error("the players never raced for a cell")
	}
	quarryEntities().compare(t, must(replay.Play(recording, quarry, p.Client.ID())), (*pictures)[:len(*pictures)-30])
	if err := recording.Resimulate(newQuarry); err != nil {
		t.Error(err)
	}

	spectator := must(replay.Play(recording, quarry, 0)).Client
	playOut(t, spectator)
	for i := range 2000 {
		x, y := i%100, i/100
		if played, err := foretick.LookupCell[Ground](spectator, x, y, 0); err != nil || played != foretick.Cell[Ground](m.Server, x, y) {
			t.Fatalf("the spectator has %d at %d, %d: %v", played, x, y, err)
		}
	}
}

func TestARerunNamesACellThatOnlyOneSideHasSet(t *testing.T) {
	m := newMatch(t, quarry, newQuarry, 1)
	must(0, foretick.SetCell(m.Server, 70, 3, Ground(4)))
	m.Run(100 * ms)
	if err := m.finish().Resimulate(newQuarry); !strings.Contains(fmt.Sprint(err), "Ground.Cell at 70, 3") {
		t.Error(err)
	}
}
