package soak

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
)

const (
	faultTime = 14 * time.Second
	healTime  = 2 * time.Second
	// extraDelay is how much further back a budget can have an entity drawn.
	extraDelay = 625 * ms
	// downloadTime is how long the largest world takes at the tightest budget.
	downloadTime = 3 * time.Second
)

// A simulation is what both of a seed's games have: a room in virtual time, its
// random choices and its first failure.
type simulation struct {
	*lab.Lab[input]
	random
	seed    uint64
	context string // starts a failure's detail
	log     []string
	failure *Failure
}

// logf adds a line to the log.
func (s *simulation) logf(format string, args ...any) {
	s.log = append(s.log, fmt.Sprintf("%7.3f s  ", s.Now().Seconds())+fmt.Sprintf(format, args...))
}

// fail records a broken invariant, unless an earlier one may be its cause.
func (s *simulation) fail(broken Invariant, format string, args ...any) {
	if s.failure == nil {
		s.failure = &Failure{s.seed, broken, fmt.Sprintf("%sat %.3f s, ", s.context, s.Now().Seconds()) + fmt.Sprintf(format, args...), s.log}
	}
}

// failOnPanic must be deferred.
func (s *simulation) failOnPanic() {
	if cause := recover(); cause != nil {
		s.fail(noPanic, "%v\n%s", cause, debug.Stack())
	}
}

// anyPeer returns a player, or nil.
func (s *simulation) anyPeer() *foretick.Peer {
	return pick(s.random, append(slices.Collect(s.Server.Peers()), nil)...)
}

// A run is one seed's main game: its room, its players, and what is known to be true of them.
type run struct {
	simulation
	scenario
	game    *foretick.Game[input]
	world   *world // nil in most games
	classes []*class
	players []*player
	byPeer  map[foretick.PeerID]*player
	history

	filterTick     int64 // that the filter uses; it stops advancing once healed
	serial         uint32
	onClient       bool // a frame is running
	healed         bool // no more faults are injected
	pictureDiffers bool // in the server's last step with a press

	noRespawns bool // they change the room from outside its callbacks, which a rerun cannot repeat

	beforeRecord func() // if set, runs last in each tick
}

func newRun(seed uint64) *run {
	r := &run{simulation: simulation{seed: seed, random: random{rand.New(rand.NewPCG(seed, 1))}}, byPeer: map[foretick.PeerID]*player{}}
	r.scenario = r.random.scenario()
	r.entities = map[foretick.ID]*entityHistory{}
	r.classes = r.scenario.classes()
	r.world = newWorld(r)
	r.game = foretick.NewGame[input]("soak", r.Config, r.kinds()...)
	r.Lab = lab.New(r.game, r.game.NewServer, seed)
	return r
}

func (r *run) play() {
	defer r.failOnPanic()
	r.logf("%+v", r.scenario)
	for _, step := range []func(){r.open, r.injectFaults, r.heal, r.awaitDelayed, r.checkWorld, r.checkControl, r.checkReporting, r.closeAll, r.empty} {
		if r.failure == nil {
			step()
		}
	}
}
