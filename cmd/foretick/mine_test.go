package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func playMine(t *testing.T, flags string) (corrections, cells, depth float64) {
	t.Helper()
	got := figures(t, strings.Fields("lab mine "+flags)...)
	return got["corrections"], got["cells_changed"], got["depth"]
}

func TestMineLabAloneIsNeverCorrected(t *testing.T) {
	for seed, link := range []string{"20ms --no-monsters", "400ms --no-monsters", "150ms --check"} {
		flags := fmt.Sprintf("--seconds 70 --jitter 30ms --loss 10%% --seed %d --rtt %s", seed+1, link)
		if corrections, cells, depth := playMine(t, flags); corrections != 0 || cells < 70 || depth < 2 {
			t.Errorf("%s: %v corrections, %v cells changed, depth %v", flags, corrections, cells, depth)
		}
	}
}

func TestAMineWithNoMonstersRunsAgainWithNone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.ftr")
	succeeds(t, "lab", "mine", "--no-monsters", "--seconds", "12", "--record", path) // past the lobby
	succeeds(t, "replay", path, "--check")
}

func TestNoMonstersIsOnlyForMine(t *testing.T) {
	fails(t, "--no-monsters is for mine", "lab", "swarm", "--no-monsters")
}
