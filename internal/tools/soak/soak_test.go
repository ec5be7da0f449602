package soak

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/foretick/foretick"
)

func TestAFewSeedsBreakNothing(t *testing.T) {
	const seeds = 12
	played := 0
	result := Run(t.Context(), 1, seeds, func() { played++ })
	if result.Failures != 0 || result.Seeds != seeds || played != seeds || result.SimulatedHours < seeds*(faultTime+healTime).Hours() {
		t.Errorf("after %d calls:\n%v", played, result)
	}
}

// The first two seeds have a long queue on a capped link. In the third, a record that names an
// entity is lost many times. In the last, a player with no budget is slow to acknowledge a large value.
func TestHardSeedsPass(t *testing.T) {
	for _, seed := range []uint64{3074, 50282, 1153, 179} {
		if result := Run(t.Context(), seed, 1, func() {}); result.Seeds != 1 || result.Failures != 0 {
			t.Error(result)
		}
	}
}

func TestASeedRepeatsExactly(t *testing.T) {
	a, b := newRun(7), newRun(7)
	a.play()
	b.play()
	if !reflect.DeepEqual(a.log, b.log) || a.players[0].client.Client.Stats() != b.players[0].client.Client.Stats() {
		t.Errorf("two runs differ:\n%s\n\n%s", strings.Join(a.log, "\n"), strings.Join(b.log, "\n"))
	}
}

func TestAnEndedContextStartsNoSeed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result := Run(ctx, 1, 100, func() {}); result.Seeds != 0 {
		t.Errorf("played %d seeds", result.Seeds)
	}
}

// Each row has the game misbehave as a faulty library would.
func TestEachInvariantCanBreak(t *testing.T) {
	for broken, sabotage := range map[Invariant]func(*run, *player){
		trueStates:    func(r *run, p *player) { foretick.Get[avatar](r.Server, p.avatar).Age++ },
		nothingHidden: revealAll,
		truePictures:  func(_ *run, p *player) { p.peer.SetRewind(false) },
		inputsOnce:    func(r *run, p *player) { p.ranPress = r.serial + 1000 },
		eventsOnce:    func(r *run, _ *player) { foretick.Announce(r.Server, call{Serial: r.serial}, nil) },
		messagesOnce:  func(r *run, p *player) { p.served.down.expect(r.serial) },
		keepsTime:     func(_ *run, p *player) { p.nextStep++ },
		lastingLinks:  func(_ *run, p *player) { p.peer.Kick("for no reason") },
		converges:     func(_ *run, p *player) { p.outages[0] = 2 * faultTime },
		boundedMemory: hoard,
		deliversLast:  loseAShotAtTheEnd,
		namedFirst:    expectNotToKnow,
		reportsAll:    ignoreTheServer,
		noPanic:       func(*run, *player) { panic("sabotage") },
	} {
		t.Run(string(broken), func(t *testing.T) { expectBroken(t, sabotagedSeed, broken, sabotage) })
	}
}

// expectBroken plays a seed with a sabotage in each tick.
func expectBroken(t *testing.T, seed uint64, broken Invariant, sabotage func(*run, *player)) {
	r := newRun(seed)
	// Added once the run has its own callbacks, it comes after each tick is recorded.
	start := sync.OnceFunc(func() {
		r.Server.OnTick(func(foretick.Tick) {
			if p := r.players[0]; p.present() && r.failure == nil {
				sabotage(r, p)
			}
		})
	})
	r.Server.OnJoin(func(*foretick.Peer) { start() })
	r.play()
	if r.failure == nil || r.failure.Invariant != broken {
		t.Fatalf("got the failure %+v", r.failure)
	}
	text := Result{Seeds: 1, Failures: 1, Failed: []Failure{*r.failure}}.String()
	if !strings.Contains(text, fmt.Sprintf("seed %d broke %q", seed, broken)) || !strings.Contains(text, "player 0 joins") {
		t.Errorf("the result lacks the seed, the invariant or the story:\n%s", text)
	}
}

func TestEachInvariantOfAWorldCanBreak(t *testing.T) {
	for broken, sabotage := range map[Invariant]func(*run, *player){
		itemsConserved: func(r *run, _ *player) { eachOf(r, func(c *chest) { c.Items++ }) },
		oneLevel:       func(r *run, _ *player) { eachOf(r, func(d *door) { d.Level = 1 + r.world.level%levelCount }) },
		nothingHidden:  func(r *run, _ *player) { r.world.grid.filter(r.Server, nil) },
		sameWorld: func(r *run, p *player) {
			if r.healed {
				clear(p.client.cells.cells)
				clear(p.client.cells.byLevel[:])
			}
		},
		serverFields: changeMoreThanHealth,
	} {
		t.Run(string(broken), func(t *testing.T) { expectBroken(t, sabotagedWorld, broken, sabotage) })
	}
}

// sabotagedWorld has a grid with a filter, and a first player that stays to the end.
const sabotagedWorld = 100

// changeMoreThanHealth gives each miner an item when the check of its health begins.
func changeMoreThanHealth(r *run, _ *player) {
	if !r.world.changedHealth {
		return
	}
	r.world.changedHealth = false
	for id, m := range foretick.All[miner](r.Server) {
		m.Items++
		r.world.items++
		r.world.carried[id]++
	}
}

func eachOf[T any](r *run, change func(*T)) {
	for _, e := range foretick.All[T](r.Server) {
		change(e)
	}
}

func revealAll(r *run, _ *player) {
	r.Server.SetInterest(foretick.Interest{Filter: func(*foretick.Peer, foretick.ID) foretick.Visibility { return foretick.Revealed }})
}

// hoard adds players that never leave.
func hoard(r *run, _ *player) {
	if r.Now() > faultTime+healTime+extraDelay {
		for range 10 {
			r.addBot()
		}
	}
}

// sabotagedSeed has motes, a filter, and a first player that stays to the end.
const sabotagedSeed = 2

func ignoreTheServer(r *run, p *player) {
	if r.beforeRecord != nil {
		p.client.Client.SetOptions(foretick.Options{NoReconciliation: true})
	}
}

func loseAShotAtTheEnd(r *run, _ *player) {
	if r.beforeRecord != nil {
		for _, p := range r.players {
			p.client.shots.expect(r.serial)
		}
	}
}

func TestTheCallbacksGameCallsEveryMethodFromEveryCallback(t *testing.T) {
	pairs, callbacks := map[[2]string]bool{}, map[string]bool{}
	var g *callbackGame
	for seed := range uint64(60) {
		g = newCallbackGame(seed)
		g.play()
		if g.failure != nil {
			t.Fatal(Result{Failed: []Failure{*g.failure}})
		}
		for pair := range g.called {
			pairs[pair], callbacks[pair[0]] = true, true
		}
	}
	if len(callbacks) != 12 || len(pairs) != len(callbacks)*len(g.methods) {
		t.Errorf("%d pairs of %d callbacks and %d methods were tried", len(pairs), len(callbacks), len(g.methods))
	}
}

// expectNotToKnow has the check expect that a mote beside a player is out of range.
func expectNotToKnow(r *run, p *player) {
	beside := foretick.Get[avatar](r.Server, p.avatar).Pos
	beside[0]++
	id, radius := foretick.Spawn(r.Server, nil, mote{Pos: beside}), r.Radius
	r.Radius = 0.5
	r.checkKnows(id)
	r.Radius = radius
	r.Server.Despawn(id)
}
