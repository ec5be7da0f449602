package host

import (
	"context"
	"errors"
	"log/slog"
	"math"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/transport"
)

// Run runs the one room that newRoom makes, for the players of all the listeners,
// until ctx ends or the game calls Close. Then it tells the players, has them leave,
// and closes the listeners. It takes no tickets, so a listener beyond loopback must
// be [Open].
//
// All of the game's code runs on one goroutine. If it panics, Run logs the stack,
// tells the players and returns an error. No more of the game's code runs then, not
// even OnLeave.
func Run(ctx context.Context, newRoom func() *foretick.Server, listeners ...transport.Listener) error {
	h, err := New(Config{
		NewRoom:    func(*Room) *foretick.Server { return newRoom() },
		MaxPlayers: math.MaxInt32, RoomPlayers: math.MaxInt32, Drain: -1,
	})
	if err != nil {
		return err
	}
	h.single, h.log.least = true, slog.LevelError
	err = h.Run(ctx, listeners...)
	h.mu.Lock()
	defer h.mu.Unlock()
	return errors.Join(h.failure, err)
}
