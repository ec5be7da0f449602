package network_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/foretick/foretick/lab/network"
)

const linuxPing = `PING example.test (192.0.2.1) 56(84) bytes of data.
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=20.5 ms
From 192.0.2.9 icmp_seq=2 Destination Host Unreachable
64 bytes from 192.0.2.1: icmp_seq=4 ttl=57 time=31 ms
64 bytes from 192.0.2.1: icmp_seq=4 ttl=57 time=99 ms (DUP!)
^C
--- example.test ping statistics ---
5 packets transmitted, 2 received, +1 duplicates, 60% packet loss, time 800ms
rtt min/avg/max/mdev = 20.5/50.1/99.0/34.8 ms
`

const macPing = `PING example.test (192.0.2.1): 56 data bytes
64 bytes from 192.0.2.1: icmp_seq=0 ttl=57 time=20.500 ms
Request timeout for icmp_seq 1
Request timeout for icmp_seq 2
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=2100.000 ms

--- example.test ping statistics ---
4 packets transmitted, 2 packets received, 50.0% packet loss
round-trip min/avg/max/stddev = 20.500/1060.250/2100.000/1039.750 ms
`

const windowsPing = `
Pinging 192.0.2.1 with 32 bytes of data:
Reply from 192.0.2.1: bytes=32 time=20ms TTL=57
Request timed out.
Reply from 192.0.2.9: Destination host unreachable.
Reply from 192.0.2.1: bytes=32 time<1ms TTL=57

Ping statistics for 192.0.2.1:
    Packets: Sent = 4, Received = 3, Lost = 1 (25% loss),
Approximate round trip times in milli-seconds:
    Minimum = 0ms, Maximum = 20ms, Average = 10ms
Control-C
`

func TestPingReadsAsItsTableWould(t *testing.T) {
	const windows = "0,20 1000, 2000, 3000,0.5"
	cases := map[string][2]string{
		"Linux":    {linuxPing, "0,20.5 200, 400, 600,31 800,"},
		"pasted":   {strings.NewReplacer(" ", "\u00a0", "\n", "\x1b[0m\n\x1b[31m").Replace(linuxPing), "0,20.5 200, 400, 600,31 800,"},
		"macOS":    {macPing, "0,20.5 1000,2100 2000, 3000,"},
		"Windows":  {strings.ReplaceAll(windowsPing, "\n", "\r\n"), windows},
		"German":   {"Ping mit 32 Bytes Daten:\nZeit\x81berschreitung.\nAntwort von ::1: Zeit=7ms\n", "0, 1000,7"},
		"Russian":  {"байт=32 время=12мс TTL=55\nПревышен интервал.\n", "0,12 1000,"},
		"comma":    {"icmp_seq=1 ttl=5 Zeit=7,25 ms\nicmp_seq=2 ttl=5 Zeit=8 ms", "0,7.25 1000,8"},
		"wrapped":  {"seq=65535 time=1 ms\nseq=1 time=2 ms\n", "0,1 1000, 2000,2"},
		"its tail": {"icmp_seq=99 time=1 ms\n100 packets transmitted, 99 received, time 990ms", "0,1 10,"},
		"-D":       {"[100.010] icmp_seq=1 time=10 ms\n[100.130] icmp_seq=3 time=30 ms\n", "0,10 50, 100,30"},
		"stamped":  {"09:00:00.010000 icmp_seq=0 time=10 ms\n09:00:00.130000 icmp_seq=1 time=30 ms\n", "0,10 100,30"},
	}
	if runtime.GOOS != "js" {
		cases["PowerShell"] = [2]string{"\xff\xfe" + strings.Join(strings.Split(windowsPing, ""), "\x00") + "\x00", windows}
	}
	for name, c := range cases {
		if got, want := roundTrips(t, c[0]), roundTrips(t, "t_ms,rtt_ms\n"+strings.ReplaceAll(c[1], " ", "\n")); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestBadPingSaysWhy(t *testing.T) {
	var leaps strings.Builder
	for i := range 400 {
		fmt.Fprintf(&leaps, "icmp_seq=%d time=1 ms\n", i*30_000%65_536)
	}
	for text, want := range map[string]string{
		"Request timeout for icmp_seq 0\n": "every probe is lost",
		macPing + macPing:                  "line 10: a second run",
		"icmp_seq=1 time=9999999 ms":       "line 1: the time of",
		leaps.String():                     "over the limit of 1000000 probes",
		"icmp_seq=1 time=1 ms\n9 packets transmitted, time 999999999999ms": "a week",
	} {
		if _, err := network.ParseRoundTrips(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}
