//go:build !js

package web_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport/web"
)

func TestAStalledHTTP3RequestBesideASessionIsReset(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the timeout in real time")
	}
	t.Parallel()
	s := webtest.Serve(t, web.Config{})
	var conn *quic.Conn
	dialer := webtransport.Transport{TLSClientConfig: anyCertificate()}
	dialer.DialAddr = func(ctx context.Context, addr string, _ *tls.Config, cfg *quic.Config) (_ *quic.Conn, err error) {
		conn, err = quic.DialAddr(ctx, addr, anyCertificate(), cfg)
		return conn, err
	}
	_, session, err := dialer.Dial(t.Context(), offeredURL(t, s, ""), nil)
	webtest.Check(t, err)
	peer := s.Await(t)

	const headersFrame, length = 1, 60
	stream, err := conn.OpenStream()
	webtest.Check(t, err)
	_, err = stream.Write([]byte{headersFrame, length})
	webtest.Check(t, errors.Join(err, stream.SetReadDeadline(time.Now().Add(webtest.Patience))))
	if _, err := io.ReadAll(stream); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the request is still open")
	}

	// The session has outlived the limits on its own request.
	webtest.Check(t, session.SendDatagram([]byte("up")))
	webtest.WantPacket(t, peer, []byte("up"))
	peer.Close("goodbye")
	<-session.Context().Done()
	_, err = session.OpenUniStream()
	wantError(t, err, "goodbye")
}
