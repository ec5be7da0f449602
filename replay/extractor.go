package replay

import (
	"slices"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// An extractor picks the records that concern one player out of a recording, and adds them to a feed.
type extractor interface {
	apply(r journal.Record, f *feed) error
	clone() extractor
	words() int // its approximate memory use
}

// A playerExtractor serves a player that had a client. It rebuilds each snapshot as the server sent it to
// that client, and reads from the acks which ones arrived.
type playerExtractor struct {
	format *command.Format
	rows   map[int64]*rows   // by entity
	tables [2][]view.Replica // interpolated entities, then the player's own
	held   int               // words of memory in rows
	ack    link.Ack
	last   command.Command // without its input
	// earlier counts the commands of the player's earlier clients, so that numbers run on.
	earlier int64
}

// rows has an entity's newest Row record at each level.
type rows [schema.Levels][]int64

func (s *playerExtractor) words() int {
	return s.held + entityWords*(len(s.tables[0])+len(s.tables[1]))
}

func (s *playerExtractor) clone() extractor {
	c := *s
	c.rows = make(map[int64]*rows, len(s.rows))
	c.ack = link.Ack{}
	for id, levels := range s.rows {
		copied := *levels
		for i := range copied {
			copied[i] = slices.Clone(copied[i])
		}
		c.rows[id] = &copied
	}
	for i := range c.tables {
		c.tables[i] = slices.Clone(c.tables[i])
	}
	return &c
}

func (s *playerExtractor) apply(r journal.Record, f *feed) error {
	switch {
	case r.Type.IsRow():
		return s.keepRow(r)
	case r.Type == journal.RowChange:
		levels, level := s.rows[r.Key], uint64(r.Fields[0])
		if levels == nil || level >= uint64(len(levels)) || !journal.ApplyChanges(levels[level], r.Fields[1:]) {
			return errDamaged
		}
	case r.Type == journal.Despawn:
		s.dropRows(r.Key)
	case r.Type == journal.Event && slices.Contains(r.EventInfo().To, f.peer):
		f.reliable.add(r)
		return f.checkSize()
	case r.Key == f.peer:
		return s.applyOwn(r, f)
	}
	return nil
}

func (s *playerExtractor) keepRow(r journal.Record) error {
	levels := s.rows[r.Key]
	if levels == nil {
		levels = new(rows)
		s.held += entityWords
		s.rows[r.Key] = levels
	}
	row := &levels[r.Type-journal.Row]
	s.held += len(r.Fields) - len(*row)
	if s.held > maxHeld {
		return oversized("its entities")
	}
	*row = append((*row)[:0], r.Fields...)
	return nil
}

func (s *playerExtractor) dropRows(id int64) {
	if levels := s.rows[id]; levels != nil {
		s.held -= entityWords
		for _, row := range levels {
			s.held -= len(row)
		}
		delete(s.rows, id)
	}
}

// applyOwn applies a record whose key equals the player's ID. It ignores those that are keyed by entity.
func (s *playerExtractor) applyOwn(r journal.Record, f *feed) error {
	switch r.Type {
	case journal.Resume:
		s.earlier = s.last.Seq
		ends := f.reliable.resume()
		f.snapshots.Add(journal.Resume, f.snapshot+1, ends[:]...)
	case journal.Sent, journal.Claim, journal.Follow, journal.Opaque:
		f.reliable.add(r)
	case journal.Streams:
		f.reliable.addSection(r)
	case journal.Ack:
		r.Ack(&s.ack)
		f.acknowledge(&s.ack)
	case journal.Command:
		return s.applyCommand(r, f)
	case journal.Enter:
		return s.enter(r, f)
	case journal.Exit:
		table := s.tables[journal.Flag(r.Fields[0] != 0)]
		if uint64(r.Fields[1]) >= uint64(len(table)) {
			return errDamaged
		}
		table[r.Fields[1]].Until = r.Fields[2]
	case journal.SentSnapshot:
		return s.applySentSnapshot(r, f)
	}
	return f.checkSize()
}

// applyCommand clamps the command's view to what the client could have drawn, since a client may lie.
func (s *playerExtractor) applyCommand(r journal.Record, f *feed) error {
	c := r.CommandInfo().Command
	if !s.format.Possible(&c) {
		return errDamaged
	}
	c.Seq += s.earlier
	c.View.Snapshot = min(max(c.View.Snapshot, 0), f.snapshot)
	c.View.Time = min(max(c.View.Time, 0), view.SnapshotTime(f.game.Rates, c.View.Snapshot))
	c.View.Self = s.drawnAt(&c)
	s.last = command.Command{Seq: c.Seq, Start: c.Start, End: c.End, View: c.View}
	f.commands.AddCommand(0, &c, false, &c.View)
	return f.checkSize()
}

// drawnAt returns the View.Self at which a command's view was drawn. After a stall the
// command names a later one, but the player had run no step past the command before.
func (s *playerExtractor) drawnAt(c *command.Command) int64 {
	switch {
	case !c.Stalled() || c.Seq != s.last.Seq+1 || c.Seq == s.earlier+1:
		return c.View.Self
	case s.last.Stalled() && c.Start == s.last.End:
		return min(c.View.Self, s.last.View.Self) // both commands came from one frame
	}
	return min(c.View.Self, s.last.End*view.StepUnit)
}

func (s *playerExtractor) enter(r journal.Record, f *feed) error {
	w, own := r.Fields, r.Fields[0] != 0
	table := &s.tables[journal.Flag(own)]
	kind := f.game.KindAt(w[3])
	level := schema.Level(w[4])
	if uint64(w[1]) > uint64(min(len(*table), snapshot.MaxIndexes)) || w[2] == 0 || kind == nil || !kind.IsEntity() ||
		uint64(w[4]) >= uint64(schema.Levels) || own != (level == schema.Exact) || own && kind.Use != schema.Predicted {
		return errDamaged
	}
	if int(w[1]) == len(*table) {
		*table = append(*table, view.Replica{})
	}
	(*table)[w[1]] = view.Replica{ID: uint64(w[2]), Kind: kind, Level: level, Since: w[5], Entered: snapshot.NewPacketID(f.snapshot, 0)}
	return nil
}

func (s *playerExtractor) applySentSnapshot(r journal.Record, f *feed) error {
	m, lastOwn := r.SnapshotInfo(), 0
	if m.Snapshot != f.snapshot || uint64(m.StepsDue|m.SharedDue) > maxTick {
		return errDamaged
	}
	for run := range r.Runs {
		lastOwn = max(lastOwn, run.Part*int(journal.Flag(run.Own)))
	}
	f.addSnapshot(m, lastOwn, 0)
	for run := range r.Runs {
		table := s.tables[journal.Flag(run.Own)]
		if run.First < 0 || int(run.End) > len(table) || uint64(run.Extra) >= 1<<snapshot.ExtraBits {
			return errDamaged
		}
		for index := run.First; index < run.End; index++ {
			if err := s.send(&run, slot{run.Own, index}, &table[index], f); err != nil {
				return err
			}
		}
	}
	return f.checkSize()
}

func (s *playerExtractor) send(run *journal.Run, at slot, replica *view.Replica, f *feed) error {
	if run.Leaves {
		return f.addExit(at, run.Part, replica.Until)
	}
	levels, level := s.rows[int64(replica.ID)], replica.Kind.LayoutID(replica.Level)%int(schema.Levels)
	if levels == nil || levels[level] == nil {
		return errDamaged
	}
	row := levels[level]
	sample := view.Sample{Extra: run.Extra, Words: row[2:]}
	if run.HasStill {
		sample.Still = row[0]
	}
	// A teleport from before the entity entered is sent only to a client that predicts it, or did.
	if entered := replica.Entered.Snapshot(); at.own || replica.WasPredicted(f.game.Rates, entered) || row[1] > entered {
		sample.Teleport = row[1]
	}
	return f.addState(at, run.Part, replica, sample)
}
