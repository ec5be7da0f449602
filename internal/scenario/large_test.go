package scenario

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/level"
)

type Stack struct {
	Item  uint16
	Count uint8
}

type Chest struct {
	Used  uint16
	Slots [1000]Stack `net:"len=Used"`
}

type Shelf struct{ Slots [1000]Stack }

func stock(slots *[1000]Stack, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for i := range slots {
		slots[i] = Stack{uint16(rng.IntN(2000)), uint8(1 + rng.IntN(99))}
	}
}

// Largest is as large as a state can be.
type Largest struct {
	Seed  uint32
	Bytes [64<<10 - 4]uint8
}

type Page struct {
	Seed  uint32
	Bytes [3000]uint8
}

func scramble(bytes []uint8, seed uint32) {
	rng := rand.New(rand.NewPCG(uint64(seed), 2))
	for i := range bytes {
		bytes[i] = uint8(rng.Uint32())
	}
}

func pageOf(seed uint32) Page {
	p := Page{Seed: seed}
	scramble(p.Bytes[:], seed)
	return p
}

func largestOf(seed uint32) *Largest {
	l := &Largest{Seed: seed}
	scramble(l.Bytes[:], seed)
	return l
}

var unsteady = network.Conditions{RTT: 150 * ms, Jitter: 30 * ms, Loss: 0.1, Duplicate: 0.02, Reorder: true}

func TestOneChangedSlotCostsAFewBytesAndRestCostsNothing(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 150 * ms, 400 * ms} {
		r := emptyRoom(t, foretick.Config{}, foretick.Replicated[Chest](), foretick.Singleton[Shelf]())
		id := foretick.Spawn(r.Server, nil, Chest{Used: 1000})
		chest, shelf := foretick.Get[Chest](r.Server, id), foretick.Single[Shelf](r.Server)
		stock(&chest.Slots, 1)
		stock(&shelf.Slots, 2)
		p := r.watch(network.Conditions{RTT: rtt})
		r.Run(3 * time.Second)
		cost := func() int64 {
			before := p.Peer().Stats().PayloadBytes
			r.Run(time.Second)
			return p.Peer().Stats().PayloadBytes - before
		}
		equal(t, "bytes at rest", cost(), 0)
		for i := range 10 {
			slots := [...]*[1000]Stack{&chest.Slots, &shelf.Slots}[i%2]
			slots[i*111] = Stack{uint16(i * 222), uint8(i)}
			between(t, "bytes of a change", cost(), 1, 10)
		}
		equal(t, "the client has both", find[Chest](p.Client, id) == *chest && foretick.SeenSingle[Shelf](p.Client) == *shelf, true)
	}
}

func TestTheHistoryOfWideEntitiesStoresChanges(t *testing.T) {
	skipIfShort(t)
	type Unit struct {
		X, Y  float32 `net:"step=0.01,position"`
		Stats [203]int32
	}
	for _, tc := range []struct{ rate, megabytes int }{{30, 40}, {128, 110}} {
		if tc.rate > 30 && !testing.Verbose() {
			continue // It is slow, and only gives a figure.
		}
		var r room
		grown := heapGrowth(func() {
			r = emptyRoom(t, foretick.Config{TickRate: tc.rate}, foretick.Replicated[Unit]())
			for range 1000 {
				foretick.Spawn(r.Server, nil, Unit{})
			}
			r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(0) })
			r.Server.OnTick(func(now foretick.Tick) {
				for id, u := range foretick.All[Unit](r.Server) {
					u.X += 0.1
					u.Y -= 0.05
					u.Stats[(int64(id)+now.Number)%203]++
					u.Stats[100] = int32(now.Number)
				}
			})
			p := r.watch(network.Conditions{RTT: 100 * ms})
			r.Run(6 * time.Second)
			equal(t, "entities drawn", count(foretick.Seen[Unit](p.Client)), 1000)
		})
		runtime.KeepAlive(r)
		t.Logf("%d ticks: %.1f MB", tc.rate, float64(grown)/1e6)
		between(t, "megabytes", int(grown/1e6), 1, tc.megabytes-1)
	}
}

func TestTheLargestValueArrivesWholeWithinTheBudget(t *testing.T) {
	const budget = 30_000
	r := emptyRoom(t, foretick.Config{}, foretick.Replicated[Largest](), foretick.Replicated[Crate]())
	r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(budget) })
	id, crate := foretick.Spawn(r.Server, nil, *largestOf(1)), foretick.Spawn(r.Server, nil, Crate{})
	r.Server.OnTick(func(foretick.Tick) { foretick.Get[Crate](r.Server, crate).X += 0.1 })
	p, versions := r.watch(unsteady), map[uint32]*Largest{1: largestOf(1), 2: largestOf(2)}
	var drawn uint32
	p.Client.OnSnapshot(func(tick int64) {
		near(t, "the crate's place", find[Crate](p.Client.Raw(), crate).X, float32(tick)/10, 0.5)
		if l, ok := foretick.Find[Largest](p.Client.Raw(), id); ok {
			equal(t, "it is whole", versions[l.Seed] != nil && l == *versions[l.Seed], true)
			drawn = l.Seed
		}
	})
	for seed := uint32(1); seed <= 2; seed++ {
		*foretick.Get[Largest](r.Server, id) = *versions[seed]
		start, before := r.Now(), p.Client.Stats().BytesDown
		for drawn != seed && r.Now()-start < 6*time.Second {
			r.Run(250 * ms)
			between(t, "bytes per second", p.Client.Stats().Rate, 0, 1.05*budget)
		}
		t.Logf("version %d: %v, %d bytes", seed, r.Now()-start, p.Client.Stats().BytesDown-before)
		equal(t, "the version drawn", drawn, seed)
	}
}

func TestAValueThatChangesFasterThanTheBudgetStillAdvances(t *testing.T) {
	for _, tc := range []struct{ budget, least int }{{0, 130}, {20_000, 8}, {4_000, 3}} {
		r := emptyRoom(t, foretick.Config{}, foretick.Singleton[Page]())
		r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(tc.budget) })
		last := uint32(0)
		r.Server.OnTick(func(now foretick.Tick) {
			if r.Now() < 11*time.Second {
				last = uint32(now.Number)
				*foretick.Single[Page](r.Server) = pageOf(last)
			}
		})
		p, versions, drawn := r.watch(unsteady), 0, uint32(0)
		p.eachFrame(func() {
			if page := foretick.SeenSingle[Page](p.Client); page.Seed != drawn {
				equal(t, "it is whole and newer", page == pageOf(page.Seed) && page.Seed > drawn, true)
				drawn = page.Seed
				versions++
			}
		})
		r.Run(15 * time.Second)
		t.Logf("budget %d: %d versions", tc.budget, versions)
		between(t, "versions drawn", versions, tc.least, 330)
		equal(t, "the last version", drawn, last)
	}
}

func TestValuesThatKeepChangingTakeTurns(t *testing.T) {
	r := emptyRoom(t, foretick.Config{}, foretick.Replicated[Page]())
	r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(8000) })
	for range 8 {
		foretick.Spawn(r.Server, nil, Page{})
	}
	r.Server.OnTick(func(now foretick.Tick) {
		for _, page := range foretick.All[Page](r.Server) {
			*page = pageOf(uint32(now.Number))
		}
	})
	p := r.watch(plainLink)
	r.Run(15 * time.Second)
	equal(t, "pages drawn", count(foretick.Seen[Page](p.Client)), 8)
	for _, page := range foretick.Seen[Page](p.Client) {
		between(t, "the tick of a page, of 450", int(page.Seed), 150, 450)
	}
}

func TestAPredictedEntityThatKeepsChangingLeavesRoomForOtherValues(t *testing.T) {
	r := porterRoom(t, 16_000, foretick.Replicated[Page]())
	p, _ := r.joinPorter(plainLink)
	p.eachFrame(func() { p.input.Act = actRestock })
	r.Run(time.Second)
	id := foretick.Spawn(r.Server, nil, pageOf(1))
	r.until("the page arrives", 3*time.Second, func() bool { return shows[Page](p.Client, id) })
}

// Porter is a predicted entity that is larger than a packet.
type Porter struct {
	X, Y float32     `net:"step=0.01,position"`
	Bag  [1000]Stack `net:"owner"`
}

const actRestock = actKick + 1

func carry(m *Porter, in Input, s *foretick.Step) {
	m.X += float32(in.Move * walkSpeed * s.Dt)
	switch in.Act {
	case actKick:
		m.Bag[s.Rand().IntN(len(m.Bag))].Count++
	case actRestock:
		stock(&m.Bag, s.Rand().Uint64())
	}
}

func porterRoom(t *testing.T, budget int, more ...foretick.Kind) room {
	r := emptyRoom(t, foretick.Config{}, append(more, foretick.Predicted(carry))...)
	r.Server.OnJoin(func(p *foretick.Peer) {
		var m Porter
		stock(&m.Bag, uint64(p.ID()))
		p.SetBudget(budget)
		foretick.Spawn(r.Server, p, m)
	})
	return r
}

// joinPorter returns a player once it draws its Porter.
func (r room) joinPorter(link network.Conditions) (*player, *Porter) {
	p := r.watch(link)
	for id := range foretick.Owned[Porter](p.Peer()) {
		p.id = id
	}
	r.until("the porter is drawn", 5*time.Second, func() bool { return shows[Porter](p.Client, p.id) })
	return p, foretick.Get[Porter](r.Server, p.id)
}

func TestALargePredictedEntityIsNeverCorrected(t *testing.T) {
	skipIfShort(t)
	for _, budget := range []int{0, 128_000, 8_000} {
		r := porterRoom(t, budget)
		r.Check(func(d *lab.Divergence) { t.Error(d) })
		p, live := r.joinPorter(unsteady)
		p.input.Move = 1
		for i := range 60 {
			r.press(p, [...]uint8{actKick, actKick, actKick, actKick, actKick, actKick, actRestock}[i%7])
			r.Run(170 * ms)
		}
		p.input.Move = 0
		r.Run(3 * time.Second)
		equal(t, "corrections", p.Client.Stats().Corrections, 0)
		equal(t, "the prediction is the server's state", find[Porter](p.Client, p.id) == *live, true)
		stock(&live.Bag, 99)
		r.Run(3 * time.Second)
		equal(t, "corrections after the server's own change", p.Client.Stats().Corrections, 1)
		equal(t, "that change has arrived", find[Porter](p.Client, p.id) == *live, true)
	}
}

func TestAPredictedEntityThatChangesFasterThanTheBudgetIsStillReconciled(t *testing.T) {
	r := porterRoom(t, 16_000)
	p, live := r.joinPorter(unsteady)
	p.eachFrame(func() { p.input.Act = actRestock })
	r.Run(2 * time.Second)
	live.Y = 5
	r.until("the correction arrives", 8*time.Second, func() bool { return find[Porter](p.Client, p.id).Y > 4 })
	equal(t, "corrections", p.Client.Stats().Corrections, 1)
}

func TestALargePredictedEntityReturnsAfterEachLevel(t *testing.T) {
	r := porterRoom(t, 16_000, level.Kind[Floor]())
	p, live := r.joinPorter(unsteady)
	for _, size := range []int{100, 5000, 200} {
		stock(&live.Bag, uint64(size))
		r.Run(100 * ms) // The new level comes while the bag is on its way.
		must(t, foretick.SetLevel(r.Server, newFloor(uint8(size), size)))
		r.Run(4 * time.Second)
		equal(t, "the client has the bag", find[Porter](p.Client, p.id) == *live, true)
	}
}

func TestManyLargeValuesArriveBeforeTheMessagesThatNameThem(t *testing.T) {
	type Opened struct{ Page foretick.ID }
	r := emptyRoom(t, foretick.Config{}, foretick.Replicated[Page](), foretick.Message[Opened]())
	p, opened := r.watch(unsteady), 0
	foretick.OnMessage(p.Client, func(m Opened) {
		opened++
		equal(t, "the page is there", find[Page](p.Client, m.Page) == pageOf(uint32(m.Page)), true)
	})
	for i := range 60 {
		id := foretick.Spawn(r.Server, nil, Page{})
		*foretick.Get[Page](r.Server, id) = pageOf(uint32(id))
		if i%10 == 9 {
			must(t, foretick.Send(p.Peer(), Opened{id}))
		}
	}
	r.until("all arrive", 10*time.Second, func() bool { return opened == 6 && count(foretick.Seen[Page](p.Client)) == 60 })
}

func TestAStepSeesAWideEntityAsItsPlayerDid(t *testing.T) {
	r := roomWith(t, acting(func(p *Player, _ Input, s *foretick.Step) {
		for _, c := range foretick.Near[Cart](s, [3]float32{}, 1000) {
			p.Y = c.X
			for _, b := range c.Load {
				p.Coins += b
			}
		}
	}), foretick.Replicated[Cart]())
	cart := foretick.Get[Cart](r.Server, foretick.Spawn(r.Server, nil, Cart{}))
	scramble(cart.Load[:], 1)
	r.Server.OnTick(func(now foretick.Tick) {
		cart.X += 0.3
		cart.Load[now.Number*37%int64(len(cart.Load))] += uint8(now.Number)
	})
	p := r.join(unsteady)
	r.Run(time.Second)
	before := p.Client.Stats().Corrections
	p.eachFrame(func() { p.input.Act = actLook })
	r.Run(10 * time.Second)
	between(t, "where the step saw the cart", r.live(p).Y, cart.X-10, cart.X)
	equal(t, "corrections", p.Client.Stats().Corrections, before)
}

// Large values come and go, and change a little or wholly, while the link fails. Then the player is kicked.
func TestLargeValuesAreAlwaysWholeAndConverge(t *testing.T) {
	skipIfShort(t)
	for seed := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, 3))
		r := emptyRoom(t, foretick.Config{}, foretick.Predicted(carry), foretick.Replicated[Cart]())
		r.Server.SetInterest(foretick.Interest{Radius: 50})
		r.Server.OnJoin(func(p *foretick.Peer) {
			p.SetBudget([]int{0, 128_000, 30_000}[seed%3])
			p.Follow(foretick.Spawn(r.Server, p, Porter{}))
		})
		p, porter := r.joinPorter(unsteady)
		p.eachFrame(func() {
			for _, c := range foretick.Seen[Cart](p.Client) {
				if c.Sum != sumOf(c.Load[:]) {
					t.Fatalf("seed %d: a cart is torn at %v", seed, r.Now())
				}
			}
		})
		var ids [24]foretick.ID
		change := func() {
			id := &ids[rng.IntN(len(ids))]
			if foretick.Get[Cart](r.Server, *id) == nil {
				*id = foretick.Spawn(r.Server, nil, Cart{})
			}
			c := foretick.Get[Cart](r.Server, *id)
			scramble(c.Load[:[]int{1, 20, 1200, len(c.Load)}[rng.IntN(4)]], rng.Uint32())
			c.X, c.Sum = float32(rng.IntN(8)/7*100), sumOf(c.Load[:])
			switch rng.IntN(40) {
			case 0, 1, 2:
				r.Server.Despawn(*id)
			case 3:
				stock(&porter.Bag, rng.Uint64())
			}
		}
		agrees := func() bool {
			drawn := seen[Cart](p.Client)
			for id, c := range foretick.All[Cart](r.Server) {
				if got, ok := drawn[id]; ok != (c.X == 0) || ok && got != *c {
					return false
				}
				delete(drawn, id)
			}
			return len(drawn) == 0 && find[Porter](p.Client, p.id) == *porter
		}
		for range 8 {
			p.Link.Set([]network.Conditions{unsteady, unsteady, {RTT: 400 * ms, Loss: 0.3}, {RTT: 20 * ms}, {Loss: 1}}[rng.IntN(5)])
			for range rng.IntN(150) {
				change()
				r.Run(20 * ms)
			}
			p.Link.Set(unsteady)
			r.Run(500 * ms)
		}
		for start := r.Now(); !agrees(); r.Run(100 * ms) {
			if r.Now()-start > 15*time.Second {
				t.Fatalf("seed %d: the client does not converge (%v)", seed, p.Err())
			}
		}
		stock(&porter.Bag, 0)
		peer, final := p.Peer(), *porter
		peer.Kick("the end")
		r.until("the connection closes", 10*time.Second, func() bool { return p.Client.Err() != nil })
		says(t, p.Client.Err(), "the end")
		equal(t, "the final state has arrived", find[Porter](p.Client, p.id) == final, true)
	}
}

type Cart struct {
	X, Y float32 `net:"step=0.01,position"`
	Sum  int
	Load [2500]uint8
}

func sumOf(bytes []uint8) (sum int) {
	for i, b := range bytes {
		sum += (i + 1) * int(b)
	}
	return sum
}

func TestEditsOfALargeEntityAndOfLargeRegionsAreNeverCorrected(t *testing.T) {
	type Voxel struct{ Kind, Light uint32 }
	r := roomWith(t, acting(func(p *Player, in Input, s *foretick.Step) {
		shelf := foretick.EditSingle[Shelf](s)
		p.Coins += shelf.Slots[7].Count + uint8(foretick.Cell[Voxel](s, 3, 3).Kind)
		shelf.Slots[7].Count++
		if in.Act == actRestock {
			stock(&shelf.Slots, s.Rand().Uint64())
			for i := range 256 {
				must(t, foretick.SetCell(s, i%16, i/16, Voxel{s.Rand().Uint32(), s.Rand().Uint32()}))
			}
		}
	}), foretick.EditableSingleton[Shelf](), foretick.Grid[Voxel](32, 32))
	r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(20_000) })
	p := r.join(unsteady)
	for range 5 {
		r.press(p, actRestock)
		for range 12 {
			r.Run(150 * ms)
			r.press(p, actKick)
		}
	}
	r.Run(2 * time.Second)
	equal(t, "corrections", p.Client.Stats().Corrections, 0)
	equal(t, "the player", p.drawn(), *r.live(p))
	equal(t, "the client has the shelf", foretick.SeenSingle[Shelf](p.Client) == *foretick.Single[Shelf](r.Server), true)
}

func TestSmallChangesOfLargeValuesAllocateNothing(t *testing.T) {
	r := porterRoom(t, 128_000)
	p, _ := r.joinPorter(unsteady)
	r.joinPorter(unsteady)
	p.eachFrame(func() { p.input = Input{Move: 1, Act: actKick} })
	r.Run(10 * time.Second)
	equal(t, "allocations in three ticks and their frames", testing.AllocsPerRun(50, func() { r.Run(3 * tick) }), 0)
}

// FuzzClientReadsLargeValues changes bytes of the packets that carry large values.
func FuzzClientReadsLargeValues(f *testing.F) {
	game := foretick.NewGame[Input]("test", foretick.Config{}, foretick.Singleton[Page](), foretick.Replicated[Shelf]())
	f.Add([]byte{})
	f.Add([]byte{3, 14, 0x80, 1, 15, 0xff, 0, 5, 1, 2, 17, 0x0f})
	f.Fuzz(func(t *testing.T, script []byte) {
		r := roomOf(t, game)
		shelf := foretick.Get[Shelf](r.Server, foretick.Spawn(r.Server, nil, Shelf{}))
		r.Server.OnTick(func(now foretick.Tick) {
			scramble(foretick.Single[Page](r.Server).Bytes[:1500], uint32(now.Number/4))
			stock(&shelf.Slots, uint64(now.Number/20))
		})
		p, skipped, changed := r.connect(network.Conditions{RTT: 20 * ms}), 0, len(script) >= 3
		p.Link.SetRule(network.Down, func(packet []byte) (int, time.Duration) {
			if skipped++; len(script) >= 3 && skipped > int(script[0]) {
				packet[int(script[1])%32%len(packet)] ^= script[2]
				skipped, script = 0, script[3:]
			}
			return 1, 0
		})
		before := allocated()
		r.Run(time.Second)
		between(t, "megabytes allocated", int(allocated()-before)>>20, 0, 64)
		if !changed {
			must(t, p.Client.Err())
		}
	})
}
