package main

import (
	"fmt"
	"testing"
)

func TestBenchCodecReportsOnAMotionFile(t *testing.T) {
	table := "tick,id,x,y,z,yaw\n"
	for tick := range 60 {
		table += fmt.Sprintf("%d,1,%g,0,0,0\n%[1]d,2,50,%[2]g,0,1\n", tick, float64(tick)/10)
	}
	clean := tempFile(t, "walk.csv", table)
	bounds{
		"entities": {2, 2}, "ticks": {60, 60}, "clients": {1, 1}, "changed_updates": {120, 120}, "payload_bytes": {30, 600},
		"bits_per_update": {2, 40}, "encode_us_per_tick": {0, 1e5}, "decode_us_per_tick": {0, 1e5}, "query_us_per_tick": {},
	}.check(t, "bench", "codec", clean)
	bounds{"clients": {2, 2}, "changed_updates": {120, 120}, "snapshots_checked": {70, 115}}.
		check(t, "bench", "codec", clean, "--clients", "2", "--radius", "10", "--rtt", "30ms..200ms", "--loss", "20%")
	bytes := figures(t, "bench", "codec", clean)["payload_bytes"]
	bounds{"payload_bytes": {bytes, bytes}}.check(t, "bench", "codec", tempFile(t, "walk.csv", untidy(table)))
	fails(t, "line 122", "bench", "codec", tempFile(t, "walk.csv", table+"60,1,far,0,0,0\n"))
}

// The bounds are wide, since the room runs in real time.
func TestBenchRoomMeasuresAServerInItsOwnProcess(t *testing.T) {
	t.Parallel()
	bounds{
		"clients": {3, 3}, "players_seen": {3, 3}, "ticks_per_s": {20, 40}, "patches_per_s": {10, 40}, "inputs_per_s": {20, 80},
		"down_bytes_per_client_s": {400, 4000}, "server_cpu_ms_per_s": {0, 1000}, "server_rss_mib": {0, 1000}, "allocs_per_tick": {0, 100},
	}.check(t, "bench", "room", "--clients", "3", "--seconds", "1")
}

func TestBenchRoomsFillsEachRoom(t *testing.T) {
	t.Parallel()
	bounds{
		"rooms": {3, 3}, "players": {6, 6}, "slowest_room_ticks_per_s": {10, 32}, "tick_late_p50_ms": {0, 100}, "late_inputs_pct": {0, 90},
		"room_cpu_ms_per_s": {0, 300}, "room_rss_mib": {0, 100}, "bots_cpu_ms_per_s": {0, 1000}, "down_bytes_per_client_s": {200, 4000},
		"tick_p50_us": {1, 1e5}, "recorded_tick_p50_us": {1, 1e5},
	}.check(t, "bench", "rooms", "--rooms", "3", "--clients", "2", "--seconds", "1", "--record")
}
