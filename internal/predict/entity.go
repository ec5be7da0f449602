package predict

import (
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

// An Entity is one entity of a timeline.
type Entity struct {
	ID         uint64
	Kind       *rules.Kind
	State      unsafe.Pointer
	Born, Gone int64 // the steps from Born up to Gone start with it there

	// Relay is, for a member of a group, its owner's player id and then that player's input.
	Relay []int64

	history      []int64      // a ring with a row for each step: whether it had just teleported, then its state
	wide         *wideHistory // if set, it has the states instead
	rows         int64        // a power of two
	teleportedAt int64        // the last step that it started after a teleport

	// Only a client uses the rest.
	offset             []float64 // that error smoothing adds to what is drawn
	smoothing          bool
	serverTeleport     int64 // the first snapshot after the server's last teleport of it
	serverTeleportStep int64 // the step at which the client learned of that
	guessedUntil       int64 // see Timeline.Guess

	// These describe it before the present replay.
	before        []int64
	wasThere      bool // in the present
	wasKnown      bool // at the step that the replay starts from
	hadGuessed    bool // since the comparison before
	hadTeleported bool // in the steps that the replay replaces
}

func exact(kind *rules.Kind) *schema.Layout { return kind.Layouts[schema.Exact] }

// reset keeps the memory of an entity of the same kind.
func (e *Entity) reset(kind *rules.Kind, id uint64, rows int64, buffers *snapshot.Buffers) {
	if layout := exact(kind); e.Kind != kind {
		*e = Entity{Kind: kind, Relay: make([]int64, layout.Words-layout.OwnWords()), wide: newWideHistory(layout, buffers)}
		e.history = make([]int64, rows*e.stride())
	} else if e.wide != nil {
		e.wide.rows.Reset(layout.Words)
	}
	clear(e.offset)
	clear(e.Relay)
	*e = Entity{ID: id, Kind: kind, State: e.State, Relay: e.Relay, history: e.history, wide: e.wide, rows: rows, offset: e.offset, before: e.before}
}

// allocate gives an entity the memory that it needs on a client.
func (e *Entity) allocate() {
	if e.State == nil {
		e.State, e.offset = e.Kind.New(), make([]float64, exact(e.Kind).Words)
	}
}

// LivesAt reports whether a step starts with the entity there.
func (e *Entity) LivesAt(step int64) bool { return e.Born <= step && step < e.Gone }

// TeleportedAt returns the last step that is known to have started after a teleport.
func (e *Entity) TeleportedAt() int64 { return e.teleportedAt }

func (e *Entity) stride() int64 {
	if e.wide != nil {
		return 1
	}
	return int64(1 + exact(e.Kind).Words)
}

func (e *Entity) row(step int64) []int64 {
	stride := e.stride()
	return e.history[step&(e.rows-1)*stride:][:stride]
}

// at returns the state at the start of a recent step.
func (e *Entity) at(step int64) []int64 {
	if e.wide != nil {
		return e.wide.at(step)
	}
	return e.row(step)[1:]
}

// stateIfAlive is at, or nil if that step starts without the entity.
func (e *Entity) stateIfAlive(step int64) []int64 {
	if !e.LivesAt(step) {
		return nil
	}
	return e.at(step)
}

// teleportedBefore reports whether a recent step started just after a teleport.
func (e *Entity) teleportedBefore(step int64) bool { return e.row(step)[0] != 0 }

func (e *Entity) record(step int64) {
	row := e.row(step)
	row[0] = 0
	if e.teleportedAt == step {
		row[0] = 1
	}
	if e.wide != nil {
		exact(e.Kind).Pack(e.State, e.wide.packed)
		e.wide.record(step, e.rows)
		return
	}
	exact(e.Kind).Pack(e.State, row[1:])
}

// copyAt returns the entity as a recent step found it, with a state of its own.
func (e *Entity) copyAt(step int64) *Entity {
	c := *e
	c.State, c.teleportedAt = e.Kind.New(), 0
	c.wide = e.wide.clone()
	if e.LivesAt(step) {
		exact(e.Kind).Unpack(e.at(step), c.State)
		c.Gone = never
		if e.teleportedBefore(step) {
			c.teleportedAt = step
		}
	}
	return &c
}
