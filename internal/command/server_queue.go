package command

import (
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// freeWait is a wait too short to be of use to a lag switch. It costs no
	// allowance, so ordinary jitter is still waited for after the allowance is used up.
	freeWait = 70 * time.Millisecond
	// maxAllowance is how much waiting beyond freeWait a client can save up. It
	// earns one step of waiting in every refillSteps steps.
	maxAllowance = time.Second
	refillSteps  = 20
)

// Counts says what became of a client's commands.
type Counts struct {
	Received int64 // all up to the newest, including any that were lost
	Applied  int64
	Expired  int64 // never arrived, or came after their first step had run without them
	Late     int64 // came after their tick was due
	Queued   int64
}

// All returns the counts in their order on the wire.
func (c *Counts) All() [5]*int64 {
	return [...]*int64{&c.Received, &c.Applied, &c.Expired, &c.Late, &c.Queued}
}

// A ServerQueue is the server's input buffer for one client. It holds commands until
// their steps are due, and decides what happens when input is late.
type ServerQueue struct {
	format    *Format
	coder     coder
	queued    queue
	current   Command // the latest that has started
	parsed    Command // scratch memory for Read
	counts    Counts
	active    bool
	hasGap    bool  // commands are missing that a full packet will repeat
	newest    int64 // the Seq of the newest command received
	first     int64 // the step at which its client joined
	end       int64 // the step after the newest command received
	next      int64 // the first step that has not run
	allowance int64 // the saved-up waiting time, in steps times refillSteps
	// gapAllowance is spent first while there is a gap, so that a client has as much
	// left for late input as if all its packets had been full.
	gapAllowance int64

	freeWait, maxWait, horizon int64 // freeWait, and MaxWait and Horizon of command.go, in steps
	maxGapWait                 int64 // replaces maxWait while there is a gap
	maxAllowance               int64 // in the unit of allowance
}

// NewServerQueue returns an empty queue, for the steps from first on.
func NewServerQueue(format *Format, first int64) *ServerQueue {
	rates := format.rates
	q := &ServerQueue{
		format: format, coder: newCoder(format), first: first, next: first, parsed: Command{Input: make([]int64, format.Layout.Words)},
		maxWait: int64(MaxWait) * rates.StepRate() / int64(time.Second), freeWait: rates.Steps(freeWait),
		maxAllowance: rates.Steps(maxAllowance) * refillSteps, horizon: rates.Steps(Horizon),
	}
	q.allowance = q.maxAllowance
	q.gapAllowance = q.maxAllowance
	q.maxGapWait = int64(MaxGapWait(rates)) * rates.StepRate() / int64(time.Second)
	return q
}

// SkipTo says that the steps before the given one will never run.
func (q *ServerQueue) SkipTo(step int64) { q.next = step }

// Newest returns the Seq of the newest command.
func (q *ServerQueue) Newest() int64 { return q.newest }

// Counts returns the counts so far.
func (q *ServerQueue) Counts() Counts {
	counts := q.counts
	counts.Queued = int64(q.queued.len)
	return counts
}

// LeavesGap reads whether a packet is partial, and reports whether commands are missing
// before its first. Its commands must then be ignored, and otherwise be given to Read.
func (q *ServerQueue) LeavesGap(r *bits.Reader) bool {
	partial := r.Bool()
	ahead := *r
	return partial && ahead.Bool() && snapshot.Expand(ahead.Read(seqBits), seqBits, q.newest) > q.newest+1
}

// AwaitRepeat lets steps wait for RepeatWait longer, and on the gap's own allowance, until
// the next command is accepted. It reports whether that is a change.
func (q *ServerQueue) AwaitRepeat() bool {
	changed := !q.hasGap
	q.hasGap = true
	return changed
}

// Read decodes the commands of a packet that arrived at the given time, and passes each
// new one to take, which must Accept it. A command is late if its tick was already due.
// margin is how early the first new command arrived, and is negative if that was late.
func (q *ServerQueue) Read(r *bits.Reader, arrived time.Duration, take func(c *Command, late bool)) (margin time.Duration, hasNew bool) {
	rates, c := q.format.rates, &q.parsed
	present := rates.TickAt(arrived) * rates.StepsPerTick
	c.Seq, c.Start = q.newest, present
	for first := true; r.Bool(); first = false {
		if first {
			q.coder.readFirst(r, c)
		} else {
			q.coder.readNext(r, c)
		}
		if r.Failed() {
			break
		}
		if c.Seq <= q.newest || c.Start < q.end {
			continue
		}
		early := rates.Deadline(c.Start) - arrived
		if !hasNew {
			margin, hasNew = early, true
		}
		if c.Start <= present+q.horizon {
			take(c, early < 0)
		}
	}
	return margin, hasNew
}

// Accept queues a command and returns the queued copy. A late command is still used if
// its first step has not run. Otherwise it has expired, and Accept returns nil.
func (q *ServerQueue) Accept(c *Command, late bool) *Command {
	// A client repeats a command for as long as it can be used, so any that it
	// has skipped are lost. Each needs a step, which bounds their count whatever Seq claims.
	skipped := max(0, min(c.Seq-q.newest-1, c.Start-max(q.end, q.first-q.horizon)))
	q.counts.Expired += skipped
	q.counts.Received += skipped + 1
	q.newest = c.Seq
	q.end = c.End
	q.active = true
	q.hasGap = false
	if late {
		q.counts.Late++
	}
	if c.Start < q.next {
		q.counts.Expired++
		return nil
	}
	q.queued.push(c)
	return q.queued.at(q.queued.len - 1)
}

// WaitsForInput reports whether a step should wait because its command is late. due is the step
// that the server has reached. catchingUp says that the player has already run a
// step during due. Call it once per attempt to run a step: it also refills and spends the
// allowance, and drops the commands that have expired.
func (q *ServerQueue) WaitsForInput(step, due int64, catchingUp bool) bool {
	if !catchingUp {
		q.allowance = min(q.allowance+1, q.maxAllowance)
		q.gapAllowance = min(q.gapAllowance+1, q.maxAllowance)
	}
	q.expire(step)
	return step >= q.current.End && q.queued.len == 0 && q.mayWait(due-step, catchingUp)
}

// mayWait reports whether a player that is the given steps behind may wait longer, and
// charges the wait to one of its allowances.
func (q *ServerQueue) mayWait(behind int64, catchingUp bool) bool {
	switch {
	case q.hasGap && behind >= q.freeWait && behind < q.maxGapWait && q.gapAllowance >= refillSteps:
		q.gapAllowance -= refillSteps
	case behind >= q.maxWait:
		return false
	case behind < q.freeWait || q.counts.Received == 0:
		return true
	case q.allowance < refillSteps:
		return false
	case !catchingUp:
		q.allowance -= refillSteps
	}
	return true
}

// expire drops the queued commands whose first step is before the given one.
func (q *ServerQueue) expire(step int64) {
	for q.queued.len > 0 && q.queued.at(0).Start < step {
		q.counts.Expired++
		q.queued.pop()
	}
}

// Take marks a step as run, and returns the latest command that starts at or before it.
func (q *ServerQueue) Take(step int64) *Command {
	q.expire(step)
	if step >= q.current.End && q.queued.len == 0 {
		q.active = false
	} else if step >= q.current.End && q.queued.at(0).Start == step {
		q.current.set(q.queued.at(0))
		q.queued.pop()
		q.counts.Applied++
	}
	q.next = step + 1
	return &q.current
}

// Active reports whether a command has come since a step last went without one.
// Other players need not wait for an inactive client.
func (q *ServerQueue) Active() bool { return q.active }
