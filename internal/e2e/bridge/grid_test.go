//go:build !js

package bridge_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/internal/tools/chromium"
	"github.com/foretick/foretick/internal/tools/demo/demotest"
	"github.com/foretick/foretick/internal/tools/testgame/tiles"
	"github.com/foretick/foretick/transport"
)

const tilesDir = "../../tools/testgame/tiles/web"

func TestDeclarationsOfGrids(t *testing.T) {
	demotest.Declarations(t, tiles.Game, tilesDir+"/game.d.ts")
}

func TestOnlyAGameWithAGridLinksItsPacking(t *testing.T) {
	for dir, hasGrid := range map[string]bool{pageDir: false, tilesDir: true} {
		build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-dumpdep", "-o", os.DevNull, dir)
		build.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
		symbols, err := build.CombinedOutput()
		check(t, err)
		for _, symbol := range []string{"present.NewMirror", "present.(*Mirror).Sync", "interop.(*gridPacker).CellChanged"} {
			if linked := strings.Contains(string(symbols), "/"+symbol+" -> "); linked != hasGrid {
				t.Errorf("%s links %s: %v", dir, symbol, linked)
			}
		}
	}
}

func TestGridsInChromium(t *testing.T) {
	tab := demotest.NewTab(chromium.Start(t), t)
	tab.Load(servePage(t, tilesDir, func(l transport.Listener) error { return host.Run(t.Context(), tiles.NewRoom, l) }))
	tab.Wait("globalThis.join")
	tab.Run(`globalThis.p = await join(); globalThis.c = p.client; Object.assign(globalThis, c.grids);
		globalThis.show = (v) => JSON.stringify(v, (_, x) => typeof x === "bigint" ? x + "n" : x ?? null)`)
	tab.Wait("c.stats.snapshots > 30 && c.seen.Door.length && Tile.get(1001, 1000) && Voxel.get(9, 2, 5)")
	want(t, tab, "show([Object.keys(c.seen), Tile.size, Voxel.size, Voxel.regionSize])", `[["Digger","Door"],[4096,4096,1],[10,3,6],[8,8,4]]`)
	want(t, tab, "show([Tile.get(1001.9, 1000.5), Tile.get(1000, 1000), Tile.get(0, 0)])", "[7,0,null]")
	want(t, tab, "show([Voxel.get(-0.5, 0, 0), Voxel.get(10, 0, 0), Voxel.get(0, 0, 6), Tile.get(NaN, 1000)])", "[null,null,null,null]")

	// A loop that breaks loses nothing.
	want(t, tab, "(() => { for (const _ of Voxel.changes()) break; return show([[...Voxel.changes()].length, [...Voxel.changes()]]) })()", "[179,[]]")

	// The frame is long enough to hold a step.
	tab.Run(`globalThis.pressed = [p.frame({Paint: 3, Use: true}, performance.now() + 70), [...Voxel.changes()], c.seen.Door[0].Open]`)
	want(t, tab, "show(pressed)", `[[{"x":1000,"y":1000,"z":0,"value":3}],[{"x":9,"y":2,"z":5,"value":{"Lit":true,"Ore":"-3n","Shade":[0.25,1]}}],true]`)
	want(t, tab, "show([Voxel.get(9, 2, 5).Lit, Voxel.get(8, 2, 5).Lit, Object.isFrozen(Voxel.get(0, 0, 0).Shade)])", "[true,false,true]")

	// On a busy machine one input may reach the server too late, so it is repeated.
	tab.Run("p.input = {Paint: 3}; globalThis.before = c.stats.snapshots")
	tab.Wait("c.stats.snapshots > before + 45")

	// What arrives and goes while the page runs no frames is in its next changes.
	tab.Run("p.input = {X: 500}; p.frame(p.input, performance.now()); p.paused = true")
	tab.Wait("Tile.get(1500, 1000) === 0 && Tile.get(1000, 1000) === undefined")
	want(t, tab, "show([p.drawn.get('1000,1000'), p.drawn.get('1500,1000')])", "[3,null]")
	tab.Run("p.paused = false")
	tab.Wait("p.drawn.has('1500,1000') && !p.drawn.has('1000,1000')")
	want(t, tab, "[...p.drawn].every(([at, tile]) => Tile.get(...at.split(',').map(Number)) === tile) && p.drawn.size < 100 * 100", "true")

	tab.Run("p.input = {}")
	tab.Wait("p.drawn.get('1000,1000') === 3")
}
