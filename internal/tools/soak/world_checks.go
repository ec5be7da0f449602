package soak

import (
	"slices"
	"time"

	"github.com/foretick/foretick"
)

func (w *world) countItems() (items int) {
	srv := w.run.Server
	for at := range w.grid.cells() {
		items += int(w.grid.get(srv, at).Items)
	}
	for _, c := range foretick.All[chest](srv) {
		items += int(c.Items)
	}
	for _, carried := range w.carried {
		items += int(carried)
	}
	return items
}

func (w *world) checkItems() {
	if items := w.countItems(); items != w.items {
		w.run.fail(itemsConserved, "the server has %d items, not %d", items, w.items)
	}
}

// A cellCopy is a grid as a client has accumulated it from ChangedCells.
type cellCopy struct {
	cells   []cell // zero where unknown
	byLevel [levelCount + 1]int
	floor   *floor // the last that was checked
}

func (w *world) newCellCopy() *cellCopy { return &cellCopy{cells: make([]cell, w.grid.count())} }

// checkFrame brings a client's copy up to date, and checks that all it can draw is of its
// level and is not hidden.
func (w *world) checkFrame(p *player, c *foretick.Client[input], drawn *cellCopy) {
	number := w.checkFloor(p, c, drawn)
	check := func(what string, level uint8) {
		if level != number {
			w.run.fail(oneLevel, "%v draws %s of level %d in level %d", p, what, level, number)
		}
	}
	w.takeChanges(p, c, drawn)
	for level, count := range drawn.byLevel {
		if level != 0 && count > 0 {
			check("a changed cell", uint8(level))
		}
	}
	for at := range w.grid.regions() {
		if w.grid.known(c, at) {
			check("a cell", w.grid.get(c, at).Level)
			w.checkShown(p, c, at)
		}
	}
	for _, e := range foretick.Seen[chest](c) {
		check("a chest", e.Level)
	}
	for _, e := range foretick.Seen[door](c) {
		check("a door", e.Level)
	}
	for _, e := range foretick.Seen[miner](c) {
		check("a miner", e.Level)
	}
}

// checkFloor checks a client's level and local data, and returns the level's number, or 0.
func (w *world) checkFloor(p *player, c *foretick.Client[input], drawn *cellCopy) uint8 {
	f := foretick.LevelOf[floor](c)
	if f == nil {
		return 0
	}
	if f != drawn.floor {
		drawn.floor = f
		if want := *newSurvey(&w.floors[f.Number]); *newSurvey(f) != want || *foretick.LocalOf[survey](c) != want {
			w.run.fail(oneLevel, "%v has level %d with other contents or local data than the server", p, f.Number)
		}
	}
	return f.Number
}

func (w *world) takeChanges(p *player, c *foretick.Client[input], drawn *cellCopy) {
	w.grid.changed(c, func(at [3]int, value cell, known bool) {
		if known {
			w.checkShown(p, c, at)
		}
		was := &drawn.cells[w.grid.index(at)]
		drawn.byLevel[was.Level]--
		drawn.byLevel[value.Level]++
		*was = value
	})
}

func (w *world) checkShown(p *player, c *foretick.Client[input], at [3]int) {
	if w.alwaysHides(c.ID(), at) {
		w.run.fail(nothingHidden, "%v has the cell %v, which has always been hidden from it", p, at)
	}
}

// mayBeDownloading reports whether a player's budget excuses it from having a whole world yet.
func (p *player) mayBeDownloading() bool {
	tight := p.budget > 0 && p.budget < defaultBudget
	return p.run.world != nil && tight && p.run.Now() < faultTime+healTime+extraDelay+downloadTime
}

// checkWorld checks that each player has the server's world. It then has the server change
// a field tagged server, which must arrive with no correction.
func (r *run) checkWorld() {
	w := r.world
	if w == nil {
		return
	}
	if slices.ContainsFunc(r.players, (*player).mayBeDownloading) {
		r.Run(downloadTime)
		r.checkConverged()
	}
	w.checkConverged()
	corrections := r.corrections()
	for _, m := range foretick.All[miner](r.Server) {
		m.Health++
	}
	w.changedHealth = true
	r.Run(time.Second + extraDelay)
	w.checkConverged()
	for i, p := range r.players {
		if p.reason == "" && p.client.Client.Stats().Corrections != corrections[i] {
			r.fail(serverFields, "%v counted a correction for its health", p)
		}
	}
}

func (w *world) checkConverged() {
	for _, p := range w.run.players {
		if p.reason != "" {
			continue
		}
		w.checkCells(p)
		checkDrawn(w.run, p, func(e *door, _ bool) *[2]float32 { return &e.Pos })
		checkDrawn(w.run, p, func(*miner, bool) *[2]float32 { return nil })
		checkDrawn(w.run, p, func(e *chest, revealed bool) *[2]float32 {
			if !revealed {
				e.Key = 0
			}
			return &e.Pos
		})
	}
}

// inRange reports whether a position is well within a player's area of interest. Nil is everywhere.
func (r *run) inRange(p *player, pos *[2]float32) bool {
	centre := (*state)(foretick.Get[avatar](r.Server, p.avatar))
	return pos == nil || r.Radius == 0 || centre.distanceTo(&state{Pos: *pos}) <= r.Radius-r.slack()
}

func (w *world) checkCells(p *player) {
	r, c := w.run, p.client
	for at := range w.grid.cells() {
		want, centre := w.grid.get(r.Server, at), w.grid.centreOf(at)
		if !w.shows(p.peer.ID(), at) || !w.grid.known(c.Client, at) && !r.inRange(p, &centre) {
			want = cell{}
		}
		if got, copied := w.grid.get(c.Client, at), c.cells.cells[w.grid.index(at)]; got != want || copied != want {
			r.fail(sameWorld, "%v has the cell %v as %+v, and from its changes as %+v, not %+v", p, at, got, copied, want)
			return
		}
	}
}

// checkDrawn checks that a player draws the entities of a kind as the server has them. sent
// clears what the player is not sent of an entity, and returns its position.
func checkDrawn[T comparable](r *run, p *player, sent func(e *T, revealed bool) *[2]float32) {
	for id := range foretick.Seen[T](p.client.Client) {
		if foretick.Get[T](r.Server, id) == nil {
			r.fail(sameWorld, "%v draws the %T %d, which is gone", p, *new(T), id)
		}
	}
	for id, live := range foretick.All[T](r.Server) {
		want, visibility := *live, r.visibility(p.peer.ID(), id, r.filterTick)
		if r.Server.Owner(id) == p.peer {
			visibility = foretick.Revealed
		}
		pos := sent(&want, visibility == foretick.Revealed)
		switch got, drawn := foretick.Find[T](p.client.Client, id); {
		case drawn && visibility == foretick.Hidden:
			r.fail(nothingHidden, "%v draws the hidden %T %d", p, want, id)
		case drawn && got != want, !drawn && visibility != foretick.Hidden && r.inRange(p, pos):
			r.fail(sameWorld, "%v draws the %T %d as %+v, not %+v", p, want, id, got, want)
		}
	}
}
