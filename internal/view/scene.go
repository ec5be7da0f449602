package view

import (
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// A Layer is a set of entities to draw.
type Layer interface {
	// Len returns the upper bound of the indexes.
	Len() int
	// Index returns where an entity is, or -1 if it is not drawn.
	Index(id uint64) int
	// AppendIDs appends the ids of the entities of a kind that are drawn.
	AppendIDs(ids []uint64, kind *rules.Kind) []uint64
	// Draw sets dst to the entity at an index and returns its id. It returns 0
	// if that entity is of another kind or is not drawn.
	Draw(index int, kind *rules.Kind, dst unsafe.Pointer) uint64
	// Origin returns where an entity that can be ridden is drawn.
	Origin(id uint64) (at [3]float64, ok bool)
}

// A Pair is two layers as one.
type Pair struct{ First, Second Layer }

// Len implements Layer.
func (p *Pair) Len() int { return p.First.Len() + p.Second.Len() }

// Index implements Layer.
func (p *Pair) Index(id uint64) int {
	if index := p.Second.Index(id); index >= 0 {
		return p.First.Len() + index
	}
	return p.First.Index(id)
}

// AppendIDs implements Layer.
func (p *Pair) AppendIDs(ids []uint64, kind *rules.Kind) []uint64 {
	return p.Second.AppendIDs(p.First.AppendIDs(ids, kind), kind)
}

// Draw implements Layer.
func (p *Pair) Draw(index int, kind *rules.Kind, dst unsafe.Pointer) uint64 {
	if first := p.First.Len(); index >= first {
		return p.Second.Draw(index-first, kind, dst)
	}
	return p.First.Draw(index, kind, dst)
}

// Origin implements Layer.
func (p *Pair) Origin(id uint64) (at [3]float64, ok bool) { return p.Second.Origin(id) }

// NewScene returns a scene of a source's entities. SetOwn adds the predicted ones.
func NewScene(game *rules.Game, scratch rules.Scratch, source Source) Scene {
	return Scene{Game: game, Scratch: scratch, Others: Picture{Rates: game.Rates, Source: source, Scratch: scratch}}
}

// A Scene is all that a client draws: its own entities, then the others.
type Scene struct {
	Game     *rules.Game
	Scratch  rules.Scratch // where entities are drawn
	Own      Layer
	Others   Picture
	Claimed  func(id uint64) bool                  // hides what the client has picked up
	Adjust   func(id uint64, drawn unsafe.Pointer) // if set, may change each entity after it is drawn
	Excluded uint64                                // the entity that queries leave out
	// Overlay, if set, puts a client's own edits on an editable entity.
	Overlay func(kind *rules.Kind, id uint64, drawn unsafe.Pointer)

	spareLists *queryLists
}

// SetOwn sets the layer of predicted entities, on which others may ride.
func (s *Scene) SetOwn(own Layer) { s.Own, s.Others.Bases = own, own }

// Len returns the upper bound of the indexes for Draw.
func (s *Scene) Len() int { return s.Own.Len() + s.Others.Len() }

// Draw draws the entity at an index into the kind's scratch value and returns
// its id, or 0 if that entity is of another kind or is not drawn.
func (s *Scene) Draw(index int, kind *rules.Kind) uint64 {
	id := s.draw(index, kind)
	if id != 0 && kind.Editable && s.Overlay != nil {
		s.Overlay(kind, id, s.Scratch[kind.Index])
	}
	if id != 0 && s.Adjust != nil {
		s.Adjust(id, s.Scratch[kind.Index])
	}
	return id
}

func (s *Scene) draw(index int, kind *rules.Kind) uint64 {
	own, dst := s.Own.Len(), s.Scratch[kind.Index]
	if index < own {
		return s.Own.Draw(index, kind, dst)
	}
	id := s.Others.Draw(index-own, kind, dst)
	// An entity that has changed its owner is in both layers for a moment.
	if id == 0 || s.Claimed(id) || kind.Use == schema.Predicted && s.Own.Index(id) >= 0 {
		return 0
	}
	return id
}

// Find is Draw by id.
func (s *Scene) Find(id uint64, kind *rules.Kind) bool {
	if index := s.Own.Index(id); index >= 0 {
		return s.Draw(index, kind) != 0
	}
	index := s.Others.Index(id)
	return index >= 0 && s.Draw(s.Own.Len()+index, kind) != 0
}
