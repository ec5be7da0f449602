package client

import (
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// A mirror is a *present.Mirror. The interface keeps that out of the wasm of a game that does not use it.
type mirror interface {
	Reset(table *replicate.ReceivedTable)
	Sync(p present.Progress) (replay bool)
	Follow(all bool)
	RollBack(step int64, shared bool)
	HideWrites(hidden bool)
	Drawn(picture *view.Picture)
	Overlay(kind *rules.Kind, id uint64, drawn unsafe.Pointer)
}

// Mirror returns the client's present. The first call makes it.
func (c *Client) Mirror() *present.Mirror {
	if c.mirror == nil {
		m := present.NewMirror(c.Game, &c.Snapshots.Decoder.Others)
		if c.Display.spectating {
			m.Follow(true)
		}
		c.mirror, c.Display.Scene.Overlay = m, m.Overlay
	}
	return c.mirror.(*present.Mirror)
}

// WatchGrid is the Watch of every grid.
func WatchGrid(client any, grid *cells.Grid, to cells.Sink) (report func()) {
	c := client.(*Client)
	changes := c.Mirror().NewChanges(c.Game.GridOf(grid.Type))
	return func() { changes.Take(to.CellChanged) }
}
