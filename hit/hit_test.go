package hit_test

import (
	"math"
	"testing"

	"github.com/foretick/foretick/hit"
)

type v3 = hit.Vec3

var (
	nan  = float32(math.NaN())
	inf  = float32(math.Inf(1))
	ball = hit.Sphere("ball", v3{}, 1)
	cube = hit.Box("cube", v3{}, v3{1, 1, 1}, hit.Quat{})
	pill = hit.Capsule("pill", v3{-1}, v3{1}, 1)
)

func ray(origin, direction v3, length float32) hit.Ray {
	return hit.Ray{Origin: origin, Direction: direction, Length: length}
}

func TestEdgesThatHit(t *testing.T) {
	for name, tc := range map[string]struct {
		part     hit.Part
		ray      hit.Ray
		distance float32
		normal   v3
	}{
		"inside a sphere":  {ball, ray(v3{}, v3{0, 2}, 1), 0, v3{0, -1}},
		"inside a box":     {cube, ray(v3{}, v3{0, 2}, 1), 0, v3{0, -1}},
		"inside a capsule": {pill, ray(v3{1.5}, v3{2}, 1), 0, v3{-1}},
		"just in reach":    {ball, ray(v3{3}, v3{-1}, 2), 2, v3{1}},
		"grazing":          {ball, ray(v3{3, 1}, v3{-1}, inf), 3, v3{0, 1}},
		"along a face":     {cube, ray(v3{3, 1}, v3{-1}, inf), 2, v3{1}},
		"along the axis":   {pill, ray(v3{5}, v3{-1}, inf), 3, v3{1}},
		"tiny direction":   {cube, ray(v3{3}, v3{-0x1p-140}, inf), 2, v3{1}},
		"small and far":    {hit.Sphere("", v3{1e6}, 0.0625), ray(v3{}, v3{1}, inf), 1e6 - 0.0625, v3{-1}},
		"flat, face on":    {hit.Box("", v3{}, v3{1, 1}, hit.Quat{}), ray(v3{0, 0, 2}, v3{0, 0, -1}, 9), 2, v3{0, 0, 1}},
	} {
		h, ok := hit.Body{tc.part}.Cast(tc.ray, hit.Pose{})
		if !ok || h.Distance != tc.distance || h.Normal != tc.normal {
			t.Errorf("%s: got %+v, %v", name, h, ok)
		}
	}
}

func TestFirstOfEqualPartsWins(t *testing.T) {
	if h, _ := (hit.Body{cube, ball}).Cast(ray(v3{3}, v3{-1}, 9), hit.Pose{}); h.Part != "cube" {
		t.Errorf("got %+v", h)
	}
}

func TestDegenerateInputNeverHits(t *testing.T) {
	expectMiss := func(body hit.Body, r hit.Ray, pose hit.Pose) {
		t.Helper()
		if h, ok := body.Cast(r, pose); ok {
			t.Errorf("%v at %v in %v gave %+v", r, body, pose, h)
		}
	}
	solid, through := hit.Body{ball, cube, pill}, ray(v3{}, v3{1}, inf)
	for _, r := range []hit.Ray{ray(v3{}, v3{}, 1), ray(v3{}, v3{1}, 0), ray(v3{}, v3{1}, -1), ray(v3{}, v3{1}, nan)} {
		expectMiss(solid, r, hit.Pose{})
	}
	expectMiss(hit.Body{
		{}, hit.Sphere("", v3{}, 0), hit.Sphere("", v3{}, -1), hit.Capsule("", v3{}, v3{1}, 0),
		hit.Box("", v3{}, v3{1}, hit.Quat{}), hit.Box("", v3{}, v3{-1, 1, 1}, hit.Quat{}),
	}, through, hit.Pose{})
	for _, bad := range []float32{nan, inf, -inf} {
		for i := range 3 {
			v := v3{1, 1, 1}
			v[i] = bad
			expectMiss(solid, ray(v, v3{-1, -1, -1}, inf), hit.Pose{})
			expectMiss(solid, ray(v3{}, v, inf), hit.Pose{})
			expectMiss(solid, through, hit.At(v, 0))
			expectMiss(solid, through, hit.At(v3{}, bad))
			expectMiss(hit.Body{
				hit.Sphere("", v3{}, bad), hit.Capsule("", v3{}, v, 1), hit.Box("", v, v3{1, 1, 1}, hit.Quat{}),
				hit.Box("", v3{}, v, hit.Quat{}), hit.Box("", v3{}, v3{1, 1, 1}, hit.Quat{bad}),
			}, through, hit.Pose{})
		}
	}
}

func TestVectors(t *testing.T) {
	type own [3]float32 // as a game or mathgl defines it
	a, b := own{2, 3, 6}, hit.XY([2]float32{1, -1})
	for i, tc := range [][2]own{
		{hit.Add(a, b), {3, 2, 6}},
		{hit.Sub(a, b), {1, 4, 6}},
		{hit.Scale(a, 0.5), {1, 1.5, 3}},
		{{hit.Dot(a, b), hit.Length(a)}, {-1, 7}},
		{hit.Normalize(v3{0, 3e30, 4e30}), {0, 0.6, 0.8}},
		{hit.Normalize(v3{}), {}},
		{hit.Normalize(v3{nan, 1}), {}},
		{hit.Aim(math.Pi/2, math.Pi/6), {0, 0.8660254, 0.5}},
	} {
		for k := range 3 {
			if !near(tc[0][k], float64(tc[1][k]), 1e-7) {
				t.Errorf("case %d: got %v, want %v", i, tc[0], tc[1])
			}
		}
	}
}

func near(got float32, want, tolerance float64) bool {
	return math.Abs(float64(got)-want) <= tolerance || math.IsNaN(float64(got)) && math.IsNaN(want)
}

func TestTrigonometryAgreesWithMath(t *testing.T) {
	check := func(a, b float32) {
		sin, cos := hit.SinCos(a)
		if !near(sin, math.Sin(float64(a)), 1e-7) || !near(cos, math.Cos(float64(a)), 1e-7) {
			t.Fatalf("SinCos(%v) = %v, %v", a, sin, cos)
		}
		if got := hit.Atan2(a, b); !near(got, math.Atan2(float64(a), float64(b)), 2e-7) {
			t.Fatalf("Atan2(%v, %v) = %v", a, b, got)
		}
	}
	special := []float32{0, float32(math.Copysign(0, -1)), 1, -1, inf, -inf, nan}
	for _, a := range special {
		for _, b := range special {
			check(a, b)
		}
	}
	d := newDice(1)
	for range 50_000 {
		check(d.within(8), d.within(8))
		check(d.within(1e6), d.within(1e6))
	}
}

var sink bool

func castAtNewBody() {
	body := hit.Body{hit.Sphere("head", v3{0, 0, 2}, 0.5), pill, cube}
	_, sink = body.Cast(ray(v3{9, 1}, hit.Aim(3.2, 0), 100), hit.At(v3{1}, 0.5))
}

func TestCastAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, castAtNewBody); n != 0 || !sink {
		t.Errorf("%v allocations; hit: %v", n, sink)
	}
}

func BenchmarkCastAtThreeParts(b *testing.B) {
	body, shot, pose := hit.Body{ball, pill, cube}, ray(v3{9, 1}, hit.Aim(3.2, 0), 100), hit.At(v3{1}, 0.5)
	for b.Loop() {
		body.Cast(shot, pose)
	}
}
