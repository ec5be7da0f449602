package hit

import "math"

// A Vec3 is x, y and z. Any type defined as [3]float32, such as mathgl's,
// is assignable to it and from it.
type Vec3 = [3]float32

// A Quat is a rotation as a quaternion: x, y, z, then w. It may have any
// length, and the zero Quat turns nothing.
type Quat = [4]float32

// XY returns a 2D vector as a Vec3. [2]float32(v[:]) goes the other way.
func XY(v [2]float32) Vec3 { return Vec3{v[0], v[1]} }

// Add returns a + b.
func Add(a, b Vec3) Vec3 { return widen(a).add(widen(b)).narrow() }

// Sub returns a - b.
func Sub(a, b Vec3) Vec3 { return widen(a).sub(widen(b)).narrow() }

// Scale returns v times s.
func Scale(v Vec3, s float32) Vec3 { return widen(v).scale(float64(s)).narrow() }

// Dot returns the dot product of a and b.
func Dot(a, b Vec3) float32 { return float32(widen(a).dot(widen(b))) }

// Length returns the length of v.
func Length(v Vec3) float32 { return float32(math.Sqrt(widen(v).dot(widen(v)))) }

// Normalize returns v at length 1, or zero if v is zero or not finite.
func Normalize(v Vec3) Vec3 { return widen(v).unit().narrow() }

// Aim returns the direction of a look, at length 1. Pitch is in radians,
// upwards from the horizontal.
func Aim(yaw, pitch float32) Vec3 {
	sinYaw, cosYaw := sinCos(float64(yaw))
	sinPitch, cosPitch := sinCos(float64(pitch))
	return vec{mul(cosYaw, cosPitch), mul(sinYaw, cosPitch), sinPitch}.narrow()
}

// Yaw returns the rotation about z by an angle in radians.
func Yaw(angle float32) Quat {
	sin, cos := sinCos(mul(float64(angle), 0.5))
	return Quat{0, 0, float32(sin), float32(cos)}
}
