package rules

import (
	"reflect"
	"slices"

	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// addGrid numbers the regions of a grid after the singletons and the earlier grids.
func (g *Game) addGrid(kind *Kind) error {
	if kind.Grid == nil {
		return nil
	}
	if leaf := kind.Private(); leaf != nil {
		return smallfmt.Errorf("%s: a grid has no owner, so no field can be owner or secret; hide regions with FilterGrid", leaf.Name)
	}
	ground := [2]int{0, 1}
	if i := slices.IndexFunc(g.Kinds, func(k *Kind) bool { return len(k.Axes) > 0 }); i >= 0 {
		ground = g.Kinds[i].Ground
	}
	kind.Grid.Index, kind.Grid.FirstID = len(g.Grids), g.LastReservedID()+1
	g.Grids = append(g.Grids, kind.Grid)
	return kind.Grid.Init(kind.Name, ground)
}

// LastReservedID returns the highest id of a singleton or a region, or 0.
func (g *Game) LastReservedID() (id uint64) {
	for _, kind := range g.Kinds {
		if kind.Single {
			id++
		}
	}
	for _, grid := range g.Grids {
		id += uint64(grid.Count())
	}
	return id
}

// GridOf returns the kind of the grid whose cells have the type t. It panics if there is none.
func (g *Game) GridOf(t reflect.Type) *Kind {
	for _, kind := range g.Kinds {
		if kind.Grid != nil && kind.Grid.Type == t {
			return kind
		}
	}
	advice := smallfmt.Sprintf("pass foretick.Grid[%s](width, height) to NewGame", t.Name())
	if len(g.Grids) > 0 {
		advice = smallfmt.Sprintf("give the value a grid's type, as in %s(1), or %s", g.Grids[0].Type.Name(), advice)
	}
	panic(smallfmt.Sprintf("foretick: this game has no grid of %v; %s", t, advice))
}

// FieldName returns the name of a field of an entity's exact layout. That of a region has the cell's coordinates.
func (k *Kind) FieldName(id uint64, field int) string {
	if k.Grid == nil || k.Grid.Region(id) < 0 {
		return k.Layouts[schema.Exact].FieldName(field)
	}
	perCell := len(k.Grid.Cell.Plan.Leaves)
	at := k.Grid.Coordinates(k.Grid.Region(id), field/perCell)
	name := smallfmt.Sprintf("%s at %d, %d", k.Grid.Cell.FieldName(field%perCell), at[0], at[1])
	if k.Grid.Dimensions == 3 {
		name += smallfmt.Sprintf(", %d", at[2])
	}
	return name
}
