package server

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/wire"
	"github.com/foretick/foretick/internal/world"
	"github.com/foretick/foretick/transport"
)

// A Recorder writes all that happens in a room to a journal. The room calls its methods
// whether or not it is recorded, and on a nil Recorder they do nothing.
type Recorder struct {
	room             *Room
	log              *journal.Log
	afterAdvance     func(tick int64)
	phase            int64
	cause            journal.EventInfo // of the event that is being judged, if any
	causedBy         uint32
	events           []int64                  // each open event's words and audience; a stack, since announcing may nest
	levels           map[rules.LevelHash]bool // whose data has been recorded
	touched, changed func(*world.Entity)
}

// Record starts to record a room. afterAdvance runs after each Advance, and may empty the log.
func Record(r *Room, log *journal.Log, afterAdvance func(tick int64)) (*Recorder, error) {
	switch {
	case r.Recorder != nil:
		return nil, errors.New("the room is already being recorded")
	case r.tick != 0 || slices.ContainsFunc(r.Players, func(p *Player) bool { return !p.IsBot() }):
		return nil, errors.New("the room has already run; start recording before its first Advance")
	}
	rec := &Recorder{room: r, log: log, afterAdvance: afterAdvance, levels: map[rules.LevelHash]bool{}}
	rec.touched, rec.changed = rec.addEntity, rec.addState
	r.Recorder, r.Store.Journal = rec, log
	r.World.Watch()
	for _, p := range r.Players {
		rec.joined(p)
	}
	if r.Loaded.Level != nil {
		rec.levelSet()
	}
	return rec, nil
}

// Stop ends the recording, unless it has ended.
func (rec *Recorder) Stop() {
	if r := rec.room; r.Recorder == rec {
		r.Recorder, r.Store.Journal = nil, nil
		r.Store.Changes = journal.Changes{}
		r.World.Unwatch()
	}
}

func (rec *Recorder) advanceBegan() {
	if rec != nil {
		rec.phase = journal.Receiving
		rec.log.Add(journal.Advance, 0, int64(rec.room.Now))
	}
}

func (rec *Recorder) ticksBegan() {
	if rec != nil {
		rec.phase = journal.ByGame
	}
}

func (rec *Recorder) advanceEnded() {
	if rec != nil {
		rec.phase = journal.BetweenTicks
		rec.afterAdvance(rec.room.tick)
	}
}

func (rec *Recorder) tickEnded() {
	if rec != nil {
		rec.room.World.Changes(rec.room.Game, rec.touched, rec.changed)
		rec.log.Open(journal.Tick, 0, 1)[0] = rec.room.tick
	}
}

func (rec *Recorder) addEntity(e *world.Entity) {
	if e.Died != 0 {
		rec.log.Add(journal.Despawn, int64(e.ID))
		rec.room.Store.Changes.Forget(int64(e.ID))
		return
	}
	rec.log.Add(journal.Entity, int64(e.ID), int64(e.Kind.Index), int64(e.Owner), journal.Flag(e.Teleported))
	rec.addState(e)
}

func (rec *Recorder) addState(e *world.Entity) {
	layout := e.Kind.Layouts[schema.Exact]
	layout.Pack(e.State, rec.log.Open(journal.State, int64(e.ID), layout.OwnWords()))
	rec.room.Store.Changes.Shorten(rec.log)
}

func (rec *Recorder) joined(p *Player) {
	if rec == nil {
		return
	}
	info := journal.JoinInfo{Bot: p.IsBot(), Name: p.Name, Kind: -1}
	if kind := p.JoinMessage(); kind != nil {
		info.Kind, info.Message = int64(kind.Index), rec.room.Codec.Words
	}
	rec.log.AddJoin(p.ID, info)
}

func (rec *Recorder) levelSet() {
	if rec == nil {
		return
	}
	level := rec.room.Loaded.Level
	if !rec.levels[level.Hash] {
		rec.levels[level.Hash] = true
		rec.log.AddLevelData(level)
	}
	rec.log.AddHashed(journal.Level, 0, level.Hash, rec.phase)
}

func (rec *Recorder) levelLoaded(p *Player) {
	if rec != nil {
		rec.log.Add(journal.Loaded, int64(p.ID))
	}
}

func (rec *Recorder) resumed(p *Player) {
	if rec != nil {
		rec.log.Add(journal.Resume, int64(p.ID))
	}
}

// ended marks an end that a callback caused, since a rerun leaves that to the callback.
func (rec *Recorder) ended(p *Player, byGame bool) {
	if rec == nil {
		return
	}
	info := journal.EndInfo{Phase: rec.phase, Text: p.Err.Error()}
	if byGame && rec.phase == journal.Receiving {
		info.Phase = journal.ByGame
	}
	if errors.Is(p.Err, wire.ErrTimeout) {
		info.Cause = journal.TimedOut
	} else if closed, ok := errors.AsType[*transport.ClosedError](p.Err); ok {
		info.Cause, info.Text = journal.Closed, closed.Reason
	}
	rec.log.AddEnd(p.ID, info)
}

func (rec *Recorder) left(p *Player) {
	if rec != nil {
		rec.log.Add(journal.Leave, int64(p.ID), rec.phase)
	}
}

func (rec *Recorder) ackReceived(p *Player, ack *link.Ack, arrived, held time.Duration) {
	if rec != nil && p.Err == nil {
		rec.log.AddAck(p.ID, ack, arrived, held)
	}
}

func (rec *Recorder) gapFound(p *Player) {
	if rec != nil {
		rec.log.Add(journal.Gap, int64(p.ID))
	}
}

func (rec *Recorder) commandReceived(p *Player, c *command.Command, late bool, validated *view.View) {
	if rec != nil {
		rec.log.AddCommand(p.ID, c, late, validated)
	}
}

func (rec *Recorder) messageReceived(p *Player, kind *rules.Kind) {
	if rec != nil {
		rec.log.Add(journal.Received, int64(p.ID), int64(kind.Index))
		copy(rec.log.Extend(len(rec.room.Codec.Words)), rec.room.Codec.Words)
	}
}

func (rec *Recorder) messageSent(p *Player, kind *rules.Kind, err error) {
	switch {
	case rec == nil:
	case err != nil:
		rec.log.Add(journal.Backlog, int64(p.ID), p.sends)
	default:
		rec.recordSent(journal.Sent, p, int64(kind.Index))
		copy(rec.log.Extend(len(rec.room.Codec.Words)), rec.room.Codec.Words)
	}
}

// recordSent notes that the codec's record went on one of a player's streams.
func (rec *Recorder) recordSent(t journal.Type, p *Player, fields ...int64) {
	if rec != nil {
		rec.log.Add(t, int64(p.ID), link.Size(&rec.room.Codec.Record))
		copy(rec.log.Extend(len(fields)), fields)
	}
}

func (rec *Recorder) followSent(p *Player) { rec.recordSent(journal.Follow, p, int64(p.follows)) }

func (rec *Recorder) countsSent(p *Player) { rec.recordSent(journal.Opaque, p) }

func (rec *Recorder) claimSent(p *Player, id uint64) {
	rec.recordSent(journal.Claim, p, p.Steps.Next, int64(id))
}

func (rec *Recorder) snapshotBegan(n int64) {
	if rec != nil {
		rec.log.Add(journal.Snapshot, 0, n)
	}
}

// sectionSent notes that a part of the snapshot that is being written has carried one of its sections.
func (rec *Recorder) sectionSent(p *Player, section, part int) {
	if rec == nil || p.Err != nil {
		return
	}
	sections := &rec.room.Network.sections
	info := journal.StreamsInfo{
		Bits: int64(sections.Bodies[section].Len()), Part: part, Limited: sections.Limited,
		Segments: sections.Segments[section], Backlogs: sections.Backlogs,
	}
	rec.log.AddStreams(int64(p.ID), &info)
}

func (rec *Recorder) snapshotSent(p *Player, ownDue, sharedDue int64) {
	if rec != nil {
		p.Client.Viewer.RecordSnapshot(journal.SnapshotInfo{StepsDue: ownDue, SharedDue: sharedDue})
	}
}

// setCause names the event that is being judged, or none for nil. What its Judge announces has that cause too.
func (rec *Recorder) setCause(p *Player, e *predict.Event) {
	if rec == nil {
		return
	}
	rec.cause, rec.causedBy = journal.EventInfo{}, 0
	if e != nil {
		rec.cause = journal.EventInfo{
			Step: e.Step, Entity: int64(e.Entity), Ordinal: int64(e.Ordinal), Source: int64(e.Source), Shown: e.Shown, Clamped: e.Clamped,
		}
	}
	if p != nil {
		rec.causedBy = p.ID
	}
}

// beginEvent keeps an event's value, and returns a mark for eventSent.
func (rec *Recorder) beginEvent(kind *rules.Kind, value unsafe.Pointer) (mark int) {
	if rec != nil {
		layout := kind.Layouts[schema.Exact]
		mark = len(rec.events)
		rec.events = slices.Grow(rec.events, layout.Words)[:mark+layout.Words]
		layout.Pack(value, rec.events[mark:])
	}
	return mark
}

func (rec *Recorder) addAudience(p *Player) {
	if rec != nil {
		rec.events = append(rec.events, int64(p.ID))
	}
}

func (rec *Recorder) eventSent(kind *rules.Kind, mark int, announced bool, record *bits.Writer) {
	switch {
	case rec == nil:
	case announced:
		rec.endEvent(kind, mark, journal.Announced, link.Size(record))
	default:
		rec.endEvent(kind, mark, journal.Confirmed, link.Size(record))
	}
}

func (rec *Recorder) eventRefused(kind *rules.Kind, value unsafe.Pointer) {
	if rec != nil {
		rec.endEvent(kind, rec.beginEvent(kind, value), journal.Refused, 0)
	}
}

func (rec *Recorder) endEvent(kind *rules.Kind, mark int, verdict journal.Verdict, size int64) {
	info, end := rec.cause, mark+kind.Layouts[schema.Exact].Words
	info.Kind, info.Verdict, info.Tick, info.Size = int64(kind.Index), verdict, rec.room.World.Tick, size
	info.Words, info.To = rec.events[mark:end], rec.events[end:]
	rec.log.AddEvent(rec.causedBy, &info)
	rec.events = rec.events[:mark]
}
