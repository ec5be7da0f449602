package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

func TestTunnellingCausesNoCorrectionAndIsDrawnInTheFrameOfThePress(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 60 * ms, 150 * ms, 400 * ms} {
		t.Run(rtt.String(), func(t *testing.T) {
			c := newCave(t).checked()
			p := c.enter(network.Conditions{RTT: rtt, Jitter: 20 * ms, Loss: 0.1}, 3, 100)
			tiles := mapOf(p)
			p.input.Move = 1
			for i := range 60 {
				c.Run(300 * ms) // by when it stands at the face
				x := cellOf(find[Miner](p.Client, p.id).X)
				c.press(p, actDig)
				equal(t, "the dug cell", tiles[[2]int{x + 1, 100}], floor)
				if i%3 == 2 {
					c.press(p, actBuild)
					equal(t, "walls behind", tiles[[2]int{x - 1, 100}] == wall || tiles[[2]int{x, 100}] == wall, true)
				}
			}
			c.Run(2 * time.Second)
			equal(t, "corrections", p.corrections(), 0)
			equal(t, "stone", c.miner(p).Stone, 40)
			c.agrees(p, tiles)
		})
	}
}

func TestOnlyAChangeThatAStepHasReadCausesAReplay(t *testing.T) {
	stepsWith := func(change func(c cave, tick int64)) int {
		c := newCave(t)
		p := c.enter(distant, 40, 40)
		gate := foretick.Spawn(c.Server, nil, Gate{X: 50, Y: 40})
		c.Run(time.Second)
		c.Server.OnTick(func(tick foretick.Tick) {
			change(c, tick.Number)
			foretick.Get[Gate](c.Server, gate).Open = tick.Number%2 == 0 // known, but out of the step's reach
		})
		*c.steps = 0
		c.Run(2 * time.Second)
		equal(t, "corrections", p.corrections(), 0)
		return *c.steps
	}
	const unreplayed = 2 * 2 * 120 // on two sides
	near(t, "steps with a far cell", stepsWith(func(c cave, n int64) { c.set(52, 40, Tile(n%2)) }), unreplayed, 4)
	between(t, "steps with a near cell", stepsWith(func(c cave, n int64) { c.set(42, 42, Tile(n%2)) }), 2*unreplayed, math.MaxInt)
}

func TestTheArrivalOfAPlayersOwnWriteCausesNoReplay(t *testing.T) {
	c := newCave(t)
	p := c.enter(distant, 33, 40)
	p.input.Move = 1
	*c.steps = 0
	start := c.Now()
	for range 10 {
		c.press(p, actDig)
		c.Run(200 * ms)
	}
	near(t, "steps", *c.steps, int(2*120*(c.Now()-start).Seconds()), 8)
}

func TestAWriteThatTheServerDoesNotMakeIsUndone(t *testing.T) {
	onDistantLinks(t, func(t *testing.T, link network.Conditions) {
		c := newCave(t)
		p := c.enter(link, 40, 40)
		tiles := mapOf(p)
		c.miner(p).X = 30.5 // The client does not know yet, and digs where it was.
		c.press(p, actDig)
		equal(t, "the cell as predicted", tiles[[2]int{41, 40}], floor)
		c.until("the write is undone", 700*ms, func() bool { return tiles[[2]int{41, 40}] == rock })
		c.Run(time.Second)
		equal(t, "the cell that the server dug", tiles[[2]int{31, 40}], floor)
		c.agrees(p, tiles)
	})
}

func TestTheGroundArrivesWithin500msOfJoining(t *testing.T) {
	c := newCave(t)
	d := newDice(1)
	for i := range caveSide * caveSide {
		c.set(i%caveSide, i/caveSide, Tile(d.IntN(3)))
	}
	c.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(c.Server, p, Miner{X: 128, Y: 128}) })
	const joins = 200
	var times []time.Duration // from the first hello, of which several may be lost
	for range joins {
		p, start := c.connect(network.Conditions{RTT: 150 * ms, Loss: 0.05}), c.Now()
		c.until("the player is welcomed", 2*time.Second, func() bool { return p.Client.ID() != 0 })
		c.until("the four cells at its feet arrive", 500*ms-150*ms, func() bool {
			return p.knowsCell(127, 127) && p.knowsCell(127, 128) && p.knowsCell(128, 127) && p.knowsCell(128, 128)
		})
		times = append(times, c.Now()-start)
		p.Client.Close()
	}
	slices.Sort(times)
	t.Log("the median is", times[joins/2], "and the slowest are", times[joins-6:])
	between(t, "the 97th percentile", times[joins*97/100-1], 150*ms, 500*ms)
}

func TestACellCostsUnder20BytesAndAMapAtRestNothing(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 150 * ms, 400 * ms} {
		c := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) { must(t, foretick.SetCell(s, 201, 207, Tile(200))) }),
			foretick.Grid[Tile](caveSide, caveSide))
		digger, watcher := c.join(network.Conditions{RTT: rtt}), c.join(network.Conditions{RTT: rtt})
		bytesOf := func(f func()) (bytes [2]int64) {
			before := [...]int64{digger.Peer().Stats().PayloadBytes, watcher.Peer().Stats().PayloadBytes}
			f()
			c.Run(2 * time.Second)
			return [...]int64{digger.Peer().Stats().PayloadBytes - before[0], watcher.Peer().Stats().PayloadBytes - before[1]}
		}
		c.Run(2 * time.Second)
		equal(t, "bytes at rest", bytesOf(func() {}), [2]int64{})
		dig := bytesOf(func() { c.press(digger, actDig) })
		for i, who := range []string{"digger", "watcher"} {
			t.Log(rtt, who, dig[i])
			between(t, fmt.Sprint("bytes of the cell for the ", who, " at ", rtt), dig[i], 1, 19)
		}
	}
}

func TestRegionsFollowTheAreaOfInterest(t *testing.T) {
	c := newCave(t)
	c.corridor(128, 0, caveSide)
	p := c.enter(steady, 30, 128)
	tiles := mapOf(p)
	p.input.Move = 1
	p.eachFrame(func() {
		x := cellOf(find[Miner](p.Client, p.id).X)
		if !p.knowsCell(x+18, 128) || !p.knowsCell(x, 128-19) || p.knowsCell(x-50, 128) || p.knowsCell(x+45, 128) {
			t.Fatalf("at %d, the client knows the wrong cells", x)
		}
	})
	c.Run(20 * time.Second)
	equal(t, "corrections", p.corrections(), 0)
	c.agrees(p, tiles)
}

func TestAFilterHidesRegions(t *testing.T) {
	c := newCave(t)
	explored := 48
	foretick.FilterGrid[Tile](c.Server, func(_ *foretick.Peer, r foretick.Region) bool { return r.Max[0] <= explored })
	p := c.enter(steady, 44, 44)
	for _, explored = range []int{48, 64, 48} {
		c.Run(300 * ms)
		equal(t, "knows the cells on both sides of the edge", [2]bool{p.knowsCell(47, 44), p.knowsCell(48, 44)}, [2]bool{true, explored > 48})
	}
}

func TestAGridSurvivesAThinLinkAndTheEndOfAMatch(t *testing.T) {
	c := newCave(t)
	p := c.enter(stormy, 40, 40)
	tiles := mapOf(p)
	p.Peer().SetBudget(3000)
	d := newDice(2)
	for range 100 {
		for range 30 {
			c.set(20+d.IntN(40), 20+d.IntN(40), Tile(d.IntN(3)))
		}
		c.Run(tick)
	}
	c.set(41, 41, 7)
	c.Server.Close("over")
	c.until("the client ends", 10*time.Second, func() bool { return p.Client.Err() != nil })
	c.agrees(p, tiles)
}

func TestWithNoPredictionACellIsDrawnWhenTheServerHasSetIt(t *testing.T) {
	c := newCave(t).checked()
	p := c.enter(distant, 40, 40)
	p.Client.SetOptions(foretick.Options{NoPrediction: true})
	c.press(p, actDig)
	between(t, "delay", c.until("the cell is drawn", time.Second, func() bool { return foretick.Cell[Tile](p.Client, 41, 40) == floor }), 200*ms, 350*ms)
}

type Voxel struct {
	Block uint8   `net:"max=9"`
	Light float32 `net:"min=0,max=1,step=0.25"`
}

type Flyer struct {
	Pos [3]float32 `net:"position=xz"`
}

func TestAGridInThreeDimensions(t *testing.T) {
	fly := func(f *Flyer, in Input, s *foretick.Step) {
		if in.Act != 0 {
			must(t, foretick.SetCell3(s, 50, 9, 70, Voxel{foretick.Cell3[Voxel](s, 50, 8, 70).Block + 1, 0.3}))
			f.Pos[1] += foretick.Cell3[Voxel](s, 50, 9, 70).Light
		}
	}
	r := emptyRoom(t, foretick.Config{}, foretick.Predicted(fly), foretick.Grid3[Voxel](100, 10, 75).Placed(2, [3]float64{-100, 0, -100}))
	r.Server.SetInterest(foretick.Interest{Radius: 10})
	r.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(r.Server, p, Flyer{[3]float32{0, 500, 40}}) })
	must(t, foretick.SetCell3(r.Server, 50, 8, 70, Voxel{Block: 4}))
	p := r.watch(rough)
	known := 0
	for change := range foretick.ChangedCells[Voxel](p.Client) {
		known++
		equal(t, "a cell is in the grid, and near", change.Y < 10 && change.Z < 75 && change.Z >= 56 && change.X >= 40, true)
	}
	between(t, "known cells", known, 1000, 5000)
	r.press(p, 1)
	r.Run(time.Second)
	for change := range foretick.ChangedCells[Voxel](p.Client) {
		equal(t, "the change", change, foretick.CellChange[Voxel]{X: 50, Y: 9, Z: 70, Value: Voxel{5, 0.25}, Known: true})
		known = 0
	}
	equal(t, "the cell on the server", foretick.Cell3[Voxel](r.Server, 50, 9, 70), Voxel{5, 0.25})
	equal(t, "changes missed, and corrections", int64(known)+p.corrections(), 0)
	says(t, foretick.SetCell3(r.Server, 0, 0, 0, Voxel{Block: 10}), "Voxel.Cell.Block is 10", "outside its range")
}

func TestInATallGridTheRegionsAtThePlayersHeightComeFirst(t *testing.T) {
	r := emptyRoom(t, foretick.Config{}, foretick.Predicted(func(*Flyer, Input, *foretick.Step) {}), foretick.Grid3[Tile](32, 256, 32))
	d := newDice(1)
	for i := range 32 * 32 * 200 {
		must(t, foretick.SetCell3(r.Server, i%32, i/32/32, i/32%32, Tile(d.IntN(16))))
	}
	r.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(r.Server, p, Flyer{[3]float32{16, 200, 16}}) })
	p := r.connect(network.Conditions{RTT: 150 * ms})
	t.Log(r.until("the four cells at its feet arrive", 500*ms, func() bool {
		for i := range 4 {
			if _, err := foretick.LookupCell[Tile](p.Client, 15+i%2, 199, 15+i/2); err != nil {
				return false
			}
		}
		return true
	}))
}

func TestACellOutsideTheGridIsAnError(t *testing.T) {
	c := newCave(t)
	p := c.enter(steady, 0, 0)
	for _, at := range [][3]int{{-1, 0, 0}, {0, caveSide, 0}, {0, 0, 1}, {math.MinInt, math.MaxInt, 0}} {
		_, err := foretick.LookupCell[Tile](p.Client, at[0], at[1], at[2])
		equal(t, "reading is an error", errors.Is(err, foretick.ErrOutsideGrid), true)
		says(t, foretick.SetCell3(c.Server, at[0], at[1], at[2], floor), "outside the grid Tile, which has 256 x 256 cells")
		equal(t, "the cell", foretick.Cell3[Tile](c.Server, at[0], at[1], at[2]), rock)
	}
	_, onClient := foretick.LookupCell[Tile](p.Client, 200, 200, 0)
	_, onServer := foretick.LookupCell[Tile](c.Server, 200, 200, 0)
	equal(t, "a far cell on each side", [2]error{onClient, onServer}, [2]error{foretick.ErrCellUnknown, nil})
}

func TestSteadyDiggingAllocatesNothing(t *testing.T) {
	c := newCave(t)
	c.corridor(40, 36, 44)
	foretick.Spawn(c.Server, nil, Gate{X: 43, Y: 40.5})
	foretick.Spawn(c.Server, nil, Coffer{X: 43, Y: 41.5})
	c.Server.OnTick(func(foretick.Tick) { c.set(41, 40, rock) })
	for range 2 {
		p, frames := c.enter(rough, 40, 40), 0
		p.AfterFrame = func() {
			frames++
			p.input.Act = uint8(1 + frames%actPut)
			for range foretick.ChangedCells[Tile](p.Client) {
				find[Gate](p.Client, 1)
			}
		}
	}
	c.Run(40 * time.Second)
	equal(t, "allocations in a tick", testing.AllocsPerRun(300, func() { c.Run(tick) }), 0)
}

func BenchmarkCell(b *testing.B) {
	var sum Tile
	r := emptyRoom(b, foretick.Config{}, foretick.Grid[Tile](caveSide, caveSide), foretick.Ownerless(func(_ *Score, s *foretick.Step) {
		if s.Number() == 0 {
			b.ResetTimer()
			for i := range b.N {
				sum += foretick.Cell[Tile](s, i*7%caveSide, i*13%caveSide)
			}
			b.StopTimer()
		}
	}))
	for i := range caveSide * caveSide {
		must(b, foretick.SetCell(r.Server, i%caveSide, i/caveSide, Tile(i)))
	}
	foretick.Spawn(r.Server, nil, Score{})
	r.Server.Advance(tick)
}

// BenchmarkGridTick times the server's tick, with 100 players that each make a change every tick.
func BenchmarkGridTick(b *testing.B) {
	for _, side := range []int{caveSide, 4096} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			c := caveOf(b, side)
			for i := 0; i < side*side; i += 8 {
				c.set(i%side, i/side, wall)
			}
			c.Server.OnJoin(func(p *foretick.Peer) {
				foretick.Spawn(c.Server, p, Miner{X: float32(40 + p.ID()%10*18), Y: float32(40 + p.ID()/10*18)})
			})
			c.Server.OnTick(func(tick foretick.Tick) {
				for _, m := range foretick.All[Miner](c.Server) {
					c.set(cellOf(m.X)+2, cellOf(m.Y), Tile(tick.Number%3))
				}
			})
			for range 100 {
				c.connect(steady)
			}
			c.Run(5 * time.Second)
			var spent time.Duration
			for b.Loop() {
				spent += c.timedTick()
			}
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "server-ns/tick")
		})
	}
}

// timedTick runs the clients up to the next tick, and returns how long the server then takes.
func (r room) timedTick() time.Duration {
	r.Run(r.Server.Now() + r.Server.UntilTick() - r.Now() - 1)
	start := time.Now()
	r.Run(1)
	return time.Since(start)
}

func TestAGridIsKeptAcrossAReconnectAndSentAgainOnAResume(t *testing.T) {
	game := foretick.NewGame[Input]("cave", foretick.Config{}, foretick.Predicted(mine),
		foretick.Grid[Tile](caveSide, caveSide), foretick.Editable[Gate](), foretick.Editable[Coffer]())
	h := &hall{room: roomOf(t, game), game: game}
	c := cave{room: h.room}
	c.Server.SetInterest(foretick.Interest{Radius: 20})
	c.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(c.Server, p, Miner{X: 40, Y: 40}) })
	first := h.call(stormy, foretick.Secret{})
	tiles := mapOf(first.player)
	c.Run(2 * time.Second)
	first.fail()
	c.press(first.player, actDig)
	c.set(45, 45, wall)
	c.Run(3 * time.Second)
	equal(t, "dials", first.dials, 2)
	c.agrees(first.player, tiles)

	first.crash()
	second := h.call(stormy, first.Client.Secret())
	tiles = mapOf(second.player)
	c.Run(2 * time.Second)
	equal(t, "the wall", tiles[[2]int{45, 45}], wall)
	c.agrees(second.player, tiles)
}

func TestAPlayerWithNoBudgetGetsEverythingAsItEntersWithItsGround(t *testing.T) {
	const gates = 400 // more than a packet holds
	c := newCave(t)
	for i := range gates {
		foretick.Spawn(c.Server, nil, Gate{X: 118 + float32(i%20), Y: 118 + float32(i/20)})
	}
	c.Server.OnJoin(func(p *foretick.Peer) {
		p.SetBudget(0)
		foretick.Spawn(c.Server, p, Miner{X: 128, Y: 128})
	})
	p, known := c.connect(steady), 0
	c.until("the ground arrives", time.Second, func() bool { return p.knowsCell(128, 128) })
	for range foretick.Seen[Gate](p.Client.Raw()) {
		known++
	}
	equal(t, "gates that came with the ground", known, gates)
}
