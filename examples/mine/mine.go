// Package mine is a co-op game of digging, building and going deeper. Its lengths are in cells.
package mine

import (
	"math"
	"slices"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/level"
)

// Side is that of the square map.
const Side = 256
const slots, maxHealth = 1000, 100
const tickRate, stepsPerTick, swingSteps, restSteps = 30, 2, 11, 120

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
	Pos   Vec     `net:"position,step=0.5"`
	Loot  [8]Item `net:"len=Count,max=7"`
	Count uint8
}

// Input is what a player holds.
type Input struct {
	Move  Vec `net:"min=-1,max=1,step=0.05"`
	Aim   Vec `net:"min=-1,max=1,step=0.05,hold"`
	Swing bool
	Build Item `net:"max=7"` // from the bag, or 0
	Use   bool `net:"press"`
}

// A Miner is a player.
type Miner struct {
	Pos      Vec         `net:"position,step=0.02"`
	Aim      Vec         `net:"step=0.1"`
	Cooldown uint8       // steps until it can swing or build
	Rest     uint8       // steps for which it is safe and stands still, behind a title card
	Health   int8        `net:"server"`
	Faints   int64       `net:"server,owner"` // the step at which it is carried back to the start
	Bag      [slots]Item `net:"len=Count,max=7,owner"`
	Count    uint16      `net:"owner"`
}

// A Hit is a swing that met a monster on the miner's screen.
type Hit struct{ Monster foretick.ID }

// Game is shared by the server and its clients.
var Game = foretick.NewGame[Input]("mine", foretick.Config{TickRate: tickRate, StepsPerTick: stepsPerTick},
	foretick.Predicted(work).Priority(4), foretick.Replicated[Monster](), foretick.Event[Hit](),
	foretick.Grid[Tile](Side, Side), foretick.Editable[Door](), foretick.Editable[Chest](),
	foretick.Singleton[Match](), level.Kind[Cave]())

func work(m *Miner, in Input, s *foretick.Step) {
	cave := foretick.LevelOf[Cave](s)
	if s.Number() == m.Faints {
		m.Pos, m.Count, m.Rest = cave.Start, m.Count/2, restSteps
		s.Teleport(s.Entity())
	}
	if m.Rest > 0 {
		m.Rest--
		return
	}
	x, y := m.Pos.cell()
	speed := float32(6 - 3*cave.Water[y*Side+x])
	m.Pos.slide(in.Move.capped(), speed*s.Dt, func(at Vec) bool { return itemAt(s, at).solid() || shut(s, at) })
	m.Aim = in.Aim.capped()
	switch {
	case in.Use:
		m.use(s)
	case m.Cooldown > 0:
		m.Cooldown--
	case in.Swing:
		m.swing(s)
	case in.Build != 0:
		m.build(s, in.Build)
	}
}

func shut(s *foretick.Step, at Vec) bool {
	for _, door := range foretick.PresentNear[Door](s, at.point(), 0.1) {
		return !door.Open
	}
	return false
}

// Target returns the first solid cell within reach, or else the cell to build on.
func (m *Miner) Target(from foretick.CellReader) (x, y int) {
	reach := float32(0.25)
	for reach < 1.3 && !itemAt(from, m.Pos.plus(m.Aim, reach)).solid() {
		reach += 0.125
	}
	return m.Pos.plus(m.Aim, reach).cell()
}

func (m *Miner) swing(s *foretick.Step) {
	m.Cooldown = swingSteps
	for id := range foretick.Near[Monster](s, m.Pos.plus(m.Aim, 0.7).point(), 1.1) {
		foretick.Emit(s, Hit{id})
	}
	x, y := m.Target(s)
	tile := foretick.Cell[Tile](s, x, y)
	if tile.Cracks+1 < Hardness[tile.Item] {
		set(s, x, y, Tile{tile.Item, tile.Cracks + 1})
	} else if Hardness[tile.Item] > 0 {
		set(s, x, y, Tile{Item: Floor})
		m.take(Yield[tile.Item]) // a full bag loses it
	}
}

func (m *Miner) build(s *foretick.Step, item Item) {
	x, y := m.Target(s)
	if slot := slices.Index(m.Bag[:m.Count], item); slot >= 0 && itemAt(s, centreOf(x, y)) == Floor {
		set(s, x, y, Tile{Item: item})
		m.Bag[slot] = m.Bag[m.Count-1]
		m.Count, m.Cooldown = m.Count-1, swingSteps
	}
}

func (m *Miner) use(s *foretick.Step) {
	for id, door := range foretick.PresentNear[Door](s, m.Pos.point(), 1.6) {
		foretick.Edit[Door](s, id).Open = !door.Open
	}
	for id := range foretick.PresentNear[Chest](s, m.Pos.point(), 1.6) {
		for chest := foretick.Edit[Chest](s, id); chest.Count > 0 && m.Count < slots; chest.Count-- {
			m.take(chest.Loot[chest.Count-1])
		}
	}
}

func (m *Miner) take(items ...Item) { m.Count += uint16(copy(m.Bag[m.Count:], items)) }

// set ignores cells outside the map, the only error that a valid tile can meet.
func set(to foretick.CellWriter, x, y int, tile Tile) { _ = foretick.SetCell(to, x, y, tile) }

// A Vec is a position or a direction. Its methods convert each product, so that
// no CPU fuses it with a sum, and a browser and a server agree to the last bit.
type Vec struct{ X, Y float32 }

func (v Vec) plus(w Vec, k float32) Vec { return Vec{v.X + float32(w.X*k), v.Y + float32(w.Y*k)} }
func (v Vec) distance(w Vec) float32    { return v.plus(w, -1).length() }
func (v Vec) squared() float32          { return float32(v.X*v.X) + float32(v.Y*v.Y) }
func (v Vec) length() float32           { return float32(math.Sqrt(float64(v.squared()))) }
func (v Vec) capped() Vec               { return Vec{}.plus(v, 1/max(1, v.length())) }
func (v Vec) point() [3]float32         { return [3]float32{v.X, v.Y} }
func (v Vec) cell() (x, y int)          { return int(v.X+1) - 1, int(v.Y+1) - 1 } // rounds down, from -1 up
func (v Vec) centre() Vec               { return centreOf(v.cell()) }
func centreOf(x, y int) Vec             { return Vec{float32(x) + 0.5, float32(y) + 0.5} }

func itemAt(from foretick.CellReader, at Vec) Item {
	x, y := at.cell()
	return foretick.Cell[Tile](from, x, y).Item
}

func (i Item) solid() bool { return i != Floor && i != Torch }

// slide moves a body of radius 0.35 along each axis on which no other cell blocks it.
func (v *Vec) slide(direction Vec, distance float32, blocked func(centre Vec) bool) {
	for _, axis := range [...]Vec{{X: direction.X}, {Y: direction.Y}} {
		next := v.plus(axis, distance)
		edge := next.plus(axis, 0.35/max(axis.length(), 0.001)).centre()
		if edge == v.centre() || !blocked(edge) {
			*v = next
		}
	}
}
