package session

import (
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// handoverTime is how long an entity takes to cross between the present, where
// it is predicted, and the past, where it is interpolated.
const handoverTime = 500 * time.Millisecond

// A handover hides the jump of an entity that starts or stops being predicted.
type handover struct {
	id      uint64
	kind    *rules.Kind
	was     []int64 // as it was last drawn the old way
	offset  []float64
	left    time.Duration
	pending bool // the offset is not yet measured
}

type handovers struct {
	all    []handover // those past len keep their memory
	words  []int64
	scaled []float64
	adjust func(id uint64, drawn unsafe.Pointer)
}

// note looks, before a reconciliation, for entities that it will move between
// the scene's layers, and notes how they were drawn.
func (h *handovers) note(scene *view.Scene, own *replicate.Reflection, predictors []*predict.Predictor) {
	others := scene.Others.Source.Roster()
	for index, life := range own.Roster().Lives {
		// Only one that has been in both layers needs a closer look.
		if life.Kind == nil || others.Newest(life.ID) < 0 || own.Roster().Newest(life.ID) != int32(index) {
			continue
		}
		was := slices.ContainsFunc(predictors, func(p *predict.Predictor) bool { return p.Body(life.ID) != nil && p.Lives(p.Body(life.ID)) })
		if is := own.Newest(index) != nil; was != is && scene.Find(life.ID, life.Kind) {
			h.add(life.ID, life.Kind, scene.Scratch[life.Kind.Index])
		}
	}
}

func (h *handovers) add(id uint64, kind *rules.Kind, drawn unsafe.Pointer) {
	i := slices.IndexFunc(h.all, func(o handover) bool { return o.id == id })
	if i < 0 {
		i, h.all = len(h.all), slices.Grow(h.all, 1)[:len(h.all)+1]
	}
	o, layout := &h.all[i], kind.Layouts[schema.Exact]
	*o = handover{id, kind, zeroed(o.was, layout.Words), zeroed(o.offset, layout.Words), handoverTime, true}
	layout.Pack(drawn, o.was)
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// start measures the jumps that this frame would show.
func (h *handovers) start(scene *view.Scene) {
	for i := range h.all {
		if o := &h.all[i]; o.pending && scene.Find(o.id, o.kind) {
			layout := o.kind.Layouts[schema.Exact]
			h.words = zeroed(h.words, layout.Words)
			layout.Pack(scene.Scratch[o.kind.Index], h.words)
			layout.AddOffset(o.offset, o.was, h.words)
		}
		h.all[i].pending = false
	}
	if len(h.all) > 0 {
		if h.adjust == nil {
			h.adjust = h.shift
		}
		scene.Adjust = h.adjust
	}
}

func (h *handovers) shift(id uint64, drawn unsafe.Pointer) {
	if i := slices.IndexFunc(h.all, func(o handover) bool { return o.id == id }); i >= 0 {
		o := &h.all[i]
		h.scaled = h.scaled[:0]
		for _, v := range o.offset {
			h.scaled = append(h.scaled, v*float64(o.left)/float64(handoverTime))
		}
		o.kind.Layouts[schema.Exact].Shift(drawn, h.scaled)
	}
}

func (h *handovers) advance(scene *view.Scene, dt time.Duration) {
	for i := len(h.all) - 1; i >= 0; i-- {
		if h.all[i].left -= dt; h.all[i].left <= 0 {
			last := len(h.all) - 1
			h.all[i], h.all[last] = h.all[last], h.all[i]
			h.all = h.all[:last]
		}
	}
	if len(h.all) == 0 {
		scene.Adjust = nil
	}
}
