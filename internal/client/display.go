package client

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// afterAllSamples is a View.Time that is past every sample, and small enough to multiply.
const afterAllSamples = math.MaxInt64 / 4

// A Display makes a client's picture from a view. Entities are blended only when the game asks for them.
type Display struct {
	Scene view.Scene // what the last frame drew
	Raw   view.Scene // the newest states received

	client       *Client
	predicted    view.Layer
	interpolated view.Picture // of the predicted entities, for Spectate
	handovers    handovers
	spectating   bool
}

func (d *Display) init(c *Client) {
	decoder, prediction := c.Snapshots.Decoder, &c.Prediction
	scene := view.NewScene(c.Game, c.Codec.Scratch, &decoder.Others)
	*d = Display{client: c, Scene: scene, Raw: scene, handovers: handovers{client: c}}
	d.predicted = &predict.Layer{Timeline: prediction.Own.Timeline, View: &d.Scene.Others.View, Smoothed: true}
	if prediction.Shared != nil {
		d.predicted = &view.Pair{First: d.predicted, Second: &predict.Layer{Timeline: prediction.Shared.Timeline, View: &d.Scene.Others.View, Smoothed: true}}
	}
	d.Scene.SetOwn(d.predicted)
	d.Scene.Claimed = prediction.Player.Claimed

	d.Raw.Others.View = view.View{Time: afterAllSamples, Snapshot: math.MaxInt64}
	own := d.Raw.Others
	own.Source = &decoder.Own
	d.Raw.SetOwn(&own)
	d.Raw.Claimed = func(uint64) bool { return false }
}

// View returns the view that was last drawn. Its Snapshot is 0 before the first.
func (d *Display) View() *view.View { return &d.Scene.Others.View }

// Draw makes the picture of a view. Error smoothing goes by the views, and not by the
// lengths of the frames, so that a recording of the views gives the same picture.
func (d *Display) Draw(seen view.View) {
	before := d.Predicting()
	*d.View() = seen
	d.client.Prediction.smooth(max(0, d.Predicting()-before))
	d.Scene.SetOwn(d.predicted)
	if d.client.NoPrediction {
		d.Scene.SetOwn(d.Raw.Own)
	}
	d.KeepStatesFor(seen)
	d.handovers.update()
	if m := d.client.mirror; m != nil {
		m.HideWrites(d.client.NoPrediction)
		m.Drawn(&d.Scene.Others)
	}
}

// Spectate is Draw for one who predicts nothing, and interpolates what it owns too.
func (d *Display) Spectate(seen view.View) {
	*d.View() = seen
	d.interpolated = d.Scene.Others
	d.interpolated.Source = &d.client.Snapshots.Decoder.Own
	d.Scene.SetOwn(&d.interpolated)
	d.client.Snapshots.reconciled = seen.Snapshot
	d.KeepStatesFor(seen)
	d.spectating = true
	if m := d.client.mirror; m != nil {
		m.Follow(true)
	}
}

// drawStopped is Draw for a player whose steps have stopped. Its own entities are as the server has them.
func (d *Display) drawStopped(at, snapshot int64, parts uint32) {
	seen := d.View()
	seen.Time, seen.Snapshot, seen.Parts = at, snapshot, parts
	d.Scene.SetOwn(d.Raw.Own)
	d.Scene.Claimed, d.Scene.Adjust = d.Raw.Claimed, nil
	if m := d.client.mirror; m != nil {
		m.Follow(false)
	}
}

// KeepStatesFor has the decoder keep what a view, and any replay, may draw.
func (d *Display) KeepStatesFor(seen view.View) {
	c := d.client
	c.Snapshots.Decoder.DrawnFrom = c.Prediction.Commands.OldestView(seen.Time) / view.SnapshotTime(c.Game.Rates, 1)
}

// Shown returns the server time at which interpolated entities were last drawn.
func (d *Display) Shown() time.Duration {
	if d.View().Time == afterAllSamples {
		return d.client.Game.SnapshotTime(d.View().Snapshot)
	}
	return view.Duration(d.client.Game.Rates, d.View().Time)
}

// Predicting returns the server time at which predicted entities were last drawn.
func (d *Display) Predicting() time.Duration {
	rates, self := d.client.Game.Rates, d.View().Self
	return rates.StepTime(self/view.StepUnit) + rates.StepTime(self%view.StepUnit)/view.StepUnit
}

// HandingOver reports whether some entity is drawn between prediction and interpolation.
func (d *Display) HandingOver() bool { return len(d.handovers.all) > 0 }

// Owns reports whether an entity in the picture is the player's.
func (d *Display) Owns(id uint64) bool {
	c, decoder := d.client, d.client.Snapshots.Decoder
	switch index, shared := d.Scene.Own.Index(id), c.Prediction.Shared; {
	case index < 0:
		index = d.Scene.Others.Index(id)
		return index >= 0 && decoder.Others.Replicas().All[index].Level == schema.Owner
	case d.Scene.Own == d.Raw.Own:
		kind, row := decoder.Own.Replicas().All[index].Kind, decoder.Own.Newest(index)
		return !kind.Shared || kind.Group != nil && row != nil && kind.Layouts[schema.Exact].Relayed(row.Words())[0] == int64(c.ID)
	default:
		return shared == nil || shared.Find(id) == nil || shared.Owns(shared.Find(id))
	}
}
