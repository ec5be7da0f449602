package main

import "testing"

func TestSoakCountsItsSeeds(t *testing.T) {
	for seeds, args := range map[float64][]string{1: {"soak", "--seed", "0"}, 3: {"soak", "--seeds", "3"}} {
		got := figures(t, args...)
		if failures, ok := got["failures"]; !ok || failures != 0 || got["seeds"] != seeds || got["simulated_hours"] < seeds*16/3600 {
			t.Errorf("%v: got %v", args, got)
		}
	}
}

func TestSoakRefusesBadFlags(t *testing.T) {
	fails(t, "--seeds must be from 1", "soak", "--seeds", "0")
	fails(t, "--seed", "soak", "--seed", "-1")
}
