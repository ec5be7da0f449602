//go:build js

// Command web is the mine as wasm, for the page beside it.
package main

import (
	"syscall/js"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge"
	"github.com/foretick/foretick/examples/mine"
)

func main() {
	bridge.Export(mine.Game, bridge.WithPilot(mine.Autopilot), bridge.WithExtras(rules))
}

func rules(c *foretick.Client[mine.Input]) any {
	target := js.FuncOf(func(js.Value, []js.Value) any {
		_, self := foretick.Self[mine.Miner](c)
		x, y := self.Target(c)
		return []any{x, y}
	})
	var worth []any
	for _, score := range mine.Worth {
		worth = append(worth, score)
	}
	return map[string]any{"worth": worth, "target": target}
}
