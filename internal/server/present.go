package server

import (
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/world"
)

// livePresent is what all of a room's steps share of the present.
type livePresent struct {
	kinds []liveKind // by index
}

type liveKind struct {
	edits   int64 // by steps
	scanned int64 // Callbacks.calls, plus 1, when index was last brought up to date
	scanner world.Scanner
	index   present.Index
	rounder present.Rounder
}

// A presentSource is the live world as one player's steps see it, or the shared ones for a nil player.
type presentSource struct{ effects }

// Present implements predict.Effects.
func (f effects) Present(*predict.Timeline) present.Source {
	if f.room.present == nil {
		f.room.present = &livePresent{kinds: make([]liveKind, len(f.room.Game.Kinds))}
	}
	return &presentSource{f}
}

// version rises whenever the entities of a kind may have changed. A game changes them through
// plain pointers, so that is after any of its callbacks. It is never 0.
func (s *presentSource) version(k *liveKind) int64 { return 1 + s.room.On.calls + k.edits }

// Read implements present.Source.
func (s *presentSource) Read(kind *rules.Kind, id uint64) (unsafe.Pointer, *schema.Layout) {
	e := s.room.World.Find(id)
	if e == nil || e.Kind != kind {
		return nil, nil
	}
	k, layout := &s.room.present.kinds[kind.Index], kind.Layouts[s.levelOf(e)]
	return k.rounder.Round(kind, layout, id, e.State, s.version(k)), layout
}

func (s *presentSource) levelOf(e *world.Entity) schema.Level {
	switch layouts := &e.Kind.Layouts; {
	case s.player == nil || layouts[schema.Public] == layouts[schema.Owner]:
		return schema.Public
	case e.Owner == s.player.ID:
		return schema.Owner
	}
	return min(s.player.Client.Viewer.LevelOf(e.ID), schema.Revealed)
}

// Search implements present.Source.
func (s *presentSource) Search(ids []uint64, kind *rules.Kind, reach *view.Reach) []uint64 {
	k := &s.room.present.kinds[kind.Index]
	if now := 1 + s.room.On.calls; k.scanned != now {
		k.scanned = now
		k.scanner.Scan(s.room.World, kind, k.put)
	}
	return k.index.Search(ids, reach)
}

func (k *liveKind) put(e *world.Entity) {
	k.index.Put(e.Place(), e.ID, e.Kind.Layouts[schema.Public].RoundedPosition(e.State))
}

// Write implements present.Source.
func (s *presentSource) Write(id uint64, layout *schema.Layout, before, after []int64) {
	if e := s.room.World.Find(id); e != nil {
		layout.UnpackChanges(before, after, e.State)
		k := &s.room.present.kinds[e.Kind.Index]
		k.edits++
		k.put(e)
		k.scanner.Revisit(s.room.World, e)
		s.wrote(id)
	}
}

// Inspect implements present.Source.
func (s *presentSource) Inspect(id uint64, layout *schema.Layout, state unsafe.Pointer, words []int64) {
	if clamped := s.room.On.EditClamped; clamped != nil {
		if err := layout.CheckRange(state, words); err != nil {
			clamped(id, err)
		}
	}
}

// Arrays implements present.Source.
func (s *presentSource) Arrays() []cells.Array { return s.room.World.Regions.Arrays }

// WriteCell implements present.Source. Even a write that changes nothing is sent, since the client may have an older cell.
func (s *presentSource) WriteCell(kind *rules.Kind, region, place int, words []int64) {
	s.room.World.Regions.Set(kind, region, place, words)
	s.wrote(kind.Grid.ID(region))
}

// wrote tells the viewers of the clients that may have predicted a write.
func (s *presentSource) wrote(id uint64) {
	if s.player != nil {
		s.player.Client.Viewer.Wrote(id)
		if f := s.room.On.Wrote; f != nil {
			f(s.player.ID, id)
		}
		return
	}
	for _, p := range s.room.Players {
		p.Client.Viewer.Wrote(id)
	}
}
