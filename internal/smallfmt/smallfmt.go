// Package smallfmt formats the messages of code that runs in a browser, where
// package fmt would add 40 kB to every game's download.
package smallfmt

import (
	"reflect"
	"strconv"
	"strings"
)

// Sprintf is fmt.Sprintf for the verbs d, s, v, w and q, with no flags but a
// precision for q.
func Sprintf(format string, args ...any) string {
	var out strings.Builder
	for _, arg := range args {
		before, after, _ := strings.Cut(format, "%")
		verb := strings.IndexAny(after, "dsvwq")
		value := toString(arg)
		if most, err := strconv.Atoi(strings.TrimPrefix(after[:verb], ".")); err == nil {
			runes := []rune(value)
			value = string(runes[:min(most, len(runes))])
		}
		if after[verb] == 'q' {
			value = strconv.Quote(value)
		}
		out.WriteString(before + value)
		format = after[verb+1:]
	}
	return out.String() + format
}

func toString(arg any) string {
	switch v := arg.(type) {
	case error:
		return v.Error()
	case interface{ String() string }:
		return v.String()
	case []byte:
		return string(v)
	}
	switch v := reflect.ValueOf(arg); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	default:
		return v.String()
	}
}

// Errorf is fmt.Errorf for the same verbs. It wraps every argument that is an error.
func Errorf(format string, args ...any) error {
	e := &wrapper{text: Sprintf(format, args...)}
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			e.causes = append(e.causes, cause)
		}
	}
	return e
}

type wrapper struct {
	text   string
	causes []error
}

func (e *wrapper) Error() string   { return e.text }
func (e *wrapper) Unwrap() []error { return e.causes }
