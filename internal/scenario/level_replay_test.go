package scenario

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/replay"
)

const recordedFloorSize = 150_000

// recordedFloors has the floor that starts every 8 s.
var recordedFloors = []uint8{1, 2, 1, 3}

// climbingRoom goes through the floors by itself.
func climbingRoom(t *testing.T, game *foretick.Game[Input], floors []uint8) *foretick.Server {
	srv := openTower(game)
	enterFloor(t, srv, newFloor(floors[0], recordedFloorSize))
	foretick.AddBot(srv, func(*foretick.Peer) Input { return Input{Move: 1} })
	srv.OnTick(func(tick foretick.Tick) {
		if period := int64(8 * srv.TickRate()); tick.Number%period == 1 && tick.Number > 1 {
			enterFloor(t, srv, newFloor(floors[tick.Number/period], recordedFloorSize))
		}
	})
	return srv
}

// record returns the recording of what play does.
func record(t *testing.T, srv *foretick.Server, play func()) *replay.Recording {
	var file bytes.Buffer
	recorder, err := replay.Record(&file, srv, replay.Options{Wait: true})
	must(t, err)
	play()
	must(t, recorder.Close())
	recording, err := replay.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	must(t, err)
	return recording
}

func TestARecordingHoldsItsLevels(t *testing.T) {
	game := towerGame(foretick.Config{TickRate: 60, SnapshotRate: 20})
	newRoom := func() *foretick.Server { return climbingRoom(t, game, recordedFloors) }
	r := tower{&hall{room: room{lab.New(game, newRoom, 1), t}, game: game}}
	recording := record(t, r.Server, func() {
		r.climber(lossyLink).input.Turn = 1
		r.Run(3 * time.Second)
		late := r.call(plainLink, foretick.Secret{})
		r.Run(14 * time.Second)
		late.crash()
		r.call(plainLink, late.Client.Secret())
		r.Run(14900 * ms)
	})
	for player := range foretick.PeerID(4) { // the spectator, the bot and two clients
		pb, err := replay.Play(recording, game, player)
		must(t, err)
		loads := 0
		for was := false; pb.Client.Err() == nil; {
			pb.Client.Frame(7*ms, Input{})
			checkOneFloor(t, pb.Client)
			_, loading := pb.Client.Loading()
			if loading && !was {
				loads++
			}
			was = loading
		}
		equal(t, "the end", pb.Client.Err(), replay.ErrEnded)
		equal(t, "corrections", pb.Client.Stats().Corrections, 0)
		equal(t, "loads", loads, []int{0, 0, 4, 5}[player])
		for _, i := range []int{0, 3, 1, 2, 0} {
			pb.Seek(time.Duration(8*i)*time.Second + 7500*ms)
			equal(t, "the floor after a seek", floorOf(pb.Client), recordedFloors[i])
			equal(t, "torches", count(foretick.Seen[Torch](pb.Client)), torches)
			checkOneFloor(t, pb.Client)
		}
	}
	must(t, recording.Resimulate(newRoom))
	summary, err := recording.Summary()
	must(t, err)
	t.Log(summary.Bytes, "bytes")
}

func TestARerunTellsOfAnotherLevel(t *testing.T) {
	game := towerGame(foretick.Config{})
	roomWith := func(name string) func() *foretick.Server {
		return func() *foretick.Server {
			srv := game.NewServer()
			srv.OnTick(func(tick foretick.Tick) {
				if tick.Number == 5 {
					must(t, foretick.SetLevel(srv, Floor{Name: name}))
				}
			})
			return srv
		}
	}
	srv := roomWith("a")()
	recording := record(t, srv, func() { srv.Advance(time.Second) })
	d, _ := errors.AsType[*replay.Difference](recording.Resimulate(roomWith("b")))
	says(t, d, "tick 5", "the level")
}

func TestARerunTakesFromTheRecordingALevelThatNoCallbackSet(t *testing.T) {
	r := towerOf(t, foretick.Config{}, 1)
	addBot := func(srv *foretick.Server) *foretick.Server {
		foretick.AddBot(srv, func(*foretick.Peer) Input { return Input{Move: 1} })
		return srv
	}
	addBot(r.Server)
	must(t, foretick.SetLevel(r.Server, newFloor(1, 100)))
	recording := record(t, r.Server, func() {
		r.connect(lossyLink).input.Move = 1
		for _, number := range []uint8{2, 1, 2} {
			r.Run(2 * time.Second)
			must(t, foretick.SetLevel(r.Server, newFloor(number, 5000)))
		}
		r.Run(2 * time.Second)
	})
	var rerun *foretick.Server
	must(t, recording.Resimulate(func() *foretick.Server { rerun = addBot(openTower(r.game)); return rerun }))
	equal(t, "the last level", floorOf(rerun), 2)
}
