package soak

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/unwrap"
	"github.com/foretick/foretick/replay"
)

// A still is what a client interpolated as it gave one input. Riders are left out:
// they stand on what it predicted, from commands that a storm may have lost.
type still struct {
	shown  time.Duration
	others string
}

func stillOf(c *foretick.Client[input]) still {
	scene, others := &unwrap.Client(c).Scene, new(strings.Builder)
	for _, kind := range scene.Game.Kinds {
		for index := 0; index < scene.Others.Len() && kind.Rides == nil; index++ {
			if id := scene.Others.Draw(index, kind, scene.Scratch[kind.Index]); id != 0 {
				fmt.Fprintln(others, id, reflect.NewAt(kind.Type, scene.Scratch[kind.Index]).Elem())
			}
		}
	}
	return still{c.Shown(), others.String()}
}

// filmShots keeps the picture of each input that fires, by its serial number.
func filmShots(r *run) map[uint32]still {
	stills, filmed := map[uint32]still{}, map[*client]bool{}
	r.Server.OnTick(func(foretick.Tick) {
		for _, s := range r.seats {
			if c := s.client; !filmed[c] {
				filmed[c], c.Pilot = true, func(client *foretick.Client[input], dt time.Duration) input {
					in := c.pilot(client, dt)
					if in.Press != 0 {
						stills[in.Press] = stillOf(client)
					}
					return in
				}
			}
		}
	})
	return stills
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEachShotOfAStormPlaysBackAsItWasDrawn(t *testing.T) {
	compared := 0
	for seed := range uint64(12) {
		r, file := newRun(seed), new(bytes.Buffer)
		if r.Config.TickRate*r.Config.StepsPerTick < 20 {
			continue // presses come faster than its steps, and the fifth to wait takes the fourth's view
		}
		recorder, stills := must(replay.Record(file, r.Server, replay.Options{Wait: true})), filmShots(r)
		r.open()
		r.storm()
		r.onClient = true
		recording := must(replay.Read(bytes.NewReader(must(file, recorder.Close()).Bytes()), int64(file.Len())))
		playbacks := map[foretick.PeerID]*replay.Playback[input]{}
		for _, e := range must(replay.Events[shot](recording, r.game)) {
			if playbacks[e.Peer] == nil {
				playbacks[e.Peer] = must(replay.Play(recording, r.game, e.Peer))
			}
			playbacks[e.Peer].SeekStep(e.Step)
			if compared++; stillOf(playbacks[e.Peer].Client) != stills[e.Value.Press] {
				t.Errorf("seed %d, %+v: the player drew %v, and the playback %v", seed, e, stills[e.Value.Press], stillOf(playbacks[e.Peer].Client))
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d shots were compared", compared)
	}
}
