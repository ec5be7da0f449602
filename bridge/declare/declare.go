// Package declare writes the TypeScript declarations of a game's structs, as a
// page gets them from bridge.js.
package declare

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge/internal/interop"
	"github.com/foretick/foretick/internal/inspect"
)

// longestTuple is the longest array that is declared element by element.
const longestTuple = 4

// TypeScript returns the text of a .d.ts file. It has an interface for the input
// and for each kind and the level, and a default export that ties them together, which is the
// type argument of the bridge's Client.
func TypeScript[I any](game *foretick.Game[I]) string {
	core := inspect.Game(game)
	var out strings.Builder
	fmt.Fprintf(&out, "// Code generated from the structs of the game %q. DO NOT EDIT.\n", core.Name)
	names := map[reflect.Type]string{}
	declare := func(t reflect.Type) string {
		if names[t] == "" {
			names[t] = identifier(t.Name())
			out.WriteString(declaration(names[t], t))
		}
		return names[t]
	}
	input, members := declare(core.Input.Type), map[string]string{}
	for _, kind := range core.Kinds {
		t := kind.Type
		if kind.Grid != nil {
			t = kind.Grid.Type
		}
		members[interop.Role(kind)] += fmt.Sprintf("    %q: %s;\n", kind.Name, declare(t))
	}
	level := ""
	if core.Level != nil {
		level = fmt.Sprintf("  level: %s;\n", declare(core.Level.Type))
	}
	fmt.Fprintf(&out, "\nexport default interface $Game {\n  input: %s;\n%s", input, level)
	for _, role := range []string{interop.Entities, interop.Singletons, interop.Events, interop.Messages} {
		fmt.Fprintf(&out, "  %s: %s;\n", role, block(members[role], "  "))
	}
	if grids := members[interop.Grids]; grids != "" {
		fmt.Fprintf(&out, "  %s: %s;\n", interop.Grids, block(grids, "  "))
	}
	return out.String() + "}\n"
}

// declaration exports a type under a name. Only a grid's cell can be other than a struct.
func declaration(name string, t reflect.Type) string {
	if t.Kind() == reflect.Struct {
		return fmt.Sprintf("\nexport interface %s %s\n", name, structOf(t, ""))
	}
	return fmt.Sprintf("\nexport type %s = %s;\n", name, typeOf(t, ""))
}

// identifier spells the name of a generic type, such as Box[int], as Box_int_.
var identifier = strings.NewReplacer("[", "_", "]", "_", ",", "_", ".", "_", "/", "_", "-", "_").Replace

func structOf(t reflect.Type, indent string) string {
	var members strings.Builder
	for field := range t.Fields() {
		if field.Name == "_" {
			continue
		}
		if tag := field.Tag.Get("net"); tag != "" {
			fmt.Fprintf(&members, "%s  /** %s */\n", indent, tag)
		}
		fmt.Fprintf(&members, "%s  %s: %s;\n", indent, field.Name, typeOf(field.Type, indent+"  "))
	}
	return block(members.String(), indent)
}

func block(members, indent string) string {
	if members == "" {
		return "{}"
	}
	return "{\n" + members + indent + "}"
}

// typedArrays has the types that a page gets for slices of numbers.
var typedArrays = map[reflect.Kind]string{
	reflect.Int8: "Int8Array", reflect.Int16: "Int16Array", reflect.Int32: "Int32Array", reflect.Int64: "BigInt64Array",
	reflect.Uint8: "Uint8Array", reflect.Uint16: "Uint16Array", reflect.Uint32: "Uint32Array", reflect.Uint64: "BigUint64Array",
	reflect.Float32: "Float32Array", reflect.Float64: "Float64Array",
}

func typeOf(t reflect.Type, indent string) string {
	switch interop.KindOf(t) {
	case reflect.Struct:
		return structOf(t, indent)
	case reflect.Array:
		element := typeOf(t.Elem(), indent)
		if t.Len() > longestTuple {
			return element + "[]"
		}
		return "[" + strings.TrimSuffix(strings.Repeat(element+", ", t.Len()), ", ") + "]"
	case reflect.Slice:
		if array, ok := typedArrays[interop.KindOf(t.Elem())]; ok {
			return array
		}
		return typeOf(t.Elem(), indent) + "[]"
	case reflect.Bool:
		return "boolean"
	case reflect.String:
		return "string"
	case reflect.Int64, reflect.Uint64:
		return "bigint"
	}
	return "number"
}
