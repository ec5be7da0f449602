package pitch

import "math"

// A Vec is a point or a direction on the pitch. Its methods convert each product,
// which keeps a CPU from fusing that with a sum.
type Vec struct{ X, Y float32 }

// Plus returns v + way*times.
func (v Vec) Plus(way Vec, times float32) Vec {
	return Vec{v.X + float32(way.X*times), v.Y + float32(way.Y*times)}
}

// To returns the way from v to w.
func (v Vec) To(w Vec) Vec { return Vec{w.X - v.X, w.Y - v.Y} }

// Length returns the length of v.
func (v Vec) Length() float32 { return float32(math.Sqrt(float64(v.dot(v)))) }

func (v Vec) dot(w Vec) float32 { return float32(v.X*w.X) + float32(v.Y*w.Y) }

func (v Vec) times(n float32) Vec { return Vec{}.Plus(v, n) }

// unit returns v at length 1, or any direction for a v that has none.
func (v Vec) unit() Vec {
	if length := v.Length(); length > 0 {
		return Vec{v.X / length, v.Y / length}
	}
	return Vec{X: 1}
}

// capped returns v at length 1 or less.
func (v Vec) capped() Vec {
	if v.dot(v) > 1 {
		return v.unit()
	}
	return v
}

func abs(v float32) float32 { return float32(math.Abs(float64(v))) }

func sign(v float32) float32 { return float32(math.Copysign(1, float64(v))) }
