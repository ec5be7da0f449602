package main

import (
	"os"
	"strings"
	"testing"
)

func TestLabExplainsChecksAndPlots(t *testing.T) {
	path := tempFile(t, "report.html", "")
	out := succeeds(t, "lab", "--net", "wifi", "--seconds", "20", "--explain", "--check", "--report", path)
	if !strings.Contains(out, "; cause: OnTick changed Player.X") || !strings.Contains(out, "every step came out the same") {
		t.Error(out)
	}
	if page, err := os.ReadFile(path); err != nil || strings.Count(string(page), "<svg") != 4 || !strings.Contains(string(page), "of 1 on wifi") {
		t.Errorf("%v: %.2000s", err, page)
	}
	if out := succeeds(t, "lab", "--explain", "--json"); !strings.Contains(out, `"touches":[{"rule":"OnTick","field":"Player.X"}]`) {
		t.Error(out)
	}
	fails(t, "the named networks are lan,", "lab", "--net", "dialup")
	fails(t, "leave out --no-reconcile", "lab", "--check", "--no-reconcile")
}

func TestEveryExamplePassesTheCheck(t *testing.T) {
	for _, e := range examples {
		if out := succeeds(t, "lab", e.name, "--net", "mobile", "--seconds", "5", "--players", "2", "--check", "--json"); !strings.Contains(out, `"checked":true`) {
			t.Errorf("%s: %s", e.name, out)
		}
	}
}

func TestLabReadsPing(t *testing.T) {
	ping := tempFile(t, "ping.txt", "64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=300 ms\n")
	bounds{"picture_age_ms": {183, 195}}.check(t, "lab", "--net", ping, "--seconds", "10")
}
