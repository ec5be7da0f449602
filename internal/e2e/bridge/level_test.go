//go:build !js

package bridge_test

import (
	"fmt"
	"testing"

	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/internal/tools/chromium"
	"github.com/foretick/foretick/internal/tools/demo/demotest"
	"github.com/foretick/foretick/internal/tools/levelgame"
	"github.com/foretick/foretick/transport"
)

const levelPageDir = "../../tools/levelgame/web"

func TestDeclarationsOfALevel(t *testing.T) {
	demotest.Declarations(t, levelgame.Game, levelPageDir+"/game.d.ts")
}

// spoilStore gives each stored level another first byte, which leaves it valid.
const spoilStore = `
	const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
	const store = (await result(indexedDB.open("foretick-levels"))).transaction("levels", "readwrite").objectStore("levels");
	for (const key of await result(store.getAllKeys())) await result(store.put((await result(store.get(key))).fill(9, 0, 1), key));`

func TestLevelsInChromium(t *testing.T) {
	browser := chromium.Start(t)
	url := servePage(t, levelPageDir, func(l transport.Listener) error { return host.Run(t.Context(), levelgame.NewRoom, l) })
	tab := demotest.NewTab(browser, t)
	// awaitLevel checks whether the level was downloaded.
	awaitLevel := func(number int, downloaded bool) {
		t.Helper()
		tab.Wait(fmt.Sprintf("c.level?.Number === %d && !c.loading && c.seen.Walker.some((w) => w.own)", number))
		want(t, tab, fmt.Sprintf("[c.stats.bytesDown - bytes > %d, p.partial > 0, p.mixed].join()", levelgame.NoiseSize), fmt.Sprintf("%t,%[1]t,0", downloaded))
		tab.Run("bytes = c.stats.bytesDown; p.partial = 0")
	}
	reload := func(settings string) {
		tab.Load(url)
		tab.Wait("globalThis.join")
		tab.Run("globalThis.p = await join(" + settings + "); globalThis.c = p.client; globalThis.bytes = 0")
	}

	reload("{}")
	awaitLevel(1, true)
	want(t, tab, "[c.level.Noise.constructor.name, c.level.Noise.length, c.level.Heights.constructor.name, c.level.Heights]", "Uint8Array,200000,Float32Array,0.5,-2")
	want(t, tab, "JSON.stringify(c.level.Walls)", `[{"Solid":true,"From":[-3,4],"Keys":[7]}]`)
	tab.Run(`c.send("Go", {Number: 2})`)
	awaitLevel(2, true)
	tab.Run(`c.send("Go", {Number: 1})`)
	awaitLevel(1, false)
	want(t, tab, "p.levels", "Zoë 1,Zoë 2,Zoë 1")

	reload("{}")
	awaitLevel(1, false)
	reload("{storeLevels: false}")
	awaitLevel(1, true)
	tab.Run(spoilStore)
	reload("{}")
	awaitLevel(1, true)
	reload("{}")
	awaitLevel(1, false)

	tab.OnLoad(`indexedDB.open = () => { throw new DOMException("denied", "SecurityError") }`)
	reload("{}")
	awaitLevel(1, true)
}
