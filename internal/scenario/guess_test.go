package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
)

type Shell struct {
	X, Y float32 `net:"step=0.01,position"`
}

type Blast struct{ X float32 }

// flyShell ends a shell at the first cell that is not floor.
func flyShell(sh *Shell, s *foretick.Step) {
	sh.X += float32(40 * s.Dt)
	if foretick.Cell[Tile](s, cellOf(sh.X), cellOf(sh.Y)) != floor {
		foretick.Emit(s, Blast{sh.X})
		s.Despawn()
	}
}

// causesIn lists the causes and the fields of a room's corrections, each once.
func causesIn(r room) *[]string {
	causes := new([]string)
	r.Explain(func(e lab.Explanation) {
		if cause := fmt.Sprint(e.Field, ": ", e.Cause); !slices.Contains(*causes, cause) {
			*causes = append(*causes, cause)
		}
	})
	return causes
}

func TestAShellBeyondTheKnownCellsExplodesOnceAndCorrectsNobody(t *testing.T) {
	for wallAt, want := range map[int]string{20: "[0 1]", 200: "[1]"} { // Foreseen and Confirmed
		r := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) { foretick.Launch(s, Shell{}) }),
			foretick.Predicted(func(sh *Shell, _ Input, s *foretick.Step) { flyShell(sh, s) }),
			foretick.Grid[Tile](caveSide, 16), foretick.Event[Blast]())
		r.Server.SetInterest(foretick.Interest{Radius: 30})
		cave{room: r}.checked().corridor(0, 0, wallAt)
		p := r.join(distant)
		var statuses []foretick.Status
		foretick.OnEvent(p.Client, func(_ Blast, o foretick.Outcome) { statuses = append(statuses, o.Status) })
		r.press(p, 1)
		r.Run(6 * time.Second)
		equal(t, "the events", fmt.Sprintf("%d", statuses), want)
		equal(t, "corrections", p.corrections(), 0)
	}
}

func TestAnOwnerlessEntityBeyondTheKnownCellsCorrectsNobody(t *testing.T) {
	c := newCave(t, foretick.Ownerless(flyShell).AlwaysRelevant(), foretick.Event[Blast]())
	c.corridor(100, 0, caveSide)
	p := c.enter(distant, 40, 40)
	foretick.Spawn(c.Server, nil, Shell{Y: 100})
	c.Run(3 * time.Second)
	equal(t, "corrections", p.corrections(), 0)
}

func TestTheLabNamesWhatTheClientLacks(t *testing.T) {
	for name, hide := range map[string]func(c cave){
		"a cell": func(c cave) {
			foretick.FilterGrid[Tile](c.Server, func(_ *foretick.Peer, r foretick.Region) bool { return r.Max[0] <= 48 })
		},
		"a gate": func(c cave) {
			foretick.Spawn(c.Server, nil, Gate{X: 48, Y: 40.5})
			c.Server.SetInterest(foretick.Interest{Radius: 20, Filter: func(*foretick.Peer, foretick.ID) foretick.Visibility { return foretick.Hidden }})
		},
	} {
		c := newCave(t)
		c.corridor(40, 30, 60)
		hide(c)
		p, causes := c.enter(distant, 46, 40), causesIn(c.room)
		p.input.Move = 1
		c.Run(1500 * ms)
		says(t, fmt.Sprint(name, *causes), "[Miner.X: "+string(lab.MissingPresent))
	}
}

func TestAFieldTaggedServerIsNotBlamedForAGate(t *testing.T) {
	c := newCave(t)
	c.corridor(40, 30, 60)
	gate := foretick.Spawn(c.Server, nil, Gate{X: 46, Y: 40.5, Open: true})
	p, causes := c.enter(distant, 40, 40), causesIn(c.room)
	c.Server.OnTick(func(tick foretick.Tick) {
		c.miner(p).Health = int8(tick.Number % 100)
		foretick.Get[Gate](c.Server, gate).Open = c.miner(p).X < 45.5
	})
	p.input.Move = 1
	c.Run(2 * time.Second)
	equal(t, "the causes", fmt.Sprint(*causes), "[Miner.X: "+string(lab.ChangedPresent)+"]")
}

type PriceList struct{ Prices [3000]uint16 }

func TestAPlayerIsPredictedOnlyOnceALargeSingletonHasArrived(t *testing.T) {
	r := roomWith(t, foretick.Predicted(func(p *Player, _ Input, s *foretick.Step) {
		if s.Number()%16 == 0 {
			p.X += float32(foretick.PresentSingle[PriceList](s).Prices[0])
		}
	}), foretick.Singleton[PriceList]())
	r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(6000) })
	d := newDice(1)
	for i := range 3000 {
		foretick.Single[PriceList](r.Server).Prices[i] = uint16(1 + d.IntN(60_000))
	}
	p := r.join(steady)
	r.Run(5 * time.Second)
	equal(t, "the player is drawn", shows[Player](p.Client, p.id), true)
	equal(t, "corrections", p.corrections(), 0)
}

func TestCheckModeFindsAnEditThatIsClamped(t *testing.T) {
	r := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) { foretick.EditSingle[Voxel](s).Block += 10 }),
		foretick.EditableSingleton[Voxel]())
	var found *lab.Divergence
	r.Check(func(d *lab.Divergence) { found = d })
	r.press(r.join(steady), 1)
	r.Run(time.Second)
	says(t, found, "Voxel.Block is 10")
}
