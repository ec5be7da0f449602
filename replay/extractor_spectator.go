package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// A spectatorExtractor serves the spectator or a bot, which were never sent snapshots. It makes exact
// snapshots of the whole world, with no loss or delay.
type spectatorExtractor struct {
	world *world
	shown map[int64]shownEntity // by entity
	used  [2]int32              // how many indexes of each table were ever allocated
	free  [2][]int32
	freed []slot // by the current snapshot, which still draws them, so they are reused only after it
}

type shownEntity struct {
	slot
	since, teleport int64
}

func (s *spectatorExtractor) words() int { return s.world.words }

func (s *spectatorExtractor) clone() extractor {
	return &spectatorExtractor{world: s.world.clone(), shown: maps.Clone(s.shown), used: s.used, free: [2][]int32{slices.Clone(s.free[0]), slices.Clone(s.free[1])}}
}

func (s *spectatorExtractor) apply(r journal.Record, f *feed) error {
	switch {
	case r.Type == journal.Snapshot:
		return s.capture(f)
	case r.Type == journal.Event && s.receives(r, f.peer), r.Type == journal.Follow && r.Key == f.peer:
		f.reliable.add(r)
		return f.checkSize()
	}
	return s.world.apply(r)
}

// receives reports whether peer gets an event. The spectator, peer 0, gets every announcement and the
// confirmed events of shared steps.
func (s *spectatorExtractor) receives(r journal.Record, peer int64) bool {
	h := r.EventInfo()
	if peer != 0 {
		return slices.Contains(h.To, peer)
	}
	return h.Verdict == journal.Announced || h.Verdict == journal.Confirmed && r.Key == 0
}

func (s *spectatorExtractor) capture(f *feed) error {
	changesLevel := f.levels.client != f.levels.room
	if changesLevel {
		f.levels.client = f.levels.room
		f.addLevel(f.snapshot, false)
	}
	f.addSnapshot(journal.SnapshotInfo{Snapshot: f.snapshot}, 0, snapshot.AllParts)
	if changesLevel {
		if err := s.reenterAll(f); err != nil {
			return err
		}
	}
	for _, c := range s.world.changes {
		if err := s.show(c, changesLevel, f); err != nil {
			return err
		}
	}
	s.world.clearChanges()
	for _, at := range s.freed {
		s.free[journal.Flag(at.own)] = append(s.free[journal.Flag(at.own)], at.index)
	}
	s.freed = s.freed[:0]
	// A spectator has no commands. This empty one carries the view that interpolates toward this snapshot.
	rates, before := f.game.Rates, f.snapshot-1
	step := before * rates.TicksPerSnapshot * rates.StepsPerTick
	seen := view.View{Time: view.SnapshotTime(rates, before), Self: step * view.StepUnit, Snapshot: f.snapshot, Parts: snapshot.AllParts}
	f.commands.AddCommand(0, &command.Command{Start: step, End: step, View: seen}, false, &seen)
	return f.checkSize()
}

// reenterAll ends every replica where the first view of the present snapshot is drawn, and has the
// entities that live on enter again there. So none is drawn on another level, or blended between two.
func (s *spectatorExtractor) reenterAll(f *feed) error {
	for _, id := range slices.Sorted(maps.Keys(s.shown)) {
		if err := s.hide(id, (f.snapshot-1)*f.game.TicksPerSnapshot, f); err != nil {
			return err
		}
		if e := s.world.entities[id]; e != nil {
			s.world.markChanged(id, e)
		}
	}
	return nil
}

func (s *spectatorExtractor) hide(id, until int64, f *feed) error {
	at := s.shown[id].slot
	delete(s.shown, id)
	s.freed = append(s.freed, at)
	return f.addExit(at, 0, until)
}

func (s *spectatorExtractor) show(c change, changesLevel bool, f *feed) error {
	e, now := s.world.entities[c.id], f.snapshot*f.game.TicksPerSnapshot
	was, isShown := s.shown[c.id]
	if e == nil && c.despawnTick == 0 || e != nil && c.despawnTick != 0 {
		return nil // another entry in changes covers this entity
	}
	own := e != nil && f.peer != 0 && e.owner == f.peer
	if isShown && (e == nil || own != was.own) {
		if err := s.hide(c.id, cmp.Or(c.despawnTick, now), f); err != nil {
			return err
		}
	}
	if e == nil {
		return nil
	}
	kind := f.game.KindAt(e.kind)
	if kind == nil || !kind.IsEntity() {
		return errDamaged
	}
	switch {
	case isShown && own != was.own:
		was = shownEntity{slot: s.allocSlot(own), since: now}
	case !isShown && e.spawnTick > 1:
		was = shownEntity{slot: s.allocSlot(own), since: e.spawnTick}
	case !isShown:
		was = shownEntity{slot: s.allocSlot(own)}
	}
	if changesLevel {
		was.since = now - f.game.TicksPerSnapshot
	}
	if e.teleported {
		was.teleport = f.snapshot
	}
	s.shown[c.id] = was
	replica := view.Replica{ID: uint64(c.id), Kind: kind, Level: schema.Exact, Since: was.since}
	return f.addState(was.slot, 0, &replica, view.Sample{Teleport: was.teleport, Words: e.state})
}

func (s *spectatorExtractor) allocSlot(own bool) slot {
	table := journal.Flag(own)
	if n := len(s.free[table]) - 1; n >= 0 {
		index := s.free[table][n]
		s.free[table] = s.free[table][:n]
		return slot{own, index}
	}
	s.used[table]++
	return slot{own, s.used[table] - 1}
}
