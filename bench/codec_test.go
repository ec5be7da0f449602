package bench_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick/bench"
	"github.com/foretick/foretick/bench/motion"
)

const (
	ms    = time.Millisecond
	ticks = 100
)

// parade has ten entities 10 m apart. The even ones walk, the odd ones stand,
// and the last is away from tick 40 to tick 59.
func parade() *motion.File {
	file := &motion.File{Entities: 10, Rate: 30, Frames: make([][]motion.Row, ticks)}
	for tick := range int32(ticks) {
		for id := range int32(10) {
			if walked := tick * (1 - id%2); id != 9 || tick < 40 || tick >= 60 {
				file.Frames[tick] = append(file.Frames[tick], motion.Row{ID: int(id), X: 1000 * id, Y: walked, Z: math.MinInt32, Yaw: 30 * walked % 1024})
			}
		}
	}
	return file
}

func TestCodecCountsEachChangeOnceAndChecksEachSnapshot(t *testing.T) {
	const everything = 5*ticks + 5 + 1
	for _, tc := range []struct {
		options        bench.CodecOptions
		updates        int64
		checked, slack int
	}{
		{bench.CodecOptions{Clients: 1, MinRTT: 100 * ms, MaxRTT: 100 * ms}, everything, ticks, 0},
		{bench.CodecOptions{Clients: 3, MinRTT: 0, MaxRTT: 2 * time.Second}, 3 * everything, 3 * ticks, 0},
		{bench.CodecOptions{Clients: 4, MinRTT: 30 * ms, MaxRTT: 200 * ms, Loss: 0.2}, 4 * everything, 320, 30},
		{bench.CodecOptions{Clients: 2, Radius: 15}, (ticks + 1) + (2*ticks + 1), 2 * ticks, 0},
	} {
		got, err := bench.Codec(parade(), tc.options)
		if err != nil || got.ChangedUpdates != tc.updates || max(got.SnapshotsChecked-tc.checked, tc.checked-got.SnapshotsChecked) > tc.slack {
			t.Errorf("%+v: got %v\n%v", tc, err, got)
		}
		if want := 8 * float64(got.PayloadBytes) / float64(tc.updates); math.Abs(got.BitsPerUpdate-want) > 0.005 || got.PacketBytes != got.PayloadBytes+int64(13*ticks*got.Clients) {
			t.Errorf("%+v: the figures do not add up:\n%v", tc, got)
		}
	}
}

func TestCodecFailsWithTheCause(t *testing.T) {
	pastATurn := parade()
	pastATurn.Frames[7][3].Yaw = 1500
	for _, tc := range []struct {
		file    *motion.File
		options bench.CodecOptions
		want    string
	}{
		{pastATurn, bench.CodecOptions{Clients: 1}, "mismatch at tick index 7, client 0: entity 3"},
		{parade(), bench.CodecOptions{Clients: 11, Radius: 1}, "an entity for each client"},
		{parade(), bench.CodecOptions{Clients: 1, Loss: 1}, "could not join"},
	} {
		if _, err := bench.Codec(tc.file, tc.options); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}
