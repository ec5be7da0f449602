package replicate

import (
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// A depth is how far back an index goes.
const (
	recentDepth = iota // Store.rewindSpan
	fullDepth          // the whole history
	depths
)

// boundsLifetime is for how many snapshots bounds only grow before they are recomputed.
const boundsLifetime = 8

// A rewindIndex is the spatial index for queries on rewound views. It finds entities by
// where they have recently been.
type rewindIndex struct {
	store *Store
	kinds [][depths]kindIndex
}

// A kindIndex is a spatial index of the entities of one kind.
type kindIndex struct {
	built int64 // the snapshot, or the version of a ReceivedTable, that it was built for
	tree  view.Tree
	ids   []uint64 // by item; used only on the server
}

// bounds encloses the recent positions of an entity.
type bounds struct {
	view.Box
	made, widened int64
}

// of returns the index of a kind. The first query after a snapshot builds it, so a game
// that makes no queries pays nothing.
func (ri *rewindIndex) of(kind *rules.Kind, depth int) *kindIndex {
	s, x := ri.store, &ri.kinds[kind.Index][depth]
	if x.built == s.now {
		return x
	}
	x.built = s.now
	x.ids = x.ids[:0]
	x.tree.Reset()
	for _, entities := range [...][]*entityHistory{s.entities, s.dead} {
		for _, eh := range entities {
			if eh != nil && eh.entity.Kind == kind {
				x.tree.Add(int32(len(x.ids)), ri.enclose(eh, depth))
				x.ids = append(x.ids, eh.entity.ID)
			}
		}
	}
	x.tree.Build()
	return x
}

// enclose brings an entity's bounds up to date, and returns them.
func (ri *rewindIndex) enclose(eh *entityHistory, depth int) view.Box {
	s, box := ri.store, &eh.bounds[depth]
	if box.made == 0 || s.now-box.made >= boundsLifetime {
		*box = bounds{Box: view.EmptyBox(), made: s.now}
		if depth == recentDepth {
			box.widened = s.now - s.rewindSpan()
		}
	}
	layout := s.game.Layout(int(eh.public.layout))
	eh.public.rows.States(&s.buffers, func(n int64, words []int64) bool {
		layout.Enclose(words, &box.Lo, &box.Hi)
		return n > box.widened
	})
	box.widened = s.now
	return box.Box
}
