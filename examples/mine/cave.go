package mine

import "github.com/foretick/foretick"

// generate replaces the level, the map and everything in it but the miners.
func (r *room) generate(depth int) {
	despawnAll[Monster](r.srv)
	despawnAll[Door](r.srv)
	despawnAll[Chest](r.srv)
	r.cave, r.doors = Cave{Depth: depth, Water: make([]uint8, Side*Side)}, map[Vec]*Door{}
	square(Side/2, Side/2, Side/2, r.put(Rock))
	r.scatter(900, 7, 0, r.put(Coal))
	r.scatter(500, 6, 0, r.put(Gold))
	r.scatter(100+30*min(depth, 10), 3, 0, r.put(Gem))
	r.scatter(330, 70, 1, r.put(Floor))
	r.scatter(90, 25, 1, func(x, y int) { r.cave.Water[y*Side+x] = 1 })
	// Huts stand on a lattice of 11 by 11. The stairs are three huts away from the middle one.
	stairs := 60 + []int{-35, -32, -14, -3, 3, 14, 32, 35}[r.random.IntN(8)]
	for i := range 121 {
		at := r.hut(8+i%11*23+r.random.IntN(11), 8+i/11*23+r.random.IntN(11))
		switch i {
		case 60:
			r.cave.Start = at
		case stairs:
			r.cave.Stairs = at
		default:
			foretick.Spawn(r.srv, nil, Chest{at, [12]Item{Gold, Torch, Gem, Gold, Torch, Gold, Gem, Gem}, uint8(3 + r.random.IntN(6))})
		}
	}
	_ = foretick.SetLevel(r.srv, r.cave) // it fails only above 16 MiB
}

func (r *room) hut(x, y int) Vec {
	square(x, y, 3, r.put(Brick))
	square(x, y, 2, r.put(Floor))
	r.put(Torch)(x-2, y-2)
	for _, side := range [...]Vec{{3, 0}, {-3, 0}, {0, 3}, {0, -3}} {
		at := centreOf(x, y).plus(side, 1)
		r.put(Floor)(at.cell())
		r.doors[at] = foretick.Get[Door](r.srv, foretick.Spawn(r.srv, nil, Door{Pos: at}))
	}
	return centreOf(x, y)
}

// scatter paints random walks with a square brush.
func (r *room) scatter(walks, length, radius int, paint func(x, y int)) {
	for range walks {
		x, y := r.random.IntN(Side), r.random.IntN(Side)
		for range length {
			square(x, y, radius, paint)
			x, y = x+r.random.IntN(3)-1, y+r.random.IntN(3)-1
		}
	}
}

func (r *room) put(item Item) func(x, y int) {
	return func(x, y int) { set(r.srv, x, y, Tile{Item: item}) }
}

func square(x, y, radius int, paint func(x, y int)) {
	for row := max(y-radius, 0); row <= min(y+radius, Side-1); row++ {
		for column := max(x-radius, 0); column <= min(x+radius, Side-1); column++ {
			paint(column, row)
		}
	}
}

func despawnAll[T any](srv *foretick.Server) {
	for id := range foretick.All[T](srv) {
		srv.Despawn(id)
	}
}
