package schema

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/foretick/foretick/internal/smallfmt"
)

// A tag holds the options of one `net:"..."` struct tag.
type tag map[string]string

type argument int

const (
	noArgument argument = iota
	number
	optionalNumber
	fieldName
	optionalPlane
)

type option struct {
	argument argument
	suits    func(Scalar) bool
	needs    string // what suits accepts, for errors
}

func anyScalar(Scalar) bool { return true }

var options = map[string]option{
	"min":       {number, Scalar.isNumber, "a number"},
	"max":       {number, Scalar.isNumber, "a number (a string takes maxlen)"},
	"step":      {number, Scalar.IsFloat, "a float"},
	"tolerance": {number, Scalar.IsFloat, "a float"},
	"angle":     {optionalNumber, Scalar.IsFloat, "a float"},
	"quat":      {noArgument, Scalar.IsFloat, "four floats"},
	"snap":      {noArgument, Scalar.IsFloat, "a float"},
	"velocity":  {fieldName, Scalar.IsFloat, "a float"},
	"position":  {optionalPlane, Scalar.IsFloat, "a float"},
	"maxlen":    {number, func(s Scalar) bool { return s == Text }, "a string"},
	"len":       {fieldName, anyScalar, "an array"},
	"owner":     {noArgument, anyScalar, "a field"},
	"secret":    {noArgument, anyScalar, "a field"},
	"server":    {noArgument, anyScalar, "a field"},
	"rides":     {noArgument, func(s Scalar) bool { return s == Uint64 }, "a foretick.ID"},
	"hold":      {noArgument, anyScalar, "a field"},
	"press":     {noArgument, func(s Scalar) bool { return s != Text && !s.IsFloat() }, "a bool or an integer"},
}

// conflicts lists the options that cannot share a field.
var conflicts = [][2]string{
	{"angle", "min"}, {"angle", "max"}, {"angle", "quat"}, {"angle", "velocity"}, {"angle", "position"},
	{"quat", "velocity"}, {"quat", "position"}, {"snap", "velocity"}, {"hold", "press"},
	{"owner", "secret"}, {"position", "owner"}, {"position", "secret"}, {"rides", "owner"}, {"rides", "secret"},
}

func parseTag(text string) (tag, error) {
	t := tag{}
	if text == "" {
		return t, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(item, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		opt, known := options[name]
		if !known {
			return nil, smallfmt.Errorf("unknown option %q; the options are %s", name, strings.Join(sortedKeys(options), ", "))
		}
		if t.has(name) {
			return nil, smallfmt.Errorf("option %s is given twice", name)
		}
		if err := opt.argument.check(value); err != nil {
			return nil, smallfmt.Errorf("option %s %w", name, err)
		}
		t[name] = value
	}
	return t, nil
}

func (a argument) check(value string) error {
	switch {
	case a == noArgument && value != "":
		return errors.New("takes no value")
	case a == fieldName && value == "":
		return errors.New("needs the name of a field beside this one")
	case a == optionalPlane && value != "" && value != "xy" && value != "xz":
		return smallfmt.Errorf("takes the ground plane, xy or xz, not %q", value)
	case a == number || a == optionalNumber && value != "":
		if v, err := strconv.ParseFloat(value, 64); err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return smallfmt.Errorf("needs a number, not %q", value)
		}
	}
	return nil
}

func (t tag) has(name string) bool {
	_, ok := t[name]
	return ok
}

func (t tag) number(name string, otherwise float64) float64 {
	if v, err := strconv.ParseFloat(t[name], 64); err == nil {
		return v
	}
	return otherwise
}

// within returns t with the options of an enclosing field that it does not set.
func (t tag) within(outer tag) tag {
	if len(t) == 0 {
		return outer
	}
	merged := tag{}
	maps.Copy(merged, outer)
	maps.Copy(merged, t)
	return merged
}

// suiting returns the options of t that hold for a value of type s.
func (t tag) suiting(s Scalar) tag {
	for name := range t {
		if !options[name].suits(s) {
			kept := maps.Clone(t)
			delete(kept, name)
			return kept.suiting(s)
		}
	}
	return t // The elements of an array share it.
}

// String is the same for tags that mean the same.
func (t tag) String() string {
	var items []string
	for _, name := range sortedKeys(t) {
		if v, err := strconv.ParseFloat(t[name], 64); err == nil {
			name += "=" + strconv.FormatFloat(v, 'g', -1, 64)
		} else if t[name] != "" {
			name += "=" + t[name]
		}
		items = append(items, name)
	}
	return strings.Join(items, ",")
}

// sortedKeys does without slices.Sort, which would add several kilobytes to a page's wasm.
func sortedKeys[V any](m map[string]V) (keys []string) {
	for key := range m {
		at, _ := slices.BinarySearch(keys, key)
		keys = slices.Insert(keys, at, key)
	}
	return keys
}

// mentionsNet reports whether a struct tag has the key net, however badly written.
func mentionsNet(structTag string) bool {
	words := strings.FieldsFunc(structTag, func(r rune) bool { return strings.ContainsRune(" \t,;\"'", r) })
	for i, word := range words {
		key, _, keyed := strings.Cut(strings.ReplaceAll(word, "=", ":"), ":")
		if strings.EqualFold(key, "net") && (keyed || i == 0) {
			return true
		}
	}
	return false
}
