package view

import (
	"maps"
	"slices"

	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

// A Replica is one client's copy of an entity, from when it enters that client's area of
// interest until it leaves. An entity that enters again gets a new replica.
type Replica struct {
	ID           uint64
	Kind         *rules.Kind // nil where the index is unused
	Level        schema.Level
	Since, Until int64             // in ticks; Until is 0 until it leaves
	Entered      snapshot.PacketID // the first packet that told the client of the enter
	Left         snapshot.PacketID // and of the leave

	earlier    int32 // the entity's replica before this one, or -1
	superseded bool  // it has a later replica
}

// WasPredicted reports whether a replica that entered at the given snapshot takes over
// from the entity's prediction. Only such a replica starts before the previous snapshot.
func (r *Replica) WasPredicted(rates clock.Rates, entered int64) bool {
	return r.Since < (entered-1)*rates.TicksPerSnapshot
}

// Started reports whether a view has reached the start of the replica.
func (r *Replica) Started(v *View) bool {
	return (v.Clamped || v.Has(r.Entered)) && r.Since*TickUnit <= v.Time
}

func (r *Replica) ended(v *View) bool {
	return r.Until != 0 && (v.Clamped || v.Has(r.Left)) && r.Until*TickUnit <= v.Time
}

// Replicas lists the replicas of one client. The server and the
// client give a replica the same index.
type Replicas struct {
	All    []Replica
	newest map[uint64]int32
}

// Clone returns a copy that shares no memory.
func (rs *Replicas) Clone() Replicas { return Replicas{slices.Clone(rs.All), maps.Clone(rs.newest)} }

// Begin puts a replica at an index, in place of any that was there.
func (rs *Replicas) Begin(index int32, replica Replica) {
	for int(index) >= len(rs.All) {
		rs.All = append(rs.All, Replica{})
	}
	rs.Drop(index)
	replica.earlier = rs.Newest(replica.ID)
	if replica.earlier >= 0 {
		rs.All[replica.earlier].superseded = true
	}
	if rs.newest == nil {
		rs.newest = map[uint64]int32{}
	}
	rs.All[index] = replica
	rs.newest[replica.ID] = index
}

// Drop forgets the replica at an index.
func (rs *Replicas) Drop(index int32) {
	replica := rs.All[index]
	if replica.Kind == nil {
		return
	}
	rs.All[index] = Replica{}
	switch later := rs.Newest(replica.ID); {
	case later != index:
		for rs.All[later].earlier != index {
			later = rs.All[later].earlier
		}
		rs.All[later].earlier = replica.earlier
	case replica.earlier >= 0:
		rs.newest[replica.ID] = replica.earlier
	default:
		delete(rs.newest, replica.ID)
	}
}

// Earlier returns the index of the same entity's replica before this one, or -1 if all are dropped.
func (rs *Replicas) Earlier(index int32) int32 { return rs.All[index].earlier }

// Newest returns the index of an entity's latest replica, or -1.
func (rs *Replicas) Newest(id uint64) int32 {
	if index, ok := rs.newest[id]; ok {
		return index
	}
	return -1
}

// Current returns the index of the latest replica of an entity that has started
// in the view, or -1.
func (rs *Replicas) Current(id uint64, v *View) int32 {
	index := rs.Newest(id)
	for index >= 0 && !rs.All[index].Started(v) {
		index = rs.All[index].earlier
	}
	return index
}

// shows reports whether the replica at an index is in the picture. A later replica
// hides an earlier one, even if the earlier one's leave was lost.
func (rs *Replicas) shows(index int32, v *View) bool {
	replica := &rs.All[index]
	return replica.Started(v) && !replica.ended(v) && (!replica.superseded || rs.Current(replica.ID, v) == index)
}
