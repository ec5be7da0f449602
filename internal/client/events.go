package client

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/wire"
)

const (
	// maxUnconfirmed bounds the predicted events that the server has yet to judge. Further
	// ones are not predicted, and fire only once they are confirmed.
	maxUnconfirmed = 4096
	// maxEntityWait is how many snapshots may arrive in part, and none whole, before a record
	// stops waiting for an entity. The server repeats the entity in each, so it is not coming.
	maxEntityWait = 32
)

// Events holds events and messages until the end of a frame, when the picture is whole
// and the game's handlers may look at it.
type Events struct {
	// Judged is the step before which the server's answer to every event and claim is known,
	// for the player's own steps and for shared ones.
	Judged [link.Shared + 1]int64

	client      *Client
	unconfirmed eventQueue // predicted, and not yet judged
	local       eventQueue // predicted or cancelled in this frame
	// These wait until the entities that they name are drawn, and announcements until their tick is.
	confirmed           [link.Shared + 1]eventQueue // by stream
	announced, messages eventQueue

	reader bits.Reader
}

// addPredicted takes an event from a step, unless an earlier run of that step gave it.
func (ev *Events) addPredicted(emitted predict.Event, value unsafe.Pointer) {
	c := ev.client
	e := Event{Status: Predicted, WasPredicted: true, Step: emitted.Step, Ordinal: emitted.Ordinal, kind: emitted.Kind, source: emitted.Source}
	if c.NoPrediction || len(ev.unconfirmed.events) == maxUnconfirmed || ev.isJudged(&e) || slices.ContainsFunc(ev.unconfirmed.events, e.is) {
		return
	}
	c.Codec.WriteValue(e.kind, value)
	record := c.Codec.Bytes()
	ev.unconfirmed.add(e, record)
	ev.local.add(e, record)
}

// AddRecord takes a record of one of the server's streams of events. It also returns the record,
// since some are for the connection.
func (ev *Events) AddRecord(stream link.Stream, bytes []byte) (wire.EventRecord, error) {
	c := ev.client
	ev.reader.Reset(bytes)
	record := c.Codec.ReadEventRecord(&ev.reader, c.Snapshots.Step)
	if ev.reader.Failed() {
		return record, wire.ErrMalformed
	}
	e := Event{Step: record.Step, Ordinal: record.Ordinal, kind: record.Kind, source: record.Source, valueAt: record.ValueAt, arrived: c.Snapshots.Newest}
	switch record.Type {
	case wire.ConfirmRecord:
		e.Status = Confirmed
		ev.unconfirmed.removeIf(func(predicted *Event, _ []byte) bool {
			e.WasPredicted = e.WasPredicted || e.is(*predicted)
			return e.is(*predicted)
		})
		ev.confirmed[min(stream, link.Shared)].add(e, bytes)
	case wire.AnnounceRecord:
		e.Status = Announced
		ev.announced.add(e, bytes)
	case wire.ClaimRecord:
		c.Prediction.Player.Claims.Confirm(record.Entity, record.Step)
	case wire.FollowRecord:
		c.Follows = record.Entity
	}
	return record, nil
}

// AddMessage takes a record of the server's stream of messages.
func (ev *Events) AddMessage(bytes []byte) {
	ev.messages.add(Event{arrived: ev.client.Snapshots.Newest}, bytes)
}

// CancelBefore says that a stream has no record on its way for the steps before the given one. The
// server sends no refusals, so their events and claims that it has not confirmed are cancelled.
func (ev *Events) CancelBefore(stream link.Stream, step int64) {
	ev.Judged[stream] = max(ev.Judged[stream], step)
	ev.client.Prediction.Player.Claims.Refuse(ev.Judged[link.Own])
	ev.unconfirmed.removeIf(func(e *Event, record []byte) bool {
		if !ev.isJudged(e) {
			return false
		}
		e.Status = Cancelled
		ev.local.add(*e, record)
		return true
	})
}

// CancelAllBefore is CancelBefore for the player's own steps and shared ones together.
func (ev *Events) CancelAllBefore(step int64) {
	ev.Judged[link.Shared] = max(ev.Judged[link.Shared], step)
	ev.CancelBefore(link.Own, step)
}

// isJudged reports whether the server's answer to a step's event is known.
func (ev *Events) isJudged(e *Event) bool {
	if e.source != 0 {
		return e.Step < ev.Judged[link.Shared]
	}
	return e.Step < ev.Judged[link.Own]
}

// RunHandlers passes the frame's correction, events and messages to the game. With last,
// nothing waits for a later frame. It fails if some record was malformed.
func (ev *Events) RunHandlers(last bool) error {
	ev.client.Prediction.reportCorrection()
	ok := ev.fire(&ev.confirmed[link.Shared], schema.Event, last)
	ok = ev.fire(&ev.confirmed[link.Own], schema.Event, last) && ok
	ok = ev.fire(&ev.local, schema.Event, true) && ok
	ok = ev.fire(&ev.announced, schema.Event, last) && ok
	if !ev.fire(&ev.messages, schema.Message, last) || !ok {
		return wire.ErrMalformed
	}
	return nil
}

// fire runs the handlers of a queue: for all of it, or up to the first that must wait.
func (ev *Events) fire(q *eventQueue, use schema.Use, all bool) (ok bool) {
	c := ev.client
	shown := c.Display.View().Time / view.TickUnit * c.Game.StepsPerTick
	mayWait := !all && len(q.records) <= link.MaxBacklog
	ok, waiting := true, false
	q.removeIf(func(e *Event, record []byte) bool {
		waiting = waiting || mayWait && e.Status == Announced && e.Step > shown
		if waiting {
			return false
		}
		ev.reader.Reset(record)
		ev.reader.Skip(e.valueAt)
		kind := c.Codec.ReadValue(&ev.reader, use, c.Codec.Values)
		if kind == nil {
			ok = false
			return true
		}
		for _, word := range kind.IDWords {
			waiting = waiting || mayWait && ev.awaitsEntity(uint64(c.Codec.Words[word]), e)
		}
		switch value := c.Codec.Values[kind.Index]; {
		case waiting:
		case use == schema.Event && c.On.Event[kind.Index] != nil:
			c.On.Event[kind.Index](value, e)
		case use == schema.Message && c.On.Message[kind.Index] != nil:
			c.On.Message[kind.Index](value)
		}
		return !waiting
	})
	return ok
}

// awaitsEntity reports whether an entity that a record names is not in the picture, and may
// yet be. An interpolated rider is drawn only once its base is.
func (ev *Events) awaitsEntity(id uint64, e *Event) bool {
	return ev.awaitsReplica(id, e) || ev.awaitsReplica(ev.client.Display.Scene.Others.BaseOf(id), e)
}

func (ev *Events) awaitsReplica(id uint64, e *Event) bool {
	scene, s := &ev.client.Display.Scene, &ev.client.Snapshots
	if id == 0 || scene.Own.Index(id) >= 0 || scene.Others.Index(id) >= 0 {
		return false
	}
	if ev.client.Loading.Active { // The entity may enter again once the level has loaded.
		e.arrived, e.heldSince = s.Newest+1, 0
		return true
	}
	own, others := s.Decoder.Own.Replicas(), s.Decoder.Others.Replicas()
	if index := own.Newest(id); index >= 0 && own.All[index].Left == 0 {
		return own.All[index].Entered.Snapshot() > s.reconciled
	}
	if index := others.Newest(id); index >= 0 && !others.All[index].Started(&scene.Others.View) {
		return true
	}
	if e.heldSince == 0 {
		e.heldSince = s.Count
	}
	return s.conclusive < e.arrived && s.Count-e.heldSince < maxEntityWait
}
