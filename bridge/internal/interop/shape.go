// Package interop is the Go half of the interface between a page and its wasm. They exchange
// plain bytes in wasm memory, which bridge.js reads and writes in place.
//
// A value is its numbers, bools and strings in order of declaration, with no
// padding, little-endian. A string is a 32-bit length and that much UTF-8. A slice, which
// only a level can hold, is a 32-bit length and that many elements.
package interop

import (
	"reflect"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// A Shape describes a type to values.js: {type: "float32"} and the like,
// {type: "string", maxlen}, {type: "array", of, length}, {type: "slice", of} or
// {type: "struct", fields: [[name, shape], ...]}.
type Shape = map[string]any

func shapeOf(plan *schema.Plan) Shape {
	leaves := plan.Leaves
	return takeShape(plan.Type, &leaves)
}

// takeShape removes the leaves that it describes. A level has none, so its leaves are nil.
func takeShape(t reflect.Type, leaves *[]*schema.Leaf) Shape {
	switch t.Kind() {
	case reflect.Struct:
		fields := []any{}
		for i := range t.NumField() {
			fields = append(fields, []any{t.Field(i).Name, takeShape(t.Field(i).Type, leaves)})
		}
		return Shape{"type": "struct", "fields": fields}
	case reflect.Array:
		element := Shape{"type": "bool"} // stands in where the length is 0
		for range t.Len() {
			element = takeShape(t.Elem(), leaves)
			if leaves == nil {
				break
			}
		}
		return Shape{"type": "array", "of": element, "length": t.Len()}
	case reflect.Slice:
		return Shape{"type": "slice", "of": takeShape(t.Elem(), leaves)}
	}
	if leaves == nil {
		return Shape{"type": KindOf(t).String()}
	}
	leaf := (*leaves)[0]
	*leaves = (*leaves)[1:]
	return Shape{"type": KindOf(t).String(), "maxlen": leaf.MaxLen}
}

// KindOf returns t.Kind, except that an entity's ID counts as a uint. IDs are under 2^53, so the page can
// get them as numbers and not as bigints.
func KindOf(t reflect.Type) reflect.Kind {
	if t == reflect.TypeFor[foretick.ID]() {
		return reflect.Uint
	}
	return t.Kind()
}

// The roles of a kind, named as the properties of a game's TypeScript type are.
const (
	Entities   = "entities"
	Singletons = "singletons"
	Grids      = "grids"
	Events     = "events"
	Messages   = "messages"
)

// Role returns which of the roles a kind has.
func Role(kind *rules.Kind) string {
	switch {
	case kind.Single:
		return Singletons
	case kind.Grid != nil:
		return Grids
	case kind.IsEntity():
		return Entities
	case kind.Use == schema.Event:
		return Events
	}
	return Messages
}

// Check returns an error if a page could not tell a game's own fields from the
// two that the bridge adds to each entity.
func Check(game *rules.Game) error {
	for _, kind := range game.Kinds {
		for i := 0; Role(kind) == Entities && i < kind.Type.NumField(); i++ {
			if name := kind.Type.Field(i).Name; name == "id" || name == "own" {
				return smallfmt.Errorf("%s.%s has a name that a page uses for something else; rename or capitalise it", kind.Name, name)
			}
		}
	}
	return nil
}

// Describe returns the shapes of all the types that a page exchanges with a game, for js.ValueOf.
func Describe(game *rules.Game) map[string]any {
	kinds := make([]any, len(game.Kinds))
	for i, kind := range game.Kinds {
		kinds[i] = map[string]any{"name": kind.Name, "role": Role(kind), "shape": shapeOf(kind.Plan), "large": isLarge(kind)}
		if kind.Grid != nil {
			kinds[i] = describeGrid(kind)
		}
	}
	parts := map[string]any{
		"kinds": kinds, "input": shapeOf(game.Input), "request": shapeOf(requests.plan), "options": shapeOf(optionSets.plan),
		"status": shapeOf(statuses.plan), "outcome": shapeOf(outcomes.plan), "correction": shapeOf(corrections.plan),
	}
	if game.Level != nil {
		parts["level"] = takeShape(game.Level.Type, nil)
	}
	return parts
}
