//go:build !js

package web_test

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

func TestBadWebSocketClientIsToldAndDropped(t *testing.T) {
	t.Parallel()
	s := webtest.Serve(t, web.WithRateWindow(webtest.Patience))
	ctx := context.Background()
	for _, tc := range []struct {
		want      string
		misbehave func(ws *websocket.Conn)
	}{
		{"text", func(ws *websocket.Conn) { _ = ws.Write(ctx, websocket.MessageText, []byte("hello")) }},
		{"longer", func(ws *websocket.Conn) { _ = writeRaw(ws, make([]byte, 2+transport.MaxPacket+1)...) }},
		{"longer", func(ws *websocket.Conn) { _ = writeRaw(ws, make([]byte, 40_000)...) }},
		{"malformed", func(ws *websocket.Conn) { _ = writeRaw(ws) }},
		{"malformed", func(ws *websocket.Conn) { _ = writeRaw(ws, 9, 0) }},
		{"malformed", func(ws *websocket.Conn) { _ = writeRaw(ws, ackKind, 1) }},
		{"too fast", func(ws *websocket.Conn) {
			for writeRaw(ws, ackKind, 0) == nil {
				continue
			}
		}},
		{"too fast", func(ws *websocket.Conn) {
			for w, err := ws.Writer(ctx, websocket.MessageBinary); err == nil; {
				_, err = w.Write(nil) // a frame that adds nothing to its message
			}
		}},
	} {
		ws, _ := rawSocket(t, s.URL, "", "")
		peer := s.Await(t)
		go tc.misbehave(ws)
		wantGoodbye(t, ws, tc.want)
		wantError(t, webtest.Ending(t, peer), tc.want)
	}
}

func TestDatagramFloodIsDropped(t *testing.T) {
	s := webtest.Serve(t, web.WithRateWindow(webtest.Patience))
	session, _ := rawSession(t, offeredURL(t, s, ""), "")
	peer := s.Await(t)
	go func() {
		for session.SendDatagram(webtest.Pattern(1000)) == nil {
			continue
		}
	}()
	wantError(t, webtest.Ending(t, peer), "too fast")
}

// The stalled client's kernel would take every packet sent here, so only the
// acknowledgements can make the server drop any.
func TestStalledWebSocketGetsNoLongBacklog(t *testing.T) {
	t.Parallel()
	s := webtest.Serve(t, web.Config{WebSocketOnly: true})
	stalled, _ := rawSocket(t, s.URL, "", "")
	peers := []transport.Conn{s.Await(t)}
	var others []transport.Conn
	for range 15 {
		client, peer := s.Connect(t, web.WebSocket)
		others, peers = append(others, client), append(peers, peer)
	}
	ticker := time.NewTicker(time.Second / 30)
	defer ticker.Stop()
	snapshot := make([]byte, 300)
	tick := func(n uint16) {
		<-ticker.C
		binary.BigEndian.PutUint16(snapshot, n)
		for _, peer := range peers {
			peer.Send(snapshot)
		}
		s.Flush()
		for _, client := range others {
			webtest.WantPacket(t, client, snapshot)
		}
	}
	const stallTicks = 75
	for n := range uint16(stallTicks) {
		tick(n)
	}

	// The answer to a ping comes after the backlog.
	countBacklog := func(received byte) (count byte) {
		webtest.Check(t, writeRaw(stalled, pingKind, received))
		for kind := byte(packetKind); kind != ackKind; {
			kind, _ = readRaw(t, stalled)
			if kind == packetKind {
				count++
			}
		}
		return count
	}
	backlog := countBacklog(0)
	if backlog < 8 || backlog > 45 {
		t.Errorf("%d of %d packets waited, want about a second's worth", backlog, stallTicks)
	}
	countBacklog(backlog)
	tick(stallTicks)
	if _, body := readRaw(t, stalled); binary.BigEndian.Uint16(body) != stallTicks {
		t.Errorf("resumed at tick %d", binary.BigEndian.Uint16(body))
	}
}

func TestUnreadConnKeepsTheNewestPackets(t *testing.T) {
	s := webtest.Serve(t, web.Config{WebSocketOnly: true})
	ws, _ := rawSocket(t, s.URL, "", "")
	peer := s.Await(t)
	for n := range byte(200) {
		webtest.Check(t, writeRaw(ws, packetKind, 0, n))
	}
	webtest.Check(t, ws.Close(websocket.StatusGoingAway, "leaving"))
	for n := byte(200 - 128); n < 200; n++ {
		webtest.WantPacket(t, peer, []byte{n})
	}
	webtest.WantReason(t, peer, "leaving")
}

func TestCutWebSocketIsAnErrorAndNoHalfPacket(t *testing.T) {
	s := webtest.Serve(t, web.Config{WebSocketOnly: true})
	ws, _ := rawSocket(t, s.URL, "", "")
	peer := s.Await(t)
	webtest.Check(t, cutInAMessage(ws))
	wantCutOff(t, peer)
}

func cutInAMessage(ws *websocket.Conn) error {
	message, err := ws.Writer(context.Background(), websocket.MessageBinary)
	if err != nil {
		return err
	}
	_, err = message.Write([]byte{packetKind, 0, 'a'})
	ws.CloseRead(context.Background())
	return errors.Join(err, ws.Ping(context.Background()), ws.CloseNow()) // the ping pushes the fragment out
}

func wantCutOff(t *testing.T, peer transport.Conn) {
	t.Helper()
	var err error
	webtest.Eventually(t, "the connection to end", func() bool {
		var packet []byte
		if packet, _, err = peer.Receive(); packet != nil {
			t.Fatalf("received %q", packet)
		}
		return err != nil
	})
	wantError(t, err, "connection lost")
}

// mutedSession returns the server's end of a session whose client has vanished.
func mutedSession(t *testing.T, s *webtest.Server) transport.Conn {
	socket := webtest.SilentUDP(t)
	dialer := webtransport.Transport{TLSClientConfig: anyCertificate()}
	dialer.DialAddr = func(ctx context.Context, _ string, _ *tls.Config, cfg *quic.Config) (*quic.Conn, error) {
		return quic.Dial(ctx, socket, s.UDPAddr(), anyCertificate(), cfg)
	}
	_, _, err := dialer.Dial(context.Background(), offeredURL(t, s, ""), nil)
	webtest.Check(t, errors.Join(err, socket.Close()))
	return s.Await(t)
}

func TestTimeouts(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the timeouts in real time")
	}
	t.Parallel()
	s := webtest.Serve(t, web.WithHeartbeat(600*time.Millisecond))
	quietSocket, quietSocketPeer := s.Connect(t, web.WebSocket)
	quietSession, quietSessionPeer := s.Connect(t, web.WebTransport)
	halfOpen, err := quic.DialAddr(context.Background(), s.UDPAddr().String(), anyCertificate(),
		&quic.Config{KeepAlivePeriod: time.Second})
	webtest.Check(t, err)
	deaf, _ := rawSocket(t, s.URL, "", "")
	deafPeer, vanished := s.Await(t), mutedSession(t, s)

	for range 10_000 { // far more than QUIC queues, and none of it may block
		vanished.Send(webtest.Pattern(1000))
		s.Flush()
	}
	webtest.Eventually(t, "the half-open connection to close", func() bool { return halfOpen.Context().Err() != nil })
	wantError(t, webtest.Ending(t, vanished), "connection lost: timeout")
	wantGoodbye(t, deaf, "timed out")
	wantError(t, webtest.Ending(t, deafPeer), "timed out")

	quietSocket.Send([]byte("still here"))
	quietSession.Send([]byte("still here"))
	webtest.WantPacket(t, quietSocketPeer, []byte("still here"))
	webtest.WantPacket(t, quietSessionPeer, []byte("still here"))
}
