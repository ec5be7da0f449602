package scenario

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// stays fails the test unless ok holds in every frame for a while.
func (r room) stays(what string, length time.Duration, ok func() bool) {
	r.t.Helper()
	for end := r.Now() + length; r.Now() < end; r.Run(4 * ms) {
		if !ok() {
			r.t.Fatalf("%s: not at %v", what, r.Now())
		}
	}
}

type Locker struct {
	Open bool
	Code uint8 `net:"owner"`
}

func TestAnEditStaysDrawnWhenTheServerThenDespawnsItsEntityOrGivesItAway(t *testing.T) {
	for _, despawns := range []bool{true, false} {
		r := roomWith(t, acting(func(_ *Player, in Input, s *foretick.Step) { foretick.Edit[Locker](s, in.Driven).Open = true }), foretick.Editable[Locker]())
		id := foretick.Spawn(r.Server, nil, Locker{Code: 7})
		p := r.join(distant)
		r.Server.OnTick(func(foretick.Tick) {
			switch locker := foretick.Get[Locker](r.Server, id); {
			case locker == nil || !locker.Open:
			case despawns:
				r.Server.Despawn(id)
			default:
				r.Server.SetOwner(id, p.Peer())
			}
		})
		p.input.Driven = id
		r.press(p, 1)
		r.stays(fmt.Sprint("it is drawn open, with despawns ", despawns), time.Second, func() bool {
			return !shows[Locker](p.Client, id) || find[Locker](p.Client, id).Open
		})
		if !despawns {
			*foretick.Get[Locker](r.Server, id) = Locker{Code: 8}
			r.Run(time.Second)
			equal(t, "the locker after the server has shut it", find[Locker](p.Client, id), Locker{Code: 8})
		}
	}
}

func TestACellThatTheServerHadAlreadySetDoesNotFlickerOnATightBudget(t *testing.T) {
	r := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) { must(t, foretick.SetCell(s, 100, 100, floor)) }), foretick.Grid[Tile](128, 128))
	p, d := r.join(distant), newDice(1)
	p.Peer().SetBudget(3000)
	r.Server.OnTick(func(foretick.Tick) {
		for range 300 {
			must(t, foretick.SetCell(r.Server, d.IntN(96), d.IntN(96), Tile(d.IntN(256))))
		}
	})
	r.Run(2 * time.Second)
	must(t, foretick.SetCell(r.Server, 100, 100, floor))
	r.press(p, 1)
	r.stays("the cell is floor", 3*time.Second, func() bool { return foretick.Cell[Tile](p.Client, 100, 100) == floor })
}

type Tally struct {
	Count uint8
	Noise [4000]uint8
}

func TestEditsOfAValueThatChangesFasterThanTheBudgetNeverFlicker(t *testing.T) {
	for _, link := range []network.Conditions{{RTT: 2 * ms}, steady, stormy} {
		r := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) { foretick.EditSingle[Tally](s).Count++ }), foretick.EditableSingleton[Tally]())
		p, d := r.join(link), newDice(1)
		p.Peer().SetBudget(20_000)
		r.Server.OnTick(func(tick foretick.Tick) { scramble(foretick.Single[Tally](r.Server).Noise[:], uint32(tick.Number)) })
		r.Run(2 * time.Second)
		for count := uint8(1); count <= 30; count++ {
			r.press(p, 1)
			r.stays(fmt.Sprint("the count is drawn as ", count, " at ", link.RTT), d.duration(20*ms, 500*ms), func() bool {
				return foretick.SeenSingle[Tally](p.Client).Count == count
			})
		}
	}
}

func TestAClaimedOwnerlessEntityLeavesThePresent(t *testing.T) {
	r := roomWith(t, foretick.Predicted(func(p *Player, in Input, s *foretick.Step) {
		for id := range foretick.Present[Gauge](s) {
			p.X++
			if in.Act != 0 {
				s.Claim(id)
			}
		}
	}), foretick.Ownerless(func(*Gauge, *foretick.Step) {}))
	foretick.Spawn(r.Server, nil, Gauge{})
	p := r.join(distant)
	before := p.corrections()
	r.press(p, 1)
	r.Run(time.Second)
	equal(t, "gauges", count(foretick.All[Gauge](r.Server)), 0)
	equal(t, "corrections", p.corrections(), before)
}

func TestAGridWhoseTagsCannotCarryZeroIsRefused(t *testing.T) {
	type Height struct {
		Metres uint8 `net:"min=1,max=9"`
	}
	defer func() { says(t, recover(), "Height.Cell.Metres", "starts as zero") }()
	roomWith(t, foretick.Predicted(walk), foretick.Grid[Height](8, 8))
}

func TestAFieldTaggedServerIsNoCorrectionBesideADifferenceWithinATolerance(t *testing.T) {
	type Body struct {
		X      float32 `net:"tolerance=0.5"`
		Health int8    `net:"server"`
	}
	r := emptyRoom(t, foretick.Config{}, foretick.Predicted(func(*Body, Input, *foretick.Step) {}))
	p := r.watch(distant)
	body := foretick.Get[Body](r.Server, foretick.Spawn(r.Server, p.Peer(), Body{}))
	r.Run(time.Second)
	body.X, body.Health = 0.1, 5
	r.Run(time.Second)
	equal(t, "corrections", p.corrections(), 0)
}

type Pebble struct {
	X, Y  float32 `net:"step=0.01,position"`
	Count uint8
}

// pebbles returns a room with rows of 100 pebbles, one unit apart.
func pebbles(t testing.TB, count int, player foretick.Kind, more ...foretick.Kind) room {
	r := roomWith(t, player, append(more, foretick.Editable[Pebble]())...)
	for i := range count {
		foretick.Spawn(r.Server, nil, Pebble{X: float32(i % 100), Y: float32(i / 100)})
	}
	return r
}

// BenchmarkEdits runs both sides for a tick, in which every step edits every entity.
func BenchmarkEdits(b *testing.B) {
	for _, n := range []int{250, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := pebbles(b, n, foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) {
				for id := range foretick.Present[Pebble](s) {
					foretick.Edit[Pebble](s, id).Count++
				}
			}))
			p := r.join(steady)
			for b.Loop() {
				r.Run(tick)
				count(foretick.Seen[Pebble](p.Client))
			}
		})
	}
}

// BenchmarkSearchBetweenRules runs a tick of 50 bots, in which every step searches, moves an entity and is judged.
func BenchmarkSearchBetweenRules(b *testing.B) {
	type Nudge struct{}
	for _, n := range []int{100, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := pebbles(b, n, foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) {
				for id, pebble := range foretick.PresentNear[Pebble](s, [3]float32{}, 0.5) {
					foretick.Edit[Pebble](s, id).X = 0.25 - pebble.X
				}
				foretick.Emit(s, Nudge{})
			}), foretick.Event[Nudge]())
			r.Server.SetInterest(foretick.Interest{Radius: 3})
			foretick.Judge(r.Server, func(foretick.Cause, *Nudge) bool { return true })
			for range 50 {
				foretick.AddBot(r.Server, func(*foretick.Peer) Input { return Input{} })
			}
			for b.Loop() {
				r.Run(tick)
			}
		})
	}
}

func TestASearchFindsWhatListingTheWholeKindDoes(t *testing.T) {
	d := newDice(1)
	r := pebbles(t, 300, foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) {
		at := [3]float32{float32(s.Rand().IntN(100)), 1}
		var listed, found []foretick.ID
		for id, pebble := range foretick.Present[Pebble](s) {
			if math.Hypot(float64(pebble.X-at[0]), float64(pebble.Y-at[1])) <= 3.5 {
				listed = append(listed, id)
			}
		}
		for id := range foretick.PresentNear[Pebble](s, at, 3.5) {
			found = append(found, id)
		}
		equal(t, "found", fmt.Sprint(found), fmt.Sprint(listed))
		if len(found) > 0 && s.Number()%3 == 0 {
			foretick.Edit[Pebble](s, found[0]).X = float32(s.Rand().IntN(100))
		}
	}))
	homes := maps.Collect(foretick.Seen[Pebble](r.join(rough).Client))
	ids := slices.Sorted(maps.Keys(homes))
	r.Server.OnTick(func(tick foretick.Tick) {
		for id, pebble := range foretick.All[Pebble](r.Server) {
			*pebble = homes[id] // This leaves the memory as it was before the steps' edits.
		}
		if i := d.IntN(len(ids)); tick.Number%4 == 0 {
			r.Server.Despawn(ids[i])
			ids[i] = foretick.Spawn(r.Server, nil, homes[ids[i]])
			homes[ids[i]] = *foretick.Get[Pebble](r.Server, ids[i])
		}
	})
	r.Run(8 * time.Second)
}

type Ledger struct {
	X, Y  float32 `net:"step=0.01,position"`
	Count uint8
	Code  uint8 `net:"owner"`
	Noise [1500]uint8
}

func TestNoWriteFlickersWhateverTheServerDoesToItsEntity(t *testing.T) {
	for _, seed := range []uint64{0, 1, 2, 7, 45, 54, 72} {
		d := newDice(seed)
		r := roomWith(t, acting(func(_ *Player, in Input, s *foretick.Step) {
			if ledger := foretick.Edit[Ledger](s, in.Driven); ledger != nil {
				ledger.Count = in.Act
			}
			must(t, foretick.SetCell(s, 60, 60, Tile(in.Act)))
		}), foretick.Editable[Ledger](), foretick.Grid[Tile](64, 64))
		id := foretick.Spawn(r.Server, nil, Ledger{Code: 1})
		p := r.join(pick(d, network.Conditions{RTT: 2 * ms}, network.Conditions{RTT: 20 * ms, Loss: 0.05}, steady, rough, stormy))
		p.input.Driven = id
		p.Peer().SetBudget(4000 << d.IntN(5))
		r.Server.OnTick(func(tick foretick.Tick) {
			ledger := foretick.Get[Ledger](r.Server, id)
			if d.oneIn(1 + int(seed%4)*10) {
				scramble(ledger.Noise[:d.IntN(len(ledger.Noise))], uint32(tick.Number))
			}
			if seed%3 == 0 && d.oneIn(40) {
				r.Server.SetOwner(id, pick(d, nil, p.Peer()))
			}
			for range d.IntN(40) {
				must(t, foretick.SetCell(r.Server, d.IntN(60), d.IntN(64), Tile(d.IntN(256))))
			}
		})
		var drawn uint8
		for count := uint8(1); count <= 40; count++ {
			r.press(p, count)
			r.stays(fmt.Sprint("neither goes back from ", count, " with seed ", seed), d.duration(20*ms, 400*ms), func() bool {
				ledger, shown := foretick.Find[Ledger](p.Client, id) // It is absent while it comes again for a new owner.
				wentBack := shown && ledger.Count < drawn
				drawn = ledger.Count
				return !wentBack && foretick.Cell[Tile](p.Client, 60, 60) == Tile(count)
			})
		}
	}
}
