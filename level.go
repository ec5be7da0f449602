package foretick

import (
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/smallfmt"
)

// A Side has a level and local data. It is a *[Step], a *[Server] or a *[Client], which
// may be that of a playback.
type Side interface {
	loaded() *rules.Loaded
}

func (s *Step) loaded() *rules.Loaded {
	loaded := s.running().Loaded
	if loaded.Level == nil && loaded.Game.Level != nil {
		return loaded.Zero()
	}
	return loaded
}

func (srv *Server) loaded() *rules.Loaded {
	return srv.outsideStep("LevelOf or LocalOf of a Server", "pass the Step").Loaded
}

func (c *Client[I]) loaded() *rules.Loaded { return c.outsideStep().Loaded }

// SetLevel gives a room its level, or replaces it. Register T with Kind, of package
// [github.com/foretick/foretick/level]. The room keeps a copy of the value.
//
// Each client then loses all entities, and its player's steps stop, until it has loaded the
// level. So make the new level's entities in the same tick. SetLevel does nothing if the room
// already has an equal level. It fails, and changes nothing, if the level is over 16 MiB.
func SetLevel[T any](srv *Server, level T) error {
	room := srv.outsideStep("SetLevel", insteadJudge)
	data, err := levelType[T](room.Game).Encode(unsafe.Pointer(&level))
	if err != nil {
		return err
	}
	return room.SetLevel(data)
}

// LevelOf returns a side's level, which you must not change. It is nil until the room has been
// given one and, on a client, until that has loaded. Each new level has a new pointer. A step
// never gets nil: in a room with no level it gets the zero value.
func LevelOf[T any](side Side) *T {
	loaded := side.loaded()
	levelType[T](loaded.Game)
	if loaded.Level == nil {
		return nil
	}
	return (*T)(loaded.Level.Value)
}

func levelType[T any](game *rules.Game) *rules.LevelType {
	t := reflect.TypeFor[T]()
	if game.Level != nil && game.Level.Type != t {
		panic(smallfmt.Sprintf("foretick: this game's level is a %v, not a %v", game.Level.Type, t))
	}
	if game.Level == nil {
		panic(smallfmt.Sprintf("foretick: %v is not the level of this game; pass level.Kind[%s]() to NewGame", t, t.Name()))
	}
	return game.Level
}

// NoLevel is the argument of a [Local] function that needs no level.
type NoLevel struct{}

// Local registers data that is never sent, such as a spatial index. Each room, client and
// playback calls build for itself, whenever it gets a level. If T is [NoLevel], each calls it
// just once, as it is made. A step may read the data, but must not keep state in it.
func Local[T, D any](build func(level *T) *D) (k Kind) {
	from := reflect.TypeFor[T]()
	local := rules.Local{Type: reflect.TypeFor[D](), FromLevel: from != reflect.TypeFor[NoLevel]()}
	local.Build = func(level unsafe.Pointer) any {
		if level == nil {
			return build(new(T))
		}
		return build((*T)(level))
	}
	inspect.Extend(&k, inspect.Extension{Apply: func(game *rules.Game) error {
		switch {
		case local.FromLevel && (game.Level == nil || game.Level.Type != from):
			return smallfmt.Errorf("the local data %v is built from a %v, which is not the game's level; register that with level.Kind, or take a *foretick.NoLevel", local.Type, from)
		case localIndex(game, local.Type) >= 0:
			return smallfmt.Errorf("the local data %v is registered twice", local.Type)
		}
		game.Locals = append(game.Locals, local)
		return nil
	}})
	return k
}

func localIndex(game *rules.Game, t reflect.Type) int {
	for i := range game.Locals {
		if game.Locals[i].Type == t {
			return i
		}
	}
	return -1
}

// LocalOf returns a side's local data. If that is built from the level, it is nil whenever [LevelOf] is.
func LocalOf[D any](side Side) *D {
	loaded := side.loaded()
	i := localIndex(loaded.Game, reflect.TypeFor[D]())
	if i < 0 {
		panic(smallfmt.Sprintf("foretick: %v is not local data of this game; pass foretick.Local(build) to NewGame", reflect.TypeFor[D]()))
	}
	data, _ := loaded.Local(i).(*D)
	return data
}

// Loading reports whether the server is waiting for the client to load a level, and the share
// of that level that the client has, from 0 to 1. Meanwhile the picture empties, and then
// [LevelOf] changes.
func (c *Client[I]) Loading() (progress float64, loading bool) {
	if !c.core.Loading.Active || c.core.Err != nil {
		return 1, false
	}
	return c.core.Loading.Progress, true
}

// Loading reports whether the player's steps are waiting for its client to load the room's level.
func (p *Peer) Loading() bool { return p.core.Loading() }
