// Package client is the client's side of a game, which knows the game's types only as
// memory. A Source, either a live Connection or a recording, feeds a Client. Its Snapshots
// hold what has arrived, its Prediction runs ahead of that, its Display makes the picture,
// and its Events wait for the end of the frame.
package client

import (
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/wire"
)

// A Source is where a client's snapshots, commands and views come from.
type Source interface {
	// Frame moves the client on by dt, with the input at the given address.
	Frame(dt time.Duration, input unsafe.Pointer)
	// Send takes a message for the server.
	Send(record *bits.Writer) error
	// Close leaves the game, and sets the client's Err now or in a later frame.
	Close()
}

// Handlers are the game's code on a client.
type Handlers struct {
	Event      []func(value unsafe.Pointer, e *Event) // by kind
	Message    []func(value unsafe.Pointer)           // by kind
	Snapshot   []func(tick int64)
	Correction []func(*predict.Correction)
}

// NoHandlers returns a game's handlers before any is set.
func NoHandlers(game *rules.Game) Handlers {
	return Handlers{Event: make([]func(unsafe.Pointer, *Event), len(game.Kinds)), Message: make([]func(unsafe.Pointer), len(game.Kinds))}
}

// A Client is one player's end of a game.
type Client struct {
	On         Handlers
	Game       *rules.Game
	Codec      wire.Codec
	Source     Source
	Snapshots  Snapshots
	Prediction Prediction
	Display    Display
	Events     Events
	Loading    Loading
	Loaded     *rules.Loaded
	ID         uint32 // 0 until it has joined
	Follows    uint64
	Err        error

	NoPrediction, NoReconciliation, NoSmoothing bool

	mirror    mirror // nil until the game reads the present
	newHandle func(t *predict.Timeline, player *predict.Player, shared *predict.Shared) any
}

// New returns a client with no source. newHandle makes the game's *Step for a timeline,
// which is the player's or, with a nil player, the shared one.
func New(game *rules.Game, newHandle func(*predict.Timeline, *predict.Player, *predict.Shared) any) *Client {
	c := &Client{On: NoHandlers(game), Game: game, Codec: wire.NewCodec(game), Loaded: game.Load(), newHandle: newHandle}
	c.Loading.init(c)
	c.Reset(0, replicate.NewDecoder(game))
	return c
}

// Reset makes the client one that knows only what a decoder holds. It keeps its handlers and switches.
func (c *Client) Reset(id uint32, decoder *replicate.Decoder) {
	c.Err, c.Follows = nil, 0
	c.Snapshots = Snapshots{client: c, Decoder: decoder}
	c.Events = Events{client: c}
	c.Prediction.init(c)
	c.Display.init(c)
	c.setID(id)
	if c.mirror != nil {
		c.mirror.Reset(&decoder.Others)
		c.Display.Scene.Overlay = c.mirror.Overlay
	}
}

func (c *Client) setID(id uint32) {
	c.ID = id
	for _, p := range c.Prediction.Predictors {
		p.PlayerID = id
	}
}

// Frame runs one frame that lasted dt.
func (c *Client) Frame(dt time.Duration, input unsafe.Pointer) {
	if c.Err == nil {
		c.Source.Frame(max(dt, 0), input)
	}
}

// Send queues a message.
func (c *Client) Send(kind *rules.Kind, message unsafe.Pointer) error {
	if c.Err != nil {
		return smallfmt.Errorf("the connection has ended: %w", c.Err)
	}
	if err := c.Codec.WriteMessage(kind, message); err != nil {
		return err
	}
	return c.Source.Send(&c.Codec.Record)
}
