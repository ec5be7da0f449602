package view

import (
	"unsafe"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

// maxBlendGap is the longest gap that is interpolated, in half seconds. A state that
// follows a longer time without updates is drawn as soon as it arrives.
const maxBlendGap = 3

// A Sample is a state as one client received it. Its times are snapshot numbers.
type Sample struct {
	Words    []int64 // nil where there is no sample
	Snapshot int64
	Extra    int64 // in snapshot.ExtraUnits
	Still    int64 // see snapshot.Row.Still
	Teleport int64 // see snapshot.Row.Teleport
}

// SampleOf returns the row that is i before a history's newest as a Sample.
func SampleOf(rows *snapshot.History, i int, buffers *snapshot.Buffers) Sample {
	row := rows.Back(i)
	words := row.Words()
	if rows.IsWide() {
		words = rows.State(i, buffers)
	}
	return Sample{words, row.Snapshot(), row.Extra(), row.Still(), row.Teleport()}
}

// DrawTime returns the View.Time at which a snapshot is drawn with an extra delay.
func DrawTime(rates clock.Rates, n, extra int64) int64 {
	return SnapshotTime(rates, n*snapshot.ExtraUnit+extra) / snapshot.ExtraUnit
}

// A Source knows what one client has received. The client knows that directly, and
// the server works it out from the client's acks.
type Source interface {
	Replicas() *Replicas
	// Bracket returns the two samples of a replica on either side of the view's time.
	// It uses only the samples that the client had when it drew the view.
	Bracket(index int32, v *View) (before, after Sample)
	// Candidates appends the index of every replica of a kind that may lie within
	// reach, in any order.
	Candidates(dst []int32, kind *rules.Kind, reach Reach, v *View) []int32
}

// A Picture is the Layer of the entities that a client interpolates.
type Picture struct {
	Rates  clock.Rates
	Source Source
	View   View
	// Bases has the predicted entities that those here may ride on.
	Bases Layer
	// ShiftBase, if set, returns how far from its place a base is drawn.
	ShiftBase func(id uint64) [3]float64
	// Scratch is the memory that Origin draws into.
	Scratch rules.Scratch
}

// Len implements Layer.
func (p *Picture) Len() int { return len(p.Source.Replicas().All) }

// Index implements Layer.
func (p *Picture) Index(id uint64) int {
	replicas := p.Source.Replicas()
	if index := replicas.Current(id, &p.View); index >= 0 && replicas.shows(index, &p.View) {
		return int(index)
	}
	return -1
}

// AppendIDs implements Layer.
func (p *Picture) AppendIDs(ids []uint64, kind *rules.Kind) []uint64 {
	replicas := p.Source.Replicas()
	for index := range replicas.All {
		if replica := &replicas.All[index]; replica.Kind == kind && replicas.shows(int32(index), &p.View) {
			ids = append(ids, replica.ID)
		}
	}
	return ids
}

// Draw implements Layer.
func (p *Picture) Draw(index int, kind *rules.Kind, dst unsafe.Pointer) uint64 {
	replicas := p.Source.Replicas()
	replica := &replicas.All[index]
	if replica.Kind != kind || !replicas.shows(int32(index), &p.View) {
		return 0
	}
	a, b := p.Source.Bracket(int32(index), &p.View)
	from, to, mix := p.mix(&a, &b)
	if from == nil {
		return 0
	}
	layout := kind.Layouts[replica.Level]
	if kind.Rides != nil && replica.Level != schema.Exact {
		if !p.drawRider(layout, from, to, mix, dst) {
			return 0
		}
	} else {
		draw(layout, from, to, mix, dst)
	}
	return replica.ID
}

// Drawn returns the sample that an entity is drawn at, or is blended from. It is
// the zero Sample for an entity that is not in the picture.
func (p *Picture) Drawn(id uint64) Sample {
	index := p.Index(id)
	if index < 0 {
		return Sample{}
	}
	a, b := p.Source.Bracket(int32(index), &p.View)
	if p.skipsTo(&a, &b) {
		return b
	}
	return a
}

// BaseOf returns the id of the entity that a rider is drawn on, or 0.
func (p *Picture) BaseOf(id uint64) uint64 {
	index := p.Index(id)
	if index < 0 {
		return 0
	}
	replica := &p.Source.Replicas().All[index]
	if replica.Kind.Rides == nil {
		return 0
	}
	if words := p.Drawn(id).Words; words != nil {
		return replica.Kind.Layouts[replica.Level].Base(words)
	}
	return 0
}

func draw(layout *schema.Layout, from, to []int64, mix schema.Mix, dst unsafe.Pointer) {
	if to == nil {
		layout.Unpack(from, dst)
	} else {
		layout.Blend(from, to, mix, dst)
	}
}

// skipsTo reports whether b is drawn before its time, since nothing blends into it.
func (p *Picture) skipsTo(a, b *Sample) bool {
	switch {
	case b.Words == nil:
		return false
	case a.Words == nil, 2*(b.Snapshot-max(a.Snapshot, b.Still))*p.Rates.TicksPerSnapshot > maxBlendGap*p.Rates.TickRate:
		return true
	}
	return b.Teleport > a.Snapshot && p.View.Time >= DrawTime(p.Rates, b.Teleport, b.Extra)
}

// mix returns the states to draw between, or one state and nil.
func (p *Picture) mix(a, b *Sample) (from, to []int64, mix schema.Mix) {
	now := p.View.Time
	switch {
	case p.skipsTo(a, b):
		return b.Words, nil, mix
	case b.Words == nil, b.Teleport > a.Snapshot:
		return a.Words, nil, mix
	}
	start := max(DrawTime(p.Rates, a.Snapshot, a.Extra), DrawTime(p.Rates, b.Still, b.Extra))
	if b.Extra >= snapshot.ExtraUnit {
		// Where b was sent later than a's delay allowed for, a was held until then.
		start = max(start, DrawTime(p.Rates, b.Snapshot-1, 0))
	}
	if now <= start {
		return a.Words, nil, mix
	}
	span := float64(DrawTime(p.Rates, b.Snapshot, b.Extra) - start)
	mix.Share = float64(now-start) / span
	if !p.View.Linear {
		mix.Seconds = span / float64(p.Rates.TickRate*TickUnit)
		mix.LooseSplines = p.View.LooseSplines
	}
	return a.Words, b.Words, mix
}

// drawRider draws an entity whose position is sent relative to its base, and places it
// on the base as that is drawn. It returns false if the base is not drawn.
func (p *Picture) drawRider(layout *schema.Layout, from, to []int64, mix schema.Mix, dst unsafe.Pointer) bool {
	first, second := layout.Base(from), layout.Base(from)
	if to != nil && layout.Base(to) != first {
		second = layout.Base(to)
		mix.Seconds = 0
	}
	at, ok := p.shiftedBase(first)
	next, nextOK := p.shiftedBase(second)
	if !ok || !nextOK {
		return false
	}
	draw(layout, from, to, mix, dst)
	for i := range at {
		at[i] += float64((next[i] - at[i]) * mix.Share)
	}
	layout.Plan.Move(dst, at, 1)
	return true
}

func (p *Picture) shiftedBase(id uint64) (at [3]float64, ok bool) {
	at, ok = p.base(id)
	if p.ShiftBase != nil {
		for i, by := range p.ShiftBase(id) {
			at[i] += by
		}
	}
	return at, ok
}

func (p *Picture) base(id uint64) (at [3]float64, ok bool) {
	if id == 0 {
		return at, true
	}
	// A base that is no longer predicted keeps its last state in the predicted layer,
	// so its interpolated state is preferred.
	if p.Bases.Index(id) < 0 {
		if at, ok = p.Origin(id); ok {
			return at, ok
		}
	}
	return p.Bases.Origin(id)
}

// Origin implements Layer.
func (p *Picture) Origin(id uint64) (at [3]float64, ok bool) {
	index := p.Index(id)
	if index < 0 {
		return at, false
	}
	kind := p.Source.Replicas().All[index].Kind
	if !kind.IsBase() || p.Draw(index, kind, p.Scratch[kind.Index]) == 0 {
		return at, false
	}
	return kind.Position(p.Scratch[kind.Index]), true
}
