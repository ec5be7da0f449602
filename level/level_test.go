package level

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/wire"
)

type input struct{}

type wall struct {
	Solid bool
	From  [2]float64 `net:"step=0.5"`
	label string
}

type sampler struct {
	Name   string
	Tiles  []int8
	Walls  []wall
	Rows   [][]uint16
	Names  [2]string
	Count  int
	Height float32
	Empty  struct{}
}

var (
	game   = foretick.NewGame[input]("levels", foretick.Config{}, Kind[sampler]())
	format = inspect.Game(game).Level
)

func sample() sampler {
	return sampler{
		"Zoë\xff", []int8{-1, 2}, []wall{{true, [2]float64{0.1, math.Inf(-1)}, "north"}, {}}, [][]uint16{{1, 65535}, nil, {3}},
		[2]string{"", "b"}, -1 << 30, 1.5, struct{}{},
	}
}

func encoded(t testing.TB, s sampler) []byte {
	data, err := format.Encode(unsafe.Pointer(&s))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestARoomKeepsAnExactCopy(t *testing.T) {
	srv, given := game.NewServer(), sample()
	if err := foretick.SetLevel(srv, given); err != nil {
		t.Fatal(err)
	}
	given.Tiles[0], given.Rows[0][0] = 9, 9
	if got := *foretick.LevelOf[sampler](srv); !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, want %+v", got, sample())
	}
}

func TestTheFormatIsAsDocumented(t *testing.T) {
	type Map struct {
		Name  string
		Walls []struct {
			Solid bool
			At    [2]int16
		}
	}
	core := inspect.Game(foretick.NewGame[input]("g", foretick.Config{}, Kind[Map]()))
	want := "Level Map|Map.Name string|Map.Walls slice|Map.Walls[0].Solid bool|Map.Walls[0].At array of 2|Map.Walls[0].At[0] int16"
	if got := strings.Join(core.Lines, "|"); !strings.HasSuffix(got, want) {
		t.Errorf("the schema is %q", got)
	}
	level, err := core.Level.Decode([]byte("\x02\x00\x00\x00hi\x01\x00\x00\x00\x01\x02\x01\xff\xff"))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(*(*Map)(level.Value)); got != "{hi [{true [258 -1]}]}" {
		t.Errorf("got %s", got)
	}
}

func TestALevelThatTakesTooMuchMemoryIsRefused(t *testing.T) {
	err := foretick.SetLevel(game.NewServer(), sampler{Rows: make([][]uint16, 3<<20)})
	if !errors.Is(err, ErrTooBig) || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAMistakePanicsWithWhatToChange(t *testing.T) {
	type tree struct{ Children []tree }
	type index struct{ Cells map[int]int }
	type linked struct{ Walls []struct{ Next *wall } }
	type hollow struct{ Units []struct{} }
	with := func(kinds ...foretick.Kind) func() {
		return func() { foretick.NewGame[input]("g", foretick.Config{}, kinds...) }
	}
	local := foretick.Local(func(*sampler) *wall { return nil })
	bare := foretick.NewGame[input]("g", foretick.Config{})
	for want, mistake := range map[string]func(){
		"tree.Children[0]: a level's type cannot contain itself": with(Kind[tree]()),
		"index.Cells: a level cannot hold a map":                 with(Kind[index]()),
		"linked.Walls[0].Next: a level cannot hold a ptr":        with(Kind[linked]()),
		"hollow.Units: its elements hold nothing":                with(Kind[hollow]()),
		"must be a named struct":                                 with(Kind[[]byte]()),
		"one type of level":                                      with(Kind[sampler](), Kind[wall]()),
		"which is not the game's level":                          with(Kind[wall](), local),
		"registered twice":                                       with(Kind[sampler](), local, local),
		"level is a level.sampler, not a level.wall":             func() { foretick.LevelOf[wall](game.NewServer()) },
		"pass foretick.Local(build)":                             func() { foretick.LocalOf[wall](game.NewServer()) },
		"no level to cache":                                      func() { UseCache(bare.NewClient(wire.NoConn{}), nil) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("%q does not say %q", got, want)
				}
			}()
			mistake()
		}()
	}
}

func TestTheCacheDropsWhatWasUsedLeastRecently(t *testing.T) {
	cache := NewCache(3 * entryOverhead)
	for i := range byte(3) {
		cache.Put([32]byte{i}, []byte{i})
	}
	cache.Get([32]byte{0})
	cache.Put([32]byte{3}, []byte{3})
	cache.Put([32]byte{4}, make([]byte, 4*entryOverhead))
	var kept []byte
	for i := range byte(5) {
		data, _ := cache.Get([32]byte{i})
		kept = append(kept, data...)
	}
	if !bytes.Equal(kept, []byte{0, 2, 3}) {
		t.Errorf("it kept %v", kept)
	}
}

func offerOf(hash [32]byte, size, compressed int) []byte {
	var w bits.Writer
	wire.WriteLevelOffer(&w, &wire.LevelOffer{Hash: hash, Size: uint64(size), Compressed: uint64(compressed)})
	return w.AppendTo(nil)
}

func pieceOf(data []byte) []byte {
	var w bits.Writer
	wire.WriteLevelPiece(&w, data)
	return w.AppendTo(nil)
}

// load gives a new client's loader one record in each frame.
func load(records ...[]byte) (*loader, error) {
	c := inspect.Client(game.NewClient(wire.NoConn{}))
	l := c.Loading.Loader.(*loader)
	for _, record := range records {
		if err := errors.Join(l.Take(record), l.Frame(c, time.Millisecond)); err != nil {
			return l, err
		}
	}
	return l, nil
}

func allocatedBy(f func()) uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	f()
	metrics.Read(sample)
	return sample[0].Value.Uint64() - before
}

func TestABadLevelFromAServerIsAnError(t *testing.T) {
	good := encoded(t, sample())
	send := func(hash [32]byte, size int, data []byte) [][]byte {
		return [][]byte{offerOf(hash, size, len(compress(data))), pieceOf(compress(data))}
	}
	honestly := func(data []byte) [][]byte { return send(sha256.Sum256(data), len(data), data) }
	if l, err := load(honestly(good)...); err != nil || l.stage != decoded {
		t.Fatalf("a good level gives %v", err)
	}
	for name, test := range map[string]struct {
		records [][]byte
		says    string
	}{
		"over the limit":        {[][]byte{offerOf([32]byte{}, MaxSize+1, 100)}, "too big"},
		"long when compressed":  {[][]byte{offerOf([32]byte{}, 1, 1<<30)}, "too big"},
		"more than was offered": {[][]byte{offerOf([32]byte{}, 1, 100), pieceOf(make([]byte, 101))}, "malformed"},
		"never offered":         {[][]byte{pieceOf(good)}, "malformed"},
		"another hash":          {send([32]byte{1}, len(good), good), "does not match its hash"},
		"it expands too far":    {send([32]byte{1}, 10, make([]byte, 40<<20)), "does not fit"},
		"it expands too little": {send([32]byte{1}, 1000, good), "EOF"},
		"a huge slice":          {honestly(append([]byte{0, 0, 0, 0, 255, 255, 255, 255}, make([]byte, 100)...)), "does not fit"},
		"bytes left over":       {honestly(append(bytes.Clone(good), 0)), "does not fit"},
	} {
		var err error
		used := allocatedBy(func() { _, err = load(test.records...) })
		if err == nil || !strings.Contains(err.Error(), test.says) || used > 1<<20 {
			t.Errorf("%s: got %v, after allocating %d bytes", name, err, used)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, sample()))
	f.Add(encoded(f, sampler{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		used := allocatedBy(func() {
			level, err := format.Decode(data)
			if err == nil && !bytes.Equal(encoded(t, *(*sampler)(level.Value)), data) {
				t.Error("it does not encode to the same bytes")
			}
		})
		if used > uint64(1<<20+20*len(data)) {
			t.Errorf("allocated %d bytes", used)
		}
	})
}

func FuzzLoader(f *testing.F) {
	good := encoded(f, sample())
	packed := compress(good)
	f.Add(offerOf(sha256.Sum256(good), len(good), len(packed)), pieceOf(packed[:9]), pieceOf(packed[9:]))
	f.Add(offerOf([32]byte{}, MaxSize, 1), pieceOf([]byte{0}), offerOf([32]byte{}, 0, 0))
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		var l *loader
		if used := allocatedBy(func() { l, _ = load(a, b, c) }); used > MaxSize+1<<20 {
			t.Errorf("allocated %d bytes", used)
		}
		if l.level != nil && sha256.Sum256(l.level.Data) != l.offer.Hash {
			t.Error("it took a level that does not match its hash")
		}
	})
}
