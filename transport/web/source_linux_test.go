package web_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport/web"
)

// A strictSocket fails the test for a datagram from any address but one.
type strictSocket struct {
	net.PacketConn
	t      *testing.T
	server netip.AddrPort
}

func (s strictSocket) ReadFrom(p []byte) (int, net.Addr, error) {
	n, from, err := s.PacketConn.ReadFrom(p)
	if err == nil && from.String() != s.server.String() {
		s.t.Errorf("a datagram came from %v, and not from %v", from, s.server)
	}
	return n, from, err
}

func TestWebTransportAnswersFromTheAddressThatWasDialled(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "[::]:0"} {
		s := webtest.Serve(t, web.Config{UDPAddr: address})
		socket := strictSocket{webtest.SilentUDP(t), t, netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), uint16(s.UDPAddr().Port))}
		dialer := webtransport.Transport{TLSClientConfig: anyCertificate()}
		dialer.DialAddr = func(ctx context.Context, _ string, _ *tls.Config, cfg *quic.Config) (*quic.Conn, error) {
			return quic.Dial(ctx, socket, net.UDPAddrFromAddrPort(socket.server), anyCertificate(), cfg)
		}
		_, session, err := dialer.Dial(t.Context(), offeredURL(t, s, ""), nil)
		webtest.Check(t, err)
		s.Await(t).Send([]byte("down"))
		s.Flush()
		_, err = session.ReceiveDatagram(t.Context())
		webtest.Check(t, err)
		webtest.Check(t, session.CloseWithError(0, ""))
	}
}
