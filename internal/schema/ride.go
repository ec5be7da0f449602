package schema

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/smallfmt"
)

// This file serves the entities that many clients predict, and those that ride on them.

func (p *Plan) findRides() error {
	for _, leaf := range p.Leaves {
		if !leaf.tag.has("rides") {
			continue
		}
		switch {
		case p.Rides != nil:
			return smallfmt.Errorf("%s: option rides is already on %s; keep one", leaf.Name, p.Rides.Name)
		case len(p.Axes) == 0:
			return smallfmt.Errorf("%s: option rides needs a position; add the option position to the tag of the coordinates", leaf.Name)
		case slices.ContainsFunc(p.Axes, func(l *Leaf) bool { return l.tag.has("min") || l.tag.has("max") }):
			return smallfmt.Errorf("%s: a rider's position is sent relative to its base, so take min and max off it", leaf.Name)
		}
		p.Rides = leaf
	}
	return nil
}

// Base returns the field tagged rides of the struct at state.
func (p *Plan) Base(state unsafe.Pointer) *uint64 {
	return (*uint64)(unsafe.Add(state, p.Rides.Offset))
}

// Base returns the field tagged rides, or 0 if there is none.
func (l *Layout) Base(words []int64) uint64 {
	if l.rides == nil {
		return 0
	}
	return uint64(words[l.rides.word])
}

// Position returns the fields tagged position of the struct at state.
func (p *Plan) Position(state unsafe.Pointer) (at [3]float64) {
	for i, axis := range p.Axes {
		at[i] = axis.Float(state)
	}
	return at
}

// PositionOffset returns the part of an offset that moves the position.
func (l *Layout) PositionOffset(offset []float64) (by [3]float64) {
	for i, s := range l.axes {
		by[i] = offset[s.word]
	}
	return by
}

// Move adds times*by to the position of the struct at state.
func (p *Plan) Move(state unsafe.Pointer, by [3]float64, times float64) {
	for i, axis := range p.Axes {
		axis.Scalar.storeFloat(unsafe.Add(state, axis.Offset), axis.Float(state)+float64(by[i]*times))
	}
}

// Private returns a leaf that not every client is sent, or nil.
func (p *Plan) Private() *Leaf {
	if i := slices.IndexFunc(p.Leaves, func(l *Leaf) bool { return l.level != Public }); i >= 0 {
		return p.Leaves[i]
	}
	return nil
}

// Relay extends the exact layout by the entity's owner and that player's input.
func (p *Plan) Relay(input *Layout) {
	l := p.Layouts[Exact]
	l.relayed = 1 + input.Words
	l.Fields = append(append(l.Fields, delta.Field{}), input.Fields...)
	for range l.relayed {
		l.Words++
		l.Names = append(l.Names, p.Name+".(input)")
	}
}

// Relayed returns the words that Relay added.
func (l *Layout) Relayed(words []int64) []int64 { return words[l.OwnWords():l.Words] }

// OwnWords returns the number of words that the struct itself takes.
func (l *Layout) OwnWords() int { return l.Words - l.relayed }
