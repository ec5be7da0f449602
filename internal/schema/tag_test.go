package schema

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/foretick/foretick/internal/bits"
)

// planOf plans a struct T whose field F has the given type and whole tag, beside
// fields that its options may name.
func planOf(of any, tag string, use Use) (*Plan, error) {
	fields := []reflect.StructField{
		{Name: "F", Type: reflect.TypeOf(of), Tag: reflect.StructTag(tag)},
		{Name: "N", Type: reflect.TypeFor[uint8]()},
		{Name: "Many", Type: reflect.TypeFor[uint8](), Tag: `net:"min=5"`},
		{Name: "V", Type: reflect.TypeFor[float32]()},
	}
	if use == Replicated {
		fields = append(fields, reflect.StructField{Name: "Mine", Type: reflect.TypeFor[float32](), Tag: `net:"owner"`})
	}
	p := &Plan{Name: "T", Type: reflect.StructOf(fields), Use: use}
	err := cmp.Or(p.addStruct(p.Type, place{name: p.Name, described: true}, nil), p.findAxes(), p.findRides())
	if err == nil {
		p.addLayouts()
	}
	return p, err
}

func net(options string) string { return "net:" + strconv.Quote(options) }

func TestABadTagIsRefusedWithItsFieldAndCause(t *testing.T) {
	for _, tc := range []struct {
		of        any
		tag, want string
		use       Use
	}{
		{0.0, net("stpe=1"), `unknown option "stpe"; the options are angle, hold`, Replicated},
		{0.0, net("step=1,"), `unknown option ""`, Replicated},
		{0.0, net("step=1,step=2"), "step is given twice", Replicated},
		{0.0, net("step"), "step needs a number", Replicated},
		{0.0, net("min=NaN"), "min needs a number", Replicated},
		{0.0, net("step=0"), "step must be above 0", Replicated},
		{0.0, net("owner=yes"), "owner takes no value", Replicated},
		{0.0, net("min=2,max=1"), "no value lies between", Replicated},
		{0.0, net("min=0.8,max=0.2,step=1"), "no value lies between", Replicated},
		{uint8(0), net("min=256"), "no value lies between", Replicated},
		{0, net("step=2"), "step needs a float", Replicated},
		{true, net("max=1"), "max needs a number", Replicated},
		{0, net("maxlen=1"), "maxlen needs a string", Replicated},
		{"", net("maxlen=65537"), "from 1 to 65536", Message},
		{0.0, net("angle=360,step=360"), "from 2 to 2^32 steps", Replicated},
		{0.0, net("angle=0"), "from 2 to 2^32 steps", Replicated},
		{0.0, net("angle,max=1"), "angle and max do not go together", Replicated},
		{0.0, net("owner,secret"), "owner and secret do not go together", Replicated},
		{true, net("hold,press"), "hold and press do not go together", Input},
		{0.0, net("press"), "press needs a bool or an integer", Input},
		{0, net("press,min=1"), "a press must be able to be 0", Input},
		{true, net("press"), "press belongs on the input", Predicted},
		{0.0, net("tolerance=1"), "tolerance belongs on a predicted kind", Replicated},
		{0.0, net("tolerance=-1"), "must not be negative", Predicted},
		{0.0, net("owner"), "owner belongs on an entity's state", Event},
		{[3]float32{}, net("quat"), "quat needs four floats", Replicated},
		{0.0, net("velocity"), "needs the name of a field", Replicated},
		{0.0, net("velocity=F"), "names F, which is not another field", Replicated},
		{[2]float32{}, net("velocity=V"), "must be 2 floats", Replicated},
		{0.0, net("velocity=Mine"), "which fewer clients are sent", Replicated},
		{0, net("len=N"), "len goes on an array", Replicated},
		{[2]int8{}, net("len=V"), "names an integer", Replicated},
		{[2]float32{}, net("position=yz"), "xy or xz", Replicated},
		{0, net("rides"), "rides needs a foretick.ID", Predicted},
		{uint64(0), net("rides"), "rides needs a position", Predicted},
		{0.0, `net:step=1`, "write the tag as", Replicated},
		{0.0, `net: "step=1"`, "write the tag as", Replicated},
		{0.0, `net:"owner`, "write the tag as", Replicated},
		{0.0, `json:"f",net:"owner"`, "write the tag as", Replicated},
		{[2]int8{}, net("len=Many"), "", Replicated},
	} {
		if _, err := planOf(tc.of, tc.tag, tc.use); err == nil || !strings.HasPrefix(err.Error(), "T.F") || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%T %s: got %v, want T.F and %q", tc.of, tc.tag, err, tc.want)
		}
	}
}

func TestAPositionNeedsTwoOrThreeAxes(t *testing.T) {
	for _, tc := range []struct {
		of     any
		tag    string
		ground string
	}{
		{0.0, "position", ""}, {[4]float32{}, "position", ""}, {[2]float32{}, "position=xz", ""},
		{[2]float32{}, "position", "[0 1]"}, {[3]float32{}, "position=xz", "[0 2]"},
	} {
		if p, err := planOf(tc.of, net(tc.tag), Replicated); (err != nil) != (tc.ground == "") || err == nil && fmt.Sprint(p.Ground) != tc.ground {
			t.Errorf("%T %s: the ground is %v, with error %v", tc.of, tc.tag, p.Ground, err)
		}
	}
}

func TestTagsThatMeanTheSameGiveTheSamePlan(t *testing.T) {
	for _, tag := range []string{net("max=10,step=0.5"), net(" step = 5e-1 , max=10.0"), `subnet:"x" json:"f" ` + net("step=.5,max=1e1")} {
		if p, err := planOf(0.0, tag, Event); err != nil || p.Lines[0] != "T.F float64 max=10,step=0.5" {
			t.Errorf("%s: got %q, %v", tag, p.Lines, err)
		}
	}
}

// FuzzTag checks that any tag is either refused or gives a plan that can carry
// any value over the wire, and keeps an input finite.
func FuzzTag(f *testing.F) {
	for i, tag := range []string{"min=-1,max=1,step=0.01", "angle=360,step=7", "max=1e18", "maxlen=5", "quat,step=0.001", "len=N,min=3", "velocity=V", "=,"} {
		f.Add(tag, uint8(i), uint8(0), 1234.5678)
	}
	types := []any{0.0, float32(0), uint64(0), "", [4]float32{}, [3]int8{}, 0.0, true, int64(0)}
	f.Fuzz(func(t *testing.T, text string, which, use uint8, v float64) {
		if parsed, err := parseTag(text); err == nil {
			if again, err := parseTag(parsed.String()); err != nil || again.String() != parsed.String() {
				t.Fatalf("%q prints as %q, which reads as %q, %v", text, parsed, again, err)
			}
		}
		p, err := planOf(types[int(which)%len(types)], net(text), Use(use%5))
		if err != nil {
			return
		}
		value, layout := p.New(), p.Layouts[Public]
		fill(reflect.NewAt(p.Type, value).Elem(), v)
		words, read := make([]int64, layout.Words), make([]int64, layout.Words)
		layout.Pack(value, words)
		var w bits.Writer
		var r bits.Reader
		layout.Write(&w, words)
		r.Reset(w.AppendTo(nil))
		layout.Read(&r, read)
		if r.Failed() || !slices.Equal(read, words) || w.Len() > 8*layout.MaxWritten() {
			t.Fatalf("wrote %v in %d bits, and read %v", words, w.Len(), read)
		}
		layout.Unpack(read, value)
		if leaf := p.Leaves[0]; p.Use == Input && leaf.Scalar.IsFloat() && !(math.Abs(leaf.Float(value)) <= math.MaxFloat64) {
			t.Fatalf("an input of %v arrives as %v", v, leaf.Float(value))
		}
	})
}

func fill(value reflect.Value, v float64) {
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i), v)
		}
	case reflect.Array:
		for i := range value.Len() {
			fill(value.Index(i), v)
		}
	case reflect.String:
		value.SetString(fmt.Sprint("é", v))
	case reflect.Bool:
		value.SetBool(v > 0)
	default:
		value.Set(reflect.ValueOf(v).Convert(value.Type()))
	}
}
