package main

import (
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/mine"
	"github.com/foretick/foretick/examples/mine/web/site"
	"github.com/foretick/foretick/lab"
)

var mineExample = example{name: "mine", newRoom: mineRoom(false), lab: mineLab, bots: botsOf(mine.Game, pilots(mine.Autopilot)), demo: site.Demo}

// A mineReport adds what the first player saw of the map to its report.
type mineReport struct {
	labReport
	mineSurvey
}

func (r mineReport) String() string {
	return fmt.Sprintf("cells changed  %d, down to depth %d\n%s", r.CellsChanged, r.Depth, r.labReport)
}

// A mineSurvey counts the cells that a client has seen dug out or built on.
type mineSurvey struct {
	CellsChanged int `json:"cells_changed"`
	Depth        int `json:"depth"`

	known map[[2]int]mine.Item
}

func (s *mineSurvey) update(c *foretick.Client[mine.Input]) {
	if cave := foretick.LevelOf[mine.Cave](c); cave != nil && cave.Depth != s.Depth {
		s.Depth = cave.Depth
		clear(s.known)
	}
	for change := range foretick.ChangedCells[mine.Tile](c) {
		at := [2]int{change.X, change.Y}
		if !change.Known {
			delete(s.known, at)
			continue
		}
		if was, ok := s.known[at]; ok && was != change.Value.Item {
			s.CellsChanged++
		}
		s.known[at] = change.Value.Item
	}
}

func mineRoom(noMonsters bool) func() *foretick.Server {
	if noMonsters {
		return func() *foretick.Server { return mine.NewRoom(0) }
	}
	return func() *foretick.Server { return mine.NewRoom(200) }
}

func mineLab(cmd *labCommand) (fmt.Stringer, error) {
	survey := mineSurvey{known: map[[2]int]mine.Item{}}
	report, err := runLab(cmd, labGame[mine.Input]{
		game: mine.Game, newRoom: mineRoom(cmd.NoMonsters),
		pilot: func(player int) lab.Pilot[mine.Input] {
			pilot := mine.Autopilot(player)
			return func(c *foretick.Client[mine.Input], dt time.Duration) mine.Input {
				if player == 0 {
					survey.update(c)
				}
				return pilot(c, dt)
			}
		},
		columns: []string{"self_x", "self_y", "items"}, drawn: mineDrawn,
	})
	return mineReport{report, survey}, err
}

func mineDrawn(c *foretick.Client[mine.Input], cells []string) {
	if id, self := foretick.Self[mine.Miner](c); id != 0 {
		cells[0], cells[1], cells[2] = decimal(self.Pos.X), decimal(self.Pos.Y), decimal(float32(self.Count))
	}
}
