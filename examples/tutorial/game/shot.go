package game

import (
	"github.com/foretick/foretick"
	"github.com/foretick/foretick/hit"
)

const (
	reloadTime = 0.5 // seconds
	shotRange  = 400
)

// A Shot is a line, and the player that it ends on, if any.
type Shot struct {
	From, To hit.Vec3
	Target   foretick.ID
}

var body = hit.Body{hit.Sphere("body", hit.Vec3{}, Radius)}

func shoot(aim float32, s *foretick.Step) {
	self, ok := foretick.Find[Player](s, s.Entity())
	if !ok {
		return
	}
	ray := hit.Ray{Origin: self.Pos, Direction: hit.Aim(aim, 0), Length: shotRange}
	var target foretick.ID
	for id, other := range foretick.Along[Player](s, ray.Origin, ray.Direction, ray.Length, Radius) {
		if met, ok := body.Cast(ray, hit.At(other.Pos, 0)); ok {
			target, ray.Length = id, met.Distance
		}
	}
	foretick.Emit(s, Shot{From: ray.Origin, To: hit.Add(ray.Origin, hit.Scale(ray.Direction, ray.Length)), Target: target})
}
