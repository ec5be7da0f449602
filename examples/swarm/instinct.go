package swarm

import (
	"time"

	"github.com/foretick/foretick"
)

const (
	// sight is how far beyond a hunter's edge others take notice of it.
	sight = 130
	// These say how many times further than a mote each draws a hunter.
	preyLure, pearlLure = 2, 8
)

// An instinct steers a hunter by the one most pressing thing that it has noticed.
type instinct struct {
	urge, x, y float32
	fleeing    bool
}

// want notices food of some worth at an offset.
func (n *instinct) want(dx, dy, worth float32) {
	distance := max(length(dx, dy), 1)
	if urge := worth / distance; !n.fleeing && urge > n.urge {
		*n = instinct{urge: urge, x: dx / distance, y: dy / distance}
	}
}

// meet notices another hunter, as a threat or as prey.
func (n *instinct) meet(self, other *Hunter) {
	dx, dy := other.X-self.X, other.Y-self.Y
	distance := max(length(dx, dy), 1)
	switch {
	case distance > Size(other.Mass)+sight:
	case self.canEat(other):
		n.want(dx, dy, preyLure)
	case other.canEat(self) && (!n.fleeing || 1/distance > n.urge):
		*n = instinct{1 / distance, -dx / distance, -dy / distance, true}
	}
}

// Autopilot returns a pilot that plays by what its client has drawn.
func Autopilot(int) func(*foretick.Client[Input], time.Duration) Input {
	return func(c *foretick.Client[Input], _ time.Duration) Input {
		_, self := foretick.Self[Hunter](c)
		var n instinct
		for _, other := range foretick.Seen[Hunter](c) {
			n.meet(&self, &other)
		}
		for _, m := range foretick.Seen[Mote](c) {
			n.want(m.X-self.X, m.Y-self.Y, 1)
		}
		for _, p := range foretick.Seen[Pearl](c) {
			n.want(p.X-self.X, p.Y-self.Y, pearlLure)
		}
		return Input{n.x, n.y, n.fleeing}
	}
}
