package foretick_test

import (
	"math"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
)

// Mistakes in types and tags are in game_test.go.

func TestAMistakeInAGamePanicsWithWhatToChange(t *testing.T) {
	type Rocket struct{}
	var kept *foretick.Step
	l, p := play(t, func(_ *Player, _ Input, s *foretick.Step) { kept = s }, foretick.Singleton[Score]())
	for want, mistake := range map[string]func(){
		"foretick.Replicated[Rocket]()":      func() { foretick.Spawn(l.Server, nil, Rocket{}) },
		"foretick.Event[Shot]":               func() { foretick.Announce(l.Server, Shot{}, nil) },
		"foretick.Message[Crate]":            func() { must(t, foretick.Send(p.Client, Crate{})) },
		"use foretick.Single":                func() { foretick.Spawn(l.Server, nil, Score{}) },
		"Crate is not a singleton":           func() { foretick.Single[Crate](l.Server) },
		"Score has no position":              func() { drain(foretick.Near[Score](p.Client, [3]float32{}, 1)) },
		"after its step function":            func() { kept.Entity() },
		"a bot must return the game's input": func() { foretick.AddBot(l.Server, func(*foretick.Peer) int { return 0 }) },
		"Interest.Radius is -1":              func() { l.Server.SetInterest(foretick.Interest{Radius: -1}) },
		"a radius is NaN":                    func() { p.Peer().SetRadius(math.NaN()) },
	} {
		says(t, panicOf(mistake), want)
	}
}

func TestACallFromAStepToEitherSideSaysWhatToChange(t *testing.T) {
	var srv *foretick.Server
	var client *foretick.Client[Input]
	var own foretick.ID
	for want, mistake := range map[string]func(){
		"Spawn was called from a step, which clients run too, with no server; use Launch": func() { foretick.Spawn(srv, nil, Crate{}) },

		"use Owned, Present, Edit":  func() { foretick.Get[Player](srv, own) },
		"All was called":            func() { drain(foretick.All[Crate](srv)) },
		"use PresentSingle":         func() { foretick.Single[Score](srv) },
		"use Step.Despawn":          func() { srv.Despawn(99) },
		"use Step.Teleport":         func() { srv.Teleport(own) },
		"the call in its Judge":     func() { srv.SetOwner(99, nil) },
		"no server; use Emit":       func() { foretick.Announce(srv, Shot{}, nil) },
		"pass the Step to Seen":     func() { foretick.Find[Player](client, own) },
		"use Emit in place of Send": func() { must(t, foretick.Send(client, Crate{})) },
	} {
		step := func(_ *Player, in Input, _ *foretick.Step) {
			if in.Act {
				mistake()
			}
		}
		l, p := play(t, step, foretick.Singleton[Score](), foretick.Event[Shot]())
		srv, client = l.Server, p.Client
		own, _ = foretick.Self[Player](client)
		p.Pilot = func(*foretick.Client[Input], time.Duration) Input { return Input{Act: true} }
		says(t, panicOf(func() { l.Run(time.Second) }), want)
	}
}

func TestAServerCallFromASharedStepSaysWhatToChange(t *testing.T) {
	var l *lab.Lab[Input]
	l = newLab(foretick.Ownerless(func(*Player, *foretick.Step) { l.Server.Despawn(99) }))
	foretick.Spawn(l.Server, nil, Player{})
	says(t, panicOf(func() { l.Run(time.Second) }), "use Step.Despawn")
}

func TestAPeerOfAnotherRoomIsRefused(t *testing.T) {
	here, _ := play(t, stand)
	_, stranger := play(t, stand)
	says(t, panicOf(func() { foretick.Spawn(here.Server, stranger.Peer(), Crate{}) }), "another room", "the Server that it joined")
	says(t, panicOf(func() { here.Server.SetOwner(foretick.Spawn(here.Server, nil, Crate{}), stranger.Peer()) }), "another room")
}

func TestAdvanceAndFrameDoNotNest(t *testing.T) {
	l := newLab()
	l.Server.OnTick(func(foretick.Tick) { l.Server.Advance(ms) })
	says(t, panicOf(func() { l.Run(time.Second) }), "Advance was called from inside", "from one loop")

	l, p := play(t, stand)
	p.Client.OnSnapshot(func(int64) { p.Client.Frame(ms, Input{}) })
	says(t, panicOf(func() { l.Run(time.Second) }), "Frame was called from inside", "from one loop")
}

func TestAKeptStepIsRefusedByEveryCall(t *testing.T) {
	var kept *foretick.Step
	play(t, func(_ *Player, _ Input, s *foretick.Step) { kept = s }, foretick.Event[Shot]())
	for _, mistake := range []func(){
		func() { kept.Rand() }, func() { kept.Claim(1) }, kept.Despawn, func() { kept.Teleport(1) },
		func() { foretick.Emit(kept, Shot{}) }, func() { foretick.Launch(kept, Player{}) },
		func() { drain(foretick.Seen[Crate](kept)) }, func() { drain(foretick.Owned[Player](kept)) },
	} {
		says(t, panicOf(mistake), "do not keep it")
	}
}

func TestAMisusedStepSaysWhatToChange(t *testing.T) {
	run := func(ofGroup, ofPlayer func(*foretick.Step)) any {
		player := foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) { ofPlayer(s) })
		l := newLab(player, foretick.Replicated[Crate](), foretick.Group(ofGroup, foretick.Member[Puck]()))
		foretick.Spawn(l.Server, nil, Puck{})
		foretick.Spawn(l.Server, foretick.AddBot(l.Server, func(*foretick.Peer) Input { return Input{} }), Player{})
		return panicOf(func() { l.Run(time.Second) })
	}
	for want, step := range map[string]func(*foretick.Step){
		"use Present or Members there":                 func(s *foretick.Step) { drain(foretick.Seen[Puck](s)) },
		"emit an event, and spawn it in its Judge":     func(s *foretick.Step) { foretick.Launch(s, Player{}) },
		"emit an event, and despawn it in its Judge":   func(s *foretick.Step) { s.Claim(1) },
		"despawn a member in its Judge":                func(s *foretick.Step) { s.Despawn() },
		"InputOf must ask for the game's input":        func(s *foretick.Step) { foretick.InputOf[Puck](s, 1) },
		"Player is predicted by its owner alone":       func(s *foretick.Step) { drain(foretick.Present[Player](s)) },
		"Crate is not editable":                        func(s *foretick.Step) { foretick.Edit[Crate](s, 1) },
		"this game has no grid of":                     func(s *foretick.Step) { foretick.Cell[Crate](s, 0, 0) },
		"Player is neither ownerless nor in a group; ": func(s *foretick.Step) { drain(foretick.Members[Player](s)) },
	} {
		says(t, run(step, idle), want)
	}
	for want, step := range map[string]func(*foretick.Step){
		"look at them with Present":     func(s *foretick.Step) { drain(foretick.Members[Puck](s)) },
		"has its input as an argument":  func(s *foretick.Step) { foretick.InputOf[Input](s, 1) },
		"only the server can spawn one": func(s *foretick.Step) { foretick.Launch(s, Puck{}) },
	} {
		says(t, run(idle, step), want)
	}
}
