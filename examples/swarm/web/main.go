//go:build js

// Command web is the swarm game as wasm, for the page beside it.
package main

import (
	"syscall/js"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/examples/swarm"
)

func main() {
	bridge.Export(swarm.Game, bridge.WithPilot(swarm.Autopilot), bridge.WithExtras(rules))
}

func rules(*foretick.Client[swarm.Input]) any {
	size := js.FuncOf(func(_ js.Value, mass []js.Value) any { return swarm.Size(float32(mass[0].Float())) })
	return map[string]any{"side": swarm.Side, "radius": swarm.Radius, "hysteresis": swarm.Hysteresis, "advantage": swarm.Advantage, "size": size}
}
