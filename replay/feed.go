package replay

import (
	"maps"

	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/session"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// A feed is what has been read for one client and not yet played.
type feed struct {
	game     *rules.Game
	peer     int64
	tick     int64 // the last that was read
	snapshot int64
	left     bool // nothing more is for this client

	commands queue
	mail     mail
	// news is keyed by snapshot. Each is a Streams, a Parcel, and then its states and exits.
	news   queue
	parts  map[int64]uint32 // that reached the client, of each snapshot in news
	given  uint32           // of the first, those that it has been given
	mirror *replicate.Mirror
}

func (f *feed) clone() feed {
	c := *f
	c.commands, c.news, c.parts, c.mirror = f.commands.clone(), f.news.clone(), maps.Clone(f.parts), f.mirror.Clone()
	c.mail = f.mail.clone()
	return c
}

func (f *feed) queues() [4]*queue {
	return [...]*queue{&f.commands, &f.news, &f.mail.events.queue, &f.mail.messages.queue}
}

func (f *feed) words() (words int) {
	for _, q := range f.queues() {
		words += q.len()
	}
	return words
}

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
	if f.words() > maxHeld {
		return tooMuch("what it has for one player")
	}
	return nil
}

// addSnapshot starts the present snapshot, whose own entities lie in the parts up to lastOwn.
func (f *feed) addSnapshot(m journal.Manifest, lastOwn int, arrived uint32) {
	f.news.AddStreams(f.snapshot, f.mail.takeCarriage())
	f.news.AddParcel(f.snapshot, m)
	f.news.Extend(1)[0] = int64(lastOwn)
	f.parts[f.snapshot] = arrived
}

// deliver gives a client all that had reached it by a view. With skipping, that leaves
// out events and messages.
func (f *feed) deliver(c *session.Client, v view.View, skipping bool) error {
	for f.news.len() > 0 && f.news.first().Key <= v.Snapshot {
		n := f.news.first().Key
		if f.news.first().Type == journal.Resume {
			f.mail.restart(f.news.pop())
			f.mirror = replicate.NewMirror(f.game)
			c.Restart(c.ID, f.mirror)
			continue
		}
		parts := f.parts[n]
		if n == v.Snapshot {
			parts &= v.Parts
		}
		rest := f.news
		if err := f.give(c, &rest, parts&^f.given, skipping); err != nil {
			return corrupt(err)
		}
		if n == v.Snapshot && f.given != snapshot.AllParts {
			return nil // a later view may have more of it
		}
		delete(f.parts, n)
		f.news, f.given = rest, 0
	}
	return nil
}

// give pops one snapshot, and gives the client some of its parts as it took them in play.
func (f *feed) give(c *session.Client, news *queue, parts uint32, skipping bool) (err error) {
	carriage, parcel := news.pop().Carriage(), news.pop()
	m, own := parcel.Manifest(), uint32(2)<<parcel.Fields[len(parcel.Fields)-1]-1
	if f.given == 0 && parts != 0 {
		c.Arrived(m)
	}
	if f.given |= parts; parts&1 != 0 {
		err = f.mail.give(c, carriage, skipping)
	}
	for news.len() > 0 && (news.first().Type == journal.State || news.first().Type == journal.Exit) {
		f.put(news.pop(), parts)
	}
	if parts != 0 && own&^f.given == 0 {
		c.HasOwn()
	}
	if parts != 0 && f.given == snapshot.AllParts {
		f.mirror.Open(snapshot.NewStamp(m.Snapshot, 0), m.Paced)
		c.Complete(m.Snapshot, m.Lean)
	}
	return err
}

func (f *feed) put(r journal.Record, parts uint32) {
	w, stamp := r.Fields, snapshot.NewStamp(r.Key, int(r.Fields[2]))
	if parts&stamp.Part() == 0 {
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
