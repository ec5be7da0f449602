// Package command carries a player's input from the client's frames to the server's steps.
//
// A [ClientQueue] turns each frame's input into a [Command], keeps it for replays, and
// repeats it until the server acknowledges it. repeats.go decides in which packets, and
// wire.go has the format. A [ServerQueue] is the server's input buffer, which gives each
// step its command once.
//
// Late input is handled in server_queue.go. [ServerQueue.WaitsForInput] delays a player's step
// until its command arrives, for at most [MaxWait], or [MaxGapWait] if later commands show that
// it was lost. After that the step runs with the default input from [Format.At], and
// [ServerQueue.Accept] discards the command if it still arrives.
package command

import (
	"math"
	"time"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

const (
	// MaxFrame is the longest time that one frame's input applies for.
	MaxFrame = 100 * time.Millisecond
	// MaxWait is the longest that the server waits for a step's command.
	MaxWait = 250 * time.Millisecond
	// RepeatWait is how much longer it waits once a partial packet has shown that the
	// command exists. In that time its client hears of the gap, and makes every packet full.
	RepeatWait = 550 * time.Millisecond
	// Horizon is how far ahead of the server a client may play, and how long it
	// keeps commands that are not confirmed.
	Horizon = 4 * time.Second
	// maxPresses is how many frames' presses can wait for a step.
	maxPresses = 4
	// maxSelfLag is how many steps before its command a view may draw the client's own entities.
	maxSelfLag = maxPresses + 2
)

// MaxGapWait returns the longest that the server waits for a lost command. That is MaxWait and
// RepeatWait, unless steps are very short: a snapshot's header has one byte for the steps waited.
func MaxGapWait(rates clock.Rates) time.Duration {
	return min(MaxWait+RepeatWait, rates.StepTime(math.MaxUint8))
}

// A Command is one frame's input, for the steps from Start up to End.
type Command struct {
	Seq        int64 // from 1
	Start, End int64
	View       view.View
	Input      []int64
}

func (c *Command) set(from *Command) {
	c.Seq = from.Seq
	c.Start, c.End = from.Start, from.End
	c.View = from.View
	c.Input = append(c.Input[:0], from.Input...)
}

// A Format describes a game's input, and encodes its commands.
type Format struct {
	Layout *schema.Layout
	rates  clock.Rates
	// maxSteps is the most steps of one command: MaxFrame, with the clock running fast.
	maxSteps    int64
	press, hold []int   // the words with each tag
	zero        []int64 // the words of the zero input
}

// NewFormat returns the format of an input.
func NewFormat(input *schema.Plan, rates clock.Rates) *Format {
	layout := input.Layouts[schema.Public]
	f := &Format{
		Layout: layout, rates: rates, maxSteps: rates.Steps(MaxFrame+MaxFrame/10) + 1,
		press: layout.Tagged("press"), hold: layout.Tagged("hold"), zero: make([]int64, layout.Words),
	}
	layout.Pack(input.New(), f.zero)
	return f
}

// SelfHistory returns how many steps back a step's view may draw its own entity.
func (f *Format) SelfHistory() int64 { return f.maxSteps + maxSelfLag + 2 }

// At sets input to that of a step and returns the step's view. latest is the
// last command that starts at or before the step, or an empty one.
//
// A step that has no command gets the zero input, except that the fields tagged hold keep
// their last values. A press applies only to the first step of its command.
func (f *Format) At(latest *Command, step int64, input []int64) view.View {
	if step >= latest.End {
		copy(input, f.zero)
		for i := 0; i < len(f.hold) && latest.Seq != 0; i++ {
			input[f.hold[i]] = latest.Input[f.hold[i]]
		}
	} else {
		copy(input, latest.Input)
		if step != latest.Start {
			f.Release(input)
		}
	}
	return latest.ViewAt(step)
}

// ViewAt returns the view of a step for which this is the latest command.
func (c *Command) ViewAt(step int64) view.View {
	v := c.View
	if step >= c.End {
		v.Self = step * view.StepUnit
	}
	return v
}

// Stalled reports whether the view may have been drawn earlier than its Self says,
// which can lie only a few steps before the command.
func (c *Command) Stalled() bool { return c.View.Self <= (c.Start-maxSelfLag)*view.StepUnit }

// Possible reports whether a command is within the limits of the wire format.
func (f *Format) Possible(c *Command) bool {
	const farthest = 1 << 50
	lag := c.Start*view.StepUnit - c.View.Self
	return len(c.Input) == f.Layout.Words && c.Start >= -farthest/view.TickUnit && c.Start <= farthest/view.TickUnit &&
		c.End > c.Start && c.End-c.Start <= f.maxSteps && lag >= 0 && lag <= maxSelfLag*view.StepUnit &&
		max(c.View.Time, c.View.Snapshot) <= farthest && min(c.View.Time, c.View.Snapshot) >= -farthest
}

// Release clears the presses of an input.
func (f *Format) Release(input []int64) {
	for _, word := range f.press {
		input[word] = 0
	}
}
