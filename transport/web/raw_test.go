//go:build !js

package web_test

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/quic-go/webtransport-go"

	"github.com/foretick/foretick/internal/tools/webtest"
)

// The clients here follow docs/internals/web-transport.md and share no code with Dial.

const (
	packetKind  = 0
	ackKind     = 1
	pingKind    = 2
	goodbyeKind = 3
)

func offeredURL(t *testing.T, s *webtest.Server, origin string) string {
	t.Helper()
	_, _, body := get(t, s.URL+"?origin="+url.QueryEscape(origin), "", "")
	_, rest, ok := strings.Cut(body, "\nwebtransport ")
	if !ok {
		t.Fatalf("no WebTransport in %q", body)
	}
	offered, _, _ := strings.Cut(rest, "\n")
	return offered
}

func originHeader(origin string) http.Header {
	if origin == "" {
		return nil
	}
	return http.Header{"Origin": {origin}}
}

func rawSocket(t *testing.T, url, host, origin string) (ws *websocket.Conn, status int) {
	t.Helper()
	ws, resp, err := websocket.Dial(context.Background(), url, &websocket.DialOptions{
		HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		HTTPHeader: originHeader(origin),
		Host:       host,
	})
	if resp == nil {
		t.Fatal(err)
	}
	if ws != nil {
		t.Cleanup(func() { _ = ws.CloseNow() })
	}
	return ws, resp.StatusCode
}

func anyCertificate() *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}
}

func rawSession(t *testing.T, url, origin string) (session *webtransport.Session, status int) {
	t.Helper()
	dialer := webtransport.Transport{TLSClientConfig: anyCertificate()}
	resp, session, err := dialer.Dial(context.Background(), url, originHeader(origin))
	if resp == nil {
		t.Fatal(err)
	}
	if session != nil {
		t.Cleanup(func() { _ = session.CloseWithError(0, "") })
	}
	return session, resp.StatusCode
}

func readRaw(t *testing.T, ws *websocket.Conn) (kind byte, body []byte) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), webtest.Patience)
	defer cancel()
	_, message, err := ws.Read(ctx)
	webtest.Check(t, err)
	return message[0], message[2:]
}

func writeRaw(ws *websocket.Conn, message ...byte) error {
	return ws.Write(context.Background(), websocket.MessageBinary, message)
}

func wantGoodbye(t *testing.T, ws *websocket.Conn, text string) {
	t.Helper()
	for {
		if kind, body := readRaw(t, ws); kind == goodbyeKind {
			if !strings.Contains(string(body), text) {
				t.Fatalf("the goodbye says %q, want %q", body, text)
			}
			return
		}
	}
}
