package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/tools/demo"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/bots"
)

// An example is a game that the commands can run.
type example struct {
	name    string
	newRoom func() *foretick.Server
	lab     func(*labCommand) (fmt.Stringer, error)
	bots    botsFunc
	demo    *demo.Demo
}

// A botsFunc runs the bots command with one game.
type botsFunc func(ctx context.Context, cmd *botsCommand, ticket func(bot int) (string, error)) ([]lab.Report, error)

var examples = []example{squaresExample, arenaExample, pitchExample, swarmExample, mineExample}

func gameNames() string {
	var names []string
	for _, e := range examples {
		names = append(names, e.name)
	}
	return strings.Join(names, ",")
}

// A gameArgument names an example.
type gameArgument struct {
	Game string `arg:"" optional:"" default:"squares" enum:"${games}" help:"One of: ${games}."`
}

func (g gameArgument) example() example {
	return examples[slices.IndexFunc(examples, func(e example) bool { return e.name == g.Game })]
}

func botsOf[I any](game *foretick.Game[I], pilot func(player int) lab.Pilot[I]) botsFunc {
	return func(ctx context.Context, cmd *botsCommand, ticket func(bot int) (string, error)) ([]lab.Report, error) {
		crowd := bots.Crowd[I]{Game: game, Players: cmd.Players, Dial: cmd.dial, Pilot: pilot, Room: cmd.room, Ticket: ticket}
		return crowd.Play(ctx, seconds(cmd.Seconds))
	}
}

// pilots gives an example's Autopilot the type that the lab takes.
func pilots[I any](autopilot func(int) func(*foretick.Client[I], time.Duration) I) func(player int) lab.Pilot[I] {
	return func(player int) lab.Pilot[I] { return autopilot(player) }
}
