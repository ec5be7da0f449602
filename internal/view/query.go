package view

import (
	"slices"

	"github.com/foretick/foretick/internal/rules"
)

// A Query steps through entities of one kind, in the same order on every side. It
// holds predicted entities by id, because the game's loop may add more of them.
type Query struct {
	scene   *Scene
	kind    *rules.Kind
	reach   Reach
	spatial bool
	lists   *queryLists

	nextPredicted        int
	nextOther, endOthers int // in lists.found if the query is spatial, or else among the others' indexes
}

// queryLists is the memory of one open query. A scene reuses it once the query is closed.
type queryLists struct {
	predicted []uint64 // ids
	found     []int32  // indexes of the others
	nextSpare *queryLists
}

// All starts a query for every entity of a kind. The caller must Close it.
func (s *Scene) All(kind *rules.Kind) Query {
	lists := s.spareLists
	if lists == nil {
		lists = new(queryLists)
	}
	s.spareLists = lists.nextSpare
	lists.predicted = s.Own.AppendIDs(lists.predicted[:0], kind)
	return Query{scene: s, kind: kind, lists: lists, endOthers: s.Others.Len()}
}

// Within starts a query for the entities of a kind within a reach. The caller must Close it.
func (s *Scene) Within(kind *rules.Kind, reach Reach) Query {
	RequirePosition(kind)
	q := s.All(kind)
	found := s.Others.Source.Candidates(q.lists.found[:0], kind, reach, &s.Others.View)
	slices.Sort(found)
	q.lists.found = slices.Compact(found)
	q.reach = reach
	q.spatial = true
	q.endOthers = len(q.lists.found)
	return q
}

// RequirePosition panics unless a kind can be queried by place.
func RequirePosition(kind *rules.Kind) {
	if len(kind.Axes) == 0 {
		panic("foretick: " + kind.Name + " has no position to query; add the option position to the tag of its coordinates")
	}
}

// Next draws the next entity as Scene.Draw does. It returns 0 at the end.
func (q *Query) Next() uint64 {
	s := q.scene
	for q.nextPredicted < len(q.lists.predicted) {
		id := q.lists.predicted[q.nextPredicted]
		q.nextPredicted++
		if s.Find(id, q.kind) && q.accepts(id) {
			return id
		}
	}
	for own := s.Own.Len(); q.nextOther < q.endOthers; {
		index := q.nextOther
		q.nextOther++
		if q.spatial {
			index = int(q.lists.found[index])
		}
		if id := s.Draw(own+index, q.kind); id != 0 && q.accepts(id) {
			return id
		}
	}
	return 0
}

// accepts tests the entity that was just drawn.
func (q *Query) accepts(id uint64) bool {
	return !q.spatial || id != q.scene.Excluded && q.reach.Contains(q.kind.Position(q.scene.Scratch[q.kind.Index]))
}

// Close frees the query's memory.
func (q *Query) Close() {
	q.lists.nextSpare = q.scene.spareLists
	q.scene.spareLists = q.lists
}
