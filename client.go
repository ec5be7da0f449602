package foretick

import (
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/wire"
	"github.com/foretick/foretick/transport"
)

// Causes that [Client.Err] and [Peer.Err] may wrap. When the other side ends a
// connection, the cause is a *[transport.ClosedError] with its reason. A client that
// was not let in has a *[Refusal].
var (
	ErrTimeout  = wire.ErrTimeout
	ErrMismatch = wire.ErrMismatch
)

type clientHandle = inspect.Handle[client.Client]

// A Client is one player's end of a game. Its callbacks all run inside Frame.
type Client[I any] struct {
	clientHandle
	core    *client.Client
	conn    *client.Connection
	refusal *Refusal
	input   I
	framing bool
}

// NewClient returns a client that joins over conn during its first frames.
func (g *Game[I]) NewClient(conn transport.Conn) *Client[I] {
	core := client.New(g.rules, newStep)
	return &Client[I]{clientHandle: inspect.NewHandle(core), core: core, conn: client.Connect(core, conn)}
}

// Frame runs a frame that lasted dt: it reads what the server has sent, predicts
// the input, sends it, and makes the picture that [Seen] yields. It never blocks.
func (c *Client[I]) Frame(dt time.Duration, input I) {
	enter(&c.framing, "Frame")
	defer func() { c.framing = false }()
	c.input = input
	c.core.Frame(dt, unsafe.Pointer(&c.input))
}

// SetTicket gives the client, before its first frame, the ticket that lets it in: at
// most 1,024 bytes. See package ticket.
func (c *Client[I]) SetTicket(ticket string) error { return c.conn.Join.SetTicket(ticket) }

// SetRoom names, before the first frame, the room that the client asks its host
// for, in at most 64 bytes. With a ticket there is no need: that names the room.
func (c *Client[I]) SetRoom(name string) error { return c.conn.Join.SetRoom(name) }

// Playing reports whether the client has joined, and not yet left. In a room that has a level,
// joining includes loading that.
func (c *Client[I]) Playing() bool { return c.conn.Playing() }

// Err returns why the connection has ended, or nil. It is set only after the handlers
// have had all that arrived. If the server ended it on purpose, the picture then
// holds the final state.
func (c *Client[I]) Err() error {
	if c.core.Err != nil && c.refusal == nil {
		c.refusal = refusalOf(c.core, c.conn.Join.Refusal)
	}
	if c.refusal != nil {
		return c.refusal
	}
	return c.core.Err
}

// Close leaves the game. If all its messages are acknowledged, the connection ends at
// once. Otherwise Close sends them again, and later frames repeat that until they have
// arrived or time runs out: run frames until [Client.Err] is set, then see [Client.Delivery].
// Between frames, a Close that ends at once drops the events and messages whose handlers have not run.
func (c *Client[I]) Close() { c.core.Source.Close() }

// Delivery says whether the client's messages have reached the server.
func (c *Client[I]) Delivery() Delivery { return deliveryOf(c.conn.Delivery()) }

// SetTimeout replaces [Config.Timeout]. With 0, the connection never times out.
func (c *Client[I]) SetTimeout(timeout time.Duration) { c.conn.Socket.Timeout = timeout }

// ID returns the player's id, or 0 until it has joined.
func (c *Client[I]) ID() PeerID { return PeerID(c.core.ID) }

// Owns reports whether an entity in the picture is this player's.
func (c *Client[I]) Owns(id ID) bool { return c.core.Display.Owns(uint64(id)) }

// Following returns the entity that [Peer.Follow] has named, or 0.
func (c *Client[I]) Following() ID { return ID(c.core.Follows) }

// Shown returns the time on the server's clock at which others are drawn.
func (c *Client[I]) Shown() time.Duration { return c.core.Display.Shown() }

// Raw returns the newest state that the server has sent of each entity, with no
// prediction or interpolation.
func (c *Client[I]) Raw() Picture { return (*rawPicture)(&c.core.Display.Raw) }

// Options are a client's switches. They may change at any time.
type Options struct {
	NoPrediction     bool          // draw own entities as the server last sent them
	NoReconciliation bool          // never correct a prediction
	NoInterpolation  bool          // draw others as the server last sent them
	NoEasing         bool          // no error smoothing: show a correction at once
	Linear           bool          // blend with no splines
	Delay            time.Duration // the interpolation delay; starts as [Config.Delay]; see [Peer.ExpectDelay]
}

// Options returns the switches.
func (c *Client[I]) Options() Options {
	return Options{c.core.NoPrediction, c.core.NoReconciliation, c.conn.NoInterpolation, c.core.NoSmoothing, c.conn.Linear, c.conn.Delay}
}

// SetOptions sets the switches.
func (c *Client[I]) SetOptions(o Options) {
	c.core.NoPrediction, c.core.NoReconciliation, c.core.NoSmoothing = o.NoPrediction, o.NoReconciliation, o.NoEasing
	c.conn.NoInterpolation, c.conn.Linear, c.conn.Delay = o.NoInterpolation, o.Linear, o.Delay
}

// Stats is what a client has measured.
type Stats struct {
	RoundTrip time.Duration
	Delay     time.Duration // the interpolation delay: how long a snapshot that is on time waits to be drawn
	Margin    time.Duration // by which its inputs last beat their tick
	Loss      float64       // the share of about the last 100 snapshots

	Inputs      int64 // made so far
	Unconfirmed int   // of those, not known to have been run

	Corrections       int64
	LastCorrection    float64 // see [Correction.Size]
	LargestCorrection float64

	Snapshots, SnapshotsLost int64
	PacketsUp, PacketsDown   int64
	BytesUp, BytesDown       int64 // without the transport's own

	// Rate is the bytes per second received in the last whole second, counting 52 bytes of headers
	// for each packet. While Limited is true, it is close to the server's [PeerStats.Rate].
	Rate float64
	// Limited says that within the last second the server left out updates of entities that
	// did not fit, or was still delaying some entities for that reason.
	Limited bool
}

// Stats returns the client's figures so far.
func (c *Client[I]) Stats() Stats {
	timing, socket, p := &c.conn.Timing, &c.conn.Socket, &c.core.Prediction
	return Stats{
		RoundTrip: timing.RoundTrip, Delay: timing.Render.Delay(timing.Now), Margin: timing.Margin, Loss: timing.Loss,
		Inputs: p.Commands.Made(), Unconfirmed: p.Commands.Unconfirmed(),
		Corrections: p.Corrections, LastCorrection: p.LastCorrection, LargestCorrection: p.LargestCorrection,
		Snapshots: c.core.Snapshots.Count, SnapshotsLost: timing.Lost,
		PacketsUp: socket.PacketsUp, PacketsDown: socket.PacketsDown, BytesUp: socket.BytesUp, BytesDown: socket.BytesDown,
		Rate: c.conn.Downlink.Rate, Limited: c.conn.Downlink.Limited(timing.Now),
	}
}

// Audit asks the server what it has done with the client's inputs, and calls f
// with the answer.
func (c *Client[I]) Audit(f func(InputCounts)) {
	c.conn.Audit = func(counts command.Counts) { f(InputCounts(counts)) }
}

// A Correction is a disagreement between the client's prediction and the server's
// state. It is reported even if replaying from the server's state changes nothing.
type Correction struct {
	// Where the server's state first differed from the prediction. Field is the
	// kind's name if one side lacked the entity. If only the owner of a group's member,
	// or that owner's input, differed from the client's guess, the values are "held" and "changed".
	Step              int64
	Entity            ID
	Field             string
	Predicted, Server string
	// Size is the furthest that the replay moved an entity: by its fields tagged
	// position or, with none, by all floats but angles, quaternions and velocities.
	// A teleport counts as 0.
	Size float64
}

// OnCorrection adds a callback for each correction.
func (c *Client[I]) OnCorrection(f func(Correction)) {
	c.core.On.Correction = append(c.core.On.Correction, func(last *predict.Correction) {
		predicted, server := last.Values()
		f(Correction{last.Step, ID(last.Entity), last.Field, predicted, server, last.Size})
	})
}

// OnSnapshot adds a callback for each snapshot that arrives whole. While it runs,
// [Client.Raw] is the world at that tick, except for updates that the budget held back.
func (c *Client[I]) OnSnapshot(f func(tick int64)) {
	c.core.On.Snapshot = append(c.core.On.Snapshot, f)
}

func (c *Client[I]) scene() *view.Scene { return &c.outsideStep().Display.Scene }

func (c *Client[I]) join() *client.Join { return &c.conn.Join }
