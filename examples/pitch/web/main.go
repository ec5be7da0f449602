//go:build js

// Command web is the pitch as wasm, for the page beside it.
package main

import (
	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/examples/pitch"
)

func main() {
	bridge.Export(pitch.Game, bridge.WithPilot(pitch.Autopilot), bridge.WithExtras(sizes))
}

// sizes is Sizes, in field.js.
func sizes(*foretick.Client[pitch.Input]) any {
	return map[string]any{
		"halfLength": pitch.HalfLength, "halfWidth": pitch.HalfWidth, "halfGoal": pitch.HalfGoal, "corner": pitch.Corner,
		"player": pitch.PlayerRadius, "ball": pitch.BallRadius, "ferry": pitch.FerryHalf, "kickOff": pitch.KickOffSteps,
	}
}
