package server

import (
	"errors"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/wire"
	"github.com/foretick/foretick/transport"
)

// maxRerunTime keeps a damaged clock from overflowing.
const maxRerunTime = 50 * 365 * 24 * time.Hour

// OtherPlayers says that a rerun does not have the players of its journal.
type OtherPlayers struct{ Recorded, Rerun string }

func (*OtherPlayers) Error() string { return "the players differ" }

// A Rerun runs a room on a journal, in place of real connections.
type Rerun struct {
	// LevelData returns a recorded level.
	LevelData func(rules.LevelHash) ([]byte, error)

	room *Room
	ack  link.Ack
	// What the connections decided during the present Advance:
	sections    map[playerKey][]journal.StreamsInfo // by snapshot
	failedSends map[playerKey]bool                  // by the count of the player's calls of Send
}

type playerKey struct{ player, number int64 }

// NewRerun returns a rerun of a room that has not yet advanced.
func NewRerun(r *Room) *Rerun {
	return &Rerun{room: r, sections: map[playerKey][]journal.StreamsInfo{}, failedSends: map[playerKey]bool{}}
}

// Advance repeats the Advance that a log starts with, if any, and what came before the
// next. The log must not be empty.
func (re *Rerun) Advance(log *journal.Log) error {
	re.readDecisions(log)
	if first, _ := journal.First(log.Words); first.Type == journal.Advance {
		due := re.room.moveClock(min(max(time.Duration(first.Fields[0]), 0), maxRerunTime) - re.room.Now)
		for record := range log.All {
			if err := re.receive(record); err != nil {
				return err
			}
		}
		re.room.runUntil(due)
	}
	for record := range log.All {
		if record.Type == journal.End {
			re.end(record, journal.BetweenTicks)
		}
		if record.Type == journal.Level {
			if err := re.setLevel(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// setLevel sets a level that no callback had set, since the rerun has only the game's callbacks.
func (re *Rerun) setLevel(record journal.Record) error {
	hash, more := record.Hashed()
	if more[0] != journal.BetweenTicks || hash == re.room.Loaded.Hash() {
		return nil
	}
	if re.room.Game.Level == nil {
		return journal.ErrDamaged
	}
	data, err := re.LevelData(hash)
	if err == nil && re.room.SetLevel(data) != nil {
		return journal.ErrDamaged
	}
	return err
}

func (re *Rerun) readDecisions(log *journal.Log) {
	clear(re.sections)
	clear(re.failedSends)
	var snapshot int64
	for record := range log.All {
		switch record.Type {
		case journal.Snapshot:
			snapshot = record.Fields[0]
		case journal.Streams:
			key := playerKey{record.Key, snapshot}
			if len(re.sections[key]) < wire.MaxSections {
				re.sections[key] = append(re.sections[key], record.StreamsInfo())
			}
		case journal.Backlog:
			re.failedSends[playerKey{record.Key, record.Fields[0]}] = true
		}
	}
}

// receive does what a packet, or the lack of one, had caused.
func (re *Rerun) receive(record journal.Record) error {
	switch record.Type {
	case journal.Join:
		return re.join(record)
	case journal.Leave:
		if record.Fields[0] == journal.Receiving {
			re.room.removeEnded()
		}
	case journal.End:
		re.end(record, journal.Receiving)
	case journal.Resume, journal.Ack, journal.Gap, journal.Command, journal.Received, journal.Loaded:
		p := re.room.byID[uint32(record.Key)]
		if p == nil || p.IsBot() {
			return &OtherPlayers{smallfmt.Sprintf("player %d playing on", record.Key), "no such client"}
		}
		return re.receiveFrom(p, record)
	}
	return nil
}

func (re *Rerun) join(record journal.Record) error {
	r, info := re.room, record.JoinInfo()
	switch {
	case info.Bot:
		return nil // The game's own code adds it.
	case record.Key != int64(r.lastID)+1:
		return &OtherPlayers{smallfmt.Sprintf("player %d joining", record.Key), smallfmt.Sprintf("player %d", r.lastID+1)}
	case len(r.Players) >= r.MaxPlayers:
		return &OtherPlayers{smallfmt.Sprintf("player %d joining", record.Key), "a full room"}
	}
	p := &Player{Room: r, Name: info.Name}
	if info.Kind >= 0 {
		kind := r.Codec.Unpack(info.Kind, schema.Message, schema.Public, info.Message)
		if kind == nil {
			return journal.ErrDamaged
		}
		p.payload = r.Codec.WriteValue(kind, r.Codec.Values[kind.Index]).AppendTo(nil)
	}
	r.add(p, &recordedConnection{botConnection{p}, re})
	r.runOnJoin(p)
	return nil
}

func (re *Rerun) receiveFrom(p *Player, record journal.Record) error {
	r := re.room
	switch record.Type {
	case journal.Resume:
		p.replaceClient(p.conn)
	case journal.Ack:
		arrived, held := record.Ack(&re.ack)
		if !re.ack.Possible(r.Store.Now(), r.Game.History) {
			return journal.ErrDamaged
		}
		p.Client.Viewer.Acknowledge(&re.ack, arrived, held)
	case journal.Loaded:
		p.levelLoaded()
	case journal.Gap:
		p.Client.Commands.AwaitRepeat()
	case journal.Command:
		info := record.CommandInfo()
		info.View = info.Validated
		if !r.format.Possible(&info.Command) {
			return journal.ErrDamaged
		}
		info.View.Time = min(info.View.Time, view.TimeAt(r.Game.Rates, (r.Now+2*command.Horizon).Seconds()))
		p.Client.Commands.Accept(&info.Command, info.Late)
	case journal.Received:
		kind := r.Codec.Unpack(record.Fields[0], schema.Message, schema.Public, record.Fields[1:])
		if kind == nil {
			return journal.ErrDamaged
		}
		p.handleMessage(kind)
	}
	return nil
}

// end ends the player of an End record, if that was in the given phase.
func (re *Rerun) end(record journal.Record, phase int64) {
	p, info := re.room.byID[uint32(record.Key)], record.EndInfo()
	switch {
	case p == nil || info.Phase != phase:
	case info.Cause == journal.TimedOut:
		p.end(recordedTimeout(info.Text), byFailure)
	case info.Cause == journal.Closed:
		p.end(&transport.ClosedError{Reason: info.Text}, byFailure)
	default:
		p.end(errors.New(info.Text), byFailure)
	}
}

// A recordedTimeout has the text of the original, and is ErrTimeout as that was.
type recordedTimeout string

func (t recordedTimeout) Error() string { return string(t) }
func (recordedTimeout) Unwrap() error   { return wire.ErrTimeout }

// A recordedConnection sends nothing, but fills each snapshot as the live one did. That
// decides which entities fit, and so what the player's steps see.
type recordedConnection struct {
	botConnection
	rerun *Rerun
}

func (c *recordedConnection) queueMessage(*bits.Writer) (int64, error) {
	if c.rerun.failedSends[playerKey{int64(c.player.ID), c.player.sends}] {
		return 0, link.ErrBacklog
	}
	return 0, nil
}

func (c *recordedConnection) sendSnapshot() {
	_, sharedDue := c.player.stepsDue()
	writeSnapshot(c.player, c, sharedDue)
}

func (c *recordedConnection) writeStreams(_, _ int) *wire.Sections {
	r := c.player.Room
	recorded, sections := c.rerun.sections[playerKey{int64(c.player.ID), r.Store.Now()}], &r.Network.sections
	sections.Count = len(recorded)
	for i := range recorded {
		sections.Limited, sections.Backlogs = recorded[i].Limited, recorded[i].Backlogs
		sections.Bodies[i].Reset()
		for range min(recorded[i].Bits, 8*transport.MaxPacket) {
			sections.Bodies[i].Bool(false)
		}
	}
	return sections
}

// Emit implements replicate.Emitter.
func (*recordedConnection) Emit(int, bool, bool, *bits.Writer) {}
