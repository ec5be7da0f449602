// Package levelgame is a game with levels, for the bridge's tests.
package levelgame

import (
	"math/rand/v2"
	"strconv"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/level"
)

// Input is the game's input.
type Input struct{ Move int8 }

// A Map is a level. Its Noise does not compress.
type Map struct {
	Number  uint8
	Name    string
	Noise   []uint8
	Heights []float32
	Walls   []struct {
		Solid bool
		From  [2]int16
		Keys  []foretick.ID
	}
}

// A Walker adds up the numbers of the levels that it has moved on.
type Walker struct {
	Level uint8
	X     int32
}

// Go asks the server for a level.
type Go struct{ Number uint8 }

// Game is shared by the server and the page.
var Game = foretick.NewGame[Input]("levelgame", foretick.Config{}, level.Kind[Map](), foretick.Predicted(walk), foretick.Message[Go]())

func walk(w *Walker, in Input, s *foretick.Step) {
	w.X += int32(in.Move) * int32(foretick.LevelOf[Map](s).Number)
}

// NoiseSize is the length of each level's Noise.
const NoiseSize = 200_000

func newMap(number uint8) Map {
	m := Map{Number: number, Name: "Zoë " + strconv.Itoa(int(number)), Noise: make([]uint8, NoiseSize), Heights: []float32{0.5, -2}}
	_, _ = rand.NewChaCha8([32]byte{number}).Read(m.Noise) // never fails
	m.Walls = append(m.Walls, struct {
		Solid bool
		From  [2]int16
		Keys  []foretick.ID
	}{true, [2]int16{-3, 4}, []foretick.ID{7}})
	return m
}

// NewRoom returns a room at level 1.
func NewRoom() *foretick.Server {
	srv := Game.NewServer()
	enter := func(number uint8) {
		if err := foretick.SetLevel(srv, newMap(number)); err != nil {
			panic(err)
		}
		for _, w := range foretick.All[Walker](srv) {
			w.Level = number
		}
	}
	enter(1)
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Walker{Level: foretick.LevelOf[Map](srv).Number}) })
	foretick.Receive(srv, func(_ *foretick.Peer, g Go) { enter(g.Number) })
	return srv
}
