package client

import (
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/wire"
)

// A LevelLoader gets the levels that the server offers. Package level implements it.
type LevelLoader interface {
	// Take takes a record of the level's stream.
	Take(record []byte) error
	// Frame runs after each frame's picture is made, and may set the client's level.
	Frame(c *Client, dt time.Duration) error
	// WriteReport writes its part of an input packet.
	WriteReport(w *bits.Writer)
}

// A LevelCache is a level.Cache.
type LevelCache interface {
	Get(hash [32]byte) (data []byte, done bool)
	Put(hash [32]byte, data []byte)
}

// Loading is how far a client has got with its room's level.
type Loading struct {
	Loader   LevelLoader // nil in a game with no level
	Cache    LevelCache
	Active   bool // the server is waiting for it, and sends no entities
	Progress float64

	wasInactive bool
	interrupts  bool // the server has not run all the steps since the last reconciliation
}

func (l *Loading) init(c *Client) {
	if c.Game.Level != nil {
		l.Active = true
		c.Game.Level.Attach(l)
	}
}

// Set takes whether the newest snapshot says that the server is waiting.
func (l *Loading) Set(active bool) {
	l.Active = active
	l.wasInactive = l.wasInactive || !active
	l.interrupts = l.interrupts || active
}

// awaitsFirstLevel reports whether the client has joined a room that has a level, and has nothing to draw yet.
func (c *Client) awaitsFirstLevel() bool {
	return c.Loading.Active && !c.Loading.wasInactive && c.Loaded.Level == nil
}

// IsEmpty reports whether all the entities that the client has received have left its picture and its present.
func (d *Display) IsEmpty() bool {
	c, seen := d.client, d.View()
	for _, predictor := range c.Prediction.Predictors {
		for _, e := range predictor.Entities {
			if e.Gone > seen.Self/view.StepUnit {
				return false
			}
		}
	}
	decoder := c.Snapshots.Decoder
	return seen.Snapshot != 0 && d.allEnded(decoder.Own.Replicas()) && d.allEnded(decoder.Others.Replicas())
}

// allEnded also waits for a later snapshot to be reconciled, since the present changes only then.
func (d *Display) allEnded(replicas *view.Replicas) bool {
	for i := range replicas.All {
		r := &replicas.All[i]
		ended := r.Left != 0 && r.Left.Snapshot() < d.client.Snapshots.reconciled && r.Until*view.TickUnit <= d.View().Time
		if r.Kind != nil && !ended {
			return false
		}
	}
	return true
}

// takeLevel takes whether a part says that the server is waiting, and the records that it has completed.
func (co *Connection) takeLevel(active bool) {
	loading := &co.client.Loading
	if loading.Loader == nil {
		if active {
			co.disconnect(wire.ErrMalformed)
		}
		return
	}
	loading.Set(active)
	for record := co.next(link.Level); record != nil; record = co.next(link.Level) {
		if err := loading.Loader.Take(record); err != nil {
			co.disconnect(err)
		}
	}
}

func (co *Connection) loadLevel(dt time.Duration) {
	if loader := co.client.Loading.Loader; loader != nil && co.end.cause == nil {
		if err := loader.Frame(co.client, dt); err != nil {
			co.disconnect(err)
		}
	}
}
