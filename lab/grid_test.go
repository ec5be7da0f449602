package lab_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/tools/testgame/tiles"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

func TestAGridHasOneLineOfTrafficForEachFieldOfItsCell(t *testing.T) {
	l := lab.New(tiles.Game, tiles.NewRoom, 1)
	l.Server.MeasureTraffic()
	l.Check(func(d *lab.Divergence) { t.Error(d) })
	var frames int
	l.Join(network.Conditions{RTT: 50 * time.Millisecond}, func(*foretick.Client[tiles.Input], time.Duration) tiles.Input {
		frames++
		return tiles.Input{X: float32(frames / 10), Paint: tiles.Tile(frames), Use: true}
	})
	l.Run(3 * time.Second)
	traffic := l.Traffic()
	want := []string{
		"Digger.Pos[0]", "Digger.Pos[1]", "Door.Open", "Tile.Cell", "Voxel.Cell.Lit", "Voxel.Cell.Ore", "Voxel.Cell.Shade[0]", "Voxel.Cell.Shade[1]", lab.Overhead,
	}
	if got := slices.Sorted(maps.Keys(traffic)); !slices.Equal(got, want) || traffic["Tile.Cell"] <= 0 {
		t.Errorf("the traffic has %d lines:\n%v\n%.400s", len(got), traffic, got)
	}
}
