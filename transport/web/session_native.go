//go:build !js

package web

import (
	"context"
	"errors"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/quic-go/quicvarint"
	"github.com/quic-go/webtransport-go"
)

const (
	// handshakeTimeout bounds the QUIC handshake, and then the wait for a session.
	handshakeTimeout = 4 * time.Second

	// streamWindow is the most bytes that a peer can have buffered in streams,
	// which carry nothing here but HTTP/3 itself.
	streamWindow = 32 << 10
)

func quicConfig(beat time.Duration) *quic.Config {
	return &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,

		HandshakeIdleTimeout: handshakeTimeout / 2,
		MaxIdleTimeout:       idleBeats * beat,
		KeepAlivePeriod:      beat,

		// The smallest size, which every path carries, holds a MaxPacket.
		InitialPacketSize:       1200,
		DisablePathMTUDiscovery: true,

		MaxIncomingStreams:             4,
		MaxIncomingUniStreams:          8,
		InitialStreamReceiveWindow:     streamWindow,
		MaxStreamReceiveWindow:         streamWindow,
		InitialConnectionReceiveWindow: streamWindow,
		MaxConnectionReceiveWindow:     streamWindow,
	}
}

// A sessionWire is a WebTransport session, alone on its QUIC connection. Each
// datagram is one packet.
type sessionWire struct {
	session *webtransport.Session
	quic    *quic.Conn
	request *http3.Stream // that opened the session; nil on a client
	meter   *meter        // nil on a client
}

func (w *sessionWire) read(p *pump) error {
	for {
		packet, err := w.session.ReceiveDatagram(context.Background())
		if err != nil {
			return w.cause(err, p.conn.ended())
		}
		now := clock()
		if err := w.meter.charge(1, len(packet), now); err != nil {
			return err
		}
		p.conn.deliver(packet, now)
	}
}

// cause waits for the session to end and says why it did.
func (w *sessionWire) cause(readErr error, hungUp bool) error {
	<-w.session.Context().Done()
	_, err := w.session.OpenUniStream() // fails with the session's own error
	closed, ok := errors.AsType[*webtransport.SessionError](err)
	if peerHungUp := ok && closed.Remote; hungUp && !peerHungUp {
		// Chromium loses the reason if QUIC closes on the heels of the session,
		// so leave that to the peer or to the end of the linger.
		<-w.quic.Context().Done()
	}
	if ok {
		return closedByPeer(closed.Message)
	}
	return lost(readErr) // the session has only its text
}

func (w *sessionWire) write(packet []byte, _ time.Duration) { _ = w.session.SendDatagram(packet) }

func (w *sessionWire) writeControl() {}

// writeGoodbye sends the capsule that closes a session, and leaves the rest to
// the peer. Session.CloseWithError would also cancel the stream, on which
// Chromium reports a lost connection and no reason.
func (w *sessionWire) writeGoodbye(reason string) {
	if w.request == nil {
		_ = w.session.CloseWithError(0, reason)
		return
	}
	const closeSession, noErrorCode = 0x2843, "\x00\x00\x00\x00"
	_ = http3.WriteCapsule(quicvarint.NewWriter(w.request), closeSession, []byte(noErrorCode+reason))
	_ = w.request.Close()
}

func (w *sessionWire) abort() { closeQUIC(w.quic) }

func closeQUIC(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}
