package hit_test

import (
	"fmt"
	"math"

	"github.com/foretick/foretick/hit"
)

func Example() {
	soldier := hit.Body{
		hit.Sphere("head", hit.Vec3{0, 0, 1.7}, 0.15),
		hit.Capsule("torso", hit.Vec3{0, 0, 0.3}, hit.Vec3{0, 0, 1.25}, 0.3),
		hit.Box("shield", hit.Vec3{0.5, 0, 1}, hit.Vec3{0.05, 0.4, 0.5}, hit.Quat{}),
	}
	facingUs := hit.At(hit.Vec3{10, 0, 0}, math.Pi)

	for _, pitch := range []float32{0, -0.06, 0.1} {
		shot := hit.Ray{Origin: hit.Vec3{0, 0, 1.7}, Direction: hit.Aim(0, pitch), Length: 100}
		if h, ok := soldier.Cast(shot, facingUs); ok {
			fmt.Printf("%s at %.2f m\n", h.Part, h.Distance)
		} else {
			fmt.Println("missed")
		}
	}
	// Output:
	// head at 9.85 m
	// shield at 9.47 m
	// missed
}
