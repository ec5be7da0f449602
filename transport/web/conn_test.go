//go:build !js

package web_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

var _ transport.Listener = (*web.Listener)(nil)

func TestCarriesEverySizeFromTheStart(t *testing.T) {
	eachTransport(t, func(t *testing.T, name string) {
		s := serve(t, web.Config{})
		client, peer := s.connect(t, name)
		if got := peer.(*web.Conn).Transport(); got != name || client.Transport() != name {
			t.Fatalf("the server has %s and the client %s", got, client.Transport())
		}
		for size := transport.MaxPacket; size > 0; size -= 3 {
			for _, c := range []transport.Conn{client, peer} {
				c.Send(nil)
				c.Send(pattern(transport.MaxPacket + 1))
				packet := pattern(size)
				c.Send(packet)
				clear(packet)
			}
			s.Flush()
			wantPacket(t, peer, pattern(size))
			wantPacket(t, client, pattern(size))
			if size < 900 {
				size -= 90
			}
		}
	})
}

func TestCloseGivesItsReason(t *testing.T) {
	eachTransport(t, func(t *testing.T, name string) {
		s := serve(t, web.Config{})
		for reason, want := range map[string]string{
			"":               "",
			longReason:       longReason,
			"x" + longReason: "x" + longReason[:transport.MaxReason-2],
			"bad \xff byte":  "bad  byte",
		} {
			for closer := range 2 {
				var ends [2]transport.Conn
				ends[0], ends[1] = s.connect(t, name)
				ends[closer].Close(reason)
				ends[closer].Close("again")
				wantReason(t, ends[1-closer], want)
				if err := ending(t, ends[closer]); !errors.Is(err, transport.ErrClosed) {
					t.Fatalf("the closer got %v", err)
				}
			}
		}
	})
}

func TestListenerCloseFlushesAndSaysWhy(t *testing.T) {
	s := serve(t, web.Config{})
	socket, peer := s.connect(t, web.WebSocket)
	unaccepted := dial(t, s.url)
	peer.Send([]byte("last"))
	check(t, s.Close())
	wantPacket(t, socket, []byte("last"))
	wantReason(t, socket, "the server has shut down")
	wantReason(t, unaccepted, "the server has shut down")
	_, err := web.Dial(context.Background(), s.url)
	wantError(t, err, "shut down")
}

func TestAgeCountsFromArrival(t *testing.T) {
	eachTransport(t, func(t *testing.T, name string) {
		client, peer := serve(t, web.Config{}).connect(t, name)
		const wait = 100 * time.Millisecond
		eventually(t, "a packet as old as half the wait", func() bool {
			sent := time.Now()
			client.Send([]byte{1})
			<-time.After(wait)
			var age time.Duration
			eventually(t, "a packet", func() bool {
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
	s := serve(t, web.Config{WebSocketOnly: true})
	client, peer := s.connect(t, web.WebSocket)
	packet := pattern(300)
	tick := func() {
		client.Send(packet)
		peer.Send(packet)
		s.Flush()
		for _, c := range [...]transport.Conn{peer, client} {
			for got := []byte(nil); got == nil; time.Sleep(10 * time.Microsecond) {
				var err error
				got, _, err = c.Receive()
				check(t, err)
			}
		}
	}
	if allocs := testing.AllocsPerRun(200, tick); allocs != 0 {
		t.Errorf("a tick allocates %v times", allocs)
	}
}

func TestRoomsShareAListener(t *testing.T) {
	s := serve(t, web.Config{})
	peers := map[*web.Conn]transport.Conn{}
	for _, name := range []string{web.WebSocket, web.WebTransport, web.WebSocket, web.WebTransport} {
		client, peer := s.connect(t, name)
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
				peer.Send(pattern(size))
				s.Flush()
				wantPacket(t, client, pattern(size))
			}
		})
	}
	rooms.Wait()
}
