//go:build !js

// Package webtest has what the tests of the web transport share: a server on loopback,
// clients for it, and waits for what a connection receives.
package webtest

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

// Patience bounds every wait for something that should happen.
const Patience = 20 * time.Second

// LongReason is more than a WebSocket close frame holds.
var LongReason = strings.Repeat("é", transport.MaxReason/2)

// EachTransport runs a subtest with the name of each transport.
func EachTransport(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{web.WebTransport, web.WebSocket} {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// A Server is a Listener mounted at /play on a loopback HTTP server.
type Server struct {
	*web.Listener
	HTTP *httptest.Server
	Mux  *http.ServeMux
	URL  string
}

// Serve starts a Server that stops when the test ends.
func Serve(t testing.TB, cfg web.Config) *Server {
	t.Helper()
	l, err := web.Listen(cfg)
	Check(t, err)
	s := &Server{Listener: l, Mux: http.NewServeMux()}
	s.Mux.Handle("/play", l)
	s.HTTP = httptest.NewServer(s.Mux)
	s.URL = s.HTTP.URL + "/play"
	t.Cleanup(func() {
		Check(t, l.Close())
		s.HTTP.Close()
	})
	return s
}

// Await returns the next connection that the server accepts.
func (s *Server) Await(t testing.TB) (c transport.Conn) {
	t.Helper()
	Eventually(t, "a connection", func() bool {
		c = s.Accept()
		return c != nil
	})
	return c
}

// Connect returns both ends of a new connection.
func (s *Server) Connect(t testing.TB, name string) (client *web.Conn, peer transport.Conn) {
	t.Helper()
	return Dial(t, s.URL, web.Only(name)), s.Await(t)
}

// Dial opens a connection that closes when the test ends.
func Dial(t testing.TB, url string, opts ...web.Option) *web.Conn {
	t.Helper()
	c, err := web.Dial(context.Background(), url, opts...)
	Check(t, err)
	t.Cleanup(func() { c.Close("") })
	return c
}

// SilentUDP opens a loopback port that never answers.
func SilentUDP(t *testing.T) net.PacketConn {
	t.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for something to happen, and ends the test if it does not.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	poll := time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for start := time.Now(); !happened(); <-poll.C {
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Receive waits for the next packet.
func Receive(t testing.TB, c transport.Conn) (packet []byte) {
	t.Helper()
	Eventually(t, "a packet", func() bool {
		var err error
		packet, _, err = c.Receive()
		Check(t, err)
		return packet != nil
	})
	return packet
}

// WantPacket checks the next packet.
func WantPacket(t testing.TB, c transport.Conn, want []byte) {
	t.Helper()
	if got := Receive(t, c); !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
}

// Ending discards packets until c ends, and returns the cause.
func Ending(t *testing.T, c transport.Conn) (err error) {
	t.Helper()
	Eventually(t, "the connection to end", func() bool {
		for packet := []byte{}; packet != nil; {
			packet, _, err = c.Receive()
		}
		return err != nil
	})
	return err
}

// WantReason checks that c is closed with a reason.
func WantReason(t *testing.T, c transport.Conn, want string) {
	t.Helper()
	err := Ending(t, c)
	if closed, ok := errors.AsType[*transport.ClosedError](err); !ok || closed.Reason != want {
		t.Fatalf("ended with %v, want the reason %q", err, want)
	}
}

// Pattern returns a packet whose bytes depend on its size.
func Pattern(size int) []byte {
	packet := make([]byte, size)
	for i := range packet {
		packet[i] = byte(i*7 + size)
	}
	return packet
}
