package present

import (
	"slices"

	"github.com/foretick/foretick/internal/view"
)

// An Index finds the entities of one kind by their positions.
type Index struct {
	items, next []item
	tree        view.Tree
	built       bool
	found       []int32
}

type item struct {
	id uint64
	at [3]float64
}

// Add lists an entity for the next Update.
func (x *Index) Add(id uint64, at [3]float64) { x.next = append(x.next, item{id, at}) }

// Update makes the entities that were added since the last call the index's contents. If they
// are as before, the tree is kept.
func (x *Index) Update() {
	x.built = x.built && slices.Equal(x.items, x.next)
	x.items, x.next = x.next, x.items[:0]
}

// Search implements Source.Search.
func (x *Index) Search(ids []uint64, reach *view.Reach) []uint64 {
	if reach == nil {
		for i := range x.items {
			ids = append(ids, x.items[i].id)
		}
		return ids
	}
	if !x.built {
		x.build()
	}
	x.found = x.tree.Search(x.found[:0], reach)
	for _, i := range x.found {
		ids = append(ids, x.items[i].id)
	}
	return ids
}

func (x *Index) build() {
	x.built = true
	x.tree.Reset()
	for i, item := range x.items {
		x.tree.Add(int32(i), view.Box{Lo: item.at, Hi: item.at})
	}
	x.tree.Build()
}
