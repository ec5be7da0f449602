package foretick_test

import (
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

// Package internal/schema tests each refusal of a tag.
func TestNewGameRefusesAKindAndNamesTheCause(t *testing.T) {
	type (
		Glance  struct{ Look bool }
		Pointer struct{ Bag [2]struct{ Item *int } }
		Slice   struct{ Items []int }
		Map     struct{ Items map[int]int }
		Any     struct{ Item any }
		Text    struct{ Name string }
		Typo    struct {
			X float32 `net:"stpe=1"`
		}
		Big   struct{ Words [136]uint64 }
		Bytes struct{ All [64<<10 + 1]uint8 }
		Huge  struct{ Words [9000]uint64 }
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
		"registered as Replicated is 65536":           {foretick.Replicated[Huge]()},
		"Bytes is too big: it has over 65536 values":  {foretick.Singleton[Bytes]()},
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

func TestNewGameRefusesAMisusedSharedKind(t *testing.T) {
	type (
		Lift    struct{ X float32 }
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
		"Player is in a group, so register it with foretick.Member":  {foretick.Group(idle, foretick.Predicted(stand))},
		"Lift is in a group, so register it with foretick.Member":    {foretick.Group(idle, foretick.Ownerless(func(*Lift, *foretick.Step) {}))},
		"register each type once":                                    {foretick.Group(idle, puck), foretick.Group(idle, puck)},
		"Crate.Label: every client that predicts a Crate needs all":  {foretick.Group(idle, foretick.Member[Crate]())},
		"Nowhere.On: option rides needs a position":                  {foretick.Ownerless(func(*Nowhere, *foretick.Step) {})},
		"Fenced.On: a rider's position is sent relative to its base": {foretick.Ownerless(func(*Fenced, *foretick.Step) {})},
		"Astride.Right: option rides is already on Astride.Left":     {foretick.Ownerless(func(*Astride, *foretick.Step) {})},
		"a foretick.ID": {foretick.Ownerless(func(*Narrow, *foretick.Step) {})},
	} {
		says(t, refusal(foretick.Config{}, kinds...), want)
	}
	for want, misuse := range map[string]func(){
		"Group needs a step function and at least one Member": func() { foretick.Group(idle) },
		"Group needs a step function":                         func() { foretick.Group(nil, puck) },
		"groups do not nest":                                  func() { foretick.Group(idle, foretick.Group(idle, puck)) },
	} {
		says(t, panicOf(misuse), want)
	}
}

func TestOptionsOfAGroupHoldForItsMembers(t *testing.T) {
	group := foretick.Group(idle, foretick.Member[Player](), foretick.Member[Puck]())
	says(t, refusal(foretick.Config{}, group.Priority(-1)), "the priority of", "is -1")
	l := newLab(group.AlwaysRelevant())
	l.Server.SetInterest(foretick.Interest{Radius: 1})
	puck := foretick.Spawn(l.Server, nil, Puck{X: 10})
	_, drawn := foretick.Find[Puck](join(t, l, steady).Client, puck)
	equal(t, "the far puck is drawn", drawn, true)
}

func TestABadGridIsRefusedByName(t *testing.T) {
	type Placed struct {
		X, Y float32 `net:"position"`
	}
	type Hidden struct {
		Ore uint8 `net:"secret"`
	}
	for want, grid := range map[string]foretick.Kind{
		"the grid Tile has 0 x 5 cells; each side must be at least 1": foretick.Grid[Tile](0, 5),
		"8193 x 8192 cells, over the limit of 67108864":               foretick.Grid[Tile](8193, 8192),
		"1 x 1 x 2000000 cells, over the limit":                       foretick.Grid3[Tile](1, 1, 2_000_000),
		"a finite cell size above 0":                                  foretick.Grid[Tile](1, 1).Placed(0, [3]float64{}),
		"it must have a named type":                                   foretick.Grid[[2]uint8](1, 1),
		"take the option position off it":                             foretick.Grid[Placed](1, 1),
		"hide regions with FilterGrid":                                foretick.Grid[Hidden](1, 1),
	} {
		says(t, panicOf(func() { foretick.NewGame[Input]("test", foretick.Config{}, grid) }), want)
	}
}
