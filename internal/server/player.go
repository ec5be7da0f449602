package server

import (
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/world"
)

// defaultBudget is each client's bytes per second, until the game sets another.
const defaultBudget = 128_000

// A ClientState is what the server knows of one client of a player. When a new client
// takes the player over, it is replaced whole, and so is the connection.
type ClientState struct {
	Viewer    *replicate.Viewer
	Commands  *command.ServerQueue
	Validator view.Validator

	firstSnapshot int64
	lastCommand   *command.Command // of the player's last step
}

// A Player is one player of a room, over all of its clients.
type Player struct {
	Room   *Room
	ID     uint32
	Name   string // which only one player of a room has, unless it is ""
	Handle any    // the game's *Peer
	Err    error  // why it has ended
	Owned  []*world.Entity
	Steps  Stepper
	Client ClientState

	conn          connection
	onLeave       func(*Player)  // its host's, or nil
	payload       []byte         // the message that it joined with
	earlierInputs command.Counts // of its earlier clients
	sends         int64          // calls of Send
	loads         levelLoads
	follows       uint64
	centerIsFixed bool
	locality      uint64
	lostMessages  bool // an earlier client had not acknowledged them all
}

func (p *Player) start(conn connection) {
	r := p.Room
	p.Steps.init(p)
	viewer := r.Store.NewViewer(p.ID, p.nextSnapshot())
	viewer.Budget, viewer.Bot = defaultBudget, p.IsBot()
	p.Client.Validator.Delay = r.Game.Delay
	p.setClient(conn, viewer)
	r.On.NewPlayer(p)
}

func (p *Player) nextSnapshot() int64 { return p.Room.tick/p.Room.Game.TicksPerSnapshot + 1 }

func (p *Player) setClient(conn connection, viewer *replicate.Viewer) {
	p.conn = conn
	p.Steps.Scene.Others.Source = viewer
	p.Client = ClientState{
		Viewer: viewer, Commands: command.NewServerQueue(p.Room.format, p.Steps.Next),
		Validator:     view.Validator{Rates: p.Room.Game.Rates, Delay: p.Client.Validator.Delay},
		firstSnapshot: p.nextSnapshot(), lastCommand: new(command.Command),
	}
	p.awaitLevel()
}

// replaceClient has a new client, which knows nothing yet, take the player over.
func (p *Player) replaceClient(conn connection) {
	r := p.Room
	r.Recorder.resumed(p)
	p.earlierInputs = p.Inputs()
	p.earlierInputs.Expired += p.earlierInputs.Queued
	p.earlierInputs.Queued = 0
	p.setClient(conn, p.Client.Viewer.Restart(p.nextSnapshot()))
	if p.follows != 0 {
		p.sendFollow()
	}
	for _, handler := range r.On.Resume {
		handler(p)
	}
	r.On.afterRule("OnResume", nil)
}

// Inputs returns what became of the commands of all the player's clients.
func (p *Player) Inputs() command.Counts {
	counts := p.Client.Commands.Counts()
	for i, n := range counts.All() {
		*n += *p.earlierInputs.All()[i]
	}
	return counts
}

// IsBot reports whether the server makes the player's commands.
func (p *Player) IsBot() bool { return p.Steps.bot != nil }

// Kick is a deliberate end by the game's own code.
func (p *Player) Kick(cause error) { p.end(cause, byGame) }

// An endReason says who has ended a player, and so whether its connection stays for a last delivery.
type endReason uint8

const (
	byFailure endReason = iota // of its connection, which closes at once
	byClient                   // its own, or one that has replaced it
	byGame
)

// end stops the player's steps. It leaves when the room next can let it.
func (p *Player) end(cause error, reason endReason) {
	if p.Err == nil {
		p.Err = cause
		p.conn.end(reason != byFailure)
		p.Room.Recorder.ended(p, reason == byGame)
	}
}

// Delivery reports whether the client has acknowledged all that was queued for it, and
// whether that answer is final.
func (p *Player) Delivery() (acknowledged, final bool) {
	acknowledged, closed := p.conn.delivery()
	return acknowledged && !p.lostMessages, closed || acknowledged
}

// JoinMessage reads the message that the player joined with into the scratch value of
// its kind, and returns that kind, or nil.
func (p *Player) JoinMessage() *rules.Kind {
	var r bits.Reader
	r.Reset(p.payload)
	return p.Room.Codec.ReadValue(&r, schema.Message, p.Room.Codec.Scratch)
}

// Send queues a message.
func (p *Player) Send(kind *rules.Kind, message unsafe.Pointer) error {
	if p.Err != nil {
		return smallfmt.Errorf("the peer has left: %w", p.Err)
	}
	codec := &p.Room.Codec
	if err := codec.WriteMessage(kind, message); err != nil || p.IsBot() {
		return err
	}
	p.sends++
	offset, err := p.conn.queueMessage(&codec.Record)
	p.Room.Recorder.messageSent(p, kind, err)
	for i := 0; err == nil && i < len(kind.IDWords); i++ {
		p.Client.Viewer.Require(link.Messages, uint64(codec.Words[kind.IDWords[i]]), offset)
	}
	return err
}

// handleMessage passes the value that the codec has read to the game.
func (p *Player) handleMessage(kind *rules.Kind) {
	r := p.Room
	if handler := r.On.Message[kind.Index]; handler != nil {
		handler(p, r.Codec.Values[kind.Index])
		r.On.afterRule("Receive", kind)
	}
}

// Follow centres the player's area of interest on an entity, or on its own for 0.
func (p *Player) Follow(id uint64) {
	p.centerIsFixed = false
	if id != p.follows {
		p.follows = id
		p.sendFollow()
	}
}

func (p *Player) sendFollow() {
	p.Room.Codec.WriteFollow(p.follows)
	p.conn.queueEvent(link.Own, &p.Room.Codec.Record)
	p.Room.Recorder.followSent(p)
}

// SetCenter fixes the centre of the player's area of interest.
func (p *Player) SetCenter(x, y float64) {
	p.Follow(0)
	p.centerIsFixed = true
	p.Client.Viewer.SetCenter(x, y)
}

// Knows reports whether the player knows of an entity: see replicate.Viewer.Knows.
func (p *Player) Knows(id uint64) bool { return p.Client.Viewer.Knows(id, p.center) }

// center returns the entity that the player's area of interest is centred on, or nil.
func (p *Player) center() *world.Entity {
	if p.follows != 0 {
		if e := p.Room.World.Find(p.follows); e != nil && len(e.Kind.Axes) > 0 {
			return e
		}
		return nil
	}
	for _, e := range p.Owned {
		if len(e.Kind.Axes) > 0 && !p.centerIsFixed && !predict.IsLaunched(e.ID) {
			return e
		}
	}
	return nil
}

func (p *Player) moveCenter() {
	if e := p.center(); e != nil {
		p.Client.Viewer.CenterOn(e)
	}
}

func (p *Player) sendSnapshot() {
	p.moveCenter()
	p.Client.Viewer.Update()
	p.Steps.Forget(p.Steps.Next)
	if p.Err == nil {
		p.conn.sendSnapshot()
	}
}

// stepsDue returns how many steps the player's own entities, and the shared ones, are behind the room.
func (p *Player) stepsDue() (own, shared int64) {
	r := p.Room
	if r.Shared != nil {
		shared = r.step - r.Shared.Next
	}
	return r.step - p.Steps.Next, shared
}
