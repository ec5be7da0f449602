package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sort"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

const (
	// warmUp is how long before its target a seek starts to predict. By the target, the error smoothing of
	// earlier corrections has decayed past a float's last bit, and earlier handovers have ended.
	warmUp = 4 * time.Second
	// A playback saves a checkpoint for seeking at most this often, and only after reading checkpointRatio
	// times the checkpoint's size, which bounds their memory.
	checkpointInterval = 10 * time.Second
	checkpointRatio    = 16
	// maxSnapshotWait is how long a snapshot stays queued if no command's view includes it.
	maxSnapshotWait = 20 * time.Second
)

// A seekTarget is the moment to draw: the View.Self self, or the view of step if that comes first.
type seekTarget struct{ self, step int64 }

// A playbackSource is the client.Source of a playback. It feeds the client from a recording.
type playbackSource struct {
	*cursor
	recording   *Recording
	client      *client.Client
	chunks      chunkDecoder
	levelReader *levelReader
	checkpoints []*cursor // in time order; the first is at the start of the recording
	first       int64     // the View.Self of the first picture
	now         time.Duration
	shown       int64 // the View.Self of the current picture
	skipTo      int64 // commands before this View.Self are not predicted
	stalled     bool  // the picture falls in a stall of the player's client
	inFrame     bool  // Frame is running, so a seek has to wait in pending
	starting    bool  // handlers for what arrived before the first picture wait for the next frame
	pending     *seekTarget
}

func newPlaybackSource(r *Recording, c *client.Client, peer int64) (*playbackSource, error) {
	game := c.Game
	p := &playbackSource{recording: r, client: c, levelReader: newLevelReader(r), cursor: &cursor{
		feed: feed{game: game, peer: peer, acks: map[int64]ackState{}, decoder: replicate.NewDecoder(game)},
	}}
	var err error
	if p.predicts, err = r.hasClient(peer); err != nil {
		return nil, err
	}
	p.extractor = &playerExtractor{format: command.NewFormat(game.Input, game.Rates), rows: map[int64]*rows{}}
	if !p.predicts {
		own := headerOf(game, Options{})
		p.extractor = &spectatorExtractor{world: newWorld(&own), shown: map[int64]shownEntity{}}
	}
	p.reliable.format1 = p.recording.header.format == 1
	c.Source = p
	p.restart()
	next, found, err := p.next(math.MaxInt64 / 2)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("the recording has no picture of player %d", peer)
	}
	p.first = next.View.Self
	p.checkpoints = []*cursor{p.clone()}
	p.seek(seekTarget{p.first, math.MaxInt64})
	if c.Err != nil && !errors.Is(c.Err, ErrEnded) {
		return nil, c.Err
	}
	return p, nil
}

func (p *playbackSource) restart() {
	p.client.Reset(uint32(p.peer), p.decoder)
	p.client.Follows = p.follows
	p.shown = p.last.View.Self
	p.diverged.restarted(p.last.End)
}

// Send implements client.Source.
func (*playbackSource) Send(*bits.Writer) error { return nil }

// Close implements client.Source.
func (p *playbackSource) Close() { p.client.Err = cmp.Or(p.client.Err, client.ErrLeft) }

// Frame implements client.Source.
func (p *playbackSource) Frame(dt time.Duration, _ unsafe.Pointer) {
	p.now += min(dt, p.recording.Duration())
	p.inFrame = true
	p.play(seekTarget{p.selfAt(p.now), math.MaxInt64})
	p.inFrame = false
	if p.pending != nil {
		p.seek(*p.pending)
	}
}

func (p *playbackSource) seek(to seekTarget) {
	p.pending = nil
	if p.inFrame {
		p.pending = &to
		return
	}
	if to.self < p.first || !p.predicts {
		to = seekTarget{max(to.self, p.first), math.MaxInt64}
	}
	handlers := p.client.On
	p.client.On = client.NoHandlers(p.game)
	p.starting = to.self == p.first
	// A prediction can start only from a snapshot, and a downlink outage may leave none in the warm-up.
	for early := p.selfAt(warmUp); ; early *= 2 {
		p.moveCursor(to, to.self-early)
		p.play(to)
		if p.warm() || to.self-early <= p.first {
			break
		}
	}
	p.starting = false
	p.client.On = handlers
	p.skipTo = 0
	p.now = p.timeOf(p.shown)
}

// moveCursor positions the cursor so that playing on reaches to, and predicts from the View.Self
// predictFrom at the latest.
func (p *playbackSource) moveCursor(to seekTarget, predictFrom int64) {
	// A prediction that starts afresh needs the commands of a round trip before it.
	from := predictFrom - p.selfAt(command.Horizon)
	checkpoint := p.checkpoints[max(0, sort.Search(len(p.checkpoints), func(i int) bool { return p.checkpoints[i].last.View.Self > from })-1)]
	back := to.self <= p.shown || to.step < p.last.End || p.client.Err != nil || !p.warm()
	p.skipTo = predictFrom
	switch {
	case back || checkpoint.last.View.Self > p.shown:
		p.cursor = checkpoint.clone()
		p.restart()
	case from > p.shown:
		p.restart()
	default:
		p.skipTo = 0
	}
}

// warm reports whether the picture no longer depends on where the prediction started.
func (p *playbackSource) warm() bool {
	return !p.predicts || !p.diverged.restart.since(p.shown-p.selfAt(decayTime))
}

// play shows the view of each command up to the target, and then the target.
func (p *playbackSource) play(to seekTarget) {
	if err := p.playTo(to); err != nil {
		p.client.Err = err
		p.now = p.timeOf(p.shown)
	}
}

func (p *playbackSource) playTo(to seekTarget) error {
	for {
		next, found, err := p.next(to.self)
		switch {
		case err != nil:
			return err
		case found && next.View.Self <= to.self && next.Start <= to.step:
			if err := p.playCommand(&next.Command); err != nil {
				return err
			}
		case to.step != math.MaxInt64:
			return p.showAfter(p.last.ViewAt(to.step), next.Seq)
		case found:
			return p.showAfter(p.between(to.self, &next.View), next.Seq)
		case p.exhausted() && to.self >= p.end():
			return cmp.Or(p.showAfter(p.between(p.end(), nil), 0), ErrEnded)
		default:
			return p.showAfter(p.between(to.self, nil), 0)
		}
	}
}

// exhausted reports whether there is no more to read.
func (p *playbackSource) exhausted() bool { return p.left || p.chunk == len(p.recording.chunkHeaders) }

// end returns the View.Self of the last picture, once the last command has passed.
func (p *playbackSource) end() int64 {
	if p.predicts {
		return p.last.End * view.StepUnit
	}
	return p.selfAt(p.game.SnapshotTime(p.last.View.Snapshot))
}

// next returns the next command. If none is queued, it reads chunks until it finds one or is
// command.Horizon past the View.Self self.
func (p *playbackSource) next(self int64) (next journal.CommandInfo, found bool, err error) {
	for p.commands.len() == 0 && !p.exhausted() && p.selfAt(p.game.TickTime(p.tick)-command.Horizon) <= self {
		if err := p.deliver(p.client, view.View{Snapshot: p.snapshot - p.game.Snapshots(maxSnapshotWait), Parts: snapshot.AllParts}, true); err != nil {
			return next, false, err
		}
		for _, q := range p.queues() {
			q.compact()
		}
		if err := p.recording.eachOf(&p.chunks, p.chunk, p.apply); err != nil {
			return next, false, err
		}
		p.read += int64(p.recording.chunkHeaders[p.chunk].words)
		p.chunk++
	}
	if p.commands.len() == 0 {
		return next, false, nil
	}
	return p.commands.first().CommandInfo(), true, nil
}

// playCommand shows the view of the next command, and adds the command to the client's prediction.
func (p *playbackSource) playCommand(c *command.Command) error {
	p.commands.pop()
	if c.View.Self < p.shown {
		p.diverged.commands.begin(c.End) // the command arrived too late to be played
	} else if c.Seq != p.last.Seq+1 {
		p.diverged.commands.begin(c.Start)
	}
	if c.Stalled() {
		p.diverged.stalled = c.End * view.StepUnit
	}
	if err := p.show(c.View); err != nil {
		return err
	}
	p.last = command.Command{Seq: c.Seq, Start: c.Start, End: c.End, View: c.View}
	p.follows = p.client.Follows
	if p.predicts {
		p.client.Prediction.Commands.Add(c) // this changes its number and its view
	}
	if checkpoint := p.checkpoints[len(p.checkpoints)-1]; c.View.Self-checkpoint.last.View.Self >= p.selfAt(checkpointInterval) && p.read-checkpoint.read >= checkpointRatio*p.words() {
		p.checkpoints = append(p.checkpoints, p.clone())
	}
	return nil
}

// showAfter shows a view that lies after the last command's. nextSeq is the number of the next command, or
// 0 if none is known.
func (p *playbackSource) showAfter(v view.View, nextSeq int64) error {
	beyond := v.Self >= p.last.End*view.StepUnit
	// The frame that made the last command's steps drew the view of the next command.
	if v.Self > max(p.last.View.Self, (p.last.End-1)*view.StepUnit) && nextSeq != p.last.Seq+1 {
		p.diverged.commands.begin(v.Self/view.StepUnit + 1)
	}
	p.stalled = beyond && nextSeq == p.last.Seq+1 || v.Self == p.last.View.Self && p.last.Stalled()
	return p.show(v)
}

func (p *playbackSource) show(v view.View) error {
	if v.Self < p.shown {
		return nil // its command arrived so late that the playback is already past it
	}
	skipping := v.Self < p.skipTo
	if err := p.deliver(p.client, v, skipping); err != nil {
		return err
	}
	if !skipping {
		if err := p.showLevel(); err != nil {
			return err
		}
	}
	switch {
	case skipping:
		p.client.Prediction.Commands.Confirm(p.client.Snapshots.Step)
		p.client.Display.KeepStatesFor(v)
		p.diverged.skipped()
	case p.predicts:
		p.diverged.shown(p.client, p.predict(v), v.Self)
	default:
		p.client.Display.Spectate(v)
	}
	p.shown = v.Self
	if p.starting {
		return p.client.Err
	}
	return cmp.Or(p.client.Events.RunHandlers(false), p.client.Err)
}

// predict repeats the frame that drew v. It returns the step at which the prediction was reconciled with a
// snapshot, or 0 if it was not.
func (p *playbackSource) predict(v view.View) (reconciled int64) {
	c, s := p.client, &p.client.Snapshots
	end, due, corrections := (v.Self+view.StepUnit-1)/view.StepUnit, s.Unreconciled, c.Prediction.Corrections
	c.Prediction.Reconcile()
	if c.Prediction.Corrections > corrections {
		p.diverged.correction.begin(s.Step) // The snapshot may have agreed, and changed only what the steps read.
	}
	c.Prediction.RunTo(end)
	c.Display.Draw(v)
	if !due || s.Unreconciled || end-s.Step >= c.Game.Steps(command.Horizon) {
		return 0
	}
	return s.Step
}

func (p *playbackSource) uncertainty() (u Uncertainty) {
	if !p.predicts {
		return 0
	}
	d, from := &p.diverged, p.shown-p.selfAt(smoothingTime)
	if p.client.Display.HandingOver() {
		from = p.shown - p.selfAt(handoverTime)
	}
	if d.correction.since(from) {
		u = Smoothing
		from = min(from, p.shown-p.selfAt(decayTime))
	}
	if d.commands.since(from) {
		u |= LostCommands
	}
	if d.acks.since(from) || p.unacked.affects(p.client.Display.View()) {
		u |= LostAcks
	}
	if p.stalled || u&Smoothing != 0 && d.stalled > max(from, 0) {
		u |= Stall
	}
	return u
}
