package soak

import (
	"hash/crc32"
	"math/rand/v2"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/level"
)

const (
	chestCount, doorCount = 3, 3
	// levelCount is low, so that levels come again and are then cached.
	levelCount = 4
)

// The kinds of a game with a world. Each Level is the number of the level that the entity belongs to.
type (
	// A miner carries one player's items. It has no position of its own, and acts where the avatar is.
	miner struct {
		Items, Level uint8
		Health       uint8 `net:"server"`
	}
	chest struct {
		Pos          [2]float32 `net:"step=0.25,position"`
		Items, Level uint8
		Key          uint16 `net:"secret"`
	}
	door struct {
		Pos   [2]float32 `net:"step=0.25,position"`
		Open  bool
		Level uint8
	}
	// A floor is the level, and a survey is the local data that is built from it.
	floor struct {
		Number uint8
		Rock   []byte
	}
	survey struct {
		number uint8
		sum    uint32 // of Rock
	}
)

func newSurvey(f *floor) *survey { return &survey{f.Number, crc32.ChecksumIEEE(f.Rock)} }

// A worldScenario holds the parameters of one seed's world.
type worldScenario struct {
	Cell        string
	Dimensions  int
	RegionTicks int64         // between changes of the grid's filter; 0 for no filter
	LevelEvery  time.Duration // between changes of the level; 0 for none
}

// A world is a grid, chests, doors and a level, with items that players and shared steps move
// between them. It has its own source, so that the other games do not depend on it.
type world struct {
	worldScenario
	random
	run     *run
	grid    *grid
	floors  [levelCount + 1]floor // by number
	level   uint8
	items   int                   // that the level began with
	carried map[foretick.ID]uint8 // by each miner of this level, even if it has left

	changedHealth bool // for the check of fields tagged server
}

// newWorld returns a world for one seed in three, and otherwise nil.
func newWorld(r *run) *world {
	if r.seed%3 != 1 {
		return nil
	}
	w := &world{run: r, random: random{rand.New(rand.NewPCG(r.seed, 3))}, carried: map[foretick.ID]uint8{}}
	w.Cell, w.Dimensions = pick(w.random, "tile", "block", "vault"), pick(w.random, 2, 3)
	w.LevelEvery = pick(w.random, 0, 2*time.Second, 6*time.Second)
	if w.oneIn(2) {
		w.RegionTicks = 1 + w.Int64N(6*int64(r.Config.TickRate))
	}
	w.grid = newGrid(w.Cell, w.Dimensions)
	for n := range w.floors {
		w.floors[n].Number = uint8(n)
		for range pick(w.random, 0, 100, 1500) {
			w.floors[n].Rock = append(w.floors[n].Rock, byte(w.Uint32()))
		}
	}
	return w
}

func (w *world) kinds() []foretick.Kind {
	return []foretick.Kind{
		w.grid.kind, foretick.Predicted(w.stepMiner), foretick.Editable[chest](), foretick.Editable[door](),
		level.Kind[floor](), foretick.Local(newSurvey),
	}
}

// open adds the world to the room. It changes the room only from callbacks, so that a rerun can repeat it.
func (w *world) open() {
	r := w.run
	r.logf("%+v", w.worldScenario)
	if w.RegionTicks > 0 {
		w.grid.filter(r.Server, func(p *foretick.Peer, region foretick.Region) bool { return w.shows(p.ID(), region.Min) })
	}
	r.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(r.Server, p, miner{Level: w.level}) })
	r.Server.OnTick(w.onTick)
	w.changeLevel()
}

// alwaysHides reports whether the grid's filter never shows a cell to a player.
func (w *world) alwaysHides(peer foretick.PeerID, at [3]int) bool {
	return w.RegionTicks > 0 && (w.grid.regionOf(at)+int(peer))%5 == 0
}

// shows is the grid's filter.
func (w *world) shows(peer foretick.PeerID, at [3]int) bool {
	if w.RegionTicks == 0 {
		return true
	}
	return !w.alwaysHides(peer, at) && phase(peer, foretick.ID(w.grid.regionOf(at)), w.run.filterTick, w.RegionTicks)%4 != 0
}

func (w *world) onTick(t foretick.Tick) {
	r := w.run
	for id, m := range foretick.All[miner](r.Server) {
		w.carried[id] = m.Items
	}
	if t.Number%int64(r.Config.TickRate/4) == 0 {
		w.checkItems()
	}
	if r.healed {
		return
	}
	dt := time.Second / time.Duration(r.Config.TickRate)
	if w.LevelEvery > 0 && w.every(w.LevelEvery, dt) {
		w.checkItems()
		w.changeLevel()
	}
	if w.every(200*ms, dt) {
		w.changeSomething()
	}
}

// changeLevel sets another level, and fills the world anew. Some entities stay, and the others are replaced.
func (w *world) changeLevel() {
	srv := w.run.Server
	w.level = 1 + (w.level+uint8(w.IntN(levelCount-1)))%levelCount
	w.run.logf("the level is %d, of %d bytes", w.level, len(w.floors[w.level].Rock))
	if err := foretick.SetLevel(srv, w.floors[w.level]); err != nil {
		w.run.fail(oneLevel, "the level was refused: %v", err)
	}
	for at := range w.grid.cells() {
		c := cell{Items: 1, Level: w.level}
		if w.Cell == "vault" || w.oneIn(20) {
			c.Items, c.Noise = uint8(w.IntN(3)), w.Uint64()
		}
		w.setCell(srv, at, c)
	}
	clear(w.carried)
	for _, m := range foretick.All[miner](srv) {
		*m = miner{Level: w.level}
	}
	replaceSome(w, chestCount, func() chest { return chest{w.place(), 5, w.level, 1} })
	replaceSome(w, doorCount, func() door { return door{Pos: w.place(), Level: w.level} })
	w.items = w.countItems()
}

func replaceSome[T any](w *world, count int, fresh func() T) {
	srv := w.run.Server
	for id, e := range foretick.All[T](srv) {
		if w.oneIn(2) {
			srv.Despawn(id)
			continue
		}
		*e = fresh()
		count--
	}
	for range count {
		foretick.Spawn(srv, nil, fresh())
	}
}

// place returns a position that needs no rounding.
func (w *world) place() [2]float32 {
	return [2]float32{float32(w.IntN(2*side) - side), float32(w.IntN(2*side) - side)}
}

// changeSomething has the server change a cell and some entities, and replace a chest that was claimed.
func (w *world) changeSomething() {
	srv, chests := w.run.Server, 0
	w.moveItem(srv, w.grid.cellAt(w.place(), w.IntN(8)), w.grid.cellAt([2]float32{}, 0))
	for _, m := range foretick.All[miner](srv) {
		m.Health += uint8(w.IntN(2))
	}
	for _, d := range foretick.All[door](srv) {
		d.Open = d.Open != w.oneIn(10)
	}
	for _, c := range foretick.All[chest](srv) {
		chests++
		if w.oneIn(20) {
			c.Pos = w.place()
		}
	}
	if chests < chestCount {
		foretick.Spawn(srv, nil, chest{w.place(), 0, w.level, 1})
	}
}

// empty despawns the chests and doors. The chests' items leave the world with them.
func (w *world) empty() {
	srv := w.run.Server
	for id, c := range foretick.All[chest](srv) {
		w.items -= int(c.Items)
		srv.Despawn(id)
	}
	for id := range foretick.All[door](srv) {
		srv.Despawn(id)
	}
}
