package lab

import (
	"math/rand/v2"
	"slices"

	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// A stillMeter follows at most watchedPerKind entities of a kind, and picks them anew
// every watchFrames. So a large world costs it little more than a small one.
const (
	watchedPerKind = 16
	watchFrames    = 4
)

// A stillMeter counts the frames in which an interpolated entity was drawn where it had
// been the frame before, although it was moving on the server at the time drawn.
type stillMeter struct {
	game    *rules.Game
	rand    *rand.Rand
	scratch rules.Scratch
	kinds   []stillKind // by the kind's index
	frames  int
	words   []int64 // the result of draw
}

type stillKind struct {
	moving, still int     // frames, times the stride at which each was sampled
	replicas      []int32 // the indexes of all that the client had at the last pick
	stride        int     // the number of those that each watched entity stands for
	watched       []watchedEntity
}

type watchedEntity struct {
	index int32
	id    uint64  // 0 if the last frame did not draw it
	words []int64 // as the last frame drew it
}

func newStillMeter(game *rules.Game, seed uint64) *stillMeter {
	return &stillMeter{
		game: game, rand: rand.New(rand.NewPCG(seed, 0)), scratch: game.NewScratch(), kinds: make([]stillKind, len(game.Kinds)),
	}
}

// frame measures the scene that a client has just drawn. viewer is the server's side of that client.
func (m *stillMeter) frame(scene *view.Scene, viewer *replicate.Viewer) {
	for _, kind := range m.game.Kinds {
		m.count(scene, viewer, kind)
	}
	if m.frames%watchFrames == 0 {
		m.pick(scene)
	}
	m.frames++
}

func (m *stillMeter) count(scene *view.Scene, viewer *replicate.Viewer, kind *rules.Kind) {
	k := &m.kinds[kind.Index]
	for i := range k.watched {
		w := &k.watched[i]
		id := m.draw(scene, kind, w.index)
		if id != 0 && id == w.id && viewer.WasMoving(w.index, id, drawnTime(&scene.Others, w.index)) {
			k.moving += k.stride
			if kind.Layouts[schema.Exact].Distance(w.words, m.words) == 0 {
				k.still += k.stride
			}
		}
		w.id = id
		w.words = append(w.words[:0], m.words...)
	}
}

// pick chooses the entities to watch: of each kind, every stride-th from a random start.
func (m *stillMeter) pick(scene *view.Scene) {
	for i := range m.kinds {
		m.kinds[i].replicas = m.kinds[i].replicas[:0]
	}
	all := scene.Others.Source.Replicas().All
	for index := range all {
		if kind := all[index].Kind; kind != nil && kind.Grid == nil {
			k := &m.kinds[kind.Index]
			k.replicas = append(k.replicas, int32(index))
		}
	}
	for _, kind := range m.game.Kinds {
		k := &m.kinds[kind.Index]
		k.stride = 1 + max(len(k.replicas)-1, 0)/watchedPerKind
		k.watched = k.watched[:0]
		for i := m.rand.IntN(k.stride); i < len(k.replicas); i += k.stride {
			m.watch(scene, kind, k.replicas[i])
		}
	}
}

func (m *stillMeter) watch(scene *view.Scene, kind *rules.Kind, index int32) {
	k := &m.kinds[kind.Index]
	n := len(k.watched)
	k.watched = slices.Grow(k.watched, 1)[:n+1] // keeps the memory of an earlier entity's words
	w := &k.watched[n]
	w.index = index
	w.id = m.draw(scene, kind, index)
	w.words = append(w.words[:0], m.words...)
}

// draw sets m.words to a replica as it is drawn, and returns its id. It returns 0 for one
// that is not drawn, or is predicted.
func (m *stillMeter) draw(scene *view.Scene, kind *rules.Kind, index int32) uint64 {
	state, layout := m.scratch[kind.Index], kind.Layouts[schema.Exact]
	id := scene.Others.Draw(int(index), kind, state)
	if id == 0 || scene.Claimed(id) || scene.Own.Index(id) >= 0 {
		return 0
	}
	m.words = slices.Grow(m.words[:0], layout.Words)[:layout.Words]
	layout.Pack(state, m.words)
	return id
}

// drawnTime returns the View.Time of the server's state that a replica should show. That is
// earlier than the view's own if the replica has an extra delay.
func drawnTime(picture *view.Picture, index int32) int64 {
	before, after := picture.Source.Bracket(index, &picture.View)
	extra := before.Extra
	if after.Words != nil {
		extra = after.Extra
	}
	return picture.View.Time - view.DrawTime(picture.Rates, 0, extra)
}

// shares returns the percentage of still frames for each kind that has moved.
func (m *stillMeter) shares() KindShares {
	byKind := map[string]float64{}
	for i, kind := range m.game.Kinds {
		if k := &m.kinds[i]; k.moving > 0 {
			byKind[kind.Name] = 100 * float64(k.still) / float64(k.moving)
		}
	}
	return newKindShares(byKind)
}
