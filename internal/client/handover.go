package client

import (
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// A handover hides the jump of an entity that moves between prediction, which
// draws the present, and interpolation, which draws the past. It adds an offset
// to what is drawn, and fades that out.
type handover struct {
	id       uint64
	kind     *rules.Kind
	lostBase uint64    // for a rider, the base whose disappearance is the cause
	since    int64     // the View.Time of the state that was last drawn the old way
	last     []int64   // that state; once measured, the last view's without the offset
	offset   []float64 // in full, for each word
	measured bool
	fade     fade
}

type handovers struct {
	all       []handover // those past len keep their memory
	words     []int64
	scaled    []float64
	adjust    func(id uint64, drawn unsafe.Pointer)
	shiftBase func(id uint64) [3]float64
	client    *Client
}

func (h *handovers) index(id uint64) int {
	return slices.IndexFunc(h.all, func(o handover) bool { return o.id == id })
}

// add starts a handover from how the last view drew an entity, if it did.
func (h *handovers) add(id uint64, kind *rules.Kind, lostBase uint64) {
	scene, layout := &h.client.Display.Scene, kind.Layouts[schema.Exact]
	if !scene.Find(id, kind) {
		return
	}
	i := h.index(id)
	if i < 0 {
		i = len(h.all)
		h.all = slices.Grow(h.all, 1)[:i+1]
		h.all[i].fade = fade{}
	}
	// The offset and the fade stay until the next view, so that riders are still
	// found where the last view drew them.
	o := &h.all[i]
	o.id, o.kind, o.lostBase, o.measured = id, kind, lostBase, false
	o.since, o.last = scene.Others.View.Time, zeroed(o.last, layout.Words)
	layout.Pack(scene.Scratch[kind.Index], o.last)
	if scene.Own.Index(id) < 0 {
		o.since = view.SnapshotTime(h.client.Game.Rates, scene.Others.Drawn(id).Snapshot)
	}
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// update brings the offsets up to the scene's new view.
func (h *handovers) update() {
	scene := &h.client.Display.Scene
	if len(h.all) == 0 {
		return
	}
	if h.adjust == nil {
		h.adjust, h.shiftBase = h.addOffset, h.baseOffset
	}
	// An entity is measured without its own offset, and with that of its base.
	scene.Adjust, scene.Others.ShiftBase = nil, h.shiftBase
	h.updateSome(true)
	h.updateSome(false)
	if len(h.all) == 0 {
		scene.Others.ShiftBase = nil
		return
	}
	scene.Adjust = h.adjust
}

// updateSome advances the handovers of bases, or the rest, and drops those that end.
func (h *handovers) updateSome(bases bool) {
	for i := len(h.all) - 1; i >= 0; i-- {
		if o := &h.all[i]; o.kind.IsBase() == bases && !h.advance(o) {
			last := len(h.all) - 1
			h.all[i], h.all[last] = h.all[last], h.all[i]
			h.all = h.all[:last]
		}
	}
}

// advance reports whether the handover goes on.
func (h *handovers) advance(o *handover) bool {
	c, layout := h.client, o.kind.Layouts[schema.Exact]
	if c.NoSmoothing || !c.Display.Scene.Find(o.id, o.kind) || h.teleported(o) || h.regainedBase(o) {
		return false
	}
	h.words = zeroed(h.words, layout.Words)
	layout.Pack(c.Codec.Scratch[o.kind.Index], h.words)
	if o.measured {
		o.fade.advance(h.drawnAt(o.id), layout.Distance(o.last, h.words))
	} else {
		h.measure(o, h.words)
	}
	copy(o.last, h.words)
	return o.fade.share > 0
}

// measure sets the offset to the jump that drawing the given state would show.
func (h *handovers) measure(o *handover, state []int64) {
	c, layout := h.client, o.kind.Layouts[schema.Exact]
	o.offset, o.measured = zeroed(o.offset, layout.Words), true
	layout.AddOffset(o.offset, o.last, state)
	o.fade = newFade(h.movesFrom(o.id), c.Display.Predicting()-c.Display.Shown(), layout.Distance(o.last, state))
}

func (h *handovers) addOffset(id uint64, drawn unsafe.Pointer) {
	i := h.index(id)
	if i < 0 || h.all[i].fade.share == 0 {
		return
	}
	o := &h.all[i]
	h.scaled = h.scaled[:0]
	for _, v := range o.offset {
		h.scaled = append(h.scaled, v*o.fade.share)
	}
	o.kind.Layouts[schema.Exact].Shift(drawn, h.scaled)
}

// baseOffset returns how far from its place a base is drawn.
func (h *handovers) baseOffset(id uint64) (by [3]float64) {
	if i := h.index(id); i >= 0 && h.all[i].fade.share > 0 {
		o := &h.all[i]
		for axis, v := range o.kind.Layouts[schema.Exact].PositionOffset(o.offset) {
			by[axis] = float64(v * o.fade.share)
		}
	}
	return by
}

// drawnAt returns the server time at which an entity is drawn.
func (h *handovers) drawnAt(id uint64) time.Duration {
	c := h.client
	if c.Display.Scene.Own.Index(id) >= 0 {
		return c.Display.Predicting()
	}
	return c.Display.Shown()
}

// movesFrom returns the time from which an entity that was just handed over can
// move. An interpolated one is held until its first sample is due.
func (h *handovers) movesFrom(id uint64) time.Duration {
	c := h.client
	if c.Display.Scene.Own.Index(id) >= 0 {
		return c.Display.Predicting()
	}
	rates, sample := c.Game.Rates, c.Display.Scene.Others.Drawn(id)
	return max(c.Display.Shown(), view.Duration(rates, view.DrawTime(rates, sample.Snapshot, sample.Extra)))
}

// teleported reports whether a teleport lies between how an entity was drawn
// before its handover and how it is drawn now.
func (h *handovers) teleported(o *handover) bool {
	c := h.client
	predicted := slices.ContainsFunc(c.Prediction.Predictors, func(p *predict.Predictor) bool {
		b := p.Find(o.id)
		return b != nil && b.TeleportedAt()*view.TickUnit > o.since*c.Game.StepsPerTick
	})
	return predicted || view.SnapshotTime(c.Game.Rates, h.lastTeleport(o.id)) > o.since
}

// lastTeleport returns the first snapshot after the last teleport of an entity as
// it is drawn, or 0.
func (h *handovers) lastTeleport(id uint64) int64 {
	c := h.client
	if c.Display.Scene.Own.Index(id) < 0 {
		return c.Display.Scene.Others.Drawn(id).Teleport
	}
	if row := c.Snapshots.Decoder.Own.NewestOf(id); row != nil {
		return row.Teleport()
	}
	return 0
}

// regainedBase reports whether the rider that was just drawn is on the base that
// it lost, and that base is in the picture again. The rider then belongs on it.
func (h *handovers) regainedBase(o *handover) bool {
	c := h.client
	if o.lostBase == 0 || *o.kind.Base(c.Codec.Scratch[o.kind.Index]) != o.lostBase {
		return false
	}
	return c.Display.Scene.Own.Index(o.lostBase) >= 0 || c.Display.Scene.Others.Index(o.lostBase) >= 0
}
