package arena

import (
	"math"

	"github.com/foretick/foretick/hit"
)

// A cell is a point of the floor with whole coordinates.
type cell [2]int

func cellAt(at hit.Vec3) cell {
	return cell{int(math.Round(float64(at[0]))), int(math.Round(float64(at[1])))}
}

func (c cell) point() hit.Vec3 { return hit.Vec3{float32(c[0]), float32(c[1])} }

// A route gives, for each cell that leads to its goal, the next one on the way.
type route map[cell]cell

func (l *Level) findRoutes() (routes []route) {
	for _, item := range l.Pickups {
		routes = append(routes, l.routeTo(item.Pos))
	}
	return routes
}

// routeTo searches outwards from a goal.
func (l *Level) routeTo(goal hit.Vec3) route {
	const climb = 0.45 // from one cell to the next: more than any ramp's
	next := route{cellAt(goal): cellAt(goal)}
	for queue := []cell{cellAt(goal)}; len(queue) > 0; queue = queue[1:] {
		to := queue[0]
		for _, side := range [...]cell{{1, 0}, {0, 1}, {-1, 0}, {0, -1}} {
			from := cell{to[0] + side[0], to[1] + side[1]}
			_, known := next[from]
			if !known && max(from[0], -from[0], from[1], -from[1]) < HalfSide && l.Ground(to.point()) <= l.Ground(from.point())+climb {
				next[from], queue = to, append(queue, from)
			}
		}
	}
	return next
}

// heading returns which way to walk from a point.
func (r route) heading(from hit.Vec3) hit.Vec3 {
	return hit.Normalize(hit.Sub(r[cellAt(from)].point(), flat(from)))
}
