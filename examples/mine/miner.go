package mine

import (
	"slices"

	"github.com/foretick/foretick"
)

const stepsPerTick, swingSteps, restSteps = 2, 11, 90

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
	Pos      Vec `net:"position,step=0.02"`
	Aim      Vec `net:"step=0.1"`
	Cooldown uint8
	Player   foretick.PeerID
	Health   int8        `net:"server"`
	Faints   int64       `net:"server,owner"` // the step at which it is carried back to the start
	Bag      [Slots]Item `net:"len=Count,max=7,owner"`
	Count    uint16      `net:"owner"`
}

// A Hit is a swing that met a monster on the miner's screen.
type Hit struct{ Monster foretick.ID }

func work(m *Miner, in Input, s *foretick.Step) {
	cave := foretick.LevelOf[Cave](s)
	if since := s.Number() - m.Faints; m.Faints > 0 && since >= 0 && since < restSteps {
		if since == 0 {
			m.Pos, m.Count = cave.Start, m.Count/2
			s.Teleport(s.Entity())
		}
		return
	}
	x, y := m.Pos.cell()
	speed := float32(6 - 3*cave.Water[y*Side+x])
	m.Pos.slide(in.Move.capped(), speed*s.Dt, func(at Vec) bool { return itemAt(s, at).solid() || shut(s, at) })
	m.Aim = in.Aim.capped()
	if in.Use {
		m.use(s)
	}
	switch {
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
	for reach := float32(0.25); reach < 1.5; reach += 0.125 {
		if x, y = m.Pos.plus(m.Aim, reach).cell(); foretick.Cell[Tile](from, x, y).Item.solid() {
			break
		}
	}
	return x, y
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
		for chest := foretick.Edit[Chest](s, id); chest.Count > 0 && m.Count < Slots; chest.Count-- {
			m.take(chest.Loot[chest.Count-1])
		}
	}
}

func (m *Miner) take(items ...Item) { m.Count += uint16(copy(m.Bag[m.Count:], items)) }

// set ignores cells outside the map, the only error that a valid tile can meet.
func set(to foretick.CellWriter, x, y int, tile Tile) { _ = foretick.SetCell(to, x, y, tile) }
