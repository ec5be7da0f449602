package arena

import (
	"sync"

	"github.com/foretick/foretick/hit"
)

// HalfSide is how far every level reaches each way from its centre.
const HalfSide = 22

// A Level is a walled square with blocks on its floor.
type Level struct {
	Name    string // of its game, so that a client with another level is refused
	Blocks  []Block
	Pads    []hit.Vec3 // throw whoever steps on them into the air
	Spawns  []hit.Vec3
	Pickups []Pickup
	Ghosts  bool // players pass through each other

	solid  hit.Body
	routes func() []route // to each pickup, for bots
}

// A Block stands on the floor. It is a ramp if Rise is a unit step along x or y,
// and then its high end must lean on a block that is as high and as wide.
type Block struct {
	Min, Max hit.Vec3 // Min's z is 0
	Rise     hit.Vec3
}

// NewLevel returns the level with its outer walls added, ready to be played in.
func NewLevel(l Level) *Level {
	wall := Block{Min: hit.Vec3{HalfSide, -HalfSide}, Max: hit.Vec3{HalfSide + 1, HalfSide + 1, 7}}
	l.Blocks = append(fourfold(Block.turned, wall), l.Blocks...)
	l.solid = hit.Body{Block{Min: hit.Vec3{-HalfSide, -HalfSide, -1}, Max: hit.Vec3{HalfSide, HalfSide, 0}}.part()}
	for _, b := range l.Blocks {
		l.solid = append(l.solid, b.part())
	}
	l.routes = sync.OnceValue(l.findRoutes)
	return &l
}

// Courtyard is a hill in the middle, a deck in each corner, and cover between.
var Courtyard = NewLevel(Level{
	Name: "arena",
	Blocks: append(fourfold(Block.turned,
		Block{Min: hit.Vec3{4, -1.5}, Max: hit.Vec3{10, 1.5, 2}, Rise: hit.Vec3{-1, 0}},
		Block{Min: hit.Vec3{15, 15}, Max: hit.Vec3{22, 22, 3}},
		Block{Min: hit.Vec3{7, 18}, Max: hit.Vec3{15, 22, 3}, Rise: hit.Vec3{1, 0}},
		Block{Min: hit.Vec3{8, 8}, Max: hit.Vec3{10, 10, 5.5}},
		Block{Min: hit.Vec3{14, 2}, Max: hit.Vec3{15, 7, 1.25}},
		Block{Min: hit.Vec3{13, -8}, Max: hit.Vec3{16, -5, 2.4}},
	), Block{Min: hit.Vec3{-4, -4}, Max: hit.Vec3{4, 4, 2}}),
	Pads:   fourfold(turned, hit.Vec3{18.5, 12.5}),
	Spawns: fourfold(turned, hit.Vec3{19, -2}, hit.Vec3{12, 12}, hit.Vec3{20, 20, 3}),
	Pickups: append(fourfold(func(p Pickup) Pickup { p.Pos = turned(p.Pos); return p },
		Pickup{Pos: hit.Vec3{17, 17, 3}, Rockets: 3},
		Pickup{Pos: hit.Vec3{17, 4}, Health: 35},
	), Pickup{Pos: hit.Vec3{0, 0, 2}, Health: 100, Rockets: 5}),
})

// fourfold returns the things in each of the level's four quarters.
func fourfold[T any](turn func(T) T, things ...T) []T {
	for i := range 3 * len(things) {
		things = append(things, turn(things[i]))
	}
	return things
}

// turned is a quarter turn about the level's centre.
func turned(v hit.Vec3) hit.Vec3 { return hit.Vec3{-v[1], v[0], v[2]} }

func (b Block) turned() Block {
	return Block{hit.Vec3{-b.Max[1], b.Min[0], 0}, hit.Vec3{-b.Min[1], b.Max[0], b.Max[2]}, turned(b.Rise)}
}

func (b Block) center() hit.Vec3 { return hit.Scale(hit.Add(b.Min, b.Max), 0.5) }

// run is a ramp's length over the floor, or 0.
func (b Block) run() float32 {
	return hit.Dot(hit.Sub(b.Max, b.Min), hit.Vec3{abs(b.Rise[0]), abs(b.Rise[1])})
}

// part makes a ramp of a tilted box. All of it but the wedge lies under the floor
// or inside the block that it leans on.
func (b Block) part() hit.Part {
	half, run, height := hit.Scale(hit.Sub(b.Max, b.Min), 0.5), b.run(), b.Max[2]
	if run == 0 {
		return hit.Box("level", b.center(), half, hit.Quat{})
	}
	slope := hit.Length(hit.Vec3{run, height})
	half[int(abs(b.Rise[1]))] = slope / 2
	up := hit.Normalize(hit.Add(hit.Scale(b.Rise, -height), hit.Vec3{2: run}))
	tilt := hit.Quat{b.Rise[1] * height, -b.Rise[0] * height, 0, slope + run}
	return hit.Box("level", hit.Sub(b.center(), hit.Scale(up, half[2])), half, tilt)
}

// Ground returns the height of the highest point under a player's feet.
func (l *Level) Ground(at hit.Vec3) (height float32) {
	for i := range l.Blocks {
		b := &l.Blocks[i]
		if at[0] <= b.Min[0]-playerRadius || at[0] >= b.Max[0]+playerRadius || at[1] <= b.Min[1]-playerRadius || at[1] >= b.Max[1]+playerRadius {
			continue
		}
		share := float32(1)
		if run := b.run(); run != 0 {
			share = min(1, 0.5+(hit.Dot(hit.Sub(at, b.center()), b.Rise)+playerRadius)/run)
		}
		height = max(height, float32(share*b.Max[2]))
	}
	return height
}

// Cast returns where a ray meets the level.
func (l *Level) Cast(ray hit.Ray) (hit.Hit, bool) { return l.solid.Cast(ray, hit.Pose{}) }

// Clear reports whether two points can see each other.
func (l *Level) Clear(from, to hit.Vec3) bool {
	_, blocked := l.Cast(hit.Ray{Origin: from, Direction: hit.Sub(to, from), Length: distance(from, to)})
	return !blocked
}

func abs(x float32) float32 { return max(x, -x) }
