package predict_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

type (
	Input  struct{ Move int8 }
	Runner struct {
		X, Y float64 `net:"position"`
	}
)

// A client predicts Runner 1, which moves by 1 in each step from X = 0 at step 0.
type client struct {
	*predict.Predictor
	player predict.Player
	kind   *rules.Kind
	inStep func() // if set, runs in Runner 1's step
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newClient() *client {
	c := new(client)
	c.kind = &rules.Kind{
		Plan: must(schema.NewPlan(reflect.TypeFor[Runner](), schema.Predicted)), Priority: 1,
		Copy: func(to, from unsafe.Pointer) { *(*Runner)(to) = *(*Runner)(from) },
		Step: func(state, input unsafe.Pointer, _ any) {
			(*Runner)(state).X += float64((*Input)(input).Move)
			if c.inStep != nil && c.CurrentID() == 1 {
				c.inStep()
			}
		},
	}
	settings := rules.Settings{Rates: clock.Rates{TickRate: 50, StepsPerTick: 1, TicksPerSnapshot: 1}}
	game := must(rules.New("test", settings, must(schema.NewPlan(reflect.TypeFor[Input](), schema.Input)), []*rules.Kind{c.kind}))
	format := command.NewFormat(game.Input, game.Rates)
	scene := view.NewScene(game, game.NewScratch(), nil)
	c.Predictor = predict.ForPlayer(&c.player, format, command.NewClientQueue(format), scene, nil)
	c.reconcile(0, c.server(0), true, false)
	return c
}

// reconcile returns how many steps it ran again. forced replays even if the server agrees.
func (c *client) reconcile(step int64, states []predict.ServerState, corrects, forced bool) (replayed int64, corrected bool) {
	if !c.Compare(step, states, corrects) || !c.Differed() && !forced {
		return 0, false
	}
	end := c.Next
	c.RollBack(states)
	c.RunTo(end)
	return end - step, c.Measure()
}

// server returns the server's states: one Runner for each position, with ids from 1.
func (c *client) server(positions ...float64) (states []predict.ServerState) {
	layout := c.kind.Layouts[schema.Exact]
	for i, x := range positions {
		words := make([]int64, layout.Words)
		layout.Pack(unsafe.Pointer(&Runner{X: x}), words)
		states = append(states, predict.ServerState{ID: uint64(i + 1), Kind: c.kind, Words: words})
	}
	return states
}

func (c *client) run(steps int) {
	for range steps {
		c.Commands.Frame(unsafe.Pointer(&Input{Move: 1}), view.View{}, c.Next, c.Next+1, 20*time.Millisecond)
		c.RunTo(c.Next + 1)
	}
}

func (c *client) x() float64 { return (*Runner)(c.Find(1).State).X }

func TestReconcile(t *testing.T) {
	for name, tc := range map[string]struct {
		server           []float64 // at step 4, when the client has run 10
		corrects, forced bool
		replayed         int64
		corrected        bool
		x                float64
	}{
		"agreement":                       {[]float64{4}, true, false, 0, false, 10},
		"a misprediction":                 {[]float64{7}, true, false, 6, true, 13},
		"a spawn is no misprediction":     {[]float64{4, 0}, true, false, 6, false, 10},
		"a forced replay changes nothing": {[]float64{4}, true, true, 6, false, 10},
		"with reconciliation off":         {[]float64{7}, false, false, 0, false, 10},
	} {
		c := newClient()
		c.run(10)
		replayed, corrected := c.reconcile(4, c.server(tc.server...), tc.corrects, tc.forced)
		if replayed != tc.replayed || corrected != tc.corrected || c.x() != tc.x || c.Next != 10 {
			t.Errorf("%s: it replayed %d steps, corrected %t, and is at %v before step %d", name, replayed, corrected, c.x(), c.Next)
		}
	}
}

func TestACorrectionNamesTheFirstDifference(t *testing.T) {
	c := newClient()
	c.run(10)
	c.reconcile(4, c.server(7), true, false)
	predicted, server := c.Last.Values()
	if got := fmt.Sprintln(c.Last.Step, c.Last.Entity, c.Last.Field, predicted, server, c.Last.Size); got != "4 1 Runner.X 4 7 3\n" {
		t.Error(got)
	}
}

func TestAnOlderStateIsIgnored(t *testing.T) {
	c := newClient()
	c.run(10)
	c.reconcile(6, c.server(6), true, false)
	if _, corrected := c.reconcile(4, c.server(7), true, false); corrected || c.x() != 10 {
		t.Errorf("it is at %v", c.x())
	}
}

func TestAReplayRepeatsLaunchesAndRandomNumbers(t *testing.T) {
	c := newClient()
	var results []uint64
	c.inStep = func() {
		if c.Next >= 4 {
			results = append(results, c.player.Launch(c.kind, unsafe.Pointer(&Runner{})), c.Rand().Uint64())
		}
	}
	c.run(6)
	c.reconcile(4, c.server(7), true, false)
	distinct := slices.Compact(slices.Sorted(slices.Values(results)))
	if len(results) != 8 || !slices.Equal(results[:4], results[4:]) || len(distinct) != 4 || !predict.IsLaunched(results[0]) {
		t.Error(results)
	}
}

func TestAClaimHoldsUntilTheServerRefusesIt(t *testing.T) {
	const pickup = 99
	for _, confirmed := range []bool{true, false} {
		c := newClient()
		var answers []bool
		c.inStep = func() { answers = append(answers, c.player.Claim(pickup)) }
		c.run(2)
		if confirmed {
			c.player.Claims.Confirm(pickup, 0)
		}
		c.player.Claims.Refuse(2)
		if !slices.Equal(answers, []bool{true, false}) || c.player.Claimed(pickup) != confirmed {
			t.Errorf("confirmed %t: the steps got %v, and it is claimed: %t", confirmed, answers, c.player.Claimed(pickup))
		}
	}
}
