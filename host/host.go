// Package host runs a server in real time.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/transport"
)

// What players are told when Run ends.
const (
	StopReason  = "the server stopped"
	CrashReason = "the room crashed"
)

// Run runs the room that newRoom makes, for the players of all the listeners,
// until ctx ends. Then it tells the players, has them leave, and closes the
// listeners. All of the game's code runs on the calling goroutine. If it panics,
// Run logs the stack, tells the players, closes the listeners and returns an error,
// so that other rooms in the process play on. No more of the game's code runs then,
// not even OnLeave.
func Run(ctx context.Context, newRoom func() *foretick.Server, listeners ...transport.Listener) (err error) {
	defer func() {
		for _, l := range listeners {
			err = errors.Join(err, l.Close())
		}
	}()
	var srv *foretick.Server
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("the room has crashed", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
			if err = fmt.Errorf("%s: %v", CrashReason, cause); srv != nil {
				srv.Close(CrashReason)
			}
		}
	}()
	srv = newRoom()
	srv.AllowResume(rand.Reader)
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
