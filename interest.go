package foretick

import (
	"math"

	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/smallfmt"
)

// Interest is the area of interest: it decides what each player may know. What it may
// not know never reaches its packets. A player always knows what it owns.
type Interest struct {
	// Radius is how far a player knows of entities, over the ground that their
	// fields tagged position span. With 0, there is no limit.
	Radius float64
	// Hysteresis is how much further an entity must go to be forgotten, so that
	// one on the edge does not come and go. A tenth of the radius is usual.
	Hysteresis float64
	// Filter, if set, is asked at every snapshot about each entity within a
	// player's radius. It must change nothing.
	Filter func(p *Peer, id ID) Visibility
}

// A Visibility is what a filter lets a player know of an entity.
type Visibility uint8

// The visibilities.
const (
	Hidden   Visibility = iota // nothing
	Visible                    // all but its fields tagged secret or owner
	Revealed                   // all but its fields tagged owner
)

// SetInterest sets the rule for all players. By default each knows everything.
func (srv *Server) SetInterest(interest Interest) {
	rule := replicate.Interest{Radius: distance("Interest.Radius", interest.Radius), Hysteresis: distance("Interest.Hysteresis", interest.Hysteresis)}
	if interest.Filter != nil {
		rule.Filter = func(peer uint32, id uint64) replicate.Visibility {
			return replicate.Visibility(interest.Filter(srv.Peer(PeerID(peer)), ID(id)))
		}
	}
	srv.core.Store.SetInterest(rule)
}

func distance(name string, d float64) float64 {
	if !(d >= 0 && d <= math.MaxFloat32) {
		panic(smallfmt.Sprintf("foretick: %s is %v; it must be finite, and 0 or more", name, d))
	}
	return d
}

// SetRadius gives the player a radius of its own in place of [Interest.Radius],
// even if the room has none. SetRadius(0) undoes it.
func (p *Peer) SetRadius(radius float64) {
	p.core.Client.Viewer.SetRadius(distance("a radius", radius))
}

// Follow centres the player's interest on an entity, and tells its client: see
// [Client.Following]. With 0, the default, the centre is the first entity with a
// position that the player was given. While there is none, the centre stays put.
func (p *Peer) Follow(id ID) { p.core.Follow(uint64(id)) }

// SetCenter fixes the centre of the player's interest, until the next Follow.
func (p *Peer) SetCenter(x, y float64) { p.core.SetCenter(x, y) }

// Knows reports whether the player knows of an entity, and so suits the audience of an
// event about it. It goes by the last snapshot. For an entity that has since spawned,
// teleported or become the player's own, and for all once the player has teleported, it
// applies the [Interest] at once. After a despawn it keeps its answer for the rest of the
// tick and, if the player was sent the entity, through the next.
func (p *Peer) Knows(id ID) bool { return p.core.Knows(uint64(id)) }

// SetBudget sets the most bytes per second that the player is sent, 128,000 by
// default; a congested link gets fewer. Its predicted entities are sent whatever
// the budget. With 0 it is sent every change, congested or not.
func (p *Peer) SetBudget(bytesPerSecond int) { p.core.Client.Viewer.Budget = bytesPerSecond }

// A FieldTraffic is what one field of a kind has cost.
type FieldTraffic struct {
	Kind  string
	Field string // such as Player.Pos[0], or Tile.Cell for all the cells of a grid
	Bytes float64
}

// MeasureTraffic starts counting the bytes of each field, which slows snapshots.
func (srv *Server) MeasureTraffic() { srv.core.Store.MeasureTraffic() }

// Traffic returns what each field has cost over all players since MeasureTraffic.
func (srv *Server) Traffic() []FieldTraffic {
	var traffic []FieldTraffic
	for _, cost := range srv.core.Store.Traffic() {
		traffic = append(traffic, FieldTraffic{cost.Kind, cost.Field, cost.Bits / 8})
	}
	return traffic
}
