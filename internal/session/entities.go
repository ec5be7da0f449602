package session

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/world"
)

// Spawn adds an entity. owner may be nil; if it has left, nothing is added.
func (s *Server) Spawn(kind *rules.Kind, owner *Peer, state unsafe.Pointer) uint64 {
	if owner != nil && s.byID[owner.ID] != owner {
		return 0
	}
	e := s.World.Spawn(kind, s.World.NewID(), state)
	if kind.Shared {
		s.Shared.Adopt(kind, e.ID).State = e.State
	}
	s.SetOwner(e, owner)
	return e.ID
}

// Despawn removes an entity.
func (s *Server) Despawn(e *world.Entity) {
	s.disown(e)
	s.World.Despawn(e)
	if e.Kind.Shared {
		s.Shared.Drop(e.ID)
	}
}

// Teleport says that an entity did not travel to where it is.
func (s *Server) Teleport(e *world.Entity) {
	e.Teleported = true
	s.World.Touch(e)
}

// SetOwner gives an entity to a peer, or to nobody.
func (s *Server) SetOwner(e *world.Entity, owner *Peer) {
	if owner != nil && e.Owner == owner.ID {
		return
	}
	s.disown(e)
	s.World.Touch(e)
	if e.Owner = 0; owner == nil || s.byID[owner.ID] != owner {
		return
	}
	owner.own(e)
	if e.Kind.Group != nil {
		owner.members++
		s.Shared.Body(e.ID).Relay[0] = int64(owner.ID)
	} else if e.Kind.Use == schema.Predicted && !e.Kind.Shared {
		owner.Owner.Adopt(e.Kind, e.ID).State = e.State
	}
}

func (p *Peer) own(e *world.Entity) { e.Owner, p.Owned = p.ID, append(p.Owned, e) }

func (s *Server) disown(e *world.Entity) {
	p := s.byID[e.Owner]
	if p == nil {
		return
	}
	// From the end, where the short-lived are.
	for i, owned := range slices.Backward(p.Owned) {
		if owned == e {
			p.Owned = slices.Delete(p.Owned, i, i+1)
			break
		}
	}
	p.Owner.Drop(e.ID)
	if e.Kind.Group != nil {
		p.members--
		clear(s.Shared.Body(e.ID).Relay)
	}
}
