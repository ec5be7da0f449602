package replay

import (
	"maps"
	"slices"

	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/session"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// A queue is a log that is read from its front.
type queue struct {
	journal.Log
	start int
}

func (q *queue) len() int { return len(q.Words) - q.start }

func (q *queue) first() journal.Record {
	r, _ := journal.First(q.Words[q.start:])
	return r
}

// pop returns the first record, valid until the next tidy.
func (q *queue) pop() journal.Record {
	r := q.first()
	q.start += r.Size()
	return r
}

func (q *queue) tidy() { q.Words, q.start = q.Words[:copy(q.Words, q.Words[q.start:])], 0 }

func (q *queue) clone() queue { return queue{Log: journal.Log{Words: slices.Clone(q.Words[q.start:])}} }

// A feed is what has been read for one client and not yet played.
type feed struct {
	game     *rules.Game
	peer     int64
	tick     int64 // the last that was read
	snapshot int64
	left     bool // nothing more is for this client

	commands queue
	// news is keyed by the snapshot that brings it. It has what the server told the
	// client as the journal has that, and each snapshot as states, exits and a closing Parcel.
	news   queue
	parts  map[int64]uint32 // that reached the client, of each snapshot in news
	mirror *replicate.Mirror
}

func (f *feed) clone() feed {
	c := *f
	c.commands, c.news, c.parts, c.mirror = f.commands.clone(), f.news.clone(), maps.Clone(f.parts), f.mirror.Clone()
	return c
}

// tell queues a record to come with the next snapshot.
func (f *feed) tell(r journal.Record) { f.news.Add(r.Type, f.snapshot+1, r.Fields...) }

// A slot is a place in one of a client's two tables.
type slot struct {
	own   bool
	index int32
}

// addState queues a state of the life in a slot, as a part of the present snapshot carries it.
func (f *feed) addState(at slot, part int, life *view.Life, s view.Sample) error {
	f.news.Add(journal.State, f.snapshot, journal.Flag(at.own), int64(at.index), int64(part),
		int64(life.ID), int64(life.Kind.Index), int64(life.Level), life.Since, s.Extra, s.Still, s.Teleport)
	copy(f.news.Extend(len(s.Words)), s.Words)
	return f.checkSize()
}

func (f *feed) addExit(at slot, part int, until int64) error {
	f.news.Add(journal.Exit, f.snapshot, journal.Flag(at.own), int64(at.index), int64(part), until)
	return f.checkSize()
}

func (f *feed) checkSize() error {
	if f.news.len()+f.commands.len() > maxHeld {
		return tooMuch("what it has for one player")
	}
	return nil
}

// endSnapshot closes the present snapshot, whose own entities lie in the parts up to lastOwn.
func (f *feed) endSnapshot(m journal.Manifest, lastOwn int, arrived uint32) {
	f.news.AddParcel(f.snapshot, m)
	f.news.Extend(1)[0] = int64(lastOwn)
	f.parts[f.snapshot] = arrived
}

// deliver gives a client the news up to a snapshot. With skipping, that leaves out
// events and messages.
func (f *feed) deliver(c *session.Client, upTo int64, skipping bool) error {
	for f.news.len() > 0 && f.news.first().Key <= upTo {
		switch r := f.news.pop(); r.Type {
		case journal.State, journal.Exit:
			f.put(r)
		case journal.Parcel:
			f.close(c, r)
		case journal.Resume:
			f.mirror = replicate.NewMirror(f.game)
			c.Restart(c.ID, f.mirror)
		default:
			if skipping && r.Type != journal.Follow {
				continue
			}
			if err := c.Post(r); err != nil {
				return corrupt(err)
			}
		}
	}
	return nil
}

func (f *feed) put(r journal.Record) {
	w, stamp := r.Fields, snapshot.NewStamp(r.Key, int(r.Fields[2]))
	if f.parts[r.Key]&stamp.Part() == 0 {
		return
	}
	table, index := f.mirror.Table(w[0] != 0), int32(w[1])
	if f.mirror.Open(stamp, false); r.Type == journal.Exit {
		f.mirror.Remove(table, index, w[3])
		return
	}
	life := view.Life{ID: uint64(w[3]), Kind: f.game.Kinds[w[4]], Level: schema.Level(w[5]), Since: w[6]}
	f.mirror.Put(table, index, &life, view.Sample{Extra: w[7], Still: w[8], Teleport: w[9], Words: w[10:]})
}

func (f *feed) close(c *session.Client, r journal.Record) {
	m, parts := r.Manifest(), f.parts[r.Key]
	if delete(f.parts, r.Key); parts == 0 {
		return
	}
	own := uint32(1)<<r.Fields[len(r.Fields)-1]<<1 - 1
	if c.Arrived(m, own&^parts == 0); parts == snapshot.AllParts {
		f.mirror.Open(snapshot.NewStamp(r.Key, 0), m.Paced)
		c.Complete(r.Key, m.Lean)
	}
}
