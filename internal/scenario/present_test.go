package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

func TestNobodyPassesAGateThatTheServerHasShut(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 150 * ms, 400 * ms, 800 * ms} {
		c := newCave(t).checked()
		c.corridor(40, 30, 60)
		gate := foretick.Spawn(c.Server, nil, Gate{X: 46, Y: 40.5, Open: true})
		p := c.enter(network.Conditions{RTT: rtt}, 40, 40)
		var causes []lab.Cause
		c.Explain(func(e lab.Explanation) { causes = append(causes, e.Cause) })
		c.Server.OnTick(func(foretick.Tick) {
			if c.miner(p).X > 45.75 { // the last tick before it would pass
				foretick.Get[Gate](c.Server, gate).Open = false
			}
		})
		p.input.Move = 1
		c.Run(4 * time.Second)
		between(t, fmt.Sprint("the miner at ", rtt), c.miner(p).X, 45.75, 46)
		near(t, "the miner as drawn", find[Miner](p.Client, p.id).X, c.miner(p).X, 0.001)
		if rtt > 100*ms { // Otherwise the client learns of it in time.
			equal(t, "the corrections", fmt.Sprint(causes), fmt.Sprint([]lab.Cause{lab.ChangedPresent}))
		}
	}
}

func TestAnEditIsDrawnAtOnceAndNeverFlickers(t *testing.T) {
	onDistantLinks(t, func(t *testing.T, link network.Conditions) {
		c := newCave(t).checked()
		c.corridor(40, 30, 60)
		gate := foretick.Spawn(c.Server, nil, Gate{X: 41, Y: 40.5})
		p, d, open := c.enter(link, 40, 40), newDice(3), false
		for range 41 {
			c.press(p, actUse)
			open = !open
			for end := c.Now() + d.duration(20*ms, 600*ms); c.Now() < end; c.Run(4 * ms) {
				if find[Gate](p.Client, gate).Open != open {
					t.Fatalf("at %v the gate is not drawn as the player left it", c.Now())
				}
			}
		}
		p.input.Move = 1
		c.Run(time.Second)
		between(t, "the miner", c.miner(p).X, 42, 50)
		equal(t, "corrections", p.corrections(), 0)
	})
}

func TestRacingPlayersConserveItemsAndEndEqualToTheServer(t *testing.T) {
	for seed := range uint64(4) {
		d := newDice(seed)
		c := newCave(t, slices.Repeat([]foretick.Kind{foretick.Ownerless(leak)}, int(seed%2))...).checked()
		c.corridor(40, 38, 44)
		gate, coffer := foretick.Spawn(c.Server, nil, Gate{X: 42, Y: 40.5}), foretick.Spawn(c.Server, nil, Coffer{X: 40, Y: 41, Stone: 30})
		if seed%2 == 1 {
			foretick.Spawn(c.Server, nil, Leak{Coffer: coffer})
		}
		players := map[*player]map[[2]int]Tile{}
		var order []*player
		for range 4 {
			p := c.enter(steady, 40, 40)
			players[p], order = mapOf(p), append(order, p)
		}
		stone := c.countStone()
		c.race(d, order, func() { equal(t, "stone in the world", c.countStone(), stone) })
		for p, tiles := range players {
			c.agrees(p, tiles)
			equal(t, "the gate", find[Gate](p.Client, gate), *foretick.Get[Gate](c.Server, gate))
			equal(t, "the coffer", find[Coffer](p.Client, coffer), *foretick.Get[Coffer](c.Server, coffer))
			equal(t, "the miner", find[Miner](p.Client, p.id), *c.miner(p))
			between(t, "corrections, which show that the players did race", p.corrections(), 5, 1000)
		}
	}
}

// race has players act at random on changing links with outages, and then lets all come to rest.
func (c cave) race(d dice, players []*player, check func()) {
	for range 1200 {
		p := pick(d, players...)
		p.input.Move, p.input.Act = pick[float32](d, -1, 0, 1), uint8(1+d.IntN(actPut))
		if d.oneIn(40) {
			p.Link.Set(pick(d, d.link(), d.link(), rough, network.Conditions{Loss: 1}))
		}
		c.Run(10 * ms)
		check()
	}
	for _, p := range players {
		p.input = Input{}
		p.Link.Set(stormy)
	}
	c.Run(6 * time.Second)
}

// A Leak takes stone out of a coffer, up to a limit.
type Leak struct {
	Coffer foretick.ID
	Stone  int32
}

func leak(l *Leak, s *foretick.Step) {
	if s.Number()%100 != 0 || s.Number() > 2400 {
		return
	}
	if coffer := foretick.Edit[Coffer](s, l.Coffer); coffer != nil && coffer.Stone > 0 {
		l.Stone, coffer.Stone = l.Stone+1, coffer.Stone-1
	}
}

func (c cave) countStone() (stone int32) {
	for _, m := range foretick.All[Miner](c.Server) {
		stone += m.Stone
	}
	for _, coffer := range foretick.All[Coffer](c.Server) {
		stone += coffer.Stone
	}
	if len(c.rules().Kinds) > 4 {
		for _, l := range foretick.All[Leak](c.Server) {
			stone += l.Stone
		}
	}
	for x := range caveSide {
		if foretick.Cell[Tile](c.Server, x, 40) != floor {
			stone++
		}
	}
	return stone
}

func TestSharedAndOwnStepsSeeEachOthersEditsInOrder(t *testing.T) {
	onDistantLinks(t, func(t *testing.T, link network.Conditions) {
		c := newCave(t, foretick.Ownerless(leak)).checked()
		coffer := foretick.Spawn(c.Server, nil, Coffer{X: 40, Y: 41})
		thief := foretick.Spawn(c.Server, nil, Leak{Coffer: coffer})
		p := c.enter(link, 40, 40)
		c.miner(p).Stone = 100
		c.Run(time.Second)
		p.FrameTime = func() time.Duration { return 50 * ms } // several steps in each
		before := p.corrections()
		for i := range 200 {
			c.press(p, pick[uint8](newDice(uint64(i)), actPut, actPut, actTake))
		}
		c.Run(time.Second)
		between(t, "stolen stone", foretick.Get[Leak](c.Server, thief).Stone, 4, 20)
		equal(t, "corrections", p.corrections(), before)
	})
}

type Tuning struct {
	Speed float32 `net:"step=0.1"`
}

type Stash struct {
	X, Y   float32 `net:"step=0.5,position"`
	Weight float32 `net:"step=0.5"`
	Code   uint8   `net:"owner"`
	Count  uint8
	Items  [4]uint8 `net:"len=Count"`
}

func TestEveryKindOfStepReadsThePresentAsItsClientGetsIt(t *testing.T) {
	read := func(x *float32, s *foretick.Step) {
		*x += foretick.PresentSingle[Tuning](s).Speed / 1000
		for id, stash := range foretick.PresentAlong[Stash](s, [3]float32{}, [3]float32{1}, 10, 1) {
			found, _ := foretick.FindPresent[Stash](s, id)
			*x = float32(*x*0.5) + stash.Weight + float32(found.Code) // This depends on their order.
		}
	}
	r := emptyRoom(t, foretick.Config{}, foretick.Singleton[Tuning](), foretick.Replicated[Stash](),
		foretick.Predicted(func(p *Player, _ Input, s *foretick.Step) { read(&p.X, s) }),
		foretick.Ownerless(func(c *Gauge, s *foretick.Step) { read(&c.X, s) }))
	r.Check(func(d *lab.Divergence) { t.Error(d) })
	foretick.Single[Tuning](r.Server).Speed = 1.234
	r.Server.Despawn(foretick.Spawn(r.Server, nil, Stash{}))
	foretick.Spawn(r.Server, nil, Stash{X: 7, Y: 1.2, Weight: 1.1, Code: 50}) // in reach only once it is rounded
	foretick.Spawn(r.Server, nil, Stash{X: 7, Y: 1.3, Weight: 1000})
	shared := foretick.Spawn(r.Server, nil, Gauge{})
	r.Server.OnJoin(func(p *foretick.Peer) {
		foretick.Spawn(r.Server, p, Player{})
		foretick.Spawn(r.Server, p, Stash{X: 2, Weight: 2.1, Code: 3})
	})
	p := r.join(rough)
	before := p.corrections()
	r.Run(3 * time.Second)
	equal(t, "corrections", p.corrections(), before)
	near(t, "what the player's step has read", r.live(p).X, (1.0/2+2+3)/0.75, 0.01)
	near(t, "what the shared step has read", foretick.Get[Gauge](r.Server, shared).X, (1.0/2+2)/0.75, 0.01)
}

type Gauge struct{ X float32 }

func TestAnEditChangesOnlyTheFieldsThatTheStepSets(t *testing.T) {
	r := roomWith(t, acting(func(p *Player, in Input, s *foretick.Step) {
		foretick.Edit[Stash](s, in.Driven).Count++
		foretick.Edit[Stash](s, in.Driven).X += 3.1
		for range foretick.PresentNear[Stash](s, [3]float32{3}, 1) { // It is found where the edit has put it.
			p.Coins++
		}
		foretick.EditSingle[Score](s).Goals++
	}), foretick.Editable[Stash](), foretick.EditableSingleton[Score]())
	id := foretick.Spawn(r.Server, nil, Stash{Weight: 1.1, Code: 50, Count: 1, Items: [4]uint8{5, 6, 7}})
	p := r.join(distant)
	p.input.Driven = id
	r.press(p, 1)
	equal(t, "the score as drawn", foretick.SeenSingle[Score](p.Client).Goals, 1)
	r.Run(time.Second)
	equal(t, "the stash", *foretick.Get[Stash](r.Server, id), Stash{X: 3, Weight: 1.1, Code: 50, Count: 2, Items: [4]uint8{5, 0, 7}})
	equal(t, "coins", r.live(p).Coins, 1)
	equal(t, "corrections", p.corrections(), 0)
}

func TestAClaimedEntityLeavesThePresent(t *testing.T) {
	r := roomWith(t, foretick.Predicted(func(p *Player, in Input, s *foretick.Step) {
		for id := range foretick.Present[Crate](s) {
			p.X++
			if in.Act != 0 {
				s.Claim(id)
			}
		}
	}))
	foretick.Spawn(r.Server, nil, Crate{})
	p := r.join(stormy)
	before := p.corrections()
	r.press(p, 1)
	r.Run(time.Second)
	equal(t, "crates", count(foretick.All[Crate](r.Server)), 0)
	equal(t, "corrections", p.corrections(), before)
}

func TestAFieldTaggedServerIsTakenWithoutACorrection(t *testing.T) {
	c := newCave(t)
	c.corridor(40, 0, caveSide)
	p := c.enter(distant, 40, 40)
	p.input.Move = 1
	for health := int8(5); health >= 0; health-- {
		c.miner(p).Health = health
		c.Run(400 * ms)
		equal(t, "health as drawn", find[Miner](p.Client, p.id).Health, health)
	}
	equal(t, "corrections", p.corrections(), 0)
	var fields []string
	p.Client.OnCorrection(func(c foretick.Correction) { fields = append(fields, c.Field) })
	c.miner(p).Health = -1 // This stops the miner, so the prediction was wrong.
	c.Run(time.Second)
	equal(t, "corrections for a change that matters", len(fields), 1)
}

func TestCheckModeFindsAnEditThatIsNotDeterministic(t *testing.T) {
	calls := 0
	r := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) {
		calls++
		must(t, foretick.SetCell(s, 1, 1, Tile(calls)))
	}), foretick.Grid[Tile](8, 8))
	var found *lab.Divergence
	r.Check(func(d *lab.Divergence) { found = d })
	r.press(r.join(steady), 1)
	says(t, found, "Tile.Cell at 1, 1")
}

// The loser's own write equals the winner's, so its client sees nothing change.
func TestLosingACellInTheSameStepIsExplained(t *testing.T) {
	c := newCave(t)
	c.corridor(40, 39, 40)
	link := network.Conditions{RTT: 100 * ms}
	first, second := c.enter(link, 40, 40), c.enter(link, 40, 40)
	var causes []lab.Cause
	c.Explain(func(e lab.Explanation) { causes = append(causes, e.Cause) })
	c.Run(2 * time.Second)
	first.input.Act, second.input.Act = actDig, actDig
	c.Run(time.Second)
	equal(t, "the stone of both", c.miner(first).Stone+c.miner(second).Stone, 1)
	equal(t, "the corrections", fmt.Sprint(causes), fmt.Sprint([]lab.Cause{lab.ChangedPresent}))
}

func TestAGateBesideAJoiningPlayerArrivesWithIt(t *testing.T) {
	c, d := newCave(t, foretick.Replicated[Monster]()), newDice(1)
	for i := range caveSide * 64 {
		c.set(i%caveSide, i/caveSide, Tile(d.IntN(3)))
	}
	c.corridor(32, 30, 50)
	c.addMonsters(600, 100)
	foretick.Spawn(c.Server, nil, Gate{X: 33, Y: 32.5})
	c.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(c.Server, p, Miner{X: 32.5, Y: 32.5}) })
	for range 30 {
		p := c.connect(network.Conditions{RTT: 400 * ms, Loss: 0.1})
		p.input.Move = 1
		c.Run(3 * time.Second)
		equal(t, "corrections", p.corrections(), 0)
		p.Client.Close()
	}
}
