//go:build !js

package bridge_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge/page"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/internal/tools/chromium"
	"github.com/foretick/foretick/internal/tools/demo/demotest"
	"github.com/foretick/foretick/internal/tools/testgame"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

const pageDir = "../../tools/testgame/web"

func TestDeclarations(t *testing.T) { demotest.Declarations(t, testgame.Game, pageDir+"/game.d.ts") }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs the test game as an outside user would, and returns its page's URL.
func serve(t testing.TB, motes int) string {
	t.Helper()
	return serveWith(t, func(l transport.Listener) error {
		return host.Run(t.Context(), func() *foretick.Server { return testgame.NewRoom(motes) }, l)
	})
}

// serveWith serves the page, and has run serve its players until the test ends.
func serveWith(t testing.TB, run func(transport.Listener) error) string {
	t.Helper()
	return servePage(t, pageDir, run)
}

func servePage(t testing.TB, dir string, run func(transport.Listener) error) string {
	t.Helper()
	program, err := page.Build(t.Context(), dir, nil)
	check(t, err)
	listener, err := web.Listen(web.Config{})
	check(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", page.Handler(os.DirFS(dir), program))
	mux.Handle("/play", listener)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Only an isolated page gets a clock fine enough to time one frame.
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	stopped := make(chan error)
	go func() { stopped <- run(listener) }()
	t.Cleanup(func() { check(t, <-stopped) })
	return server.URL
}

// join opens a tab whose global p is a player, and c its client.
func join(browser context.Context, t testing.TB, url, settings string) *demotest.Tab {
	t.Helper()
	tab := demotest.NewTab(browser, t)
	tab.Load(url)
	tab.Wait("globalThis.join")
	tab.Run("globalThis.p = await join(" + settings + "); globalThis.c = p.client; globalThis.me = () => c.seen.Ship.find((s) => s.own)")
	tab.Wait("c.playing && me()")
	return tab
}

func want(t *testing.T, tab *demotest.Tab, expression, text string) {
	t.Helper()
	caught := "(async () => { try { return String(await (" + expression + ")) } catch (e) { return String(e) } })()"
	if got := demotest.Eval[string](tab, caught); !strings.Contains(got, text) {
		t.Errorf("%s\n got %s\nwant %s", expression, got, text)
	}
}

func TestInChromium(t *testing.T) {
	browser, url := chromium.Start(t), serve(t, 3)
	for name, test := range map[string]func(*testing.T, *demotest.Tab){
		"picture": testPicture, "values": testValues, "events": testEvents, "mistakes": testMistakes, "endings": testEndings,
		"hidden tab": func(t *testing.T, tab *demotest.Tab) { testHiddenTab(browser, t, tab) },
	} {
		t.Run(name, func(t *testing.T) {
			test(t, join(browser, t, url, `{raw: true, join: ["Hello", {Name: "Zoë"}], link: {rtt: 60}}`))
		})
	}
}

// A breaker fails the next connection that is read once it is tripped.
type breaker struct {
	transport.Listener
	tripped  atomic.Bool
	accepted atomic.Int32
}

type breakable struct {
	transport.Conn
	*breaker
}

func (b *breaker) Accept() transport.Conn {
	conn := b.Listener.Accept()
	if conn == nil {
		return nil
	}
	b.accepted.Add(1)
	return breakable{conn, b}
}

func (c breakable) Close(reason string) { c.Conn.Close(reason) }

func (c breakable) Receive() ([]byte, time.Duration, error) {
	if c.tripped.Swap(false) {
		return nil, 0, io.ErrUnexpectedEOF
	}
	return c.Conn.Receive()
}

func TestAPageKeepsItsPlayerWhenItsConnectionBreaks(t *testing.T) {
	browser, b := chromium.Start(t), new(breaker)
	url := serveWith(t, func(l transport.Listener) error {
		b.Listener = l
		return host.Run(t.Context(), func() *foretick.Server { return testgame.NewRoom(1) }, b)
	})
	tab := join(browser, t, url, `{link: {rtt: 60}}`)
	tab.Run("globalThis.ship = me().id; globalThis.before = c.stats.snapshots")
	b.tripped.Store(true)
	tab.Wait("c.stats.snapshots > before + 60")
	want(t, tab, "[c.playing, me().id === ship, c.seen.Ship.length, c.stats.roundTrip > 55]", "true,true,1,true")
	if n := b.accepted.Load(); n < 2 {
		t.Errorf("the server took %d connections, so none broke", n)
	}
}

func testPicture(t *testing.T, tab *demotest.Tab) {
	tab.Run(`globalThis.q = await join({join: ["Hello", {Name: "other"}]}); q.input.Aim = 2.5`)
	tab.Wait("c.seen.Ship.some((s) => s.Name === 'other' && s.Aim === 2.5) && c.seen.Board?.Tick > 0")
	want(t, tab, "c.seen.Ship.filter((s) => s.own || s.Aim === 2.5).map((s) => [s.Name, s.own])", "Zoë,true,other,false")
	want(t, tab, "c.seen.Mote.map((m) => Math.hypot(m.Pos[0], m.Pos[1]).toFixed())", "9,9,9")
	want(t, tab, "[c.raw.Mote.length, q.client.raw.Mote.length, c.raw.Board.Tick >= c.seen.Board.Tick]", "3,0,true")
	want(t, tab, "[c.id !== q.client.id, c.stats.roundTrip > 55, c.stats.bytesDown > 0, c.shown > 0]", "true,true,true,true")

	tab.Run("globalThis.kept = c.seen.Mote[0].Pos; p.input.Move = 1")
	tab.Wait("me().X > c.raw.Ship.find((s) => s.own).X + 0.03")
	want(t, tab, "kept === c.seen.Mote[0].Pos", "true")
	tab.Run("c.options.noPrediction = true")
	tab.Frames(2)
	want(t, tab, "me().X === c.raw.Ship.find((s) => s.own).X", "true")

	tab.Run("q.client.close()")
	tab.Wait("c.seen.Ship.length === 1")
}

func testValues(t *testing.T, tab *demotest.Tab) {
	tab.Run(`globalThis.show = (v) => JSON.stringify(v, (_, x) => typeof x === "bigint" ? x + "n" : x)`)
	tab.Run(`globalThis.full = {Bool: true, I64: -(2n ** 63n), I8: -128, U8: 255, I16: -32768, U16: 65535, I32: -(2 ** 31), U32: 2 ** 32 - 1,
		U64: 2n ** 64n - 1n, Int: -(2 ** 53) + 1, Uint: 2 ** 53 - 1, F32: 0.5, Text: "a€😀", F64: Math.PI, ID: 2 ** 52 + 5, _: 0,
		Nested: [{Tag: "", Grid: [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]]}, {Tag: "four", Grid: [[0, 0, 0, 0, 0], [-1, -2, -3, -4, -5]]}]}`)
	want(t, tab, "p.echo(full).then(show)", demotest.Eval[string](tab, "show(full)"))
	want(t, tab, "p.echo({}).then((s) => show([s.Bool, s.I64, s.Text, s.Nested[1].Grid[1]]))", `[false,"0n","",[0,0,0,0,0]]`)
	want(t, tab, "p.echo({U32: 1.6}).then((s) => s.U32)", "2")
	for field, value := range map[string]string{"I8": "-200", "U8": "300", "U16": "-1", "I32": "NaN", "U64": "-1"} {
		want(t, tab, fmt.Sprintf("p.echo({%s: %s})", field, value), fmt.Sprintf("Sampler.%s is %s, which does not fit", field, value))
	}
}

func testEvents(t *testing.T, tab *demotest.Tab) {
	// A handler may call back into Go, and may throw, and the rest still get their mail.
	tab.Run(`c.onMessage("Count", () => c.send("Hello", {Name: "again"}));
		let once = true; c.onEvent("Beat", () => { if (once) { once = false; throw new Error("oops") } });
		while (!uncaught.length) await new Promise(requestAnimationFrame); uncaught.length = 0`)
	tab.Run(`c.onEvent("Fired", (f, o) => { if (o.status === "confirmed") globalThis.rocket = f.Rocket }); p.input = {Aim: 1, Fire: true}`)
	tab.Wait("p.shots.length === 2")
	want(t, tab, "[Number.isSafeInteger(rocket), c.seen.Rocket.some((r) => r.id === rocket && r.own)]", "true,true")
	tab.Run("p.input = {Aim: -1, Fire: true}")
	tab.Wait("p.shots.length === 4")
	want(t, tab, "p.shots", "foreseen 1,confirmed 1,foreseen -1,cancelled -1")
	wantNoGaps(t, tab)
}

func wantNoGaps(t *testing.T, tab *demotest.Tab) {
	t.Helper()
	for _, mail := range []string{"beats", "counts"} {
		ticks := demotest.Eval[[]int](tab, "p.heard."+mail)
		if len(ticks) == 0 || !slices.IsSorted(ticks) || len(slices.Compact(slices.Clone(ticks))) != len(ticks) || ticks[len(ticks)-1]-ticks[0] != len(ticks)-1 {
			t.Errorf("the %s did not each come once, in order: %v", mail, ticks)
		}
	}
}

func testMistakes(t *testing.T, tab *demotest.Tab) {
	for call, text := range map[string]string{
		`c.send("Beat")`:                             "Beat is not one of the game's messages",
		`c.onEvent("Nothing", () => {})`:             "Nothing is not one of the game's events",
		`c.send("Sampler", {Text: "ééééé"})`:         "Sampler.Text is over its maxlen of 8 bytes",
		`c.send("Sampler", {Nested: [1, 2, 3]})`:     "Sampler.Nested has room for 2 elements",
		`c.setLink({loss: 5})`:                       "Loss must be a share from 0 to 1",
		`c.setTrace(new ArrayBuffer(3))`:             "not from Trace.MarshalBinary",
		`join({transport: "pigeon"})`:                `unknown transport "pigeon"`,
		`join({ticket: {token: "x"}})`:               "must be strings",
		`join({ticket: "x".repeat(1025)})`:           "over the limit of 1024",
		`join({room: "é".repeat(33)})`:               "over the limit of 64",
		`join({wasm: "/foretick/no.wasm"})`:          "no.wasm",
		`join({join: ["Beat", {}]})`:                 "Beat is not one of the game's messages",
		`join({}).then((q) => q.client.setLink({}))`: "pass connect a link",
	} {
		want(t, tab, call, text)
	}
	tab.Run("c.frame({Move: NaN, Aim: 'x'}, NaN); c.options.delay = NaN; globalThis.before = c.shown")
	tab.Wait("c.playing && c.shown > before + 100 && Number.isFinite(me().X)")
}

func testEndings(t *testing.T, tab *demotest.Tab) {
	tab.Run(`globalThis.ends = []; c.onEnd((e) => ends.push(e.cause + ": " + e.reason)); c.send("Kick", {Reason: "<b>bye</b>"})`)
	tab.Wait("c.ending")
	want(t, tab, "[c.seen.Board.Tick, p.heard.beats.at(-1), p.heard.counts.at(-1), c.ending.delivered]", "-1,-1,-1,true")
	tab.Run("c.frame({}); c.close()")
	want(t, tab, "ends + '|' + c.playing", "server: <b>bye</b>|false")
	want(t, tab, `c.send("Hello")`, "the connection has ended")
	want(t, tab, `join({}).then((q) => (q.client.close(), q.client.ending.cause))`, "left")

	// The server echoes a message that is sent just before leaving, over a lossy link.
	tab.Run(`globalThis.q = await join({link: {rtt: 80, loss: 0.3}})`)
	tab.Wait("q.client.playing")
	tab.Run(`q.echo({U8: 7}).then((s) => (globalThis.echoed = s.U8)); q.client.close()`)
	tab.Wait("q.client.ending")
	want(t, tab, "[q.client.ending.cause, q.client.ending.delivered, globalThis.echoed]", "left,true,7")
}

func testHiddenTab(browser context.Context, t *testing.T, tab *demotest.Tab) {
	tab.Run("p.input = {Move: 1, Aim: 3}")
	tab.Wait("me().X > 0")
	demotest.NewTab(browser, t)
	tab.Wait("document.hidden")
	hear := func(ticks int) {
		tab.Wait(fmt.Sprintf("p.heard.beats.length > %d", ticks+demotest.Eval[int](tab, "p.heard.beats.length")))
	}
	hear(20)
	tab.Run("globalThis.before = {x: me().X, frames: p.costs.length}")
	hear(45)
	want(t, tab, "[p.costs.length - before.frames, me().X - before.x, c.raw.Ship.find((s) => s.own).Aim]", "0,0,3")

	// Back in front, its first frame is as fresh as any, and its input counts.
	tab.Run(`requestAnimationFrame(() => (globalThis.behind = c.raw.Board.Tick - c.seen.Board.Tick))`)
	tab.Front()
	tab.Wait("c.raw.Ship.find((s) => s.own).X > before.x")
	if behind := demotest.Eval[int](tab, "behind"); behind > 15 {
		t.Errorf("the first picture was %d ticks behind the newest snapshot", behind)
	}
	wantNoGaps(t, tab)
}

// BenchmarkFrame times client.frame inside real animation frames: the crossing,
// decoding snapshots, prediction, sending, and filling the page's objects. The
// last figure is the CPU time of all the page's scripts, which a busy machine
// inflates less.
func BenchmarkFrame(b *testing.B) {
	for _, motes := range []int{100, 1000} {
		b.Run(fmt.Sprint(motes, " moving entities"), func(b *testing.B) {
			tab := join(chromium.Start(b), b, serve(b, motes), "{}")
			tab.Wait(fmt.Sprint("c.seen.Mote.length === ", motes))
			tab.Run("p.input.Move = 1")
			tab.Frames(180) // until the browser has optimized the wasm
			tab.Run("p.costs.length = 0")
			_, err := chromedp.Call(tab.Context, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
			check(b, err)
			for b.Loop() {
				tab.Frames(60)
			}
			b.ReportMetric(0, "ns/op")
			costs := slices.Sorted(slices.Values(demotest.Eval[[]float64](tab, "p.costs")))
			b.ReportMetric(costs[len(costs)/2], "median-ms")
			b.ReportMetric(demotest.Eval[float64](tab, "p.costs.reduce((a, b) => a + b) / p.costs.length"), "mean-ms")
			result, err := chromedp.Call(tab.Context, performance.GetMetrics, struct{}{})
			check(b, err)
			for _, metric := range result.Metrics {
				if metric.Name == "ScriptDuration" {
					b.ReportMetric(1000*metric.Value/float64(len(costs)), "script-cpu-ms")
				}
			}
		})
	}
}

func TestALargeValueKeepsUpInThePage(t *testing.T) {
	tab := join(chromium.Start(t), t, serve(t, 0), "{}")
	for _, second := range []string{"2", "3"} {
		tab.Wait("c.seen.Stash?.Slots[1999] >= " + second)
		want(t, tab, "[c.seen.Stash.Slots.length, c.seen.Stash.Tick - c.seen.Board.Tick, c.seen.Stash.Slots[1999] - Math.floor(c.seen.Board.Tick / 30)]", "2000,0,0")
	}
}
