package foretick_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick"
)

// The slips in types and tags are in game_test.go.

func TestACallFromAStepToEitherSideSaysWhatToChange(t *testing.T) {
	for want, slip := range map[string]func(r room, s *seat){
		"Spawn was called from a step, which clients run too, with no server; use Launch": func(r room, _ *seat) { foretick.Spawn(r.Server, nil, Crate{}) },

		"use Owned, Seen or Find":   func(r room, s *seat) { r.live(s) },
		"All was called":            func(r room, _ *seat) { count(foretick.All[Crate](r.Server)) },
		"use SeenSingle":            func(r room, _ *seat) { foretick.Single[Score](r.Server) },
		"use Step.Despawn":          func(r room, _ *seat) { r.Server.Despawn(99) },
		"use Step.Teleport":         func(r room, s *seat) { r.Server.Teleport(s.id) },
		"the call in its Judge":     func(r room, _ *seat) { r.Server.SetOwner(99, nil) },
		"no server; use Emit":       func(r room, _ *seat) { foretick.Announce(r.Server, Shot{}, nil) },
		"pass the Step to Seen":     func(_ room, s *seat) { s.drawn() },
		"use Emit in place of Send": func(_ room, s *seat) { must(t, foretick.Send(s.Client, Crate{})) },
	} {
		var r room
		var s *seat
		r = roomWith(t, acting(func(*Player, Input, *foretick.Step) { slip(r, s) }), foretick.Singleton[Score](), foretick.Event[Shot]())
		s = r.join(steady)
		s.input.Act = 1
		says(t, panicOf(func() { r.Run(time.Second) }), want)
	}
}

func TestAServerCallFromASharedStepSaysWhatToChange(t *testing.T) {
	var r room
	r = emptyRoom(t, foretick.Config{}, foretick.Ownerless(func(*Player, *foretick.Step) { r.Server.Despawn(99) }))
	foretick.Spawn(r.Server, nil, Player{})
	says(t, panicOf(func() { r.Run(time.Second) }), "use Step.Despawn")
}

func TestOnClaimMayUseTheServer(t *testing.T) {
	var crate foretick.ID
	r := roomWith(t, acting(func(_ *Player, _ Input, s *foretick.Step) { s.Claim(crate) }))
	crate = foretick.Spawn(r.Server, nil, Crate{Label: 7})
	r.Server.OnClaim(func(_ *foretick.Peer, id foretick.ID) bool { return foretick.Get[Crate](r.Server, id).Label == 7 })
	r.press(r.join(steady), 1)
	r.until("the crate is taken", time.Second, func() bool { return foretick.Get[Crate](r.Server, crate) == nil })
}

func TestAPeerOfAnotherRoomIsRefused(t *testing.T) {
	here, stranger := newRoom(t), newRoom(t).join(steady).Peer()
	says(t, panicOf(func() { foretick.Spawn(here.Server, stranger, Crate{}) }), "another room", "the Server that it joined")
	says(t, panicOf(func() { here.Server.SetOwner(foretick.Spawn(here.Server, nil, Crate{}), stranger) }), "another room")
}

func TestAdvanceAndFrameDoNotNest(t *testing.T) {
	r := newRoom(t)
	r.Server.OnTick(func(foretick.Tick) { r.Server.Advance(tick) })
	says(t, panicOf(func() { r.Run(time.Second) }), "Advance was called from inside", "from one loop")

	r = newRoom(t)
	s := r.join(steady)
	s.Client.OnSnapshot(func(int64) { s.Client.Frame(ms, Input{}) })
	says(t, panicOf(func() { r.Run(time.Second) }), "Frame was called from inside", "from one loop")
}

func TestAKeptStepIsRefusedByEveryCall(t *testing.T) {
	var kept *foretick.Step
	r := roomWith(t, foretick.Predicted(func(_ *Player, _ Input, s *foretick.Step) { kept = s }), foretick.Event[Shot]())
	r.join(steady)
	for _, slip := range []func(){
		func() { kept.Rand() }, func() { kept.Claim(1) }, kept.Despawn, func() { kept.Teleport(1) },
		func() { foretick.Emit(kept, Shot{}) }, func() { foretick.Launch(kept, Player{}) },
		func() { count(foretick.Seen[Crate](kept)) }, func() { count(foretick.Owned[Player](kept)) },
	} {
		says(t, panicOf(slip), "do not keep it")
	}
}
