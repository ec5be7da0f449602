package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/level"
)

var (
	plainLink = network.Conditions{RTT: 100 * ms}
	lossyLink = network.Conditions{RTT: 150 * ms, Jitter: 20 * ms, Loss: 0.1}
)

func TestALongLoadKeepsToTheBudgetAndStarvesNothing(t *testing.T) {
	const budget, size = 20_000, 400_000
	r := newTower(t, newFloor(1, size))
	r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(budget) })
	p := r.climber(network.Conditions{RTT: 150 * ms, Loss: 0.05})
	var sentAt []time.Duration
	var messages, events int
	var slowest time.Duration
	hear := func(count *int, n int) {
		equal(t, "the next in order", n, *count)
		*count++
		slowest = max(slowest, r.Now()-sentAt[n])
	}
	foretick.OnMessage(p.Client, func(m Numbered) { hear(&messages, m.N) })
	foretick.OnEvent(p.Client, func(e Counted, _ foretick.Outcome) { hear(&events, e.N) })
	r.Server.OnTick(func(foretick.Tick) {
		if p.Peer() != nil && p.Peer().Loading() {
			must(t, foretick.Send(p.Peer(), Numbered{len(sentAt)}))
			foretick.Announce(r.Server, Counted{len(sentAt)}, nil)
			sentAt = append(sentAt, r.Now())
			_, c := climberOf(p.Peer())
			equal(t, "steps while it loads", c.Steps, 0)
		}
	})
	var progress, longestStride float64
	p.eachFrame(func() {
		if now, loading := p.Client.Loading(); loading {
			between(t, "the progress", now, progress, 1)
			progress, longestStride = now, max(longestStride, now-progress)
			equal(t, "playing", p.Client.Playing(), floorOf(p.Client) != 0)
		}
	})
	took := r.awaitFloor(p, time.Minute)
	stats := p.Client.Stats()
	rate := float64(stats.BytesDown+stats.PacketsDown*network.PacketOverhead) / took.Seconds()
	t.Logf("took %v at %.0f bytes per second; the slowest record took %v", took, rate, slowest)
	between(t, "the time, which is past the timeout", took, 20*time.Second, 30*time.Second)
	between(t, "the rate", rate, 0.7*budget, budget)
	between(t, "snapshots per second", float64(stats.Snapshots)/took.Seconds(), 27, 30)
	between(t, "the slowest record", slowest, 0, 800*ms)
	between(t, "the longest stride of the progress", longestStride, 0, 0.05)
	r.Run(time.Second)
	equal(t, "messages and events", [2]int{messages, events}, [2]int{len(sentAt), len(sentAt)})
	equal(t, "the level", reflect.DeepEqual(*foretick.LevelOf[Floor](p.Client), newFloor(1, size)), true)
	equal(t, "expired inputs", p.inputs().Expired, 0)
	equal(t, "corrections", p.Client.Stats().Corrections, 0)
	between(t, "how far it has walked", r.climberX(p), 0.9, 1.5)
}

func (r tower) climberX(p *player) float32 {
	_, c := climberOf(p.Peer())
	return c.X
}

func TestALevelOfTheGreatestSizeLoadsAndOneMoreByteIsRefused(t *testing.T) {
	const overhead = 1 + 4 + len("floor 1") + 4
	r := newTower(t, newFloor(1, level.MaxSize-overhead))
	r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(0) })
	p := r.connect(network.Conditions{RTT: 20 * ms})
	t.Log("took", r.awaitFloor(p, time.Minute))

	err := foretick.SetLevel(r.Server, newFloor(2, level.MaxSize-overhead+1))
	equal(t, "ErrTooBig", errors.Is(err, level.ErrTooBig), true)
	says(t, err, "Floor", "16777217 bytes", "16 MiB")
	equal(t, "the level", floorOf(r.Server), 1)
	equal(t, "loading", p.Peer().Loading(), false)
}

func TestALoadDoesNotFillAThinLink(t *testing.T) {
	r := newTower(t, newFloor(1, 100_000))
	p := r.climber(network.Conditions{RTT: 100 * ms, BytesPerSecond: 8000})
	var longest time.Duration
	p.eachFrame(func() { longest = max(longest, p.Client.Stats().RoundTrip) })
	t.Log("took", r.awaitFloor(p, 30*time.Second), "with a round trip of at most", longest)
	between(t, "the round trip", longest, 0, 600*ms)
	equal(t, "expired inputs", p.inputs().Expired, 0)
}

func TestReplacingTheLevelNeitherMixesFramesNorCorrects(t *testing.T) {
	for _, config := range []foretick.Config{{}, {TickRate: 60, SnapshotRate: 20}, {Delay: 400 * ms}} {
		for _, rtt := range []time.Duration{0, 20 * ms, 150 * ms, 400 * ms} {
			t.Run(fmt.Sprint(config, rtt), func(t *testing.T) {
				r := towerOf(t, config, uint64(rtt))
				r.set(newFloor(1, 3000))
				r.Check(func(d *lab.Divergence) { t.Error(d) })
				p := r.climber(network.Conditions{RTT: rtt, Jitter: rtt / 10, Loss: 0.1})
				p.input.Turn = 1 // launches embers
				for _, number := range []uint8{2, 1, 3, 2, 4} {
					r.awaitFloor(p, 10*time.Second)
					r.Run(time.Second)
					equal(t, "torches", count(foretick.Seen[Torch](p.Client)), torches)
					between(t, "embers", count(foretick.Seen[Ember](p.Client)), 5, 9)
					r.set(newFloor(number, 3000))
				}
				r.awaitFloor(p, 10*time.Second)
				r.Run(time.Second)
				equal(t, "corrections", p.Client.Stats().Corrections, 0)
				equal(t, "expired inputs", p.inputs().Expired, 0)
			})
		}
	}
}

func TestNoFrameMixesLevelsThatChangeQuicklyInStorms(t *testing.T) {
	for seed := range uint64(12) {
		r, dice := towerOf(t, foretick.Config{}, seed), rand.New(rand.NewPCG(seed, 0))
		r.set(newFloor(1, 0))
		r.Server.SetInterest(foretick.Interest{Radius: 1000})
		r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(4000 << dice.IntN(5)) })
		foretick.AddBot(r.Server, func(*foretick.Peer) Input { return Input{Move: 1} })
		var players []*player
		for i := range 30 {
			if i%10 == 0 {
				players = append(players, r.climber(lossyLink))
			}
			p := players[dice.IntN(len(players))]
			p.Link.Set(network.Conditions{RTT: time.Duration(dice.IntN(400)) * ms, Jitter: 80 * ms, Reorder: true, Loss: 0.3 * dice.Float64(), Burst: 4, Duplicate: 0.1})
			p.Client.SetOptions(foretick.Options{NoPrediction: dice.IntN(4) == 0, NoInterpolation: dice.IntN(4) == 0, NoReconciliation: dice.IntN(4) == 0})
			number := uint8(1 + dice.IntN(6))
			r.set(newFloor(number, int(number-1)*2000))
			r.Run(time.Duration(dice.IntN(2000>>dice.IntN(7))) * ms)
		}
		for _, p := range players {
			p.Link.Set(plainLink)
			r.awaitFloor(p, 15*time.Second)
			r.Run(2 * time.Second)
			equal(t, "climbers", count(foretick.Seen[Climber](p.Client)), 4)
			equal(t, "torches", count(foretick.Seen[Torch](p.Client)), torches)
		}
	}
}

func TestARecordNamesOnlyEntitiesThatAreDrawnAcrossLevels(t *testing.T) {
	for seed := range uint64(6) {
		r := towerOf(t, foretick.Config{}, seed)
		r.set(newFloor(1, 20_000))
		p := r.climber(lossyLink)
		var torch foretick.ID
		for torch = range foretick.All[Torch](r.Server) {
			break
		}
		var sent, messages, events int
		hear := func(count *int, m Pointed) {
			equal(t, "the next in order", m.N, *count)
			equal(t, "its entity is drawn", shows[Torch](p.Client, m.At), true)
			*count++
		}
		foretick.OnMessage(p.Client, func(m Pointed) { hear(&messages, m) })
		foretick.OnEvent(p.Client, func(e Lit, _ foretick.Outcome) { hear(&events, Pointed(e)) })
		sending := true
		r.Server.OnTick(func(foretick.Tick) {
			for peer := range r.Server.Peers() {
				if sending {
					must(t, foretick.Send(peer, Pointed{sent, torch}))
					foretick.Announce(r.Server, Lit{sent, torch}, nil)
					sent++
				}
			}
		})
		for _, number := range []uint8{2, 1, 3} {
			r.awaitFloor(p, 10*time.Second)
			r.Run(time.Second)
			// Records that are lost here arrive after their entity has left.
			p.Link.SetRule(network.Down, loseAll)
			r.Run(200 * ms)
			r.set(newFloor(number, 20_000))
			r.Run(time.Duration(seed) * 200 * ms)
			p.Link.SetRule(network.Down, nil)
		}
		r.awaitFloor(p, 10*time.Second)
		sending = false
		r.Run(2 * time.Second)
		equal(t, "messages and events", [2]int{messages, events}, [2]int{sent, sent})
	}
}

func TestAMessageSentDuringALoadBringsItsEntityThroughATightBudget(t *testing.T) {
	r := newTower(t, newFloor(1, 1000))
	var last foretick.ID
	for i := range 3000 {
		last = foretick.Spawn(r.Server, nil, Torch{X: float32(i), Floor: 1})
	}
	r.Server.OnJoin(func(p *foretick.Peer) {
		p.SetBudget(5000)
		must(t, foretick.Send(p, Pointed{At: last}))
	})
	p, heard := r.connect(plainLink), false
	foretick.OnMessage(p.Client, func(m Pointed) {
		heard = true
		equal(t, "its entity is drawn", shows[Torch](p.Client, m.At), true)
	})
	r.until("it arrives", 3*time.Second, func() bool { return heard })
}

func TestEventsThatWaitForALoadDoNotEndThePlayer(t *testing.T) {
	r := newTower(t, newFloor(1, 1_500_000))
	p := r.climber(plainLink)
	var sent, heard int
	foretick.OnEvent(p.Client, func(e Lit, _ foretick.Outcome) { equal(t, "the next", e.N, heard); heard++ })
	r.Server.OnTick(func(foretick.Tick) {
		for i := 0; i < 40 && p.Peer() != nil && p.Peer().Loading(); i++ {
			id, _ := climberOf(p.Peer())
			foretick.Announce(r.Server, Lit{sent, id}, nil)
			sent++
		}
	})
	r.awaitFloor(p, time.Minute)
	r.Run(3 * time.Second)
	between(t, "bytes of events, which are more than a backlog", 22*sent, 300_000, 1<<30)
	equal(t, "events", heard, sent)
}

// A mapCache is a level.Cache that answers after some frames.
type mapCache struct {
	levels map[[32]byte][]byte
	frames int
}

func (c *mapCache) Get(hash [32]byte) ([]byte, bool) {
	c.frames--
	if c.frames > 0 {
		return nil, false
	}
	return c.levels[hash], true
}

func (c *mapCache) Put(hash [32]byte, data []byte) { c.levels[hash] = data }

// loadCost returns the bytes that the server's snapshots carry until a player has loaded the level.
func (r tower) loadCost(p *player) (bytes int64) {
	r.until("it joins", 5*time.Second, func() bool { return p.Peer() != nil })
	r.until("it loads", 20*time.Second, func() bool {
		if p.Peer().Loading() {
			bytes = p.Peer().Stats().PayloadBytes
		}
		return !p.Peer().Loading()
	})
	r.awaitFloor(p, time.Second)
	return bytes
}

func TestACachedLevelCostsUnder100Bytes(t *testing.T) {
	const size = 50_000
	r, cache := newTower(t, newFloor(1, size)), &mapCache{levels: map[[32]byte][]byte{}}
	cost := func(link network.Conditions) int64 {
		p := r.climber(link)
		level.UseCache(p.Client, cache)
		return r.loadCost(p)
	}
	between(t, "the first load", cost(plainLink), size, size*1.05)
	for _, rtt := range []time.Duration{20 * ms, 150 * ms, 400 * ms} {
		bytes := cost(network.Conditions{RTT: rtt})
		t.Log(bytes, "bytes at", rtt)
		between(t, "a cached load", bytes, 32, 99)
	}
	cache.frames = 10
	between(t, "with a slow cache", cost(plainLink), 32, 99)
	cache.frames = 1 << 30
	between(t, "with a cache that never answers", cost(plainLink), size, size*1.05)
	cache.frames = 0
	for hash, data := range cache.levels {
		equal(t, "the name of an entry", hash, sha256.Sum256(data))
		cache.levels[hash] = append([]byte{9}, data[1:]...) // another valid level
	}
	between(t, "with a wrong entry", cost(plainLink), size, size*1.05)
	between(t, "once that is replaced", cost(plainLink), 32, 99)
}

// The game has no shared kind, as that costs a byte in every snapshot, with or without a level.
func TestTheWaitForACachedLevelCostsNothing(t *testing.T) {
	r, cache := emptyRoom(t, foretick.Config{TickRate: 128}, level.Kind[Floor]()), level.NewCache(1<<20)
	must(t, foretick.SetLevel(r.Server, newFloor(1, 5000)))
	cost := func(rtt time.Duration) int64 {
		p := r.connect(network.Conditions{RTT: rtt})
		level.UseCache(p.Client, cache)
		r.until("it loads", 5*time.Second, func() bool { return p.Peer() != nil && !p.Peer().Loading() })
		return p.Peer().Stats().PayloadBytes
	}
	cost(20 * ms)
	for _, rtt := range []time.Duration{20 * ms, 800 * ms} {
		between(t, "bytes", cost(rtt), 32, 50)
	}
}

func TestAReturnToALevelIsNotDownloaded(t *testing.T) {
	const size = 50_000
	r := newTower(t, newFloor(1, size))
	p, uncached := r.climber(plainLink), r.climber(plainLink)
	level.UseCache(uncached.Client, nil)
	for _, number := range []uint8{1, 2, 1} {
		before := [2]int64{p.bytesDown(), uncached.bytesDown()}
		first := number == 2 || r.Now() == 0
		r.set(newFloor(number, size))
		r.awaitFloor(p, 10*time.Second)
		r.awaitFloor(uncached, 10*time.Second)
		equal(t, "it is downloaded", p.bytesDown()-before[0] > size, first)
		equal(t, "it is downloaded with no cache", uncached.bytesDown()-before[1] > size, true)
	}
	r.set(newFloor(1, size))
	equal(t, "loading an equal level", p.Peer().Loading(), false)
}

func TestALevelThatIsOnlyASeedNeedsNoRequest(t *testing.T) {
	took := func(f Floor) time.Duration {
		r := newTower(t, f)
		return r.awaitFloor(r.climber(network.Conditions{RTT: 150 * ms}), 5*time.Second)
	}
	// The seed takes 14 bytes.
	seed, small := took(Floor{Number: 1, Noise: newFloor(1, 5).Noise}), took(newFloor(1, 100))
	t.Log(seed, small)
	near(t, "the time that it saves", small-seed, 150*ms, 50*ms)
}

func TestALoadGoesOnAfterAReconnection(t *testing.T) {
	const size = 300_000
	r := newTower(t, newFloor(1, size))
	c := r.call(plainLink, foretick.Secret{})
	r.until("half has come", 20*time.Second, func() bool { progress, _ := c.Client.Loading(); return progress > 0.5 })
	c.fail()
	r.awaitFloor(c.player, 20*time.Second)
	between(t, "bytes", c.bytesDown(), size, size*1.1)
	before := c.bytesDown()
	c.fail()
	r.Run(2 * time.Second)
	equal(t, "connections", c.dials, 3)
	between(t, "bytes after the load", c.bytesDown()-before, 1, 10_000)
}

func TestAPlayerIsSentALevelAtMostFourTimes(t *testing.T) {
	r, cache := newTower(t, newFloor(1, 5000)), level.NewCache(1<<20)
	var secret foretick.Secret
	takeOver := func(cache level.Cache) *caller {
		c := r.call(plainLink, secret)
		level.UseCache(c.Client, cache)
		r.Run(2 * time.Second)
		secret = c.Client.Secret()
		return c
	}
	for _, cache := range []level.Cache{nil, nil, nil, cache, cache, cache} {
		r.awaitFloor(takeOver(cache).player, 0)
	}
	last := takeOver(nil)
	says(t, last.Client.Err(), "too many times")
	between(t, "bytes", last.bytesDown(), 0, 1000)
}

func TestResumingDoesNotProlongALoad(t *testing.T) {
	const most = 60
	resumeEvery := func(period time.Duration, cache level.Cache) (clients int, err error) {
		r := newTower(t, newFloor(1, 5000))
		r.Server.SetTimeout(3 * time.Second)
		for secret := (foretick.Secret{}); clients < most && err == nil; clients++ {
			c := r.call(plainLink, secret)
			level.UseCache(c.Client, cache)
			r.Run(period)
			secret, err = c.Client.Secret(), c.Client.Err()
		}
		return clients, err
	}
	clients, err := resumeEvery(time.Second, &mapCache{levels: map[[32]byte][]byte{}, frames: 1 << 30})
	between(t, "clients that never load", clients, 8, 10)
	says(t, err, "no progress")

	_, err = resumeEvery(2500*ms, level.NewCache(1<<20))
	must(t, err)
}

func TestAClientThatLosesAllOfALevelIsEnded(t *testing.T) {
	for name, test := range map[string]struct {
		timeout time.Duration
		reason  string
	}{"by its repeats": {0, "too many times"}, "by its time": {time.Second, "no progress"}} {
		t.Run(name, func(t *testing.T) {
			r := newTower(t, newFloor(1, 20_000))
			r.Server.SetTimeout(test.timeout)
			r.Server.OnJoin(func(p *foretick.Peer) { p.SetBudget(10_000) })
			p := r.climber(plainLink)
			p.Link.SetRule(network.Down, loseOver(100))
			r.until("it is ended", time.Minute, func() bool { return p.Client.Err() != nil })
			says(t, p.Client.Err(), test.reason)
			between(t, "bytes", p.Peer().Stats().PayloadBytes, 1, 10*20_000)
		})
	}
}

func TestPlayersShareOneCopyOfALevel(t *testing.T) {
	const size, players = 4 << 20, 20
	r := newTower(t, newFloor(1, size))
	grown := heapGrowth(func() {
		for range players {
			r.connect(plainLink)
		}
		r.Run(2 * time.Second)
	})
	t.Log(grown/players, "bytes for each player, with its client")
	between(t, "bytes for each player, with its client", grown/players, 0, size/4)
	equal(t, "players", r.Server.FreePlaces(), 10_000-players)
}

func TestAPlayerThatIsKickedWhileLoadingGetsNoEntities(t *testing.T) {
	r := newTower(t, newFloor(1, 100))
	p := r.climber(lossyLink)
	r.awaitFloor(p, 5*time.Second)
	r.Run(time.Second)
	var heard int
	foretick.OnMessage(p.Client, func(Pointed) { heard++ })
	r.set(newFloor(2, 100_000))
	id, _ := climberOf(p.Peer())
	must(t, foretick.Send(p.Peer(), Pointed{At: id}))
	r.Run(200 * ms)
	p.Peer().Kick("goodbye")
	r.until("it ends", 3*time.Second, func() bool { return p.Client.Err() != nil })
	says(t, p.Client.Err(), "goodbye")
	equal(t, "messages", heard, 1)
	equal(t, "delivery", p.Peer().Delivery(), foretick.Delivered)
}

func TestARoomPlaysBeforeItHasALevel(t *testing.T) {
	step := func(p *Player, _ Input, s *foretick.Step) {
		p.Coins = 1 + floorOf(s) + uint8(foretick.LocalOf[Pace](s).Speed)
	}
	r := roomWith(t, foretick.Predicted(step), level.Kind[Floor](), foretick.Local(paceOf))
	p := r.join(plainLink)
	equal(t, "the level", floorOf(p.Client), 0)
	equal(t, "the local data", foretick.LocalOf[Pace](p.Client), nil)
	equal(t, "what its step has read", p.drawn().Coins, 1)
	must(t, foretick.SetLevel(r.Server, newFloor(3, 1000)))
	p.eachFrame(func() { equal(t, "playing", p.Client.Playing(), true) })
	r.Run(time.Second)
	equal(t, "the local data", *foretick.LocalOf[Pace](p.Client), Pace{3})
	equal(t, "what its step has read", p.drawn().Coins, 7)
}

func TestARoomWithALevelAllocatesNothingInASteadySecond(t *testing.T) {
	r := newTower(t, newFloor(1, 10_000))
	p := r.connect(plainLink)
	r.awaitFloor(p, 5*time.Second)
	r.Run(20 * time.Second)
	equal(t, "allocations", testing.AllocsPerRun(5, func() { r.Run(time.Second) }), 0)
}

func TestABotNeverWaitsForALevel(t *testing.T) {
	r := newTower(t, newFloor(1, 1000))
	bot := foretick.AddBot(r.Server, func(*foretick.Peer) Input { return Input{} })
	r.Run(time.Second)
	r.set(newFloor(2, 1000))
	r.Run(time.Second)
	_, c := climberOf(bot)
	equal(t, "steps, each weighted by its floor", c.Steps, 3*(120+2*120))
}

func TestAGroupGetsNoInputFromAPlayerThatIsLoading(t *testing.T) {
	push := func(s *foretick.Step) {
		for id, p := range foretick.Members[Player](s) {
			in := foretick.InputOf[Input](s, id)
			p.X += in.Move * s.Dt * float32(foretick.LevelOf[Floor](s).Number)
		}
	}
	r := roomWith(t, foretick.Group(push, foretick.Member[Player]()), level.Kind[Floor]())
	must(t, foretick.SetLevel(r.Server, newFloor(1, 100)))
	p := r.join(plainLink)
	p.input.Move = 1
	r.Run(time.Second)
	must(t, foretick.SetLevel(r.Server, newFloor(2, 50_000)))
	x := r.live(p).X
	r.until("it loads", 10*time.Second, func() bool {
		if p.Peer().Loading() {
			equal(t, "where it is", r.live(p).X, x)
		}
		return !p.Peer().Loading()
	})
	r.Run(time.Second)
	near(t, "how far it then goes", r.live(p).X-x, 2, 0.2)
	equal(t, "corrections", p.Client.Stats().Corrections, 0)
}

func TestLocalDataIsBuiltOnceForEachSideAndLevel(t *testing.T) {
	type table struct{ Serial int }
	var paces, tables int
	withTable := foretick.Local(func(*foretick.NoLevel) *table { tables++; return &table{tables} })
	r := newRoom(t, level.Kind[Floor](), withTable, foretick.Local(func(f *Floor) *Pace { paces++; return paceOf(f) }))
	must(t, foretick.SetLevel(r.Server, newFloor(1, 10)))
	r.join(plainLink)
	must(t, foretick.SetLevel(r.Server, newFloor(2, 10)))
	r.Run(time.Second)
	equal(t, "builds from a level, and from none", [2]int{paces, tables}, [2]int{4, 2})

	r = roomWith(t, foretick.Predicted(func(p *Player, _ Input, s *foretick.Step) { p.Coins = uint8(foretick.LocalOf[table](s).Serial) }), withTable)
	p := r.join(plainLink)
	equal(t, "the room's own, and the client's", [2]uint8{r.live(p).Coins, p.drawn().Coins}, [2]uint8{3, 4})
}
