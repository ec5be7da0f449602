package session

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/transport"
)

// Options are a client's switches. Their zero value is everything on.
type Options struct {
	NoPrediction     bool
	NoReconciliation bool
	NoInterpolation  bool
	NoEasing         bool
	Linear           bool
	Delay            time.Duration // 0 adapts
}

// Totals are what a client has measured.
type Totals struct {
	RoundTrip         time.Duration
	Margin            time.Duration
	Loss              float64
	Snapshots, Lost   int64
	Corrections       int64
	LastCorrection    float64
	LargestCorrection float64
	BytesUp           int64
	BytesDown         int64
	PacketsUp         int64
	PacketsDown       int64
}

// A Client is one player's end of a game.
type Client struct {
	endpoint
	Options
	Totals
	ClientHandlers
	Predictor *predict.Predictor
	Scene     view.Scene // what the last frame drew
	Raw       view.Scene // the newest states received
	ID        uint32     // 0 until welcomed
	Follows   uint64
	Err       error

	conn      transport.Conn
	mirror    *replicate.Mirror
	receipts  link.Receipts
	lead      clock.Lead
	render    clock.Render
	predicted view.Layer
	payload   []byte
	newest    arrival
	truths    []predict.Truth
	lastHeard time.Duration
	lastSent  time.Duration
	sentTick  int64 // the last tick whose steps have all been sent
	seq       int64
	sent      []sentPacket // a ring, by seq

	messages         link.Sender
	events, incoming link.Receiver
	mail             mail
}

// NewClient returns a client that joins over conn in its first frames.
func NewClient(game *rules.Game, conn transport.Conn) *Client {
	c := &Client{
		endpoint: newEndpoint(game), Options: Options{Delay: game.Delay}, conn: conn,
		mirror: replicate.NewMirror(game), lead: clock.NewLead(game.Rates), render: clock.NewRender(game.Rates),
		lastSent: -keepAlive, sent: make([]sentPacket, game.TickAt(command.Horizon)),
	}
	c.Event = make([]func(unsafe.Pointer, Outcome), len(game.Kinds))
	c.Message = make([]func(unsafe.Pointer), len(game.Kinds))
	scene := view.Scene{Game: game, Scratch: c.Scratch, Others: view.Picture{Rates: game.Rates, Source: &c.mirror.Others}}
	c.Predictor = predict.NewPredictor(command.NewFormat(game.Input, game.Rates), scene)
	c.Predictor.Emitted = c.emit
	c.Scene, c.Raw = scene, scene
	c.predicted = &predict.Self{Owner: &c.Predictor.Owner, View: &c.Scene.Others.View, Eased: true}
	c.Scene.Own, c.Scene.Claimed = c.predicted, c.Predictor.Claimed
	// Far enough on for every sample to be past, and no further: times are multiplied.
	c.Raw.Others.View = view.View{Time: math.MaxInt64 / 4, Snapshot: math.MaxInt64}
	c.Raw.Own = &view.Picture{Rates: game.Rates, Source: &c.mirror.Own, View: c.Raw.Others.View}
	c.Raw.Claimed = func(uint64) bool { return false }
	return c
}

// Playing reports whether the client has a picture and a connection.
func (c *Client) Playing() bool { return c.Err == nil && c.Scene.Others.View.Snapshot != 0 }

// Shown returns the server time at which others were last drawn.
func (c *Client) Shown() time.Duration { return view.Duration(c.Game.Rates, c.Scene.Others.View.Time) }

// RenderDelay returns how long a snapshot that is on time waits to be drawn.
func (c *Client) RenderDelay() time.Duration { return c.render.Delay(c.now) }

// Owns reports whether an entity is the client's.
func (c *Client) Owns(id uint64) bool {
	if c.Scene.Own.Index(id) >= 0 {
		return true
	}
	index := c.Scene.Others.Index(id)
	return index >= 0 && c.mirror.Others.Roster().Lives[index].Level == schema.Owner
}

// End closes the connection.
func (c *Client) End(cause error) {
	if c.Err == nil {
		c.Err = cause
		c.conn.Close(cause.Error())
	}
}

// JoinWith sets the message that the client joins with.
func (c *Client) JoinWith(kind *rules.Kind, message unsafe.Pointer) error {
	if c.seq != 0 {
		return errors.New("the client has already asked to join; call JoinWith before the first Frame")
	}
	if err := c.writeMessage(kind, message); err != nil {
		return err
	}
	if size := (c.record.Len() + 7) / 8; size > MaxJoinPayload {
		return fmt.Errorf("this %s takes %d bytes, and a client can join with %d; send the rest as a message", kind.Name, size, MaxJoinPayload)
	}
	c.payload = c.record.AppendTo(nil)
	return nil
}

// Send queues a message.
func (c *Client) Send(kind *rules.Kind, message unsafe.Pointer) error {
	if c.Err != nil {
		return fmt.Errorf("the connection has ended: %w", c.Err)
	}
	if err := c.writeMessage(kind, message); err != nil {
		return err
	}
	return c.messages.Queue(&c.record)
}

// Frame runs one frame that lasted dt, with the input at the given address.
func (c *Client) Frame(dt time.Duration, input unsafe.Pointer) {
	if c.Err != nil {
		return
	}
	dt = max(dt, 0)
	c.now += dt
	c.Predictor.Ease(dt)
	c.receive()
	if c.lead.Started() && c.Err == nil {
		c.reconcile()
		c.play(dt, input)
	}
	c.send(dt)
	c.deliver()
}

func (c *Client) reconcile() {
	if !c.newest.unreconciled {
		return
	}
	c.newest.unreconciled, c.truths = false, c.truths[:0]
	for index, life := range c.mirror.Own.Roster().Lives {
		if row := c.mirror.Own.Newest(index); row != nil {
			c.truths = append(c.truths, predict.Truth{ID: life.ID, Kind: life.Kind, Words: row.Words(), Teleport: row.Teleport()})
		}
	}
	if c.Predictor.Reconcile(c.newest.step, c.truths, !c.NoReconciliation) && !c.NoPrediction {
		c.Corrections++
		c.LastCorrection = c.Predictor.Last.Size
		c.LargestCorrection = max(c.LargestCorrection, c.LastCorrection)
		c.mail.corrected = true
	}
	if c.NoEasing {
		c.Predictor.Ease(time.Hour)
	}
}

// play makes the frame's steps, and the view that is drawn after them.
func (c *Client) play(dt time.Duration, input unsafe.Pointer) {
	p, seen := c.Predictor, &c.Scene.Others.View
	c.lead.Advance(dt)
	self := int64(math.Ceil(c.lead.Place(c.now) * view.StepUnit))
	end := max(p.Next, (self+view.StepUnit-1)/view.StepUnit)
	if seen.Snapshot != 0 {
		p.Outbox.Frame(input, *seen, p.Next, end, dt)
	}
	p.RunTo(end)

	var shown float64
	if c.NoInterpolation {
		shown = c.render.Skip()
	} else {
		shown = c.render.Advance(c.now, dt, c.Options.Delay)
	}
	*seen = view.View{
		Time: view.TimeAt(c.Game.Rates, shown), Self: max(self, (end-1)*view.StepUnit+1),
		Snapshot: c.receipts.Newest, Parts: c.receipts.Parts(), Linear: c.Linear,
	}
	if c.Scene.Own = c.predicted; c.NoPrediction {
		c.Scene.Own = c.Raw.Own
	}
	c.mirror.DrawnFrom = p.Outbox.OldestView(seen.Time) / view.SnapshotTime(c.Game.Rates, 1)
}
