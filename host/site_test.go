//go:build !js

package host_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/bots"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/udp"
	"github.com/foretick/foretick/transport/web"
)

func runSite(t *testing.T, cfg host.SiteConfig) *host.Site {
	t.Helper()
	site, err := host.Listen(cfg)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- host.Run(t.Context(), squares.NewRoom, site) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return site
}

func TestSiteTakesPlayersOnEveryTransport(t *testing.T) {
	site := runSite(t, host.SiteConfig{})
	if !strings.HasPrefix(site.URL(), "http://127.0.0.1:") {
		t.Fatalf("the default site is at %s", site.URL())
	}
	for _, name := range []string{"udp", web.WebTransport, web.WebSocket} {
		crowd := bots.Crowd[squares.Input]{Game: squares.Game, Players: 1}
		crowd.Pilot = func(seat int) lab.Pilot[squares.Input] { return squares.Autopilot(seat) }
		crowd.Dial = func(ctx context.Context) (transport.Conn, error) {
			if name == "udp" {
				return udp.Dial(ctx, site.UDPAddress())
			}
			return web.Dial(ctx, site.URL()+"play", web.Only(name))
		}
		if reports, err := crowd.Play(t.Context(), 300*time.Millisecond); err != nil || reports[0].InputsSent == 0 {
			t.Errorf("over %s: %v, %v", name, reports, err)
		}
	}
}

func TestSiteServesItsPageOverTLS(t *testing.T) {
	authority := httptest.NewTLSServer(nil)
	defer authority.Close()
	site := runSite(t, host.SiteConfig{
		TLS:  authority.TLS,
		Web:  web.Config{WebSocketOnly: true},
		Page: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the page") }),
	})
	response, err := authority.Client().Get(site.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, _ := io.ReadAll(response.Body); string(body) != "the page" || response.TLS == nil {
		t.Errorf("%s gave %q", site.URL(), body)
	}
}

func TestSiteThatFailsToOpenFreesItsPort(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := probe.Addr().String()
	_ = probe.Close()
	for _, cfg := range []host.SiteConfig{
		{Address: "8080"},
		{Address: address, UDPAddress: "127.0.0.1:99999"},
		{Address: address, Web: web.Config{UDPAddr: "127.0.0.1:99999"}},
	} {
		if _, err := host.Listen(cfg); err == nil {
			t.Fatalf("%+v was accepted", cfg)
		}
	}
	runSite(t, host.SiteConfig{Address: address})
}
