package bench

import (
	"context"
	"fmt"
	"os/exec"
)

// A RoomsResult is how a server of many rooms kept time, and what they cost it.
type RoomsResult struct {
	Rooms   int `json:"rooms"`
	Players int `json:"players"`
	// TicksPerS is the slowest room's. Ticks that ran together, to catch up, count as one.
	TicksPerS      float64 `json:"slowest_room_ticks_per_s"`
	Tick           float64 `json:"tick_p50_us"` // of the rooms that are not recorded
	RecordedTick   float64 `json:"recorded_tick_p50_us,omitempty"`
	LateP50        float64 `json:"tick_late_p50_ms"`
	LateP99        float64 `json:"tick_late_p99_ms"`
	LateMax        float64 `json:"tick_late_max_ms"`
	LateInputs     float64 `json:"late_inputs_pct"`
	ExpiredInputs  float64 `json:"expired_inputs_pct"`
	PatchesPerS    float64 `json:"patches_per_s"`
	DownBytes      float64 `json:"down_bytes_per_client_s"`
	UpBytes        float64 `json:"up_bytes_per_client_s"` // both are the game's, without framing
	ServerCPU      float64 `json:"server_cpu_ms_per_s"`
	RoomCPU        float64 `json:"room_cpu_ms_per_s"`
	ServerRSS      float64 `json:"server_rss_mib"`
	RoomRSS        float64 `json:"room_rss_mib"` // over that of the server with no rooms
	PlayersPerCore float64 `json:"players_per_core"`
	BotsCPU        float64 `json:"bots_cpu_ms_per_s"`
}

// String returns the result as a few lines of text.
func (r RoomsResult) String() string {
	tick := fmt.Sprintf("%.1f µs at the median", r.Tick)
	if r.RecordedTick > 0 {
		tick += fmt.Sprintf(", and %.1f in the half of the rooms that are recorded", r.RecordedTick)
	}
	return fmt.Sprintf(`%d rooms, with %d players in all
slowest room    %.1f ticks a second
a tick takes    %s
ticks start     %.1f ms late at the median, %.1f at the 99th percentile and %.1f at worst
inputs          %.2f%% late, %.2f%% expired
server CPU      %.1f ms a second: %.2f a room, or %.0f players a core
server memory   %.1f MiB: %.2f a room
bots' CPU       %.1f ms a second
each client     %.1f snapshots, %.0f bytes down and %.0f up a second, without framing`,
		r.Rooms, r.Players, r.TicksPerS, tick, r.LateP50, r.LateP99, r.LateMax, r.LateInputs, r.ExpiredInputs,
		r.ServerCPU, r.RoomCPU, r.PlayersPerCore, r.ServerRSS, r.RoomRSS, r.BotsCPU, r.PatchesPerS, r.DownBytes, r.UpBytes)
}

// Rooms is [Room] for options.Rooms rooms behind one port. The clients name no
// room, and the server fills one after another.
func Rooms(ctx context.Context, server *exec.Cmd, options RoomOptions) (result RoomsResult, err error) {
	d := &roomDriver{RoomOptions: options}
	if err := d.drive(ctx, server, &result); err != nil {
		return result, err
	}
	result.BotsCPU = round(d.reported.msPerSecond(*d.measured.Load()), 1)
	result.PatchesPerS, _, err = d.check()
	return result, err
}
