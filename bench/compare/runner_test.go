//go:build unix

package main

import (
	"io"
	"math"
	"strings"
	"testing"
)

func TestJobsRunAsPlannedAndAFailureSparesTheRest(t *testing.T) {
	// This stands for both sides. It prints its count of cores, and has no WebTransport.
	fake := []string{"sh", "-c", `case "$*" in *webtransport*) echo no QUIC >&2; exit 1;; esac; echo "{\"cores\": ${GOMAXPROCS:-0}}"`, "sh"}
	t.Setenv("GOMAXPROCS", "")
	r := &runner{scratch: t.TempDir(), log: io.Discard, programs: map[side][]string{ours: fake, theirs: fake, goTest: {"echo", "BenchmarkX 20 1500 ns/op"}}}
	measured, err := r.measure(t.Context(), plan{runs: 2})
	if err == nil || !strings.Contains(err.Error(), "no QUIC") || len(r.failures) != 2 {
		t.Errorf("got %v", err)
	}
	if one, all := measured.figure(ours, "D"+mixed, "cores"), measured.figure(ours, "D", "cores"); one != 1 || all != 0 {
		t.Errorf("GOMAXPROCS was %v on mixed links, and %v otherwise", one, all)
	}
	if runs := len(measured[key{theirs, udpRoom.load()}]); runs != 2 || measured.figure(goTest, arenaName, tickField) != 1.5 {
		t.Errorf("%d runs of their room, and the arena gave %v", runs, measured[key{goTest, arenaName}])
	}
	if got := measured.figure(ours, roomCases[4].name(), "cores"); !math.IsNaN(got) {
		t.Errorf("the failed room gave %v", got)
	}
}
