//go:build js

// Command web is the tiles game as wasm.
package main

import (
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/internal/tools/testgame/tiles"
)

func main() { bridge.Export(tiles.Game) }
