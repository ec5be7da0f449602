package command_test

import (
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

type Input struct {
	Move int8
	Aim  int8 `net:"hold"`
	Fire bool `net:"press"`
}

// A step lasts 10 ms, and a tick 20 ms.
var rates = clock.Rates{TickRate: 50, StepsPerTick: 2, TicksPerSnapshot: 1}

func newFormat(t *testing.T) *command.Format {
	t.Helper()
	plan, err := schema.NewPlan(reflect.TypeFor[Input](), schema.Input)
	if err != nil {
		t.Fatal(err)
	}
	return command.NewFormat(plan, rates)
}

func newCommand(seq, start, end int64) *command.Command {
	return &command.Command{Seq: seq, Start: start, End: end, Input: []int64{3, 7, 1}}
}

func frame(q *command.ClientQueue, in Input, start, end int64) {
	drawn := view.View{Time: 100 * start, Self: start * view.StepUnit, Snapshot: 1, Parts: snapshot.AllParts}
	q.Frame(unsafe.Pointer(&in), drawn, start, end, 10*time.Millisecond)
}

func packet(q *command.ClientQueue) *bits.Reader {
	var w bits.Writer
	var r bits.Reader
	q.Write(&w, 8000, command.Redundancy{Copies: command.MaxCopies})
	r.Reset(w.AppendTo(nil))
	r.Bool() // The packet is not partial.
	return &r
}

func receive(q *command.ServerQueue, r *bits.Reader, arrived time.Duration) (margin time.Duration) {
	margin, _ = q.Read(r, arrived, func(c *command.Command, late bool) { q.Accept(c, late) })
	return margin
}

func TestInputOfAStep(t *testing.T) {
	format := newFormat(t)
	for _, tc := range []struct {
		name   string
		latest *command.Command
		step   int64
		want   []int64
	}{
		{"the first step has the press", newCommand(1, 4, 6), 4, []int64{3, 7, 1}},
		{"a later step does not", newCommand(1, 4, 6), 5, []int64{3, 7, 0}},
		{"a step with no command keeps only held fields", newCommand(1, 4, 6), 6, []int64{0, 7, 0}},
		{"before any command it is zero", &command.Command{}, 0, []int64{0, 0, 0}},
	} {
		got := []int64{9, 9, 9}
		format.At(tc.latest, tc.step, got)
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
}

func TestLateInput(t *testing.T) {
	const ms = time.Millisecond
	for _, tc := range []struct {
		name    string
		arrived time.Duration // the command's tick is due at 20 ms
		stepRan bool
		want    command.Counts
	}{
		{"in time", 15 * ms, false, command.Counts{Received: 1, Applied: 1}},
		{"late, while its step waits", 50 * ms, false, command.Counts{Received: 1, Applied: 1, Late: 1}},
		{"late, after its step ran", 50 * ms, true, command.Counts{Received: 1, Expired: 1, Late: 1}},
	} {
		format := newFormat(t)
		client, server := command.NewClientQueue(format), command.NewServerQueue(format, 0)
		frame(client, Input{Move: 1}, 0, 1)
		if tc.stepRan {
			server.Take(0)
		}
		margin := receive(server, packet(client), tc.arrived)
		if !tc.stepRan {
			server.Take(0)
		}
		if got := server.Counts(); got != tc.want || margin != 20*ms-tc.arrived {
			t.Errorf("%s: got %+v with a margin of %v, want %+v", tc.name, got, margin, tc.want)
		}
	}
}

func TestTheWaitForLateInputShrinksOnceItsAllowanceIsUsed(t *testing.T) {
	server := command.NewServerQueue(newFormat(t), 0)
	var waits []int64
	for step := range int64(12) {
		due := step
		for server.WaitsForInput(step, due, false) {
			due++
		}
		waits = append(waits, due-step)
		server.Accept(newCommand(step+1, step, step+1), true)
		if server.WaitsForInput(step, step, false) {
			t.Fatalf("step %d waits although its command is there", step)
		}
		server.Take(step)
	}
	if waits[0] != 25 || waits[len(waits)-1] > 8 || slices.Min(waits) != 7 {
		t.Errorf("waited %v steps, want 25 (MaxWait) at first and about 7 (70 ms) at last", waits)
	}
}

func TestAClientThatAlwaysLeavesAGapIsWaitedForWithinLimits(t *testing.T) {
	server := command.NewServerQueue(newFormat(t), 0)
	var waits []int64
	for step := range int64(20) {
		server.AwaitRepeat()
		due := step
		for server.WaitsForInput(step, due, false) {
			due++
		}
		waits = append(waits, due-step)
		server.Accept(newCommand(step+1, step, step+1), true)
		server.Take(step)
	}
	if waits[0] != 80 || slices.Max(waits[2:]) > 25 || waits[len(waits)-1] > 9 {
		t.Errorf("waited %v steps, want 80 (MaxWait and RepeatWait) at first, and about 7 (70 ms) at last", waits)
	}
}

func TestEachCommandRunsOnceDespiteLossAndRepeats(t *testing.T) {
	for name, arrives := range map[string][]bool{
		"no loss":          {true, true, true, true},
		"every other lost": {false, true, false, true},
		"only the last":    {false, false, false, true},
	} {
		format := newFormat(t)
		client, server := command.NewClientQueue(format), command.NewServerQueue(format, 0)
		for step, arrived := range arrives {
			frame(client, Input{Move: int8(step), Fire: step == 2}, int64(step), int64(step+1))
			if r := packet(client); arrived {
				receive(server, r, 0)
			}
		}
		for step := range int64(len(arrives)) {
			if got, want := server.Take(step), client.Latest(step); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: step %d ran %+v, want %+v", name, step, got, want)
			}
		}
		if got := server.Counts(); got != (command.Counts{Received: 4, Applied: 4}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAnAcknowledgedCommandIsNotSentAgain(t *testing.T) {
	client := command.NewClientQueue(newFormat(t))
	frame(client, Input{}, 0, 1)
	packet(client)
	if !packet(client).Bool() {
		t.Error("an unacknowledged command was not repeated")
	}
	client.Acknowledge(1)
	if packet(client).Bool() {
		t.Error("an acknowledged command was repeated")
	}
}

func TestAPressBetweenStepsReachesTheNextStep(t *testing.T) {
	client := command.NewClientQueue(newFormat(t))
	frame(client, Input{Aim: 5, Fire: true}, 0, 0)
	frame(client, Input{Aim: 6}, 0, 2)
	for step, want := range [][]int64{{0, 5, 1}, {0, 6, 0}} {
		if got := client.Latest(int64(step)).Input; !slices.Equal(got, want) {
			t.Errorf("step %d has %v, want %v", step, got, want)
		}
	}
}
