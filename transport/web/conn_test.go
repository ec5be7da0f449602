//go:build !js

package web_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

var _ transport.Listener = (*web.Listener)(nil)

func TestCarriesEverySizeFromTheStart(t *testing.T) {
	webtest.EachTransport(t, func(t *testing.T, name string) {
		s := webtest.Serve(t, web.Config{})
		client, peer := s.Connect(t, name)
		if got := peer.(*web.Conn).Transport(); got != name || client.Transport() != name {
			t.Fatalf("the server has %s and the client %s", got, client.Transport())
		}
		for size := transport.MaxPacket; size > 0; size -= 3 {
			for _, c := range []transport.Conn{client, peer} {
				c.Send(nil)
				c.Send(webtest.Pattern(transport.MaxPacket + 1))
				packet := webtest.Pattern(size)
				c.Send(packet)
				clear(packet)
			}
			s.Flush()
			webtest.WantPacket(t, peer, webtest.Pattern(size))
			webtest.WantPacket(t, client, webtest.Pattern(size))
			if size < 900 {
				size -= 90
			}
		}
	})
}

func TestCloseGivesItsReason(t *testing.T) {
	webtest.EachTransport(t, func(t *testing.T, name string) {
		s := webtest.Serve(t, web.Config{})
		for reason, want := range map[string]string{
			"":                       "",
			webtest.LongReason:       webtest.LongReason,
			"x" + webtest.LongReason: "x" + webtest.LongReason[:transport.MaxReason-2],
			"bad \xff byte":          "bad  byte",
		} {
			for closer := range 2 {
				var ends [2]transport.Conn
				ends[0], ends[1] = s.Connect(t, name)
				ends[closer].Close(reason)
				ends[closer].Close("again")
				webtest.WantReason(t, ends[1-closer], want)
				if err := webtest.Ending(t, ends[closer]); !errors.Is(err, transport.ErrClosed) {
					t.Fatalf("the closer got %v", err)
				}
			}
		}
	})
}

func TestListenerCloseFlushesAndSaysWhy(t *testing.T) {
	s := webtest.Serve(t, web.Config{})
	socket, peer := s.Connect(t, web.WebSocket)
	unaccepted := webtest.Dial(t, s.URL)
	peer.Send([]byte("last"))
	webtest.Check(t, s.Close())
	webtest.WantPacket(t, socket, []byte("last"))
	webtest.WantReason(t, socket, "the server has shut down")
	webtest.WantReason(t, unaccepted, "the server has shut down")
	_, err := web.Dial(context.Background(), s.URL)
	wantError(t, err, "shut down")
}

func TestAgeCountsFromArrival(t *testing.T) {
	webtest.EachTransport(t, func(t *testing.T, name string) {
		client, peer := webtest.Serve(t, web.Config{}).Connect(t, name)
		const wait = 100 * time.Millisecond
		webtest.Eventually(t, "a packet as old as half the wait", func() bool {
			sent := time.Now()
			client.Send([]byte{1})
			<-time.After(wait)
			var age time.Duration
			webtest.Eventually(t, "a packet", func() bool {
				var packet []byte
				packet, age, _ = peer.Receive()
				return packet != nil
			})
			if since := time.Since(sent); age > since {
				t.Fatalf("a packet sent %v ago is %v old", since, age)
			}
			return age > wait/2
		})
	})
}

func TestSteadyWebSocketAllocatesNothing(t *testing.T) {
	s := webtest.Serve(t, web.Config{WebSocketOnly: true})
	client, peer := s.Connect(t, web.WebSocket)
	packet := webtest.Pattern(300)
	tick := func() {
		client.Send(packet)
		peer.Send(packet)
		s.Flush()
		for _, c := range [...]transport.Conn{peer, client} {
			for got := []byte(nil); got == nil; time.Sleep(10 * time.Microsecond) {
				var err error
				got, _, err = c.Receive()
				webtest.Check(t, err)
			}
		}
	}
	if allocs := testing.AllocsPerRun(200, tick); allocs != 0 {
		t.Errorf("a tick allocates %v times", allocs)
	}
}

func TestRoomsShareAListener(t *testing.T) {
	s := webtest.Serve(t, web.Config{})
	peers := map[*web.Conn]transport.Conn{}
	for _, name := range []string{web.WebSocket, web.WebTransport, web.WebSocket, web.WebTransport} {
		client, peer := s.Connect(t, name)
		peers[client] = peer
	}
	var rooms sync.WaitGroup
	for client, peer := range peers {
		rooms.Go(func() {
			for size := 1; size < 50; size++ {
				s.Poll()
				if s.Accept() != nil {
					t.Error("accepted a connection that nobody dialled")
				}
				peer.Send(webtest.Pattern(size))
				s.Flush()
				webtest.WantPacket(t, client, webtest.Pattern(size))
			}
		})
	}
	rooms.Wait()
}
