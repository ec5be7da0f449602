// Package server is the server's side of a game, which knows the game's types only as
// memory. A Room runs ticks for its Players. Each player has a Stepper, which runs its
// steps, and a connection: a live one, or one that a Rerun takes from a recording.
package server

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/wire"
	"github.com/foretick/foretick/internal/world"
)

const (
	// maxCatchUp is the most of a pause whose ticks are run. The ticks before that are
	// skipped, so that the clock stays true.
	maxCatchUp = 10 * time.Second
	// maxStaleSnapshots is how many of a pause's snapshots are worth sending.
	maxStaleSnapshots = 4
	// tickSlack makes a tick due although a caller's time.Second/30 is rounded down.
	tickSlack = 100 * time.Microsecond
	// sortEvery is how many snapshots go to the players in one order.
	sortEvery         = 64
	defaultMaxPlayers = 10_000
)

// Callbacks are the game's code on the server.
type Callbacks struct {
	NewPlayer           func(*Player) // gives it its handles
	Join, Resume, Leave []func(*Player)
	Tick                []func(tick int64)
	Claim               func(p *Player, id uint64) bool
	Message             []func(p *Player, message unsafe.Pointer) // by kind
	// Judge, by kind, and Judged get a nil player for the event of a shared step.
	Judge  []func(p *Player, e *predict.Event, value unsafe.Pointer) bool
	Judged []func(p *Player, e *predict.Event, value unsafe.Pointer, accepted bool)

	// The lab sets these. AfterRule is told after each callback which it was, and "" after
	// steps. EventSent gets each event that is confirmed or announced, and EditClamped each edit outside its tags' range.
	AfterRule   func(rule string, kind *rules.Kind)
	EventSent   func(kind *rules.Kind, value unsafe.Pointer)
	EditClamped func(id uint64, err *schema.RangeError)
	Wrote       func(player uint32, id uint64) // gets each entity or region of the present that a player's step changes

	calls int64 // of afterRule; while it stays the same, only steps change the world
}

func (c *Callbacks) afterRule(rule string, kind *rules.Kind) {
	c.calls++
	if c.AfterRule != nil {
		c.AfterRule(rule, kind)
	}
}

// A Room is one match.
type Room struct {
	On         Callbacks
	Game       *rules.Game
	Codec      wire.Codec
	Loaded     *rules.Loaded
	World      *world.World
	Store      *replicate.Store
	Entities   Entities
	Events     Events
	Network    Network
	Shared     *SharedTimeline // nil in a game that shares nothing
	Recorder   *Recorder       // nil unless it is recorded
	Players    []*Player       // in the order in which they joined
	MaxPlayers int
	Err        error // the reason given to Close
	Now        time.Duration

	format     *command.Format
	present    *livePresent  // nil until a step needs it
	offered    *offeredLevel // nil until the room has a level
	byID       map[uint32]*Player
	byLocality []*Player // the order of their snapshots
	lastID     uint32
	tick       int64 // the last that has run
	step       int64 // the next that is due
	stepping   bool  // a player's step function is running
}

// NewRoom returns a room at tick 0.
func NewRoom(game *rules.Game) *Room {
	r := &Room{
		Game: game, Codec: wire.NewCodec(game), World: world.New(game), MaxPlayers: defaultMaxPlayers,
		format: command.NewFormat(game.Input, game.Rates), byID: map[uint32]*Player{},
	}
	r.Loaded = game.Load()
	r.Store = replicate.NewStore(game, r.World)
	r.Entities, r.Events, r.Network = Entities{room: r}, Events{room: r}, newNetwork(r)
	r.Store.Origin = func(*world.Entity, uint64) (at [3]float64, ok bool) { return at, false }
	if game.Shares {
		r.Shared = newSharedTimeline(r)
		r.Store.Origin = r.Shared.baseOrigin
	}
	r.On.Judge = make([]func(*Player, *predict.Event, unsafe.Pointer) bool, len(game.Kinds))
	r.On.Message = make([]func(*Player, unsafe.Pointer), len(game.Kinds))
	for _, kind := range game.Kinds {
		if kind.Single {
			r.Entities.Spawn(kind, nil, r.Codec.Scratch[kind.Index])
		}
	}
	r.World.ReserveIDs(game.LastReservedID())
	return r
}

// UntilTick returns the time left until the next tick is due.
func (r *Room) UntilTick() time.Duration { return r.Game.TickTime(r.tick+1) - r.Now }

// Player returns the player with an id, or nil.
func (r *Room) Player(id uint32) *Player { return r.byID[id] }

// Stepping reports whether the game's code that is running is a step function.
func (r *Room) Stepping() bool { return r.stepping || r.Shared != nil && r.Shared.Running }

// Advance moves the clock, reads the packets and runs the ticks that are due. Packets
// come first, so that a pause of the server expires nobody's input.
func (r *Room) Advance(dt time.Duration) {
	if r.Err != nil && len(r.Players) == 0 {
		r.advanceClosed(dt)
		return
	}
	due := r.moveClock(dt)
	r.Network.receive(dt, due-r.tick)
	r.runUntil(due)
}

// advanceClosed only goes on with the last deliveries of a room that all players have
// left. It runs none of the game's code, and so is not recorded.
func (r *Room) advanceClosed(dt time.Duration) {
	r.Now += max(dt, 0)
	due := r.Game.TickAt(r.Now + tickSlack)
	r.Network.receive(dt, min(due-r.tick, r.Game.TickAt(maxCatchUp)))
	r.tick, r.World.Tick = due, due+1
	if n := due / r.Game.TicksPerSnapshot; n > r.Store.Now() && r.Network.Closing.Active() {
		r.Store.Capture(n)
		r.Network.Closing.sendSnapshots()
	}
}

// moveClock returns the last tick that is due.
func (r *Room) moveClock(dt time.Duration) (due int64) {
	r.Now += max(dt, 0)
	r.Recorder.advanceBegan()
	due = r.Game.TickAt(r.Now + tickSlack)
	if first := due - r.Game.TickAt(maxCatchUp); first > r.tick {
		r.skipTo(first)
	}
	return due
}

func (r *Room) skipTo(tick int64) {
	r.tick, r.World.Tick, r.step = tick, tick+1, tick*r.Game.StepsPerTick
	for _, p := range r.Players {
		p.Steps.SkipTo(r.step)
		p.Client.Commands.SkipTo(r.step)
	}
	if r.Shared != nil {
		r.Shared.SkipTo(r.step)
	}
}

func (r *Room) runUntil(due int64) {
	r.Recorder.ticksBegan()
	r.removeEnded()
	every := r.Game.TicksPerSnapshot
	for r.tick < due {
		r.runTick()
		if r.tick%every == 0 && due/every-r.tick/every < maxStaleSnapshots {
			r.sendSnapshots(r.tick / every)
		}
	}
	r.Recorder.advanceEnded()
}

func (r *Room) runTick() {
	for range r.Game.StepsPerTick {
		r.runStep()
	}
	r.On.afterRule("", nil)
	for _, handler := range r.On.Tick {
		handler(r.tick + 1)
	}
	r.On.afterRule("OnTick", nil)
	r.removeEnded() // within the tick, since its snapshot cannot report a later one
	r.tick++
	r.Recorder.tickEnded()
	r.World.Tick = r.tick + 1
}

// runStep runs one step for all players before the next, so that none is favoured by its
// place in the list for more than a step.
func (r *Room) runStep() {
	due := r.step
	r.step++
	r.Entities.beginStep()
	ready := r.step
	if r.Shared != nil {
		r.Shared.runSteps(due)
		ready = r.Shared.Next
	}
	for _, p := range r.Players {
		p.Steps.runSteps(due, ready)
	}
	r.Entities.endStep()
}

func (r *Room) sendSnapshots(n int64) {
	if r.Shared != nil {
		r.Shared.prepareSnapshot()
	}
	r.Recorder.snapshotBegan(n)
	r.Store.Capture(n)
	if len(r.byLocality) != len(r.Players) || n%sortEvery == 0 {
		r.byLocality = append(r.byLocality[:0], r.Players...)
		for _, p := range r.byLocality {
			p.locality = p.Client.Viewer.Locality()
		}
		slices.SortStableFunc(r.byLocality, func(a, b *Player) int { return cmp.Compare(a.locality, b.locality) })
	}
	for _, p := range r.byLocality {
		p.sendSnapshot()
	}
	r.Network.Closing.sendSnapshots()
}

// add puts a player in the room. Its OnJoin has yet to run.
func (r *Room) add(p *Player, conn connection) {
	r.lastID++
	p.ID = r.lastID
	r.Recorder.joined(p)
	p.start(conn)
	r.Players, r.byID[p.ID] = append(r.Players, p), p
}

func (r *Room) runOnJoin(p *Player) {
	for _, handler := range r.On.Join {
		handler(p)
	}
	r.On.afterRule("OnJoin", nil)
}

// AddBot adds a player with no connection. think sets its input once a tick. In a closed
// room the bot has already left, and no callback runs for it.
func (r *Room) AddBot(think func(p *Player, input unsafe.Pointer)) *Player {
	p := &Player{Room: r, Err: r.Err}
	p.Steps.bot = newBot(r, think)
	if r.Err != nil {
		p.start(botConnection{p})
		p.conn.leave()
		return p
	}
	r.add(p, botConnection{p})
	r.runOnJoin(p)
	return p
}

// removeEnded has the players that have ended leave. No loop over Players may be running.
func (r *Room) removeEnded() {
	for {
		i := slices.IndexFunc(r.Players, func(p *Player) bool { return p.Err != nil })
		if i < 0 {
			return
		}
		p := r.Players[i]
		r.Network.Closing.captureFinalStates()
		r.Players = slices.Delete(r.Players, i, i+1)
		r.byLocality = slices.Delete(r.byLocality, 0, len(r.byLocality))
		r.Recorder.left(p)
		if p.onLeave != nil {
			p.onLeave(p)
		}
		for _, handler := range r.On.Leave {
			handler(p)
		}
		for len(p.Owned) > 0 {
			r.Entities.Despawn(p.Owned[len(p.Owned)-1])
		}
		r.On.afterRule("OnLeave", nil)
		delete(r.byID, p.ID)
		p.conn.leave()
	}
}

// Close has every player leave in the next Advance, and refuses new ones.
func (r *Room) Close(reason string) {
	if r.Err == nil {
		r.Err = wire.ReasonError(reason)
	}
	for _, p := range r.Players {
		p.Kick(r.Err)
	}
	r.Network.refuseIfClosed()
}
