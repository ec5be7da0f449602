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

// A handover hides the jump of an entity that starts or stops being predicted,
// or whose base does.
type handover struct {
	id      uint64
	kind    *rules.Kind
	was     []int64 // as it was last drawn the old way
	since   int64   // the View.Time then
	offset  []float64
	left    time.Duration
	pending bool // the offset is not yet measured
}

type handovers struct {
	all    []handover // those past len keep their memory
	words  []int64
	scaled []float64
	adjust func(id uint64, drawn unsafe.Pointer)
	client *Client
}

// noteHandovers looks, before a reconciliation, for entities that it will move
// between the scene's layers, and notes how they were drawn.
func (c *Client) noteHandovers() {
	own, others := &c.mirror.Own, c.mirror.Others.Roster()
	for index, life := range own.Roster().Lives {
		if life.Kind == nil {
			continue
		}
		inBoth, isBase := others.Newest(life.ID) >= 0, life.Kind.IsBase()
		if !inBoth && !isBase || own.Roster().Newest(life.ID) != int32(index) || c.predicts(life.ID) == (own.Newest(index) != nil) {
			continue
		}
		if inBoth && c.Scene.Find(life.ID, life.Kind) {
			c.handovers.add(&c.Scene, life.ID, life.Kind)
		}
		if isBase {
			c.noteRiders(life.ID)
		}
	}
}

func (c *Client) predicts(id uint64) bool {
	return slices.ContainsFunc(c.Predictors, func(p *predict.Predictor) bool {
		b := p.Body(id)
		return b != nil && p.Lives(b)
	})
}

// noteRiders notes those who are drawn on a base, and so would jump with it.
func (c *Client) noteRiders(base uint64) {
	for index, life := range c.mirror.Others.Roster().Lives {
		kind := life.Kind
		if kind != nil && kind.Rides != nil && c.Scene.Draw(c.Scene.Own.Len()+index, kind) != 0 && *kind.Base(c.Scratch[kind.Index]) == base {
			c.handovers.add(&c.Scene, life.ID, kind)
		}
	}
}

// teleported reports whether a teleport parts how an entity was drawn before its
// handover from how it is drawn now.
func (c *Client) teleported(o *handover) bool {
	for _, p := range c.Predictors {
		if b := p.Body(o.id); b != nil && b.JumpedTo()*view.TickUnit > o.since*c.Game.StepsPerTick {
			return true
		}
	}
	sent := c.lastTeleport(&c.mirror.Others, o.id)
	return c.lastTeleport(&c.mirror.Own, o.id) > o.since || sent > o.since && (o.pending || sent <= c.Scene.Others.View.Time)
}

// lastTeleport returns a View.Time, or 0.
func (c *Client) lastTeleport(table *replicate.Reflection, id uint64) int64 {
	if index := table.Roster().Newest(id); index >= 0 {
		if row := table.Newest(int(index)); row != nil {
			return view.SnapshotTime(c.Game.Rates, row.Teleport())
		}
	}
	return 0
}

// add takes an entity that the scene has just drawn.
func (h *handovers) add(scene *view.Scene, id uint64, kind *rules.Kind) {
	i := slices.IndexFunc(h.all, func(o handover) bool { return o.id == id })
	if i < 0 {
		i, h.all = len(h.all), slices.Grow(h.all, 1)[:len(h.all)+1]
	}
	o, layout := &h.all[i], kind.Layouts[schema.Exact]
	*o = handover{id, kind, zeroed(o.was, layout.Words), scene.Others.View.Time, zeroed(o.offset, layout.Words), handoverTime, true}
	layout.Pack(scene.Scratch[kind.Index], o.was)
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// start measures the jumps that this frame would show.
func (h *handovers) start(scene *view.Scene) {
	for i := range h.all {
		if o := &h.all[i]; h.client.teleported(o) {
			o.left = 0
		} else if o.pending && scene.Find(o.id, o.kind) {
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
