package rules

import (
	"reflect"
	"slices"
	"unsafe"
)

// A LevelHash names a level: it is the SHA-256 of its Data.
type LevelHash = [32]byte

// A Level is one immutable value of a game's level type.
type Level struct {
	Hash  LevelHash
	Data  []byte         // its encoding
	Value unsafe.Pointer // decoded from that
}

// A LevelType is the type of a game's levels. Package level provides its functions, so that
// a game with no level links neither the hash nor the compression.
type LevelType struct {
	Type     reflect.Type
	Encode   func(value unsafe.Pointer) ([]byte, error)
	Decode   func(data []byte) (*Level, error)
	Compress func(data []byte) []byte
	Attach   func(loading any) // gives a *client.Loading its loader and its cache
}

// A Local is one type of local data, which each side builds for itself.
type Local struct {
	Type      reflect.Type
	FromLevel bool
	Build     func(level unsafe.Pointer) any // gets nil unless FromLevel
}

// Loaded holds the level and the local data of one room or one client.
type Loaded struct {
	Game   *Game
	Level  *Level // nil until there is one
	Locals []any  // by their index in Game.Locals; nil until built

	zero *Loaded // see Zero
}

// Load returns a side that has no level yet, with the local data that needs none.
func (g *Game) Load() *Loaded {
	l := &Loaded{Game: g, Locals: make([]any, len(g.Locals))}
	for i, local := range g.Locals {
		if !local.FromLevel {
			l.Locals[i] = local.Build(nil)
		}
	}
	return l
}

// SetLevel replaces the level, or removes it for nil, and builds its local data.
func (l *Loaded) SetLevel(level *Level) {
	l.Level = level
	for i, local := range l.Game.Locals {
		if local.FromLevel {
			l.Locals[i] = nil
		}
		l.Local(i)
	}
}

// Zero returns what steps read while there is no level: the zero value of the level's type.
// A server decides when a client steps, and must not be able to make it follow a nil pointer.
func (l *Loaded) Zero() *Loaded {
	if l.zero == nil {
		level := &Level{Value: reflect.New(l.Game.Level.Type).UnsafePointer()}
		l.zero = &Loaded{Game: l.Game, Level: level, Locals: slices.Clone(l.Locals)}
	}
	return l.zero
}

// Local returns the local data with an index, or nil if that needs a level and there is none.
// That of Zero is built only now, since few games expect it.
func (l *Loaded) Local(i int) any {
	if l.Locals[i] == nil && l.Level != nil {
		l.Locals[i] = l.Game.Locals[i].Build(l.Level.Value)
	}
	return l.Locals[i]
}

// Hash returns the hash of the level, or zero while there is none.
func (l *Loaded) Hash() (hash LevelHash) {
	if l.Level != nil {
		hash = l.Level.Hash
	}
	return hash
}
