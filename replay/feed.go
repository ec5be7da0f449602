package replay

import (
	"maps"
	"slices"
	"time"

	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// A feed buffers what has been read from the recording for one client, until the playback delivers it.
type feed struct {
	game     *rules.Game
	peer     int64
	predicts bool  // the player had a client, so it is neither a bot nor the spectator
	tick     int64 // the last that was read
	snapshot int64
	left     bool // the player has left, so no later record concerns it

	commands queue
	reliable reliableStreams
	// snapshots is keyed by snapshot number. Each has its Streams records, a SentSnapshot record, and then its
	// State and Exit records.
	snapshots queue
	acks      map[int64]ackState // for each queued snapshot
	given     uint32             // the parts of the first queued snapshot that were already delivered
	decoder   *replicate.Decoder
	// A wide state is queued as its changes. These hold the states at the two ends of the queue.
	lastAdded, lastTaken wideStates

	levels   feedLevels
	unacked  unacked
	diverged divergences
}

func (f *feed) clone() feed {
	c := *f
	c.commands, c.snapshots, c.acks, c.decoder = f.commands.clone(), f.snapshots.clone(), maps.Clone(f.acks), f.decoder.Clone()
	c.reliable, c.unacked = f.reliable.clone(), f.unacked.clone()
	c.lastAdded, c.lastTaken = f.lastAdded.clone(), f.lastTaken.clone()
	return c
}

func (f *feed) queues() [2 + link.Streams]*queue {
	queues := [2 + link.Streams]*queue{&f.commands, &f.snapshots}
	for i := range f.reliable.streams {
		queues[2+i] = &f.reliable.streams[i].queue
	}
	return queues
}

func (f *feed) words() (words int) {
	words = len(f.reliable.sections.Words) + f.lastAdded.words + f.lastTaken.words
	for _, q := range f.queues() {
		words += q.len()
	}
	return words
}

// A slot is an index in one of a client's two replica tables.
type slot struct {
	own   bool
	index int32
}

// addState queues the state of a replica, as carried by one part of the current snapshot.
func (f *feed) addState(at slot, part int, replica *view.Replica, s view.Sample) error {
	f.snapshots.Add(journal.State, f.snapshot, journal.Flag(at.own), int64(at.index), int64(part),
		int64(replica.ID), int64(replica.Kind.Index), int64(replica.Level), replica.Since, s.Extra, s.Still, s.Teleport, int64(len(s.Words)))
	if isQueuedAsChanges(replica.Kind, len(s.Words)) {
		f.snapshots.AddChanges(f.lastAdded.of(at, len(s.Words)), s.Words)
	} else {
		copy(f.snapshots.Extend(len(s.Words)), s.Words)
	}
	return f.checkSize()
}

func (f *feed) addExit(at slot, part int, until int64) error {
	f.snapshots.Add(journal.Exit, f.snapshot, journal.Flag(at.own), int64(at.index), int64(part), until)
	return f.checkSize()
}

func (f *feed) checkSize() error {
	if f.words() > maxHeld {
		return oversized("what it has for one player")
	}
	return nil
}

// addSnapshot starts the present snapshot, whose own entities lie in the parts up to lastOwn.
func (f *feed) addSnapshot(m journal.SnapshotInfo, lastOwn int, arrived uint32) {
	f.reliable.moveSections(&f.snapshots.Log, f.snapshot)
	f.snapshots.AddSentSnapshot(f.snapshot, m)
	f.snapshots.Extend(1)[0] = int64(lastOwn)
	f.acks[f.snapshot] = ackState{arrived, arrived == snapshot.AllParts}
}

// acknowledge applies the acks of one packet from the client.
func (f *feed) acknowledge(ack *link.Ack) {
	for i, parts := range ack.Parts {
		n := ack.First() + int64(i)
		if r, waits := f.acks[n]; waits {
			f.acks[n] = ackState{r.parts | parts, r.final || n < ack.Newest || parts == snapshot.AllParts}
		}
	}
}

// deliver gives the client everything that had reached it when it drew v. With skipping, events and
// messages are left out.
func (f *feed) deliver(c *client.Client, v view.View, skipping bool) error {
	f.unacked.inView = false
	for f.snapshots.len() > 0 && f.snapshots.first().Key <= v.Snapshot {
		n := f.snapshots.first().Key
		if f.snapshots.first().Type == journal.Resume {
			f.resume(c)
			continue
		}
		if f.snapshots.first().Type == journal.Level {
			f.levels.take(f.snapshots.pop())
			continue
		}
		r, unknown := f.acks[n], uint32(0)
		if n == v.Snapshot {
			f.unacked.inView = v.Parts&^r.parts != 0
			r.parts &= v.Parts
		} else if !r.final {
			unknown = ^r.parts
		}
		rest := f.snapshots
		if err := f.deliverParts(c, &rest, r.parts&^f.given, unknown, skipping); err != nil {
			return corrupt(err)
		}
		if n == v.Snapshot && f.given != snapshot.AllParts {
			return nil // a later view may include more parts of this snapshot
		}
		delete(f.acks, n)
		f.snapshots = rest
		f.given = 0
	}
	return nil
}

// resume pops a Resume record and resets the client, since the player reconnected with a new one here.
func (f *feed) resume(c *client.Client) {
	f.reliable.restart(f.snapshots.pop())
	f.decoder = replicate.NewDecoder(f.game)
	f.unacked = unacked{}
	f.diverged = divergences{commands: f.diverged.commands}
	c.Reset(c.ID, f.decoder)
}

// deliverParts pops one snapshot, and gives the client the given parts of it, as in live play. unknown has
// the parts for which the recording does not say whether they arrived.
func (f *feed) deliverParts(c *client.Client, snapshots *queue, parts, unknown uint32, skipping bool) (err error) {
	sections := *snapshots
	sent := snapshots.pop()
	for sent.Type == journal.Streams {
		sent = snapshots.pop()
	}
	m := sent.SnapshotInfo()
	own := uint32(2)<<sent.Fields[len(sent.Fields)-1] - 1
	if f.given == 0 && parts != 0 {
		c.Snapshots.Begin(m.Snapshot, m.StepsDue, m.SharedDue, m.SettledAge)
	}
	if unknown != 0 {
		f.unacked.addSnapshot(f.game, m.Snapshot)
		f.diverged.acks.begin(f.ownStep(m))
	}
	hadOwn := own&^f.given == 0
	f.given |= parts
	for err == nil && sections.first().Type == journal.Streams {
		if section := sections.pop().StreamsInfo(); parts>>section.Part&1 != 0 {
			err = f.reliable.deliver(c, &section, skipping)
		}
	}
	for snapshots.len() > 0 && (snapshots.first().Type == journal.State || snapshots.first().Type == journal.Exit) {
		f.put(snapshots.pop(), parts, unknown)
	}
	if !hadOwn && own&^f.given == 0 && !m.OwnBehind {
		f.finishOwn(c, m)
	}
	if parts != 0 && f.given == snapshot.AllParts {
		f.decoder.Open(snapshot.NewPacketID(m.Snapshot, 0), m.Paced)
		if c.Snapshots.Complete(m.Lean, m.OwnBehind) && !m.OwnBehind {
			c.Snapshots.RunHandlers()
		}
		f.unacked.quiet(f.game, f.decoder.Quiet())
	}
	return err
}

// finishOwn runs once a snapshot's own entities have all arrived. It compares them with the prediction at
// once, since the player may have done so in a frame that was not recorded.
func (f *feed) finishOwn(c *client.Client, m journal.SnapshotInfo) {
	c.Snapshots.OwnArrived()
	if f.predicts && !c.Prediction.Agrees() {
		f.diverged.correction.begin(f.ownStep(m))
	}
}

// ownStep returns the step at whose start the player's own entities have the snapshot's states.
func (f *feed) ownStep(m journal.SnapshotInfo) int64 {
	return m.Snapshot*f.game.TicksPerSnapshot*f.game.StepsPerTick - m.StepsDue
}

// put applies a State or Exit record if its part arrived, or tracks it as unacked if that is unknown.
func (f *feed) put(r journal.Record, parts, unknown uint32) {
	stamp, at := snapshot.NewPacketID(r.Key, int(r.Fields[2])), slot{r.Fields[0] != 0, int32(r.Fields[1])}
	replica, sample := f.takeState(r, at)
	switch {
	case parts&stamp.Part() != 0:
		f.decoder.Open(stamp, false)
		f.putArrived(r, at, &replica, sample)
	case unknown&stamp.Part() == 0 || at.own:
	case r.Type == journal.Exit:
		f.unacked.addExit(&f.decoder.Others, at.index)
	default:
		f.unacked.addState(&f.decoder.Others, at.index, replica.ID, sample)
	}
}

func (f *feed) putArrived(r journal.Record, at slot, replica *view.Replica, sample view.Sample) {
	if table := f.decoder.Table(at.own); r.Type == journal.Exit {
		f.decoder.Remove(table, at.index, r.Fields[3])
	} else {
		f.decoder.Put(table, at.index, replica, sample)
	}
	if !at.own {
		f.unacked.replace(at.index, view.DrawTime(f.game.Rates, r.Key, sample.Extra))
	}
}

// takeState decodes a record that addState made, and returns zeros for an Exit. It must get
// the records of lost parts too, and may get those of one snapshot more than once.
func (f *feed) takeState(r journal.Record, at slot) (replica view.Replica, sample view.Sample) {
	if r.Type == journal.Exit {
		return replica, sample
	}
	w := r.Fields
	replica = view.Replica{ID: uint64(w[3]), Kind: f.game.Kinds[w[4]], Level: schema.Level(w[5]), Since: w[6]}
	sample = view.Sample{Extra: w[7], Still: w[8], Teleport: w[9], Words: w[11:]}
	if size := int(w[10]); isQueuedAsChanges(replica.Kind, size) {
		sample.Words = f.lastTaken.of(at, size)
		journal.ApplyChanges(sample.Words, w[11:])
	}
	return replica, sample
}

// selfAt converts a time on the server's clock to a View.Self, and timeOf converts back.
func (f *feed) selfAt(t time.Duration) int64 {
	return int64(t.Seconds()*float64(f.game.StepRate()*view.StepUnit) + 0.5)
}

func (f *feed) timeOf(self int64) time.Duration {
	return f.game.StepTime(self/view.StepUnit) + f.game.StepTime(self%view.StepUnit)/view.StepUnit
}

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

// pop removes and returns the first record, which is valid until the next compact.
func (q *queue) pop() journal.Record {
	r := q.first()
	q.start += r.Size()
	return r
}

func (q *queue) compact() { q.Words, q.start = q.Words[:copy(q.Words, q.Words[q.start:])], 0 }

func (q *queue) clone() queue { return queue{Log: journal.Log{Words: slices.Clone(q.Words[q.start:])}} }

// A cursor is a playback's position in its recording. A copy of one is a checkpoint for seeking.
type cursor struct {
	feed
	extractor extractor
	chunk     int   // the next to read
	read      int64 // words so far
	last      command.Command
	follows   uint64
}

func (r *cursor) clone() *cursor {
	c := *r
	c.feed, c.extractor = r.feed.clone(), r.extractor.clone()
	return &c
}

func (r *cursor) words() int64 {
	return int64(r.extractor.words() + r.feed.words() + r.decoder.Words())
}

func (r *cursor) apply(record journal.Record) error {
	switch {
	case r.left:
		return nil
	case record.Type == journal.Tick:
		r.tick = record.Fields[0]
	case record.Type == journal.Snapshot:
		if record.Fields[0] <= r.snapshot || record.Fields[0] > r.tick/r.game.TicksPerSnapshot {
			return errDamaged
		}
		r.snapshot = record.Fields[0]
	case record.Type == journal.Leave && record.Key == r.peer:
		r.left = true
	case record.Type == journal.Level:
		r.levels.room, _ = record.Hashed()
	}
	if err := r.extractor.apply(record, &r.feed); err != nil || !r.predicts {
		return err
	}
	return r.followPlayersLevel(record)
}

// between interpolates the view at self from the last command's view to next, or extrapolates for nil.
func (r *cursor) between(self int64, next *view.View) view.View {
	v, rates := r.last.View, r.game.Rates
	passed := float64(self-v.Self) * view.TickUnit / view.StepUnit / float64(rates.StepsPerTick)
	if next != nil {
		passed = float64(self-v.Self) / float64(next.Self-v.Self) * float64(next.Time-v.Time)
	}
	v.Self, v.Time = self, min(v.Time+int64(max(passed, 0)), view.SnapshotTime(rates, v.Snapshot))
	return v
}
