package journal

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// This file has the records with more than a few fields, each with its writer and its reader.

// JoinInfo is a Join record.
type JoinInfo struct {
	Bot     bool
	Name    string
	Kind    int64   // of the message that it joined with, or -1
	Message []int64 // its words
}

// AddJoin appends a Join record.
func (l *Log) AddJoin(peer uint32, j JoinInfo) {
	l.Add(Join, int64(peer), Flag(j.Bot), j.Kind)
	l.addText(j.Name)
	copy(l.Extend(len(j.Message)), j.Message)
}

// JoinInfo reads a Join record.
func (r Record) JoinInfo() JoinInfo {
	name, message := text(r.Fields[2:])
	return JoinInfo{r.Fields[0] != 0, name, r.Fields[1], message}
}

// An EndInfo is an End record.
type EndInfo struct {
	Phase, Cause int64
	Text         string
}

// AddEnd appends an End record.
func (l *Log) AddEnd(peer uint32, e EndInfo) {
	l.Add(End, int64(peer), e.Phase, e.Cause)
	l.addText(e.Text)
}

// EndInfo reads an End record.
func (r Record) EndInfo() EndInfo {
	reason, _ := text(r.Fields[2:])
	return EndInfo{r.Fields[0], r.Fields[1], reason}
}

const ackFields = 3

// AddAck appends the acks of a packet, with when it arrived and how long its
// client had held the newest.
func (l *Log) AddAck(peer uint32, ack *link.Ack, arrived, held time.Duration) {
	f := l.Open(Ack, int64(peer), ackFields+len(ack.Parts))
	f[0], f[1], f[2] = int64(arrived), int64(held), ack.Newest
	for i, parts := range ack.Parts {
		f[ackFields+i] = int64(int32(parts)) // so that all parts are -1, a small number
	}
}

// Ack reads an Ack record into ack's memory.
func (r Record) Ack(ack *link.Ack) (arrived, held time.Duration) {
	ack.Newest = r.Fields[2]
	ack.Parts = ack.Parts[:0]
	for _, parts := range r.Fields[ackFields:] {
		ack.Parts = append(ack.Parts, uint32(parts))
	}
	return time.Duration(r.Fields[0]), time.Duration(r.Fields[1])
}

// CommandInfo is a Command record: a command as its client sent it, and its view after validation.
type CommandInfo struct {
	command.Command
	Late      bool
	Validated view.View
}

const commandFields = 9

// The bits of a command's flags.
const (
	linearFlag = iota
	lateFlag
	clampedFlag
	boundedSplinesFlag
)

// AddCommand appends a Command record.
func (l *Log) AddCommand(peer uint32, c *command.Command, late bool, validated *view.View) {
	f, v := l.Open(Command, int64(peer), commandFields+len(c.Input)), &c.View
	copy(f[commandFields:], c.Input)
	f[0], f[1], f[2] = c.Seq, c.Start, c.End-c.Start
	f[3], f[4], f[5], f[6] = c.Start*view.StepUnit-v.Self, v.Time, v.Snapshot, int64(int32(v.Parts))
	f[7] = Flag(v.Linear)<<linearFlag | Flag(late)<<lateFlag | Flag(validated.Clamped)<<clampedFlag | Flag(!v.LooseSplines)<<boundedSplinesFlag
	f[8] = validated.Time - v.Time
}

// CommandInfo reads a Command record.
func (r Record) CommandInfo() CommandInfo {
	f := r.Fields
	reported := view.View{Self: f[1]*view.StepUnit - f[3], Time: f[4], Snapshot: f[5], Parts: uint32(f[6]), Linear: has(f[7], linearFlag)}
	reported.LooseSplines = !has(f[7], boundedSplinesFlag)
	validated := reported
	validated.Time += f[8]
	validated.Clamped = has(f[7], clampedFlag)
	return CommandInfo{command.Command{Seq: f[0], Start: f[1], End: f[1] + f[2], View: reported, Input: f[commandFields:]}, has(f[7], lateFlag), validated}
}

func has(flags int64, bit int) bool { return flags>>bit&1 != 0 }

// A Verdict is what the server did with an event.
type Verdict int64

// The verdicts.
const (
	Refused Verdict = iota
	Confirmed
	Announced
)

// An EventInfo is an Event record. An announcement has the cause of the event whose
// Judge made it, if any.
type EventInfo struct {
	Size            int64
	Kind            int64
	Verdict         Verdict
	Tick            int64
	Step, Entity    int64
	Ordinal, Source int64 // see predict.Event
	Shown           time.Duration
	Clamped         bool
	Words           []int64 // exact
	To              []int64 // the peers that it was sent to
}

const eventFields = 11

// AddEvent appends an Event record, for the peer whose step caused it.
func (l *Log) AddEvent(peer uint32, e *EventInfo) {
	l.Add(Event, int64(peer), e.Size, e.Kind, int64(e.Verdict), e.Tick, e.Step, e.Entity, e.Ordinal, e.Source, int64(e.Shown), Flag(e.Clamped), int64(len(e.Words)))
	copy(l.Extend(len(e.Words)), e.Words)
	copy(l.Extend(len(e.To)), e.To)
}

// EventInfo reads an Event record.
func (r Record) EventInfo() EventInfo {
	f, rest := r.Fields[1:], r.Fields[eventFields:]
	words := min(uint64(f[9]), uint64(len(rest)))
	return EventInfo{r.Fields[0], f[0], Verdict(f[1]), f[2], f[3], f[4], f[5], f[6], time.Duration(f[7]), f[8] != 0, rest[:words], rest[words:]}
}

// A StreamsInfo is a Streams record: the reliable data in one part of a snapshot.
type StreamsInfo struct {
	Bits     int64 // that it took
	Part     int
	Limited  bool                     // the snapshot had no room for some data
	Backlogs [link.Streams]link.Range // what each stream held unacknowledged
	Segments []link.Segment
}

const (
	streamsFields = 3 + 2*int(link.Streams)
	segmentFields = 3
)

// AddStreams appends a Streams record.
func (l *Log) AddStreams(key int64, c *StreamsInfo) {
	l.Add(Streams, key, c.Bits, int64(c.Part), Flag(c.Limited))
	for _, backlog := range c.Backlogs {
		f := l.Extend(2)
		f[0], f[1] = backlog.From, backlog.To-backlog.From
	}
	for _, s := range c.Segments {
		if s.Stream == link.Level {
			continue
		}
		f := l.Extend(segmentFields)
		f[0], f[1], f[2] = int64(s.Stream), s.From-c.Backlogs[s.Stream].From, s.To-s.From
	}
}

// StreamsInfo reads a Streams record.
func (r Record) StreamsInfo() StreamsInfo {
	f := r.Fields
	if len(f) < streamsFields {
		return streamsOfFormat1(f)
	}
	c := StreamsInfo{Bits: f[0], Part: int(uint64(f[1]) % snapshot.MaxParts), Limited: f[2] != 0}
	for i := range c.Backlogs {
		c.Backlogs[i] = rangeAt(f[3+2*i], f[4+2*i])
	}
	for f = f[streamsFields:]; len(f) >= segmentFields; f = f[segmentFields:] {
		stream := link.Stream(uint64(f[0]) % uint64(link.Streams))
		c.Segments = append(c.Segments, link.Segment{Stream: stream, Range: rangeAt(c.Backlogs[stream].From+f[1], f[2])})
	}
	return c
}

// streamsOfFormat1 reads the shorter record of format 1, in which all events are in the player's own stream.
func streamsOfFormat1(f []int64) StreamsInfo {
	events, messages := rangeAt(f[1]+f[2], f[3]), rangeAt(f[5]+f[6], f[7])
	c := StreamsInfo{Bits: f[0], Segments: []link.Segment{{Stream: link.Own, Range: events}, {Stream: link.Messages, Range: messages}}}
	c.Backlogs[link.Own] = link.Range{From: f[1], To: events.To}
	c.Backlogs[link.Messages] = link.Range{From: f[5], To: messages.To}
	if more := f[4] != 0; more {
		c.Backlogs[link.Own].To = math.MaxInt64 / 2 // The record does not say where the stream ended.
	}
	return c
}

func rangeAt(from, size int64) link.Range { return link.Range{From: from, To: from + size} }

// A SnapshotInfo starts a SentSnapshot record: one snapshot as it went to one peer. Its runs follow.
type SnapshotInfo struct {
	Snapshot int64
	// How many steps behind the snapshot's time the peer's entities were, and the shared ones.
	StepsDue, SharedDue int64
	Lean, Paced         bool
	SettledAge          uint8 // that of snapshot.Header; 0 in format 1
	OwnBehind           bool  // the client must not reconcile with it
}

const snapshotFields = 4

// AddSentSnapshot appends a SentSnapshot record with no runs.
func (l *Log) AddSentSnapshot(key int64, m SnapshotInfo) {
	f := l.Open(SentSnapshot, key, snapshotFields)
	f[0], f[1], f[2], f[3] = m.Snapshot, m.StepsDue, m.SharedDue, Flag(m.Lean)|Flag(m.Paced)<<1|int64(m.SettledAge)<<2|Flag(m.OwnBehind)<<10
}

// SnapshotInfo reads the start of a SentSnapshot record.
func (r Record) SnapshotInfo() SnapshotInfo {
	f := r.Fields
	return SnapshotInfo{f[0], f[1], f[2], has(f[3], 0), has(f[3], 1), uint8(f[3] >> 2), has(f[3], 10)}
}

// A Run is a range of indexes of a peer's table that one packet carried with the same flags.
type Run struct {
	First, End int32
	Own        bool // the table of what it predicts
	Leaves     bool // otherwise each has its entity's newest Row
	HasStill   bool // the packet said when the entity last rested
	Part       int
	Extra      int64 // delay, in snapshot.ExtraUnits
}

const (
	runFields  = 3
	partShift  = 3
	extraShift = 8
)

// AddRun extends a SentSnapshot record.
func (l *Log) AddRun(r Run) {
	f := l.Extend(runFields)
	f[0], f[1] = int64(r.First), int64(r.End-r.First)
	f[2] = Flag(r.Own) | Flag(r.Leaves)<<1 | Flag(r.HasStill)<<2 | int64(r.Part)<<partShift | r.Extra<<extraShift
}

// Runs yields the runs of a SentSnapshot record.
func (r Record) Runs(yield func(Run) bool) {
	for f := r.Fields[snapshotFields:]; len(f) >= runFields; f = f[runFields:] {
		part := int(uint8(f[2]) >> partShift)
		if !yield(Run{int32(f[0]), int32(f[0] + f[1]), has(f[2], 0), has(f[2], 1), has(f[2], 2), part, f[2] >> extraShift}) {
			return
		}
	}
}
