package soak

import (
	"fmt"
	"math"

	"github.com/foretick/foretick"
)

// A history holds the authoritative state at every snapshot, independently of the library.
type history struct {
	entities  map[foretick.ID]*entityHistory
	snapshots []snapshot // snapshot n is at index n-1
}

type snapshot struct {
	filterTick int64
	entities   []*entityHistory
	centres    []state // of each player's area of interest
	loading    []bool  // by player
}

type entityHistory struct {
	id     foretick.ID
	class  *class
	first  int64 // the snapshot of states[0]
	states []ownedState
}

type ownedState struct {
	state
	owner foretick.PeerID
}

func (h *entityHistory) String() string { return fmt.Sprint(h.class.name, " ", h.id) }

// at returns nil for a snapshot that the entity was not in.
func (h *entityHistory) at(n int64) *ownedState {
	if n < h.first || n >= h.first+int64(len(h.states)) {
		return nil
	}
	return &h.states[n-h.first]
}

func (s scenario) ticksPerSnapshot() int64 { return int64(s.Config.TickRate / s.Config.SnapshotRate) }

// record adds the snapshot that is about to be taken.
func (r *run) record() {
	m := snapshot{filterTick: r.filterTick, centres: make([]state, len(r.players))}
	for _, class := range r.classes {
		class.live(r.Server, func(id foretick.ID, e *state) {
			owner, h := r.Server.Owner(id), r.entities[id]
			if owner != nil && owner.Err() != nil {
				return // it goes with its owner, before the snapshot
			}
			if h == nil {
				h = &entityHistory{id: id, class: class, first: int64(len(r.snapshots)) + 1}
				r.entities[id] = h
			}
			f := ownedState{state: *e}
			if owner != nil {
				f.owner = owner.ID()
			}
			h.states = append(h.states, f)
			m.entities = append(m.entities, h)
		})
	}
	for i, p := range r.players {
		m.loading = append(m.loading, p.loading())
		if a := foretick.Get[avatar](r.Server, p.avatar); a != nil {
			m.centres[i] = state(*a)
		}
	}
	r.snapshots = append(r.snapshots, m)
}

// slack is how far the edge of the area of interest may be off. What rests is looked at
// again only after the centre has moved a little.
func (s scenario) slack() float64 { return s.Hysteresis/2 + 4*precision }

// An expectation is what a player should know of one entity in one snapshot.
type expectation struct {
	state          // without the fields that it may not know
	may, must bool // know of it; these differ at the edge of the area of interest
	exact     bool // it predicts the entity
}

func (r *run) expected(p *player, h *entityHistory, n int64) expectation {
	f, peer := h.at(n), p.peer.ID()
	if f == nil || p.index >= len(r.snapshots[n-1].centres) || r.snapshots[n-1].loading[p.index] {
		return expectation{}
	}
	if f.owner == peer {
		return expectation{f.state, true, true, h.class.predicted}
	}
	m := &r.snapshots[n-1]
	visibility := r.visibility(peer, h.id, m.filterTick)
	e := expectation{f.state, visibility != foretick.Hidden, visibility != foretick.Hidden, h.class.shared && r.predicts(peer, h.id, m.filterTick)}
	if r.Radius > 0 && !h.class.everywhere {
		away, slack := f.distanceTo(&m.centres[p.index]), r.slack()
		e.may, e.must = e.may && away <= r.Radius+r.Hysteresis+slack, e.must && away <= r.Radius-slack
	}
	if !h.class.shared {
		e.Mark = 0
		if visibility != foretick.Revealed {
			e.Hint = 0
		}
	}
	return e
}

// allows reports whether a state holds nothing that the player may not know.
func (e *expectation) allows(got state) bool {
	return e.may && (got.Hint == 0 || e.Hint != 0) && (got.Mark == 0 || e.Mark != 0)
}

// matches reports whether a state is the expected one, at the expected precision.
func (e *expectation) matches(got state) bool {
	const rounding = 0.51 * precision
	for i := 0; i < len(got.Pos) && !e.exact; i++ {
		if math.Abs(float64(got.Pos[i]-e.Pos[i])) <= rounding && math.Abs(float64(got.Vel[i]-e.Vel[i])) <= rounding {
			got.Pos[i], got.Vel[i] = e.Pos[i], e.Vel[i]
		}
	}
	return e.may && got == e.state
}

// A mismatch is how a picture differs from the history. The zero value is none.
type mismatch struct {
	broken Invariant
	detail string
}

// compare checks a picture against snapshot n. With mayLag, each entity that the player
// does not predict may be missing, or be as any earlier snapshot had it.
func (r *run) compare(p *player, picture foretick.Picture, n int64, mayLag bool) (first mismatch) {
	clear(p.shown)
	for _, class := range r.classes {
		class.seen(picture, func(id foretick.ID, got state) {
			switch h := r.entities[id]; {
			case first != mismatch{}:
			case h == nil || h.class != class || p.shown[id]:
				first = mismatch{trueStates, fmt.Sprintf("has %s %d twice, or it never existed", class.name, id)}
			default:
				first = r.compareOne(p, h, got, n, mayLag)
			}
			p.shown[id] = true
		})
	}
	for _, h := range r.snapshots[n-1].entities {
		if first != (mismatch{}) || p.shown[h.id] {
			continue
		}
		if e := r.expected(p, h, n); e.must && (e.exact || !mayLag) {
			first = mismatch{trueStates, fmt.Sprintf("lacks %v", h)}
		}
	}
	return first
}

func (r *run) compareOne(p *player, h *entityHistory, got state, n int64, mayLag bool) mismatch {
	want := r.expected(p, h, n)
	if want.matches(got) {
		return mismatch{}
	}
	allowed := want.allows(got) || h.at(n) == nil && !mayLag
	for m := n - 1; m >= h.first && mayLag && (!want.must || !want.exact); m-- {
		earlier := r.expected(p, h, m)
		allowed = allowed || earlier.allows(got)
		if earlier.matches(got) {
			return mismatch{}
		}
	}
	switch {
	case !allowed:
		return mismatch{nothingHidden, fmt.Sprintf("has %v as %+v, which is more than it may know", h, got)}
	case h.at(n) == nil:
		return mismatch{trueStates, fmt.Sprintf("has %v, which is gone, as %+v", h, got)}
	}
	return mismatch{trueStates, fmt.Sprintf("has %v as %+v, not %+v", h, got, want.state)}
}
