package motion_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/foretick/foretick/bench/motion"
)

const header = "tick,id,x,y,z,yaw\n"

func write(t testing.TB, name, rows string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(header+rows), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRoundsRenumbersAndKeepsEmptyFrames(t *testing.T) {
	got, err := motion.Load(write(t, "walk.25hz.csv", "5,7,0.125,-0.125,1.004,3.1416\n5,9,0,0,0,6.283\n8,2,1e7,0,0,-1.5708\n8,9,0,0,0,0\n"))
	want := &motion.File{Entities: 3, Rate: 25, Frames: [][]motion.Row{
		{{ID: 0, X: 13, Y: -13, Z: 100, Yaw: 512}, {ID: 1}},
		nil,
		nil,
		{{ID: 2, X: 1e9, Yaw: 768}, {ID: 1}},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRateComesFromTheName(t *testing.T) {
	for name, want := range map[string]int{"a.csv": 30, "4on4.68Hz.CSV": 68, "25hz.csv": 30, "a.0hz.csv": 0} {
		file, err := motion.Load(write(t, name, "0,1,0,0,0,0\n"))
		if (err != nil) != (want == 0) || err == nil && file.Rate != want {
			t.Errorf("%s: got %+v, %v; want a rate of %d", name, file, err, want)
		}
	}
}

func TestBadRowsAreRefused(t *testing.T) {
	for row, want := range map[string]string{
		"4,3,0,0,0,0":     `tick "4" goes back`,
		"-1,3,0,0,0,0":    `tick "-1" is negative`,
		"5.5,3,0,0,0,0":   `tick "5.5" is not a whole number`,
		"1e18,3,0,0,0,0":  `tick "1e18" is over the limit`,
		"5,2,0,0,0,0":     `id "2" repeats or goes back`,
		"6,2,0,-2e7,0,0":  `y "-2e7" is out of range`,
		"6,2,0,0,0,1e300": `yaw "1e300" is out of range`,
		"6,2,0,0,,0":      "z is empty",
	} {
		_, err := motion.Load(write(t, "bad.csv", "5,2,0,0,0,0\n"+row))
		if err == nil || !strings.Contains(err.Error(), "bad.csv: line 3: "+want) {
			t.Errorf("%s: got %v, want %s", row, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("0,1,1.5,2,3,0.5\n0,4,0,0,0,-7\n2,1,0,0,0,0\n")
	f.Fuzz(func(t *testing.T, rows string) {
		file, err := motion.Load(write(t, "fuzz.csv", rows))
		if err != nil {
			return
		}
		for _, frame := range file.Frames {
			seen := map[int]bool{}
			for _, row := range frame {
				if seen[row.ID] || row.ID >= file.Entities || row.Yaw < 0 || row.Yaw > 1023 {
					t.Fatalf("accepted %+v", frame)
				}
				seen[row.ID] = true
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	var rows strings.Builder
	for i := range 1_500_000 {
		fmt.Fprintf(&rows, "%d,%d,%.3f,%.3f,1.75,%.4f\n", i/5000, i%5000+1, float64(i%9973)/7, float64(i%7919)/3, float64(i%628)/100)
	}
	path := write(b, "large.csv", rows.String())
	for b.Loop() {
		if _, err := motion.Load(path); err != nil {
			b.Fatal(err)
		}
	}
}
