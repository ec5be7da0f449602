package network_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick/lab/network"
)

func marshalled(t testing.TB) map[*network.Trace][]byte {
	probes, errProbes := network.ParseRoundTrips(strings.NewReader("t_ms,rtt_ms\n5,40.5\n25,\n45,90\n"))
	capacity, errCapacity := network.ParseCapacity(strings.NewReader("0\n3\n3\n"), strings.NewReader("7\n"))
	if errProbes != nil || errCapacity != nil {
		t.Fatal(errProbes, errCapacity)
	}
	forms := map[*network.Trace][]byte{}
	for _, trace := range []*network.Trace{probes, capacity} {
		forms[trace], _ = trace.MarshalBinary()
	}
	return forms
}

func TestATraceSurvivesItsBinaryForm(t *testing.T) {
	for trace, data := range marshalled(t) {
		got := new(network.Trace)
		if err := got.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(got, trace) {
			t.Errorf("got %+v, %v; want %+v", got, err, trace)
		}
		if got.UnmarshalBinary(data[:len(data)-1]) == nil {
			t.Error("bytes that are cut short were accepted")
		}
	}
}

func FuzzUnmarshalledTracePlays(f *testing.F) {
	for _, data := range marshalled(f) {
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		var now time.Duration
		if trace := new(network.Trace); trace.UnmarshalBinary(data) == nil {
			link := network.NewLink(network.Conditions{Trace: trace}, 1, func() time.Duration { return now })
			for ; now < time.Second; now += 70 * time.Millisecond {
				link.Client().Send(make([]byte, 1000))
				link.Server().Send(make([]byte, 1000))
			}
		}
	})
}
