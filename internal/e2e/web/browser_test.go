//go:build !js

package web_test

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"go.uber.org/goleak"

	"github.com/foretick/foretick/internal/tools/chromium"
	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestWasmBuildLeavesOutHeavyPackages(t *testing.T) {
	deps := strings.Fields(chromium.Go(t, "list", "-deps", "../../../transport/web"))
	for _, heavy := range []string{"net", "net/http", "crypto/tls", "encoding/json"} {
		if slices.Contains(deps, heavy) {
			t.Errorf("the js build imports %s", heavy)
		}
	}
}

// A browser is one Chromium tab that runs testdata/echo.
type browser struct {
	tab  context.Context
	echo http.Handler
}

// open loads the page from s under the name localhost, and has it dial target.
func (b browser) open(t *testing.T, s *webtest.Server, target, query string) {
	t.Helper()
	s.Mux.Handle("/", b.echo)
	site := strings.Replace(s.HTTP.URL, "127.0.0.1", "localhost", 1)
	webtest.Check(t, chromedp.Do(b.tab, chromedp.Navigate(site+"/?url="+url.QueryEscape(target)+"&"+query)))
}

// want waits for the page to set a global, and checks its text.
func (b browser) want(t *testing.T, global, text string) {
	t.Helper()
	var got string
	webtest.Eventually(t, "the page to set "+global, func() bool {
		var err error
		got, err = chromedp.Run(b.tab, chromedp.Evaluate[string]("globalThis."+global+" ?? ''"))
		webtest.Check(t, err)
		return got != ""
	})
	if !strings.Contains(got, text) {
		t.Fatalf("%s is %q, want %q", global, got, text)
	}
}

// join opens the page and returns the server's end, once a MaxPacket sent
// first thing has come back.
func (b browser) join(t *testing.T, s *webtest.Server, query, wantTransport string) transport.Conn {
	t.Helper()
	b.open(t, s, "play", query)
	peer := s.Await(t)
	b.want(t, "dialed", wantTransport)
	wantEcho(t, s, peer, transport.MaxPacket)
	return peer
}

func wantEcho(t *testing.T, s *webtest.Server, peer transport.Conn, sizes ...int) {
	t.Helper()
	for _, size := range sizes {
		peer.Send(webtest.Pattern(size))
	}
	s.Flush()
	for _, size := range sizes {
		webtest.WantPacket(t, peer, webtest.Pattern(size))
	}
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	b := browser{chromium.Start(t), chromium.Page(t, "./testdata/echo")}
	webtest.EachTransport(t, b.testTransport)
	t.Run("fallback", b.testFallback)
	t.Run("refusal", b.testRefusal)
}

func (b browser) testTransport(t *testing.T, name string) {
	query := "only="
	if name == web.WebSocket {
		query += name
	}
	t.Run("bursts, then the server closes", func(t *testing.T) {
		s := webtest.Serve(t, web.Config{})
		peer := b.join(t, s, query, name)
		for range 30 {
			wantEcho(t, s, peer, 1, 2, 3, 300, 300, 300, 700, 1024, 1025, transport.MaxPacket)
		}
		peer.Close(webtest.LongReason)
		b.want(t, "ended", "reason: "+webtest.LongReason)
	})
	t.Run("the client closes", func(t *testing.T) {
		s := webtest.Serve(t, web.Config{})
		peer := b.join(t, s, query, name)
		peer.Send([]byte("close:" + webtest.LongReason))
		s.Flush()
		webtest.WantReason(t, peer, webtest.LongReason)
		b.want(t, "ended", transport.ErrClosed.Error())
	})
	t.Run("the player leaves the page", func(t *testing.T) {
		peer := b.join(t, webtest.Serve(t, web.Config{}), query, name)
		webtest.Check(t, chromedp.Do(b.tab, chromedp.Navigate("about:blank")))
		webtest.WantReason(t, peer, "the page was closed")
	})
	t.Run("a hidden tab answers, and a closed one says so", func(t *testing.T) {
		s := webtest.Serve(t, web.Config{})
		hidden := browser{chromium.NewTab(b.tab, t), b.echo}
		peer := hidden.join(t, s, query, name)
		_, err := chromedp.Call(b.tab, page.BringToFront, struct{}{})
		webtest.Check(t, err)
		hidden.want(t, "document.hidden.toString()", "true")
		wantEcho(t, s, peer, 100)

		start := time.Now()
		webtest.Check(t, chromedp.Cancel(hidden.tab))
		if err := webtest.Ending(t, peer); time.Since(start) > 5*time.Second {
			t.Errorf("the server learnt only by waiting: %v", err)
		}
	})
}

func (b browser) testFallback(t *testing.T) {
	t.Run("WebTransport is missing", func(t *testing.T) {
		b.join(t, webtest.Serve(t, web.Config{}), "only=&missing", web.WebSocket)
	})
	t.Run("UDP is dropped", func(t *testing.T) {
		cfg := web.Config{WebTransportURL: "https://" + webtest.SilentUDP(t).LocalAddr().String()}
		b.join(t, webtest.Serve(t, cfg), "only=", web.WebSocket)
	})
}

func (b browser) testRefusal(t *testing.T) {
	full, dead := webtest.Serve(t, web.Config{MaxConns: 1}), webtest.Serve(t, web.Config{})
	full.Connect(t, web.WebSocket)
	dead.HTTP.Close()
	b.open(t, full, "/play", "only=")
	b.want(t, "dialed", web.ErrFull.Error())

	for target, want := range map[string]string{
		dead.URL:                           "cannot reach the server",
		webtest.Serve(t, web.Config{}).URL: web.ErrOrigin.Error(),
		webtest.Serve(t, web.Config{Origins: []string{"*"}}).URL: web.WebTransport,
	} {
		b.open(t, webtest.Serve(t, web.Config{WebSocketOnly: true}), target, "only=")
		b.want(t, "dialed", want)
	}
}
