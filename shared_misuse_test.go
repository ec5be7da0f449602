package foretick_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick"
)

func TestNewGameRefusesAMisusedSharedKind(t *testing.T) {
	type (
		Nowhere struct {
			On foretick.ID `net:"rides"`
		}
		Fenced struct {
			X, Y float32     `net:"position,min=0,max=9"`
			On   foretick.ID `net:"rides"`
		}
		Astride struct {
			X, Y        float32     `net:"position"`
			Left, Right foretick.ID `net:"rides"`
		}
		Narrow struct {
			On int32 `net:"rides"`
		}
	)
	puck := foretick.Member[Puck]()
	for want, kinds := range map[string][]foretick.Kind{
		"Puck is in no group; pass it to foretick.Group":             {puck},
		"Player is in a group, so register it with foretick.Member":  {foretick.Group(skate, foretick.Predicted(walk))},
		"Lift is in a group, so register it with foretick.Member":    {foretick.Group(skate, foretick.Ownerless(slide))},
		"register each type once":                                    {foretick.Group(skate, puck), foretick.Group(skate, puck)},
		"Crate.Label: every client that predicts a Crate needs all":  {foretick.Group(skate, foretick.Member[Crate]())},
		"Nowhere.On: option rides needs a position":                  {foretick.Ownerless(func(*Nowhere, *foretick.Step) {})},
		"Fenced.On: a rider's position is sent relative to its base": {foretick.Ownerless(func(*Fenced, *foretick.Step) {})},
		"Astride.Right: option rides is already on Astride.Left":     {foretick.Ownerless(func(*Astride, *foretick.Step) {})},
		"a foretick.ID": {foretick.Ownerless(func(*Narrow, *foretick.Step) {})},
	} {
		says(t, refusal(foretick.Config{}, kinds...), want)
	}
	for want, misuse := range map[string]func(){
		"Group needs a step function and at least one Member": func() { foretick.Group(skate) },
		"Group needs a step function":                         func() { foretick.Group(nil, puck) },
		"groups do not nest":                                  func() { foretick.Group(skate, foretick.Group(skate, puck)) },
	} {
		says(t, panicOf(misuse), want)
	}
}

func TestOptionsOfAGroupHoldForItsMembers(t *testing.T) {
	group := foretick.Group(skate, foretick.Member[Skater](), foretick.Member[Puck]())
	says(t, refusal(foretick.Config{}, group.Priority(-1)), "the priority of", "is -1")
	r := emptyRoom(t, foretick.Config{}, group.AlwaysRelevant())
	r.Server.SetInterest(foretick.Interest{Radius: 1})
	puck := foretick.Spawn(r.Server, nil, Puck{X: 10})
	equal(t, "the far puck is drawn", shows[Puck](r.watch(steady).Client, puck), true)
}

func TestAMisusedStepSaysWhatToChange(t *testing.T) {
	nothing := func(*foretick.Step) {}
	run := func(ofGroup, ofPlayer func(*foretick.Step)) any {
		player := foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) { ofPlayer(s) })
		r := newRink(t, ofGroup, player, foretick.Replicated[Crate]())
		foretick.Spawn(r.Server, foretick.AddBot(r.Server, func(*foretick.Peer) Input { return Input{} }), Player{})
		return panicOf(func() { r.Run(time.Second) })
	}
	for want, step := range map[string]func(*foretick.Step){
		"use Present or Members there":                 func(s *foretick.Step) { count(foretick.Seen[Puck](s)) },
		"emit an event, and spawn it in its Judge":     func(s *foretick.Step) { foretick.Launch(s, Player{}) },
		"emit an event, and despawn it in its Judge":   func(s *foretick.Step) { s.Claim(1) },
		"despawn a member in its Judge":                func(s *foretick.Step) { s.Despawn() },
		"InputOf must ask for the game's input":        func(s *foretick.Step) { foretick.InputOf[Puck](s, 1) },
		"Crate is neither ownerless nor in a group":    func(s *foretick.Step) { count(foretick.Present[Crate](s)) },
		"Player is neither ownerless nor in a group; ": func(s *foretick.Step) { count(foretick.Members[Player](s)) },
	} {
		says(t, run(step, nothing), want)
	}
	for want, step := range map[string]func(*foretick.Step){
		"look at them with Present":     func(s *foretick.Step) { count(foretick.Members[Puck](s)) },
		"has its input as an argument":  func(s *foretick.Step) { foretick.InputOf[Input](s, 1) },
		"only the server can spawn one": func(s *foretick.Step) { foretick.Launch(s, Puck{}) },
	} {
		says(t, run(nothing, step), want)
	}
}
