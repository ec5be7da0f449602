//go:build !js

package mine_test

import (
	"flag"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/mine"
	"github.com/foretick/foretick/examples/mine/web/site"
	"github.com/foretick/foretick/internal/tools/chromium"
	"github.com/foretick/foretick/internal/tools/demo/demotest"
)

var screenshot = flag.String("screenshot", "", "write a picture of the page to this file")

// helpers are globals for the test's expressions.
const helpers = `
	globalThis.c = demo.client;
	globalThis.me = () => c.seen.Miner.find((m) => m.own);
	globalThis.near = (kind) => c.seen[kind].find(({Pos}) => Math.hypot(Pos.X - me().Pos.X, Pos.Y - me().Pos.Y) < 1.6);
	globalThis.mapMatchesGrid = () => terrain.items.every((item, i) => item === (c.grids.Tile.get(i % 256, i >> 8)?.Item ?? 0));
	new MutationObserver(() => (globalThis.sawBar ||= c.loading && getComputedStyle(loading).display === "grid")).observe(loading, {attributes: true});`

func TestDeclarations(t *testing.T) {
	demotest.Declarations(t, mine.Game, "../../../examples/mine/web/game.d.ts")
}

// heldRoom returns a room whose countdown stands still until a miner has built a wall.
func heldRoom() *foretick.Server {
	srv := mine.NewRoom(0)
	var most uint16
	srv.OnTick(func(foretick.Tick) {
		match := foretick.Single[mine.Match](srv)
		for _, m := range foretick.All[mine.Miner](srv) {
			most = max(most, m.Count)
			if m.Count < most {
				match.Countdown = min(match.Countdown, 30)
			} else if match.Countdown > 0 {
				match.Countdown = 300
			}
		}
	})
	return srv
}

func TestInChromium(t *testing.T) {
	browser := chromium.Start(t)
	tab := demotest.Serve(t, site.Demo, heldRoom).Open(browser, t, "latency=50&autopilot=0")
	tab.Run(helpers)
	tab.Wait("me()?.Rest === 0 && hud.banner.startsWith('Starting in')")
	holdUntil := func(key, condition string) {
		tab.Key(key, true)
		tab.Wait(condition)
		tab.Key(key, false)
	}

	holdUntil("KeyD", "near('Door') && me().Pos.X > c.level.Start.X + 2")
	tab.Tap("KeyE")
	tab.Wait("near('Door').Open")
	holdUntil("KeyW", "me().Pos.Y < c.level.Start.Y - 2")
	tab.Tap("KeyE")
	tab.Wait("near('Chest').Count === 0 && me().Count >= 3")
	holdUntil("Space", "terrain.changed > 0 && me().Bag.includes(4)")
	tab.Tap("KeyB")
	holdUntil("KeyQ", "terrain.changed > 1")

	tab.Wait("c.level.Depth === 1 && hud.banner === 'Depth 1' && c.seen.Match?.Score >= 10")
	tab.Wait("sawBar && terrain.regions >= 9 && mapMatchesGrid()")
}

func TestScreenshot(t *testing.T) {
	if *screenshot == "" {
		t.Skip("give -screenshot FILE")
	}
	newRoom := func() *foretick.Server { return mine.NewRoom(200) }
	tab := demotest.Serve(t, site.Demo, newRoom).Open(chromium.Start(t), t, "latency=50")
	tab.Do(chromedp.EmulateViewport(1440, 900))
	tab.Run(helpers)
	tab.Wait("c.level.Depth === 1")
	tab.Wait("c.shown > 25000")
	tab.Wait("c.seen.Monster.some(({Pos}) => Math.hypot(Pos.X - me().Pos.X, Pos.Y - me().Pos.Y) < 4)")
	tab.Screenshot(*screenshot)
}
