package replay_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/tools/testgame/tiles"
	"github.com/foretick/foretick/lab/network"
)

func TestASummaryCountsRegionsApartFromEntities(t *testing.T) {
	m := newMatch(t, tiles.Game, tiles.NewRoom, 1)
	m.Join(network.Conditions{}, func(*foretick.Client[tiles.Input], time.Duration) tiles.Input {
		return tiles.Input{X: 16, Paint: 1, Use: true}
	})
	m.Run(2 * time.Second)
	s := must(m.finish().Summary())
	if !maps.Equal(s.Entities, map[string]int64{"Digger": 1, "Door": 1}) || !maps.Equal(s.Regions, map[string]int64{"Tile": 2, "Voxel": 1}) ||
		!strings.Contains(s.String(), `"Tile": cells set in 2 regions`) {
		t.Errorf("the summary is:\n%v", s)
	}
	if size := headerSize(m.file.Bytes()); size > 2000 {
		t.Errorf("the header takes %d bytes", size)
	}
}
