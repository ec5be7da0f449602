//go:build js

// Command web is the squares game as wasm, for the page beside it.
package main

import (
	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/examples/squares"
)

func main() {
	bridge.Export(squares.Game, bridge.WithPilot(squares.Autopilot), bridge.WithExtras(sizes))
}

func sizes(*foretick.Client[squares.Input]) any {
	return map[string]any{
		"width": squares.Width, "height": squares.Height, "square": squares.PlayerSize, "bot": squares.BotRadius,
		"orbitX": squares.OrbitX, "orbitY": squares.OrbitY, "orbit": squares.OrbitRadius,
	}
}
