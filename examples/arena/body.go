package arena

import "github.com/foretick/foretick/hit"

// A player's hitboxes are a ball on a box.
const (
	HeadRadius                = 0.22
	BodyDepth                 = 0.44
	BodyWidth                 = 0.72
	standingEye, crouchingEye = 1.6, 0.95
	bodyReach                 = 1.9 // from the feet to the furthest point of either
)

// A Stance is all that places a player's hitboxes.
type Stance struct {
	Pos       hit.Vec3
	Yaw, Duck float32
}

// Stance returns how the player stands.
func (p Player) Stance() Stance { return Stance{p.Pos, p.Yaw, p.Duck} }

// EyeHeight returns how far the centre of the head is above the feet.
func (s Stance) EyeHeight() float32 { return standingEye - float32(s.Duck*(standingEye-crouchingEye)) }

// Eye returns the centre of the head, from where the player looks and shoots.
func (s Stance) Eye() hit.Vec3 { return hit.Add(s.Pos, hit.Vec3{2: s.EyeHeight()}) }

// Chest returns the point that a blast pushes on.
func (s Stance) Chest() hit.Vec3 { return hit.Add(s.Pos, hit.Vec3{2: s.EyeHeight() * 0.6}) }

// Cast returns where a ray meets the part named "head" or "body".
func (s Stance) Cast(ray hit.Ray) (hit.Hit, bool) {
	eye := s.EyeHeight()
	waist := (eye - HeadRadius) / 2
	return hit.Body{
		hit.Sphere("head", hit.Vec3{2: eye}, HeadRadius),
		hit.Box("body", hit.Vec3{2: waist}, hit.Vec3{BodyDepth / 2, BodyWidth / 2, waist}, hit.Quat{}),
	}.Cast(ray, hit.At(s.Pos, s.Yaw))
}

// Look returns the yaw and the pitch of a direction.
func Look(direction hit.Vec3) (yaw, pitch float32) {
	return hit.Atan2(direction[1], direction[0]), hit.Atan2(direction[2], hit.Length(flat(direction)))
}

func flat(v hit.Vec3) hit.Vec3 { return hit.Vec3{v[0], v[1]} }

// limit returns v, shortened if need be to the given length.
func limit(v hit.Vec3, length float32) hit.Vec3 {
	if now := hit.Length(v); now > length {
		return hit.Scale(v, length/now)
	}
	return v
}

func distance(a, b hit.Vec3) float32 { return hit.Length(hit.Sub(a, b)) }
