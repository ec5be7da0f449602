package network_test

import (
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick/lab/network"
)

func TestNamedNetworksHaveTheirFigures(t *testing.T) {
	for name, want := range map[string][4]float64{ // median, 99th percentile and longest in ms; loss in percent
		"LAN": {0.6, 1.4, 2.5, 0}, "Wi-Fi": {55, 110, 440, 0.2}, "mobile": {28, 280, 700, 0.7},
		"satellite": {35, 140, 370, 1.4}, "intercontinental": {375, 850, 1400, 0.3},
	} {
		c, err := network.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		var trips []time.Duration
		const probes = 15_000
		r := newRig(c, 1)
		for i := range time.Duration(probes) {
			r.sendAt(r.Client(), 4, i*20*ms)
			for _, d := range r.drain(r.Server()) {
				trips = append(trips, 2*(d.arrival-time.Duration(d.number)*20*ms))
			}
		}
		slices.Sort(trips)
		n := len(trips)
		got := [4]float64{trips[n/2].Seconds() * 1000, trips[n*99/100].Seconds() * 1000, trips[n-1].Seconds() * 1000, 100 * float64(r.Counts(network.Up).Lost) / probes}
		for i := range got {
			if got[i] < 0.8*want[i] || got[i] > 1.2*want[i] {
				t.Errorf("%s has %v, want about %v", name, got, want)
			}
		}
	}
}
