package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEachLabRecordsAMatchThatRunsAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.ftr")
	for _, game := range []string{"squares", "squares --no-shove --delay 150ms", "arena", "arena --no-rewind", "pitch", "swarm", "mine"} {
		succeeds(t, append(strings.Fields("lab "+game+" --players 2 --loss 5% --seconds 2.5 --record"), path)...)
		if got := figures(t, "replay", path, "--check")["seconds"]; got != 2.5 {
			t.Errorf("%s has %v seconds", game, got)
		}
	}
}

func TestReplayOpensWhatWasCutOffAndRefusesTheRest(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "match.ftr")
	succeeds(t, "lab", "--seconds", "5", "--record", path)
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	with := func(content ...[]byte) string {
		if err := os.WriteFile(path, slices.Concat(content...), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	if out := succeeds(t, "replay", with(whole[:len(whole)-200])); !strings.Contains(out, "recovered 4.00 s") {
		t.Errorf("it printed %s", out)
	}
	fails(t, "match.ftr: the recording is corrupt from byte", "replay", with(whole[:2000], []byte("oops"), whole[2004:]))
	fails(t, "newer foretick: it has format 9", "replay", with(whole[:16], []byte{9}, whole[17:]))
	fails(t, "oversized", "replay", with(whole[:23], []byte{9}, whole[24:]))
	fails(t, "not a foretick recording", "replay", with())
	fails(t, "not a plain file", "replay", dir)
	fails(t, `not of "yard"`, "replay", "--check", "../../replay/testdata/format1.ftr")
}

func TestMotionFeedsTheCodecBenchmarkAndNoFileIsLost(t *testing.T) {
	dir := t.TempDir()
	path, csv := filepath.Join(dir, "match.ftr"), filepath.Join(dir, "match.30hz.csv")
	succeeds(t, "lab", "--seconds", "2", "--record", path)
	for range 2 {
		succeeds(t, "replay", path, "--motion", csv)
	}
	if out := succeeds(t, "replay", path, "--motion", "-"); strings.Count(out, "\n") != 1+60+59 {
		t.Errorf("it printed %s", out)
	}
	fails(t, "a file of their own", "lab", "--record", path, "--frames", path)
	fails(t, "is not motion CSV", "replay", path, "--motion", path)
	fails(t, `no kind named "Ghost"`, "replay", path, "--motion", csv, "--kind", "Ghost")
	fails(t, "not one of the lab's recordings", "lab", "--record", csv)
	if got := figures(t, "bench", "codec", csv); got["entities"] != 2 || got["ticks"] != 60 {
		t.Errorf("the benchmark read %v", got)
	}
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("the folder has %v", left)
	}
}

func TestTheLabPlaysOnWhenItsDiskIsFull(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	cmd := process(t, "lab", "--seconds", "3", "--record", "/dev/full")
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "corrections") || !strings.Contains(string(out), "no space left") {
		t.Errorf("it exited with %d, and printed %s", cmd.ProcessState.ExitCode(), out)
	}
}

func TestASecretGivenInPlaceOfItsFileIsNotRepeated(t *testing.T) {
	for _, args := range [][]string{{"serve", "--udp-key", "s3cret"}, {"bots", "udp://x", "--tickets", "s3cret"}} {
		if out, err := process(t, args...).CombinedOutput(); err == nil || strings.Contains(string(out), "s3cret") || !strings.Contains(string(out), "path of a file") {
			t.Errorf("%v printed %s", args, out)
		}
	}
}
