//go:build js

// Command web is the arena as wasm, for the page beside it.
package main

import (
	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/examples/arena"
	"github.com/foretick/foretick/hit"
)

func main() {
	bridge.Export(arena.Game, bridge.WithPilot(arena.Autopilot), bridge.WithExtras(facts))
}

// facts is what the page needs to draw the game: Facts, in facts.js.
func facts(*foretick.Client[arena.Input]) any {
	var blocks, pads []any
	for _, b := range arena.Courtyard.Blocks {
		blocks = append(blocks, map[string]any{"min": array(b.Min), "max": array(b.Max), "rise": array(b.Rise)})
	}
	for _, pad := range arena.Courtyard.Pads {
		pads = append(pads, array(pad))
	}
	return map[string]any{
		"blocks": blocks, "pads": pads, "halfSide": arena.HalfSide, "killsToWin": arena.KillsToWin, "maxHealth": arena.MaxHealth,
		"head": arena.HeadRadius, "depth": arena.BodyDepth, "width": arena.BodyWidth,
		"standingEye": arena.Stance{}.EyeHeight(), "crouchingEye": arena.Stance{Duck: 1}.EyeHeight(),
	}
}

func array(v hit.Vec3) []any { return []any{v[0], v[1], v[2]} }
