//go:build !js

package web_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport/web"
)

func TestDialPicksATransport(t *testing.T) {
	for name, tc := range map[string]struct {
		cfg  web.Config
		want string
	}{
		"default":        {web.Config{}, web.WebTransport},
		"WebSocket only": {web.Config{WebSocketOnly: true}, web.WebSocket},
		"UDP is dropped": {web.Config{WebTransportURL: "https://" + webtest.SilentUDP(t).LocalAddr().String()}, web.WebSocket},
	} {
		if got := webtest.Dial(t, webtest.Serve(t, tc.cfg).URL).Transport(); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestDialSaysWhatIsWrong(t *testing.T) {
	s, dead := webtest.Serve(t, web.Config{WebSocketOnly: true}), webtest.Serve(t, web.Config{})
	dead.HTTP.Close()
	s.Mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") })
	s.Mux.HandleFunc("/impostor", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "foretick-web 1\nwebtransport https://"+dead.UDPAddr().String()+
			"\nsha-256 "+strings.Repeat("00", 32)+"\n")
	})
	for _, tc := range []struct{ url, only, want string }{
		{dead.URL, "", "cannot reach the server"},
		{s.HTTP.URL + "/nothing", "", "status 404"},
		{s.HTTP.URL + "/page", "", "check the URL's path"},
		{s.HTTP.URL + "/impostor", web.WebTransport, "none of the offered hashes"},
		{s.URL, web.WebTransport, "does not offer WebTransport"},
		{s.URL, "udp", `unknown transport "udp"`},
	} {
		_, err := web.Dial(context.Background(), tc.url, web.Only(tc.only))
		wantError(t, err, tc.want)
	}
}

func TestListenSaysWhatIsWrong(t *testing.T) {
	for want, cfg := range map[string]web.Config{
		"MaxConns":           {MaxConns: -1},
		`"game.example"`:     {Origins: []string{"game.example"}},
		`"http://a.test/"`:   {Origins: []string{"http://a.test/"}},
		"WebTransportURL":    {WebTransportURL: "http://a.test"},
		"has no certificate": {TLS: &tls.Config{}},
		"listen udp":         {UDPAddr: webtest.SilentUDP(t).LocalAddr().String()},
	} {
		_, err := web.Listen(cfg)
		wantError(t, err, want)
	}
}

func TestFullServerRefusesUntilOneLeaves(t *testing.T) {
	webtest.EachTransport(t, func(t *testing.T, name string) {
		s := webtest.Serve(t, web.Config{MaxConns: 1})
		sessionURL := offeredURL(t, s, "")
		client, _ := s.Connect(t, name)
		if _, err := web.Dial(context.Background(), s.URL); !errors.Is(err, web.ErrFull) {
			t.Fatalf("got %v", err)
		}
		_, socket := rawSocket(t, s.URL, "", "")
		_, session := rawSession(t, sessionURL, "")
		if socket != http.StatusServiceUnavailable || session != socket {
			t.Fatalf("without a GET first: WebSocket %d, WebTransport %d", socket, session)
		}
		client.Close("")
		webtest.Eventually(t, "a free slot", func() bool {
			status, _, _ := get(t, s.URL, "", "")
			return status == http.StatusOK
		})
	})
}

func TestOwnCertificateBehindAProxy(t *testing.T) {
	var backend *url.URL
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(backend) },
		Transport: &http.Transport{DisableKeepAlives: true},
	})
	defer proxy.Close()
	s := webtest.Serve(t, web.Config{TLS: proxy.TLS})
	backend, _ = url.Parse(s.HTTP.URL)
	if _, _, body := get(t, s.URL, "", ""); strings.Contains(body, "sha-256") {
		t.Errorf("the offer pins the operator's certificate: %q", body)
	}
	trust := web.WithTLS(proxy.Client().Transport.(*http.Transport).TLSClientConfig)
	webtest.EachTransport(t, func(t *testing.T, name string) {
		webtest.Dial(t, proxy.URL+"/play", web.Only(name), trust).Send([]byte("hello"))
		webtest.WantPacket(t, s.Await(t), []byte("hello"))
	})
	_, err := web.Dial(context.Background(), s.URL, web.Only(web.WebTransport))
	wantError(t, err, "certificate")
}

func TestWebSocketOverTLS(t *testing.T) {
	s := webtest.Serve(t, web.Config{WebSocketOnly: true})
	secure := httptest.NewTLSServer(s.Listener)
	defer secure.Close()
	client := webtest.Dial(t, secure.URL, web.WithTLS(secure.Client().Transport.(*http.Transport).TLSClientConfig))
	s.Await(t).Close("bye")
	webtest.WantReason(t, client, "bye")
}
