package drill

import (
	"math/rand/v2"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/arena"
	"github.com/foretick/foretick/hit"
)

const (
	// shotInterval is longer than the rifle's reload on a clock that runs slow, so
	// that every press is a shot.
	shotInterval = 230 * time.Millisecond
	// graze is how far inside or outside an edge a shot at it goes, in metres.
	graze = 0.01
)

// A Marksman shoots at the targets that its client has drawn: at the centres of
// heads and bodies, and a centimetre to either side of their edges.
type Marksman struct {
	// Moving has it dodge as the targets do. An outage then stops it on the server
	// alone, so that it shoots from the wrong place until it is corrected.
	Moving bool

	dodger
	now, nextShot time.Duration
	yaw, pitch    float32
}

// NewMarksman returns one that stands still. Each seed gives other shots.
func NewMarksman(seed uint64) *Marksman {
	return &Marksman{dodger: dodger{rand: rand.New(rand.NewPCG(seed, 3))}}
}

// Pilot returns the input for a frame that lasted dt.
func (m *Marksman) Pilot(c *foretick.Client[arena.Input], dt time.Duration) (in arena.Input) {
	m.now += dt
	id, self := foretick.Self[arena.Player](c)
	fire := id != 0 && m.now >= m.nextShot && m.aim(c, self.Stance().Eye())
	if fire {
		m.nextShot = m.now + shotInterval
	}
	if m.Moving {
		in = m.input(self, m.yaw, m.now)
	}
	in.Yaw, in.Pitch, in.Fire = m.yaw, m.pitch, fire
	return in
}

// aim picks a target, and reports whether it is drawn.
func (m *Marksman) aim(c *foretick.Client[arena.Input], eye hit.Vec3) bool {
	seat := uint8(m.rand.IntN(targets))
	for _, target := range foretick.Seen[arena.Player](c) {
		if target.Seat == seat {
			m.yaw, m.pitch = arena.Look(hit.Sub(m.mark(eye, target.Stance()), eye))
			return true
		}
	}
	return false
}

func (m *Marksman) mark(eye hit.Vec3, target arena.Stance) hit.Vec3 {
	center := [...]hit.Vec3{target.Eye(), target.Chest()}[m.rand.IntN(2)]
	side := hit.Scale(hit.Normalize(hit.Vec3{eye[1] - center[1], center[0] - eye[0]}), float32(2*m.rand.IntN(2)-1))
	edge := edgeOf(target, eye, center, side)
	return hit.Add(center, hit.Scale(side, [...]float32{0, 0, edge - graze, edge - graze, edge + graze}[m.rand.IntN(5)]))
}

// edgeOf returns how far to one side of center a target's outline ends, seen from eye.
func edgeOf(target arena.Stance, eye, center, side hit.Vec3) (inside float32) {
	for stride := float32(0.5); stride > graze/10; stride /= 2 {
		point := hit.Add(center, hit.Scale(side, inside+stride))
		if _, ok := target.Cast(hit.Ray{Origin: eye, Direction: hit.Sub(point, eye), Length: arena.RifleRange}); ok {
			inside += stride
		}
	}
	return inside
}
