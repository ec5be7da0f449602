// Package mine is a co-op game of digging and building. Miners gather treasure,
// keep monsters out, and find the stairs to a deeper cave. Lengths are in cells.
package mine

import (
	"math"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/level"
)

// The side of the map, the slots of a bag, and a miner's full health.
const Side, Slots, MaxHealth = 256, 400, 100

// An Item fills a cell, or a slot of a bag.
type Item uint8

// The items. Bedrock is zero, so cells outside the map block.
const (
	Bedrock Item = iota
	Floor
	Torch
	Rock
	Brick
	Coal
	Gold
	Gem
)

// For each item: the swings that dig it out, what that yields, and its score.
var (
	Hardness = [...]uint8{Rock: 2, Brick: 3, Coal: 2, Gold: 3, Gem: 4}
	Yield    = [...]Item{Rock: Brick, Brick: Brick, Coal: Torch, Gold: Gold, Gem: Gem}
	Worth    = [...]int32{Gold: 10, Gem: 50}
)

// A Tile is a cell of the map.
type Tile struct {
	Item   Item  `net:"max=7"`
	Cracks uint8 `net:"max=3"`
}

// A Cave is the level: the part of the world that nobody can change.
type Cave struct {
	Depth         int // 0 is the lobby
	Start, Stairs Vec
	Water         []uint8 // 1 for each cell that is flooded, row by row
}

// Match is the state of the whole team.
type Match struct {
	Countdown uint16 // ticks until the next cave, or 0
	Score     int32
}

// A Door blocks miners and monsters while it is shut.
type Door struct {
	Pos  Vec `net:"position,step=0.5"`
	Open bool
}

// A Chest gives its loot to the first miner that opens it.
type Chest struct {
	Pos   Vec      `net:"position,step=0.5"`
	Loot  [12]Item `net:"len=Count,max=7"`
	Count uint8
}

// Game is shared by the server and its clients.
var Game = foretick.NewGame[Input]("mine", foretick.Config{StepsPerTick: stepsPerTick},
	foretick.Predicted(work).Priority(4), foretick.Replicated[Monster](), foretick.Event[Hit](),
	foretick.Grid[Tile](Side, Side), foretick.Editable[Door](), foretick.Editable[Chest](),
	foretick.Singleton[Match](), level.Kind[Cave]())

// A Vec is a position or a direction. Its methods convert each product, so that
// no CPU fuses it with a sum, and a browser and a server agree to the last bit.
type Vec struct{ X, Y float32 }

func (v Vec) plus(w Vec, k float32) Vec { return Vec{v.X + float32(w.X*k), v.Y + float32(w.Y*k)} }
func (v Vec) distance(w Vec) float32    { return v.plus(w, -1).length() }
func (v Vec) length() float32 {
	return float32(math.Sqrt(float64(float32(v.X*v.X) + float32(v.Y*v.Y))))
}
func (v Vec) capped() Vec       { return Vec{}.plus(v, 1/max(1, v.length())) }
func (v Vec) point() [3]float32 { return [3]float32{v.X, v.Y} }
func (v Vec) cell() (x, y int)  { return int(v.X+1) - 1, int(v.Y+1) - 1 } // rounds down, from -1 up
func (v Vec) centre() Vec       { return centreOf(v.cell()) }
func centreOf(x, y int) Vec     { return Vec{float32(x) + 0.5, float32(y) + 0.5} }

func itemAt(from foretick.CellReader, at Vec) Item {
	x, y := at.cell()
	return foretick.Cell[Tile](from, x, y).Item
}

func (i Item) solid() bool { return i != Floor && i != Torch }

// slide moves a body along each axis on which no other cell blocks it.
func (v *Vec) slide(direction Vec, distance float32, blocked func(centre Vec) bool) {
	const radius = 0.35
	for _, axis := range [...]Vec{{X: direction.X}, {Y: direction.Y}} {
		next := v.plus(axis, distance)
		edge := next.plus(axis, radius/max(axis.length(), 0.001)).centre()
		if edge == v.centre() || !blocked(edge) {
			*v = next
		}
	}
}
