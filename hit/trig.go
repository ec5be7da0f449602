package hit

import "math"

// Taylor coefficients, in powers of x squared. Over the ranges below they err
// by under 1e-11, far less than a float32 holds.
var (
	sinSeries  = []float64{1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800}
	cosSeries  = []float64{1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800, 1. / 479001600}
	atanSeries = []float64{1, -1. / 3, 1. / 5, -1. / 7, 1. / 9, -1. / 11, 1. / 13}
)

// SinCos returns the sine and cosine of an angle in radians. Up to a million
// radians, each is within 1e-7 of the truth. NaN and infinity give NaN.
func SinCos(angle float32) (sin, cos float32) {
	s, c := sinCos(float64(angle))
	return float32(s), float32(c)
}

func sinCos(angle float64) (sin, cos float64) {
	angle = math.Mod(angle, 2*math.Pi) // exact, so the same everywhere
	if math.IsNaN(angle) {
		return angle, angle
	}
	quarters := math.Round(angle / (math.Pi / 2))
	x := angle - mul(quarters, math.Pi/2) // within π/4 of 0
	sin, cos = mul(x, series(sinSeries, x)), series(cosSeries, x)
	for range int(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// Atan2 returns the angle from +x to the point (x, y), from -π to π, within
// 2e-7 radians. Zeros, infinities and NaN give what math.Atan2 gives.
func Atan2(y, x float32) float32 {
	rise, run := math.Abs(float64(y)), math.Abs(float64(x))
	var angle float64
	switch {
	case rise == 0 && run == 0:
	case rise == run:
		angle = math.Pi / 4
	case rise < run:
		angle = atan(rise / run)
	default:
		angle = math.Pi/2 - atan(run/rise)
	}
	if math.Signbit(float64(x)) {
		angle = math.Pi - angle
	}
	return float32(math.Copysign(angle, float64(y)))
}

// atan takes a slope from 0 to 1. Halving its angle twice brings it under 0.2.
func atan(slope float64) float64 {
	for range 2 {
		slope /= 1 + math.Sqrt(1+mul(slope, slope))
	}
	return mul(4*slope, series(atanSeries, slope))
}

func series(coefficients []float64, x float64) float64 {
	sum, squared := 0.0, mul(x, x)
	for i := len(coefficients) - 1; i >= 0; i-- {
		sum = mul(sum, squared) + coefficients[i]
	}
	return sum
}
