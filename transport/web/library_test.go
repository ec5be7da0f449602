//go:build !js

package web_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport/web"
)

// These hold to what the libraries beneath do, where that is not what one expects.

func TestClientOfACutWebSocketGetsNoHalfPacket(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			_, _ = io.WriteString(w, "foretick-web 1\n")
		} else if ws, err := websocket.Accept(w, r, nil); err != nil {
			t.Error(err)
		} else if err := cutInAMessage(ws); err != nil {
			t.Error(err)
		}
	}))
	defer site.Close()
	wantCutOff(t, webtest.Dial(t, site.URL))
}

func TestASlowLookupDoesNotDelayTheFallback(t *testing.T) {
	s := webtest.Serve(t, web.Config{WebTransportURL: "https://slow.test:4433/"})
	ended, end := context.WithTimeout(t.Context(), webtest.Patience)
	defer end()
	usual := net.DefaultResolver
	defer func() { net.DefaultResolver = usual }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		<-ended.Done()
		return nil, errors.New("no name server")
	}}
	if c := webtest.Dial(t, s.URL); c.Transport() != web.WebSocket || ended.Err() != nil {
		t.Errorf("got a %s, and the lookup's wait has ended with %v", c.Transport(), ended.Err())
	}
}

// A deafSocket counts what it sends and what comes back, and hands over nothing.
type deafSocket struct {
	net.PacketConn
	sent, answered chan int
}

func (s deafSocket) WriteTo(p []byte, to net.Addr) (int, error) {
	s.sent <- len(p)
	return s.PacketConn.WriteTo(p, to)
}

func (s deafSocket) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, _, err := s.PacketConn.ReadFrom(p)
		if err != nil {
			return 0, nil, err
		}
		s.answered <- n
	}
}

func TestAnUnprovedAddressGetsOnlyASmallRetry(t *testing.T) {
	s := webtest.Serve(t, web.Config{})
	socket := deafSocket{webtest.SilentUDP(t), make(chan int, 1000), make(chan int, 1000)}
	ctx, cancel := context.WithTimeout(t.Context(), webtest.Patience)
	defer cancel()
	go func() { _, _ = quic.Dial(ctx, socket, s.UDPAddr(), anyCertificate(), nil) }() // cannot succeed
	webtest.Eventually(t, "some answers", func() bool { return len(socket.answered) >= 3 })
	for opening := <-socket.sent; len(socket.answered) > 0; {
		if answer := <-socket.answered; answer > opening/4 {
			t.Fatalf("an opening of %d bytes got an answer of %d", opening, answer)
		}
	}
}
