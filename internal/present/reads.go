package present

import (
	"slices"

	"github.com/foretick/foretick/internal/view"
)

// reads records which entities of one kind a client's steps have searched for, so that a change
// causes a replay only if it could matter. Its times are the step after the one that read, or 0.
type reads struct {
	allUntil    int64 // a step listed every entity
	missedUntil int64 // a step asked for one that the client lacks
	searches    []search
	bounds      view.Box // of the searches that forget has left
}

// A search encloses all that one step has searched.
type search struct {
	until int64
	view.Box
}

func (r *reads) addSearch(reach *view.Reach, until int64) {
	if reach == nil {
		r.allUntil = max(r.allUntil, until)
		return
	}
	box := reach.Bounds()
	if !box.Contains(reach.From) { // It has a NaN or a negative radius, and so finds nothing.
		return
	}
	// A replay adds to the newest search, so the list has at most one for each step.
	if last := len(r.searches) - 1; last >= 0 && (r.searches[last].until >= until || last >= maxSearches) {
		r.searches[last].until = max(r.searches[last].until, until)
		r.searches[last].Add(&box)
		return
	}
	r.searches = append(r.searches, search{until, box})
}

// maxSearches bounds the list while no snapshot confirms any step.
const maxSearches = 1024

// forget drops the searches of the steps before the given one.
func (r *reads) forget(step int64) {
	r.searches = slices.DeleteFunc(r.searches, func(s search) bool { return s.until <= step })
	r.bounds = view.EmptyBox()
	for i := range r.searches {
		r.bounds.Add(&r.searches[i].Box)
	}
}

// mayFind reports whether a search from the step that forget was given on would find an entity at a position.
func (r *reads) mayFind(at [3]float64, step int64) bool {
	return r.allUntil > step || r.bounds.Contains(at)
}
