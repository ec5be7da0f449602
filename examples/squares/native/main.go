// Command native plays squares in a window. Give it the address that
// "foretick serve" prints.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/transport/udp"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, `usage: native ADDRESS, which "foretick serve" prints`)
		os.Exit(2)
	}
	if err := play(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "native:", err)
		os.Exit(1)
	}
}

func play(address string) error {
	conn, err := udp.Dial(context.Background(), address)
	if err != nil {
		return err
	}
	client := squares.Game.NewClient(conn)
	defer client.Close()
	ebiten.SetWindowTitle("foretick squares")
	ebiten.SetWindowSize(squares.Width, squares.Height)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	// The client keeps its own fixed steps, so it wants one Update for each Draw.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	return ebiten.RunGame(&window{client: client})
}

// A window is an ebiten.Game around a client.
type window struct {
	client    *foretick.Client[squares.Input]
	lastFrame time.Time
}

func (w *window) Update() error {
	if ebiten.IsKeyPressed(ebiten.KeyEscape) {
		return ebiten.Termination
	}
	now := time.Now()
	if w.lastFrame.IsZero() {
		w.lastFrame = now
	}
	w.client.Frame(now.Sub(w.lastFrame), squares.Input{
		MoveX: held(ebiten.KeyArrowRight, ebiten.KeyD) - held(ebiten.KeyArrowLeft, ebiten.KeyA),
		MoveY: held(ebiten.KeyArrowDown, ebiten.KeyS) - held(ebiten.KeyArrowUp, ebiten.KeyW),
	})
	w.lastFrame = now
	return w.client.Err()
}

func (w *window) Layout(int, int) (width, height int) { return squares.Width, squares.Height }

func held(key, other ebiten.Key) float32 {
	if ebiten.IsKeyPressed(key) || ebiten.IsKeyPressed(other) {
		return 1
	}
	return 0
}
