package present

import "slices"

// A Write is what a predicted step did to an entity or a region that its client does not predict:
// it set one word of the state or, as a claim, despawned the entity.
type Write struct {
	id        uint64 // of a claim
	step      int64
	shared    bool // a shared step made it, which runs before the player's own
	confirmed bool // the server has run that step, so no replay undoes it
	word      int32
	value     int64
	snapshot  int64 // that confirmed it
}

// Writes lists writes in the order in which they were made.
type Writes []Write

// RollBack drops the unconfirmed writes of a timeline from a step on. A replay makes them again or not.
func (ws *Writes) RollBack(step int64, shared bool) {
	ws.drop(func(w *Write) bool { return w.isUndone(step, shared) })
}

func (w *Write) isUndone(step int64, shared bool) bool {
	return !w.confirmed && w.shared == shared && w.step >= step
}

// drop calls remove once for each write, in order.
func (ws *Writes) drop(remove func(*Write) bool) {
	kept := (*ws)[:0]
	for i := range *ws {
		if w := &(*ws)[i]; !remove(w) {
			kept = append(kept, *w)
		}
	}
	*ws = kept
}

// maxClaims bounds the claims that a server can make a client remember.
const maxClaims = 1024

// Claims are the entities that a player's recent steps have taken. The server answers each
// in a reliable record, because a claim also hides its entity from the past that the player sees.
type Claims struct{ Writes }

// Add hides an entity from a step on.
func (cs *Claims) Add(id uint64, step int64) {
	cs.Writes = append(cs.Writes, Write{id: id, step: step})
}

// Has reports whether some step up to the given one has claimed an entity.
func (cs *Claims) Has(id uint64, step int64) bool {
	for i := range cs.Writes {
		if w := &cs.Writes[i]; w.id == id && w.step <= step {
			return true
		}
	}
	return false
}

// Confirm takes the server's answer that an entity was gone as of a step's claim.
func (cs *Claims) Confirm(id uint64, step int64) {
	if len(cs.Writes) < maxClaims {
		cs.Writes = append(cs.Writes, Write{id: id, step: step, confirmed: true})
	}
}

// Refuse drops the claims before a step that the server has not confirmed.
func (cs *Claims) Refuse(before int64) {
	cs.drop(func(w *Write) bool { return !w.confirmed && w.step < before })
}

// Forget drops all the claims before a step.
func (cs *Claims) Forget(before int64) { cs.drop(func(w *Write) bool { return w.step < before }) }

// Clone returns a copy that shares no memory.
func (cs *Claims) Clone() Claims { return Claims{slices.Clone(cs.Writes)} }
