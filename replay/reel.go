package replay

import (
	"time"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/view"
)

// A reel is how far a playback has got. A copy of one is a point to seek back to.
type reel struct {
	feed
	viewpoint viewpoint
	chunk     int   // the next to read
	read      int64 // words so far
	last      command.Command
	follows   uint64
}

func (r *reel) clone() *reel {
	c := *r
	c.feed, c.viewpoint = r.feed.clone(), r.viewpoint.clone()
	return &c
}

func (r *reel) words() int64 {
	return int64(r.viewpoint.words() + r.feed.words() + r.mirror.Words())
}

func (r *reel) take(record journal.Record) error {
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
	}
	return r.viewpoint.take(record, &r.feed)
}

// selfAt converts a time on the server's clock to a View.Self, and timeOf converts back.
func (f *feed) selfAt(t time.Duration) int64 {
	return int64(t.Seconds()*float64(f.game.StepRate()*view.StepUnit) + 0.5)
}

func (f *feed) timeOf(self int64) time.Duration {
	return f.game.StepTime(self/view.StepUnit) + f.game.StepTime(self%view.StepUnit)/view.StepUnit
}

// between returns the view at a moment after the last command's, on the way to the
// next one's if that is known.
func (r *reel) between(self int64, next *view.View) view.View {
	v, rates := r.last.View, r.game.Rates
	passed := float64(self-v.Self) * view.TickUnit / view.StepUnit / float64(rates.StepsPerTick)
	if next != nil {
		passed = float64(self-v.Self) / float64(next.Self-v.Self) * float64(next.Time-v.Time)
	}
	v.Self, v.Time = self, min(v.Time+int64(max(passed, 0)), view.SnapshotTime(rates, v.Snapshot))
	return v
}
