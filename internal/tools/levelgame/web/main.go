//go:build js

// Command web is the game with levels as wasm.
package main

import (
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/internal/tools/levelgame"
)

func main() { bridge.Export(levelgame.Game) }
