package soak

import (
	"math"
	"time"

	"github.com/foretick/foretick"
)

// changes reports whether a step may change the world. None does once the faults have ended.
func (w *world) changes(s *foretick.Step) bool {
	config := w.run.Config
	return s.Number() < int64(faultTime/time.Second)*int64(config.TickRate*config.StepsPerTick)
}

// slows reports whether an avatar stands at a shut door, or on a cell with two items.
func (w *world) slows(a *avatar, s *foretick.Step) bool {
	for _, d := range foretick.PresentNear[door](s, [3]float32{a.Pos[0], a.Pos[1]}, 3) {
		if !d.Open {
			return true
		}
	}
	under := w.grid.get(s, w.grid.cellAt(a.Pos, 0))
	if number := foretick.LocalOf[survey](s).number; under.Level != 0 && under.Level != number {
		w.run.fail(oneLevel, "step %d read a cell of level %d in level %d", s.Number(), under.Level, number)
	}
	return under.Items == 2
}

// stepMiner takes or puts an item, or uses a door, at each press. Half of the presses
// act in the middle of the world, so that players race.
func (w *world) stepMiner(m *miner, in input, s *foretick.Step) {
	if in.Press == 0 || m.Health%8 == 7 || !w.changes(s) {
		return
	}
	roll, pos := int(in.Press*2654435761>>16), [2]float32{}
	for _, a := range foretick.Owned[avatar](s) {
		if roll%2 == 0 {
			pos = a.Pos
		}
	}
	switch action, take := roll/4%5, roll/2%2 == 0; action {
	case 0, 1:
		w.useCell(m, s, w.grid.cellAt(pos, roll/20%2*5), take)
	case 2, 3:
		useChest(m, s, pos, take, roll/20%16 == 0)
	default:
		for id, d := range foretick.PresentAlong[door](s, [3]float32{pos[0], pos[1]}, [3]float32{1}, side, side/2) {
			foretick.Edit[door](s, id).Open = !d.Open
		}
	}
}

func (w *world) useCell(m *miner, s *foretick.Step, at [3]int, take bool) {
	switch c := w.grid.get(s, at); {
	case take && c.Items > 0 && m.Items < math.MaxUint8:
		c.Items--
		m.Items++
		w.setCell(s, at, c)
	case !take && c.hasRoom() && m.Items > 0:
		c.Items++
		c.Noise = s.Rand().Uint64()
		m.Items--
		w.setCell(s, at, c)
	}
}

// hasRoom is false for a cell that is unknown or outside the grid.
func (c cell) hasRoom() bool { return c.Level != 0 && c.Items < maxCellItems }

func (w *world) setCell(to foretick.CellWriter, at [3]int, c cell) {
	if err := w.grid.set(to, at, c); err != nil {
		w.run.fail(itemsConserved, "the cell %v was not set to %+v: %v", at, c, err)
	}
}

// useChest uses the first chest in reach. With claim, the miner takes all of it.
func useChest(m *miner, s *foretick.Step, pos [2]float32, take, claim bool) {
	for id, c := range foretick.PresentNear[chest](s, [3]float32{pos[0], pos[1]}, side) {
		switch {
		case int(m.Items)+int(c.Items) >= math.MaxUint8:
		case claim && s.Claim(id):
			m.Items += c.Items
		case take && c.Items > 0:
			foretick.Edit[chest](s, id).Items--
			m.Items++
		case !take && m.Items > 0:
			foretick.Edit[chest](s, id).Items++
			foretick.Edit[chest](s, id).Key++
			m.Items--
		}
		return
	}
}

func (w *world) moveItem(in foretick.CellWriter, from, to [3]int) {
	source, target := w.grid.get(in, from), w.grid.get(in, to)
	if from != to && source.Items > 0 && target.hasRoom() {
		source.Items--
		target.Items++
		w.setCell(in, from, source)
		w.setCell(in, to, target)
	}
}

// sweep runs in a shared step. A few times per second, it moves an item from the middle of the
// world to the cell at a position, and one from there to a chest.
func (w *world) sweep(pos [2]float32, s *foretick.Step) {
	config := w.run.Config
	if !w.changes(s) || s.Number()%int64(config.TickRate*config.StepsPerTick/3) != 0 {
		return
	}
	at := w.grid.cellAt(pos, 0)
	w.moveItem(s, w.grid.cellAt([2]float32{}, 0), at)
	for id, box := range foretick.Present[chest](s) {
		if c := w.grid.get(s, at); c.Items > 0 && box.Items < 50 {
			c.Items--
			w.setCell(s, at, c)
			foretick.Edit[chest](s, id).Items++
			return
		}
	}
}
