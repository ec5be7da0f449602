package view

import (
	"unsafe"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

// longGap is the most that is blended across, in half seconds. A state that ends
// a longer time without news is drawn as soon as it comes.
const longGap = 3

// A Sample is a state as one client received it. Its times are snapshot numbers.
type Sample struct {
	Words    []int64 // nil where there is no sample
	Snapshot int64
	Extra    int64 // in snapshot.ExtraUnits
	Still    int64
	Teleport int64
}

// SampleOf returns a row as a Sample.
func SampleOf(row snapshot.Row) Sample {
	return Sample{row.Words(), row.Snapshot(), row.Extra(), row.Still(), row.Teleport()}
}

// Shown returns the View.Time at which a snapshot is drawn with an extra delay.
func Shown(rates clock.Rates, n, extra int64) int64 {
	return SnapshotTime(rates, n*snapshot.ExtraUnit+extra) / snapshot.ExtraUnit
}

// A Source knows what one client has received: the client itself, or the server
// by its acknowledgements.
type Source interface {
	Roster() *Roster
	// Bracket returns, of the samples that the view has of a life, the last that
	// is shown by the view's time and the first that is not.
	Bracket(index int32, v *View) (before, after Sample)
	// Candidates appends the index of every life of a kind that may lie within
	// reach, in any order.
	Candidates(dst []int32, kind *rules.Kind, reach Reach, v *View) []int32
}

// A Picture is the Layer of the entities that a client interpolates.
type Picture struct {
	Rates  clock.Rates
	Source Source
	View   View
}

// Len implements Layer.
func (p *Picture) Len() int { return len(p.Source.Roster().Lives) }

// Index implements Layer.
func (p *Picture) Index(id uint64) int {
	roster := p.Source.Roster()
	if index := roster.Current(id, &p.View); index >= 0 && roster.shows(index, &p.View) {
		return int(index)
	}
	return -1
}

// Draw implements Layer.
func (p *Picture) Draw(index int, kind *rules.Kind, dst unsafe.Pointer) uint64 {
	roster := p.Source.Roster()
	life := &roster.Lives[index]
	if life.Kind != kind || !roster.shows(int32(index), &p.View) {
		return 0
	}
	layout := kind.Layouts[life.Level]
	switch a, b := p.Source.Bracket(int32(index), &p.View); {
	case a.Words == nil && b.Words == nil:
		return 0
	case a.Words == nil:
		layout.Unpack(b.Words, dst)
	case b.Words == nil:
		layout.Unpack(a.Words, dst)
	default:
		p.blend(layout, &a, &b, dst)
	}
	return life.ID
}

func (p *Picture) blend(layout *schema.Layout, a, b *Sample, dst unsafe.Pointer) {
	now := p.View.Time
	if 2*(b.Snapshot-max(a.Snapshot, b.Still))*p.Rates.TicksPerSnapshot > longGap*p.Rates.TickRate {
		layout.Unpack(b.Words, dst)
		return
	}
	if b.Teleport > a.Snapshot {
		if now >= Shown(p.Rates, b.Teleport, b.Extra) {
			a = b
		}
		layout.Unpack(a.Words, dst)
		return
	}
	start := max(Shown(p.Rates, a.Snapshot, a.Extra), Shown(p.Rates, b.Still, b.Extra))
	if b.Extra >= snapshot.ExtraUnit {
		// Where b was sent later than a's delay allowed for, a was held until then.
		start = max(start, Shown(p.Rates, b.Snapshot-1, 0))
	}
	span, second := Shown(p.Rates, b.Snapshot, b.Extra)-start, p.Rates.TickRate*TickUnit
	if now <= start {
		layout.Unpack(a.Words, dst)
		return
	}
	mix := schema.Mix{Share: float64(now-start) / float64(span)}
	if !p.View.Linear {
		mix.Seconds = float64(span) / float64(second)
	}
	layout.Blend(a.Words, b.Words, mix, dst)
}
