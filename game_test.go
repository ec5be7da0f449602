package foretick_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/foretick/foretick"
)

func refusal(config foretick.Config, kinds ...foretick.Kind) any {
	return panicOf(func() { foretick.NewGame[Input]("test", config, kinds...) })
}

func TestNewGameRefusesABadConfig(t *testing.T) {
	for want, configs := range map[string][]foretick.Config{
		"Config.TickRate":     {{TickRate: 9}, {TickRate: 129}, {TickRate: -1}},
		"Config.StepsPerTick": {{StepsPerTick: 34}, {StepsPerTick: -1}},
		"Config.SnapshotRate": {{SnapshotRate: 20}, {SnapshotRate: 3}, {SnapshotRate: 60}},
		"Config.Delay":        {{Delay: -1}, {Delay: time.Second + 1}, {Delay: time.Second}},
		"Config.MaxRewind":    {{MaxRewind: -1}, {MaxRewind: 2*time.Second + 1}},
	} {
		for _, config := range configs {
			says(t, refusal(config), `game "test"`, want)
		}
	}
}

func TestConfigsAtTheLimitsPlayWithNoCorrection(t *testing.T) {
	for _, tc := range []struct {
		config           foretick.Config
		steps, snapshots int // a second
	}{
		{foretick.Config{}, 120, 30},
		{foretick.Config{TickRate: 10, StepsPerTick: 1, SnapshotRate: 5}, 10, 5},
		{foretick.Config{TickRate: 10, StepsPerTick: 100, MaxRewind: 2 * time.Second}, 1000, 10},
		{foretick.Config{TickRate: 128, Delay: time.Second, MaxRewind: 2 * time.Second}, 128, 128},
		{foretick.Config{TickRate: 125, StepsPerTick: 8, SnapshotRate: 5, MaxRewind: 1}, 1000, 5},
	} {
		t.Run(fmt.Sprint(tc.config), func(t *testing.T) {
			var dt float32
			r := emptyRoom(t, tc.config, foretick.Predicted(func(p *Player, in Input, s *foretick.Step) { dt = s.Dt; walk(p, in, s) }))
			r.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(r.Server, p, Player{}) })
			s := r.join(steady)
			r.Run(5 * time.Second)
			before := s.Client.Stats().Snapshots
			s.input.Move = 1
			r.Run(4 * time.Second)
			near(t, "the distance", s.drawn().X, 4*walkSpeed, 0.7)
			equal(t, "Dt", dt, 1/float32(tc.steps))
			near(t, "snapshots", int(s.Client.Stats().Snapshots-before), 4*tc.snapshots, 1)
			equal(t, "corrections and expired inputs", [2]int64{s.Report().Corrections, s.Report().InputsExpired}, [2]int64{})
		})
	}
}

// Package internal/schema tests each refusal of a tag.
func TestNewGameRefusesAKindAndNamesTheCause(t *testing.T) {
	type (
		Pointer struct{ Bag [2]struct{ Item *int } }
		Slice   struct{ Items []int }
		Map     struct{ Items map[int]int }
		Any     struct{ Item any }
		Text    struct{ Name string }
		Typo    struct {
			X float32 `net:"stpe=1"`
		}
		Big  struct{ Words [136]uint64 }
		Huge struct{ Words [9000]uint64 }
	)
	crate := foretick.Replicated[Crate]()
	for want, kinds := range map[string][]foretick.Kind{
		"Pointer.Bag[0].Item is a ptr":                {foretick.Replicated[Pointer]()},
		"Slice.Items is a slice":                      {foretick.Message[Slice]()},
		"Map.Items is a map":                          {foretick.Event[Map]()},
		"Any.Item is":                                 {foretick.Singleton[Any]()},
		"Text.Name: a string needs":                   {foretick.Message[Text]()},
		`Typo.X: unknown option "stpe"`:               {foretick.Replicated[Typo]()},
		"Input.Aim: option hold belongs on the input": {foretick.Replicated[Input]()},
		"int is not a named struct":                   {foretick.Replicated[int]()},
		"the limit for a Replicated kind is 1080":     {foretick.Replicated[Big]()},
		"Big is too big: it takes up to 1088 bytes":   {foretick.Event[Big]()},
		"Huge is too big":                             {foretick.Message[Huge]()},
		"two kinds are named Crate":                   {crate, crate},
		"a Kind is empty":                             {{}},
		"the priority of foretick_test.Crate is 0":    {crate.Priority(0)},
		"the priority of foretick_test.Crate is NaN":  {crate.Priority(float32(math.NaN()))},
		"the step of foretick_test.Player takes a":    {foretick.Predicted(func(*Player, Glance, *foretick.Step) {})},
	} {
		says(t, refusal(foretick.Config{}, kinds...), want)
	}
	says(t, panicOf(func() { foretick.NewGame[Big]("test", foretick.Config{}) }), "the input Big", "256")
}

func TestAMistakeInAGamePanicsWithWhatToChange(t *testing.T) {
	var kept *foretick.Step
	r := roomWith(t, foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) { kept = s }), foretick.Singleton[Score]())
	s := r.join(steady)
	for want, mistake := range map[string]func(){
		"foretick.Replicated[Rocket]()":      func() { foretick.Spawn(r.Server, nil, Rocket{}) },
		"foretick.Event[Shot]":               func() { foretick.Announce(r.Server, Shot{}, nil) },
		"foretick.Message[Crate]":            func() { must(t, foretick.Send(s.Client, Crate{})) },
		"use foretick.Single":                func() { foretick.Spawn(r.Server, nil, Score{}) },
		"Crate is not a singleton":           func() { foretick.Single[Crate](r.Server) },
		"Score has no position":              func() { count(foretick.Near[Score](s.Client, [3]float32{}, 1)) },
		"after its step function":            func() { kept.Entity() },
		"a bot must return the game's input": func() { foretick.AddBot(r.Server, func(*foretick.Peer) int { return 0 }) },
		"Interest.Radius is -1":              func() { r.Server.SetInterest(foretick.Interest{Radius: -1}) },
		"a radius is NaN":                    func() { s.Peer().SetRadius(math.NaN()) },
	} {
		says(t, panicOf(mistake), want)
	}
}
