package snapshot_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
)

func TestHeadersRoundTrip(t *testing.T) {
	for _, want := range []snapshot.Header{
		{},
		{Number: 1<<snapshot.NumberBits - 1, Part: snapshot.MaxParts - 1},
		{Last: true, Lean: true, Loading: true, Margin: snapshot.NoMargin},
		{Streams: true, Closing: true, SettledAge: 1, StepsDue: 2, Command: 300, Echo: 400, Held: 5, Margin: -6},
	} {
		packet := append(want.Append(nil), 42)
		if got, body, ok := snapshot.ParseHeader(packet); !ok || got != want || !slices.Equal(body, []byte{42}) {
			t.Errorf("got %+v, %v, %v, want %+v", got, body, ok, want)
		}
		if _, _, ok := snapshot.ParseHeader(packet[:snapshot.HeaderSize-1]); ok {
			t.Errorf("%+v: a truncated header was accepted", want)
		}
	}
}

func TestExpandFindsTheNearestNumber(t *testing.T) {
	for _, tc := range []struct{ n, near, want int64 }{
		{n: 258, near: 250, want: 258},
		{n: 250, near: 258, want: 250},
		{n: -3, near: 0, want: -3},
		{n: 1127, near: 1000, want: 1127},
		{n: 1128, near: 1000, want: 872},
	} {
		if got := snapshot.Expand(snapshot.Low(tc.n, 8), 8, tc.near); got != tc.want {
			t.Errorf("%+v: got %d", tc, got)
		}
	}
}

func TestListsRoundTrip(t *testing.T) {
	type item struct {
		index int32
		note  snapshot.Note
	}
	enters := snapshot.Note{Enters: true, Full: true, Ticks: 2, ID: 900, Kind: 1, Level: schema.Owner}
	leaves := snapshot.Note{Leaves: true, Ticks: 3}
	for name, want := range map[string][]item{
		"empty":              nil,
		"consecutive":        {{index: 0}, {index: 1}, {index: 2}},
		"with gaps":          {{index: 1}, {index: 3}, {index: snapshot.MaxIndexes - 1}},
		"after an enter":     {{0, enters}, {index: 1}, {index: 5}},
		"after a leave":      {{index: 0}, {1, leaves}, {index: 2}},
		"rest and teleports": {{4, snapshot.Note{Still: 9}}, {5, snapshot.Note{Teleport: 1, Full: true}}},
	} {
		var w bits.Writer
		var writer snapshot.ListWriter
		writer.Start(&w)
		for _, it := range want {
			if it.note == (snapshot.Note{}) {
				writer.Add(it.index)
			} else {
				writer.AddNoted(it.index, &it.note)
			}
			if !it.note.Leaves {
				writer.States.Uint(uint64(it.index), 0)
			}
		}
		writer.End()

		var r bits.Reader
		var reader snapshot.ListReader
		var got []item
		r.Reset(w.AppendTo(nil))
		for reader.Next(&r) {
			got = append(got, item{reader.Index, reader.Note})
			if !reader.Note.Leaves && r.Uint(0) != uint64(reader.Index) {
				t.Errorf("%s: index %d has the wrong state", name, reader.Index)
			}
		}
		if r.Failed() || !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestAHistoryKeepsWhatIsNeededWithinItsLimit(t *testing.T) {
	const newest = 1000
	for _, tc := range []struct {
		name                    string
		interval, needed, limit int64
		reachesBack, mostRows   int64
	}{
		{"every snapshot", 1, 20, 20, 20 + delta.MaxBases, 20 + delta.MaxBases + 1},
		{"a rare change", 100, 20, 20, 100 * delta.MaxBases, delta.MaxBases + 1},
		{"more needed than allowed", 1, newest, 10, 10, 10 + delta.MaxBases + 1},
	} {
		var h snapshot.History
		h.Reset(1)
		for n := tc.interval; n <= newest; n += tc.interval {
			h.Push(snapshot.NewStamp(snapshot.NewPacketID(n, 3), 0, 0, 0), []int64{n}, n-tc.needed, tc.limit)
		}
		for n := newest - tc.reachesBack; n <= newest; n++ {
			if row, want := h.Back(h.Find(n)), n-n%tc.interval; row.Snapshot() != want || row.Words()[0] != want {
				t.Fatalf("%s: at %d is %v, want the row of %d", tc.name, n, row, want)
			}
		}
		if int64(h.Len()) > tc.mostRows || h.Find(1) != h.Len() {
			t.Errorf("%s: it has %d rows, want at most %d", tc.name, h.Len(), tc.mostRows)
		}
	}
}

func TestAWideHistoryReturnsWhatWasPushedAndStoresOnlyChanges(t *testing.T) {
	const words, most = 500, 40
	rng := rand.New(rand.NewPCG(1, 1))
	var h snapshot.History
	var buffers snapshot.Buffers
	var pushed [][]int64
	h.Reset(words)
	state := make([]int64, words)
	for n := range int64(3000) {
		if rng.IntN(5) == 0 && h.Len() > 0 {
			h.Pop()
			pushed = pushed[:len(pushed)-1]
			continue
		}
		changes := rng.IntN(4)
		if n < 1000 && n%50 == 0 {
			changes = words
		}
		for range changes {
			state[rng.IntN(words)] = rng.Int64N(3)
		}
		h.Push(snapshot.NewStamp(snapshot.NewPacketID(n, 0), 0, 0, 0), state, 0, most)
		pushed = append(pushed, slices.Clone(state))
		back := 0
		h.States(&buffers, func(_ int64, got []int64) bool {
			if want := pushed[len(pushed)-1-back]; !slices.Equal(got, want) || !slices.Equal(h.State(back, new(snapshot.Buffers)), want) {
				t.Fatalf("at %d, the state %d back is wrong", n, back)
			}
			back++
			return true
		})
		if back != h.Len() || h.Newest().Snapshot() != n {
			t.Fatalf("at %d: %d of %d states, and the newest is of %d", n, back, h.Len(), h.Newest().Snapshot())
		}
	}
	if h.Len() < most-5 || h.Words() > 4*words {
		t.Errorf("%d rows take %d words", h.Len(), h.Words())
	}
}

func TestAPartIsReassembledFromFragmentsInAnyOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var a snapshot.Reassembler
	for n := range uint32(200) {
		part := make([]byte, 1151+rng.IntN(snapshot.MaxFragments*snapshot.FragmentSize-1150))
		for i := range part {
			part[i] = byte(rng.Uint32())
		}
		order, lost := rng.Perm(snapshot.Fragments(len(part))), n%3 == 0
		if lost {
			order = order[1:]
		}
		completed := 0
		for _, index := range slices.Concat(order[:1], order, order) {
			got, ok := a.Add(snapshot.AppendFragment(nil, &snapshot.Header{Number: n, Part: 3}, part, index))
			if !ok || got != nil && (lost || !slices.Equal(got, part)) {
				t.Fatalf("part %d: ok is %v, with %d of %d bytes", n, ok, len(got), len(part))
			}
			completed += min(len(got), 1)
		}
		if !lost && completed != 1 {
			t.Fatalf("part %d was completed %d times", n, completed)
		}
	}
}

func FuzzReassembler(f *testing.F) {
	part := make([]byte, 1200)
	f.Add(snapshot.AppendFragment(nil, &snapshot.Header{}, part, 0), snapshot.AppendFragment(nil, &snapshot.Header{}, part, 1))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var a snapshot.Reassembler
		a.Add(first)
		if got, _ := a.Add(second); len(got) > len(first)+len(second) {
			t.Errorf("%d and %d bytes gave %d", len(first), len(second), len(got))
		}
	})
}
