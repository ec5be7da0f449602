package replay_test

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/replay"
)

func motionOf(r *replay.Recording, kinds ...string) []string {
	var csv strings.Builder
	must(0, r.WriteMotion(&csv, kinds...))
	return strings.Split(strings.TrimSuffix(csv.String(), "\n"), "\n")
}

func TestMotionHasEveryTickExactly(t *testing.T) {
	m := newMatch(t, yard, newYard, 1)
	want := []string{"tick,id,x,y,z,yaw"}
	var last Runner
	m.Server.OnTick(func(tick foretick.Tick) {
		r, yaw := *foretick.Get[Runner](m.Server, 2), "0"
		if r.X < last.X && tick.Number > 1 {
			yaw = "3.141592"
		}
		last, want = r, append(want, fmt.Sprintf("%d,1,%s,0.5,0,%s", tick.Number-1, strconv.FormatFloat(float64(r.X), 'f', -1, 32), yaw))
	})
	m.Run(2 * time.Second)
	r := m.finish()
	if got := motionOf(r, "runner"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// A coin's height is its second coordinate, and its heading is in degrees.
	if all := motionOf(r); len(all) != 1+40+21+1 || all[len(all)-1] != fmt.Sprintf("39,3,0,0.125,0.25,%.6f", math.Pi/2) {
		t.Errorf("%d rows end with %q", len(all), all[len(all)-1])
	}
	if err := r.WriteMotion(io.Discard, "Board"); err == nil || !strings.Contains(err.Error(), `["Coin" "Dart" "Runner"]`) {
		t.Error(err)
	}
}
