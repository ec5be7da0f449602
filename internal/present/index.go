package present

import "github.com/foretick/foretick/internal/view"

// buildCost is about how many items can be tested in the time that building takes for each.
const buildCost = 16

// An Index finds the entities of one kind by their positions. Those that have moved since its tree
// was built are tested one by one, until that has taken as long as building the tree again.
type Index struct {
	items  []item // by place
	tree   view.Tree
	moved  []int32
	tested int // moved items, since the tree was built
	found  []int32
}

type item struct {
	id    uint64 // 0 at an empty place
	at    [3]float64
	moved bool
}

// Put sets the entity at a place, which is a small number that the caller chooses. An id of 0 empties the place.
func (x *Index) Put(place int, id uint64, at [3]float64) {
	for place >= len(x.items) {
		x.items = append(x.items, item{})
	}
	it := &x.items[place]
	if it.id == id && it.at == at {
		return
	}
	if !it.moved {
		x.moved = append(x.moved, int32(place))
	}
	*it = item{id, at, true}
}

// Search implements Source.Search.
func (x *Index) Search(ids []uint64, reach *view.Reach) []uint64 {
	if reach == nil {
		for i := range x.items {
			if id := x.items[i].id; id != 0 {
				ids = append(ids, id)
			}
		}
		return ids
	}
	if x.tested += len(x.moved); x.tested > buildCost*len(x.items) {
		x.build()
	}
	x.found = x.tree.Search(x.found[:0], reach)
	for _, place := range x.found {
		if it := &x.items[place]; !it.moved {
			ids = append(ids, it.id)
		}
	}
	for _, place := range x.moved {
		if it := &x.items[place]; it.id != 0 && reach.Contains(it.at) {
			ids = append(ids, it.id)
		}
	}
	return ids
}

func (x *Index) build() {
	x.moved, x.tested = x.moved[:0], 0
	x.tree.Reset()
	for place := range x.items {
		it := &x.items[place]
		it.moved = false
		if it.id != 0 {
			x.tree.Add(int32(place), view.Box{Lo: it.at, Hi: it.at})
		}
	}
	x.tree.Build()
}
