// Package level registers the type of a game's levels, and caches them on clients.
//
// A level is a large immutable value that a room and its clients share, such as a map. Give it
// to a room with [foretick.SetLevel], and read it with [foretick.LevelOf]. This is a package of its
// own so that the wasm of a game with no level does not carry SHA-256 and DEFLATE.
package level

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"errors"
	"io"
	"reflect"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
)

// MaxSize is the most bytes that a level may take: those of its numbers, bools and
// strings, and 4 for the length of each slice and string.
const MaxSize = 16 << 20

// ErrTooBig is wrapped by the error of [foretick.SetLevel] for a level that is over a limit.
var ErrTooBig = errors.New("the level is too big")

// Kind registers the type of a game's levels with [foretick.NewGame]. It is a struct of numbers, bools,
// strings, arrays, slices and other structs. It is sent exactly, so net tags are ignored.
func Kind[T any]() (k foretick.Kind) {
	inspect.Extend(&k, inspect.Extension{First: true, Apply: func(game *rules.Game) error {
		return register(game, reflect.TypeFor[T]())
	}})
	return k
}

func register(game *rules.Game, t reflect.Type) error {
	if game.Level != nil {
		return errors.New("a game has one type of level; put all that its levels hold in one struct")
	}
	root, lines, err := planLevel(t)
	if err != nil {
		return err
	}
	decode := func(data []byte) (*rules.Level, error) {
		value, err := root.decodeAll(data)
		if err != nil {
			return nil, err
		}
		return &rules.Level{Hash: sha256.Sum256(data), Data: data, Value: value}, nil
	}
	game.Lines = append(game.Lines, lines...)
	game.Level = &rules.LevelType{
		Type: t, Encode: root.encodeAll, Decode: decode, Compress: compress,
		Attach: func(loading any) {
			l := loading.(*client.Loading)
			l.Loader, l.Cache = &loader{decode: decode}, NewCache(defaultCacheSize)
		},
	}
	return nil
}

// compress runs within a tick, so it is the fastest kind.
func compress(data []byte) []byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed) // fails only for a bad level of compression
	_, _ = w.Write(data)                           // a Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

// decompress reads no more than the given size.
func decompress(compressed []byte, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(flate.NewReader(bytes.NewReader(compressed)), data)
	return data, err
}
