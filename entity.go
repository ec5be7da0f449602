package foretick

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// Spawn adds an entity, and returns its id. owner may be nil; for a player that
// has left, Spawn does nothing and returns 0.
func Spawn[T any](srv *Server, owner *Peer, state T) ID {
	kind := srv.outsideStep("Spawn", "use Launch, or "+insteadJudge).Game.Entity(reflect.TypeFor[T]())
	if kind.Single {
		panic("foretick: " + kind.Name + " is a singleton, which is never spawned; use foretick.Single")
	}
	return ID(srv.core.Entities.Spawn(kind, srv.member(owner), stage(srv.core.Codec.Scratch, kind, state)))
}

// Get returns the live state of an entity, or nil if it is gone or is not a T.
// Change it freely, but do not use the pointer after the entity is despawned.
func Get[T any](srv *Server, id ID) *T {
	kind := srv.outsideStep("Get", insteadLook).Game.Entity(reflect.TypeFor[T]())
	if e := srv.core.World.Find(uint64(id)); e != nil && e.Kind == kind {
		return (*T)(e.State)
	}
	return nil
}

// All yields the live entities of a kind, as [Get] returns them. The loop may
// spawn and despawn; it may or may not meet what it spawns.
func All[T any](srv *Server) iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) {
		world, kind := srv.outsideStep("All", insteadLook).World, srv.core.Game.Entity(reflect.TypeFor[T]())
		for place := range world.Places(kind) {
			if e := world.At(kind, place); e != nil && !yield(ID(e.ID), (*T)(e.State)) {
				return
			}
		}
	}
}

// Single returns the live state of a [Singleton].
func Single[T any](srv *Server) *T {
	return (*T)(srv.outsideStep("Single", "use PresentSingle with the Step").World.At(singleton[T](srv.core.Game), 0).State)
}

func singleton[T any](game *rules.Game) *rules.Kind {
	kind := game.Entity(reflect.TypeFor[T]())
	if !kind.Single {
		panic("foretick: " + kind.Name + " is not a singleton; register it with foretick.Singleton")
	}
	return kind
}

// An Owner has entities: it is a *[Peer], or a *[Step] standing for its player.
type Owner interface {
	game() *rules.Game
	// next returns the owner's next entity of a kind, or nil.
	next(kind *rules.Kind, at cursor) (ID, unsafe.Pointer, cursor)
}

// A cursor survives the removal of the entity that it has just passed.
type cursor struct {
	index int
	id    uint64
}

// Owned yields the live entities of a kind that a player owns. A step gets only
// predicted ones, and may change them.
func Owned[T any](owner Owner) iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) {
		kind := owner.game().Entity(reflect.TypeFor[T]())
		for id, state, at := owner.next(kind, cursor{}); state != nil && yield(id, (*T)(state)); {
			id, state, at = owner.next(kind, at)
		}
	}
}

// Despawn removes an entity, unless it is gone or is a singleton.
func (srv *Server) Despawn(id ID) {
	if e := srv.outsideStep("Server.Despawn", "use Step.Despawn or Step.Claim, or "+insteadJudge).World.FindLive(uint64(id)); e != nil && !e.Kind.Single {
		srv.core.Entities.Despawn(e)
	}
}

// Teleport says that an entity was put where it now is, so that no client
// interpolates or smooths its way there.
func (srv *Server) Teleport(id ID) {
	if e := srv.outsideStep("Server.Teleport", "use Step.Teleport").World.FindLive(uint64(id)); e != nil {
		srv.core.Entities.Teleport(e)
	}
}

// Owner returns the player that owns an entity, or nil.
func (srv *Server) Owner(id ID) *Peer {
	if e := srv.core.World.Find(uint64(id)); e != nil {
		return srv.Peer(PeerID(e.Owner))
	}
	return nil
}

// SetOwner gives an entity to a player, or to nobody for nil. A predicted entity
// with no owner is not stepped.
func (srv *Server) SetOwner(id ID, owner *Peer) {
	if e := srv.outsideStep("SetOwner", insteadJudge).World.FindLive(uint64(id)); e != nil && !e.Kind.Single {
		srv.core.Entities.SetOwner(e, srv.member(owner))
	}
}
