package replicate

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/internal/world"
)

// A Store holds the history of every entity of a world, once for all clients.
type Store struct {
	// Origin returns where the base of a rider was when the rider last stepped.
	Origin func(rider *world.Entity, base uint64) (at [3]float64, ok bool)
	// Journal, if set, records each state, and what each client is sent.
	Journal *journal.Log
	Changes journal.Changes

	game      *rules.Game
	world     *world.World
	maxRewind int64            // in view.TickUnits
	now       int64            // the newest snapshot
	entities  []*entityHistory // by the entity's slot
	dead      []*entityHistory // oldest first
	// fresh lists the entities that every viewer must consider in this snapshot: those
	// with a new owner, and new ones that are relevant to some client at any distance.
	fresh   []*entityHistory
	viewers map[uint32]*Viewer

	interestRule
	coders      coders
	grid        grid
	regions     regionStore
	rewindIndex rewindIndex
	writer      writer // shared by the viewers, which write in turn

	scratch          rules.Scratch
	buffers          snapshot.Buffers    // for the states that views are rewound to
	words            []int64             // the result of pack
	touched, changed func(*world.Entity) // made once, so that Capture does not allocate
}

// NewStore returns a store with no history.
func NewStore(game *rules.Game, w *world.World) *Store {
	s := &Store{
		game: game, world: w, viewers: map[uint32]*Viewer{}, coders: newCoders(game),
		scratch: game.NewScratch(), maxRewind: view.TimeAt(game.Rates, game.MaxRewind.Seconds()),
	}
	s.grid.entities = &s.entities
	s.regions = regionStore{histories: map[uint64]*entityHistory{}, filters: make([]RegionFilter, len(game.Grids))}
	s.rewindIndex = rewindIndex{store: s, kinds: make([][depths]kindIndex, len(game.Kinds))}
	s.writer.store = s
	s.touched = s.touch
	s.changed = func(e *world.Entity) { s.capture(s.entities[e.Slot], false) }
	return s
}

// NewViewer returns the viewer of a peer, which is sent the snapshots from first on.
func (s *Store) NewViewer(peer uint32, first int64) *Viewer {
	s.viewers[peer] = newViewer(s, peer, first)
	return s.viewers[peer]
}

// SetInterest changes the rule for which entities each client is sent.
func (s *Store) SetInterest(rule Interest) {
	s.setRule(rule)
	s.coders.filtered = s.hasFilter()
	s.grid.spacing = cmp.Or(rule.Radius, s.firstOwnRadius)
	s.grid.rebuild(firstGridSide, s.now)
}

// Hides reports whether a radius or a filter may keep some entity from some client.
func (s *Store) Hides() bool { return s.grid.spacing > 0 || s.Filter != nil }

// MeasureTraffic starts counting bits by field.
func (s *Store) MeasureTraffic() { s.coders.measuring = true }

// Traffic returns the bits of each field that has been sent, in the order of the kinds.
func (s *Store) Traffic() []FieldCost { return s.coders.traffic() }

// Now returns the number of the newest snapshot.
func (s *Store) Now() int64 { return s.now }

// Oldest returns the earliest View.Time that a step of the present tick may have.
func (s *Store) Oldest() int64 { return s.world.Tick*view.TickUnit - s.maxRewind }

// tick returns the tick of the newest snapshot.
func (s *Store) tick() int64 { return s.now * s.game.TicksPerSnapshot }

// rewindSpan returns how many snapshots back the time of a view can lie.
func (s *Store) rewindSpan() int64 { return s.game.Snapshots(s.game.MaxRewind) + 2 }

// maxAckAge returns the age, in snapshots, up to which an ack is in time. The history
// may drop an older snapshot while a view still draws from it.
func (s *Store) maxAckAge() int64 { return s.game.History - s.rewindSpan() }

// Capture stores the world's changes as snapshot n.
func (s *Store) Capture(n int64) {
	s.now = n
	for _, eh := range s.fresh {
		eh.formerOwner = 0
	}
	clear(s.fresh)
	s.fresh = s.fresh[:0]
	s.coders.nextSnapshot()
	s.regions.dropUnused()
	s.world.Sweep(s.game, s.touched, s.changed)
	s.grid.markStatic(n)
	expired := 0
	for expired < len(s.dead) && s.dead[expired].entity.Died/s.game.TicksPerSnapshot < n-s.game.History {
		expired++
	}
	s.dead = slices.Delete(s.dead, 0, expired)
}

// CaptureFinal saves for each viewer the present state of the entities that it may know,
// for Freeze to send. A viewer that has had no snapshot, or is suspended, gets nothing.
func (s *Store) CaptureFinal(viewers []*Viewer) {
	var entities []finalEntity
	for _, v := range viewers {
		if !v.HasHadSnapshot() || v.suspended {
			continue
		}
		if entities == nil {
			entities = finalEntities(s.game, s.world)
		}
		v.saveFinal(entities)
	}
}

// touch handles an entity that has spawned, despawned, teleported or changed its owner, or a region that has changed.
func (s *Store) touch(e *world.Entity) {
	if e.Kind.Grid != nil {
		s.captureRegion(e)
		return
	}
	for int(e.Slot) >= len(s.entities) {
		s.entities = append(s.entities, nil)
	}
	eh := s.entities[e.Slot]
	switch {
	case eh == nil && e.Died == 0:
		s.add(e)
	case eh == nil:
	case e.Died != 0:
		s.remove(eh)
	default:
		s.capture(eh, e.Teleported)
		if eh.owner != e.Owner {
			s.transfer(eh)
		}
	}
}

func (s *Store) add(e *world.Entity) {
	eh := &entityHistory{entity: e}
	s.entities[e.Slot] = eh
	s.start(&eh.public, eh, schema.Public)
	s.grid.add(eh, s.now)
	s.transfer(eh)
}

func (s *Store) remove(eh *entityHistory) {
	for h := range eh.levels {
		for len(h.replicas) > 0 {
			last := h.replicas[len(h.replicas)-1]
			last.table.leave(last.index, eh.entity.Died)
		}
	}
	s.grid.remove(eh)
	s.entities[eh.entity.Slot] = nil
	s.dead = append(s.dead, eh)
}

// transfer updates the viewers of the old and the new owner, who are sent other levels now.
func (s *Store) transfer(eh *entityHistory) {
	eh.formerOwner, eh.owner = eh.owner, eh.entity.Owner
	if v := s.viewers[eh.formerOwner]; v != nil {
		v.drop(eh.entity.ID)
		v.recheckAll()
	}
	if v := s.viewers[eh.owner]; v != nil {
		v.drop(eh.entity.ID)
		v.enterOwned(eh)
	}
	if eh.formerOwner != 0 || !eh.location.inCell || s.Radius == 0 {
		s.fresh = append(s.fresh, eh)
	}
}

// historyOf returns nil for an entity that no snapshot has had yet.
func (s *Store) historyOf(e *world.Entity) *entityHistory {
	if int(e.Slot) < len(s.entities) {
		return s.entities[e.Slot]
	}
	return nil
}

// levelOf returns the history of a live entity at a level, and starts it if necessary.
// absolute asks for a rider in world coordinates.
func (s *Store) levelOf(eh *entityHistory, level schema.Level, absolute bool) *levelHistory {
	level = distinctLevel(eh.entity.Kind, level)
	h := &eh.private[level]
	if absolute {
		if eh.rider == nil {
			eh.rider = new(riderHistories)
		}
		h = &eh.rider.absolute[level]
	} else if level == schema.Public {
		return &eh.public
	}
	if *h == nil {
		*h = &levelHistory{teleport: eh.public.teleport, absolute: absolute}
		s.start(*h, eh, level)
	}
	return *h
}

func (s *Store) start(h *levelHistory, parent *entityHistory, level schema.Level) {
	h.parent, h.isRegion = parent, parent.entity.Kind.Grid != nil
	h.layout = int32(parent.entity.Kind.LayoutID(level))
	h.rows.Reset(parent.entity.Kind.Layouts[level].Words)
	s.captureLevel(h, false)
}

func (s *Store) capture(eh *entityHistory, teleported bool) {
	for h := range eh.levels {
		s.captureLevel(h, teleported)
	}
	s.grid.move(eh, s.now)
}

// captureLevel adds a row if the entity's state at this level has changed.
func (s *Store) captureLevel(h *levelHistory, teleported bool) {
	if h.changed == s.now {
		return
	}
	x, y := h.x, h.y
	s.pack(h)
	if h.rows.Len() > 0 && !teleported && slices.Equal(h.newest(), s.words) {
		if s.grid.spacing > 0 && (h.x != x || h.y != y) {
			h.activateReplicas(s.now) // it may be out of range now, although its clamped position is the same
		}
		return
	}
	if h.changed != s.now-1 {
		h.still = s.now - 1
	}
	if teleported {
		h.teleport = s.now
	}
	span := s.game.History
	if h.level() == schema.Exact || h.isRegion {
		span = s.game.Snapshots(maxUnsettled) // these states are only baselines, and are never rewound
	}
	h.push(s.now, s.words, s.now-span, span)
	if s.Journal != nil && h.recorded > 0 {
		recordRow(s, h)
	}
	h.activateReplicas(s.now)
}

// pack sets s.words to the entity's present state at h's level, and updates h's position.
func (s *Store) pack(h *levelHistory) {
	e, layout := h.parent.entity, s.game.Layout(int(h.layout))
	s.words = slices.Grow(s.words[:0], layout.Words)[:layout.Words]
	switch {
	case h.level() == schema.Exact:
		copy(layout.Relayed(s.words), e.Relay)
		layout.Pack(e.State, s.words)
		layout.MarkCutText(e.State, s.words)
	case e.Kind.Rides != nil:
		layout.Pack(s.riderState(e, h.absolute), s.words)
	default:
		layout.Pack(e.State, s.words)
	}
	h.x, h.y = groundPosition(e)
}

// riderState returns a copy of a rider's state, relative to its base unless absolute is set.
func (s *Store) riderState(e *world.Entity, absolute bool) unsafe.Pointer {
	state := s.scratch[e.Kind.Index]
	e.Kind.Copy(state, e.State)
	if origin, riding := s.Origin(e, *e.Kind.Base(state)); riding && !absolute {
		e.Kind.Move(state, origin, -1)
	} else {
		*e.Kind.Base(state) = 0
	}
	return state
}
