package foretick

import (
	"iter"
	"reflect"

	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/view"
)

// A Picture is the world as one player sees it. That of a *[Client] is what to
// draw now. That of a *[Step] is what the player had on screen when giving the
// step's input, and is the same, bit for bit, on the server. That of a *[Peer] is
// that of its last step: in a [Judge], the one that emitted the event.
//
// A picture shows others in the past, which is right for aiming. For whatever blocks, see [Present].
type Picture interface {
	scene() *view.Scene
}

type rawPicture view.Scene

func (p *rawPicture) scene() *view.Scene { return (*view.Scene)(p) }

// Seen yields the entities of a kind in a picture: the player's predicted ones
// first, then the others, interpolated.
func Seen[T any](picture Picture) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		scene := picture.scene()
		kind := scene.Game.Entity(reflect.TypeFor[T]())
		q := scene.All(kind)
		yieldEach(&q, (*T)(scene.Scratch[kind.Index]), yield)
	}
}

// Self returns the first entity of a kind that a client owns, as it is drawn. The
// id is 0 while it has none.
func Self[T any](c AnyClient) (id ID, none T) {
	for id, state := range Seen[T](c) {
		if inspect.Client(c).Display.Owns(uint64(id)) {
			return id, state
		}
	}
	return 0, none
}

// Find returns one entity of a picture. A step finds itself as it was drawn,
// which is where its player aimed from.
func Find[T any](picture Picture, id ID) (T, bool) {
	scene := picture.scene()
	kind := scene.Game.Entity(reflect.TypeFor[T]())
	return staged[T](scene.Scratch, kind, scene.Find(uint64(id), kind))
}

// SeenSingle returns a [Singleton] as a picture has it: zero until it has arrived.
func SeenSingle[T any](picture Picture) T {
	scene := picture.scene()
	kind := singleton[T](scene.Game)
	value, _ := staged[T](scene.Scratch, kind, scene.Find(scene.Game.SingleID(kind), kind))
	return value
}

// Near is [Seen] for the entities whose position lies within radius of a point,
// without visiting the rest. A step does not meet its own entity. In two
// dimensions, the third coordinate is 0.
func Near[T any](picture Picture, point [3]float32, radius float32) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { query(picture, point, [3]float32{}, 0, radius, yield) }
}

// Along is [Near] for the entities within radius of a ray, which runs from origin
// to origin+direction*length. Give a radius that encloses a whole body around its
// position, and test those that come with package hit.
func Along[T any](picture Picture, origin, direction [3]float32, length, radius float32) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { query(picture, origin, direction, length, radius, yield) }
}

func query[T any](picture Picture, origin, direction [3]float32, length, radius float32, yield func(ID, T) bool) {
	scene := picture.scene()
	kind := scene.Game.Entity(reflect.TypeFor[T]())
	q := scene.Within(kind, reachOf(origin, direction, length, radius))
	yieldEach(&q, (*T)(scene.Scratch[kind.Index]), yield)
}

func reachOf(origin, direction [3]float32, length, radius float32) view.Reach {
	reach := view.Reach{Radius: float64(radius)}
	for i := range origin {
		reach.From[i], reach.Along[i] = float64(origin[i]), float64(direction[i])*float64(length)
	}
	return reach
}

// yieldEach runs a query, which draws each entity into drawn.
func yieldEach[T any](q *view.Query, drawn *T, yield func(ID, T) bool) {
	for id := q.Next(); id != 0 && yield(ID(id), *drawn); {
		id = q.Next()
	}
	q.Close()
}
