// Package host runs a server in real time.
package host

import (
	"context"
	"errors"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/transport"
)

// StopReason is what players are told when Run ends.
const StopReason = "the server stopped"

// Run runs the room that newRoom makes, for the players of all the listeners,
// until ctx ends. Then it tells the players, has them leave, and closes the
// listeners. All of the game's code runs on the calling goroutine.
func Run(ctx context.Context, newRoom func() *foretick.Server, listeners ...transport.Listener) (err error) {
	defer func() {
		for _, l := range listeners {
			err = errors.Join(err, l.Close())
		}
	}()
	srv := newRoom()
	origin := time.Now().Add(-srv.Now())
	timer := time.NewTimer(srv.UntilTick())
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			srv.Close(StopReason)
			srv.Advance(0)
			return nil
		case <-timer.C:
			tick(srv, origin, listeners)
			timer.Reset(srv.Now() + srv.UntilTick() - time.Since(origin))
		}
	}
}

func tick(srv *foretick.Server, origin time.Time, listeners []transport.Listener) {
	for _, l := range listeners {
		l.Poll()
		for conn := l.Accept(); conn != nil; conn = l.Accept() {
			srv.Accept(conn)
		}
	}
	srv.Advance(time.Since(origin) - srv.Now())
	for _, l := range listeners {
		l.Flush()
	}
}
