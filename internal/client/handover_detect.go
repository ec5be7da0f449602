package client

import "github.com/foretick/foretick/internal/schema"

// A handoverDetector starts the handovers that a snapshot calls for.
type handoverDetector struct{ *Client }

// find looks, before a reconciliation, for entities that it will move
// between the scene's layers, and keeps how they were drawn.
func (c handoverDetector) find() {
	own, others := &c.Snapshots.Decoder.Own, &c.Snapshots.Decoder.Others
	for index, replica := range own.Replicas().All {
		if replica.Kind == nil || !replica.Kind.IsBase() && others.Replicas().Newest(replica.ID) < 0 || own.Replicas().Newest(replica.ID) != int32(index) {
			continue
		}
		switch was, is := c.Prediction.Predicts(replica.ID), own.Newest(index) != nil; {
		case was == is:
		case is || others.NewestOf(replica.ID) != nil:
			c.Display.handovers.add(replica.ID, replica.Kind, 0)
		case replica.Kind.IsBase():
			c.findRiders(replica.ID)
		}
	}
}

// isUrgent reports whether to reconcile without the credit for a replay. An
// entity that waits to be predicted is no longer sent for interpolation, and would
// disappear. The debt is bounded, so the average replay per frame stays the same.
func (c handoverDetector) isUrgent() bool {
	for index, replica := range c.Snapshots.Decoder.Own.Replicas().All {
		if c.Snapshots.Decoder.Own.Newest(index) != nil && c.Display.Scene.Others.Index(replica.ID) >= 0 && !c.Prediction.Predicts(replica.ID) {
			return true
		}
	}
	return false
}

// findRiders finds the riders of a predicted base that is about to disappear.
// They were drawn on it in the present, and are in the past without it.
func (c handoverDetector) findRiders(base uint64) {
	for index, replica := range c.Snapshots.Decoder.Others.Replicas().All {
		kind := replica.Kind
		if kind != nil && kind.Rides != nil && c.Display.Scene.Draw(c.Display.Scene.Own.Len()+index, kind) != 0 && *kind.Base(c.Codec.Scratch[kind.Index]) == base {
			c.Display.handovers.add(replica.ID, kind, base)
		}
	}
}

// findReentries finds the interpolated entities that the client was to predict
// for so short a time that it never did. The replica that each returns with replaces
// the one that was drawn at once, and starts at a later state.
func (c handoverDetector) findReentries() {
	seen, replicas := &c.Display.Scene.Others.View, c.Snapshots.Decoder.Others.Replicas().All
	for i := range replicas {
		replica := &replicas[i]
		if replica.Kind == nil || replica.Kind.Use != schema.Predicted || seen.Has(replica.Entered) {
			continue
		}
		// Only a replica that follows a prediction starts before a sample of the replica before it.
		if replica.Since < c.Display.Scene.Others.Drawn(replica.ID).Snapshot*c.Game.TicksPerSnapshot && !c.Prediction.Predicts(replica.ID) {
			c.Display.handovers.add(replica.ID, replica.Kind, 0)
		}
	}
}
