package soak

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/replay"
)

// A still is what a client drew as it gave one input.
type still struct {
	shown  time.Duration
	others []any // what it interpolated, but for riders, which stand on what it predicted
	all    []any
}

func stillOf(w *world, c *foretick.Client[input]) still {
	var others, all []any
	scene := &inspect.Client(c).Display.Scene
	for _, kind := range scene.Game.Kinds {
		drawn := reflect.NewAt(kind.Type, scene.Scratch[kind.Index]).Elem()
		for index := 0; index < scene.Others.Len() && kind.Rides == nil; index++ {
			if id := scene.Others.Draw(index, kind, scene.Scratch[kind.Index]); id != 0 {
				others = append(others, id, drawn.Interface())
			}
		}
		for index := range scene.Len() {
			if id := scene.Draw(index, kind); id != 0 {
				all = append(all, id, drawn.Interface())
			}
		}
	}
	if w != nil {
		all = append(all, cellHash(w, c))
	}
	return still{c.Shown(), others, all}
}

// cellHash returns a hash of a client's cells.
func cellHash(w *world, c *foretick.Client[input]) (hash uint64) {
	for at := range w.grid.cells() {
		cell := w.grid.get(c, at)
		hash = hash*31 + cell.Noise + uint64(cell.Level)<<4 + uint64(cell.Items)
	}
	return hash
}

// matches reports whether a playback's still is the same, as far as the playback is certain.
func (s still) matches(played still, u replay.Uncertainty) bool {
	return s.shown == played.shown && (slices.Equal(s.others, played.others) || u&replay.LostAcks != 0) && (slices.Equal(s.all, played.all) || u != 0)
}

// filmShots keeps the picture of each input that fires, by its serial number.
func filmShots(r *run) map[uint32]still {
	stills, filmed := map[uint32]still{}, map[*client]bool{}
	r.Server.OnTick(func(foretick.Tick) {
		for _, p := range r.players {
			if c := p.client; !filmed[c] {
				filmed[c], c.Pilot = true, func(client *foretick.Client[input], dt time.Duration) input {
					in := c.pilot(client, dt)
					if in.Press != 0 {
						stills[in.Press] = stillOf(r.world, client)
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
	compared, certain := 0, 0
	for _, seed := range []uint64{0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11} { // The world of seed 1 is slow to play.
		r, file := newRun(seed), new(bytes.Buffer)
		recorder, stills := must(replay.Record(file, r.Server, replay.Options{Wait: true})), filmShots(r)
		r.open()
		r.injectFaults()
		r.onClient = true
		recording := must(replay.Read(bytes.NewReader(must(file, recorder.Close()).Bytes()), int64(file.Len())))
		playbacks := map[foretick.PeerID]*replay.Playback[input]{}
		for _, e := range must(replay.Events[shot](recording, r.game)) {
			if playbacks[e.Peer] == nil {
				playbacks[e.Peer] = must(replay.Play(recording, r.game, e.Peer))
			}
			playback := playbacks[e.Peer]
			playback.SeekStep(e.Step)
			// A fifth press that waits for a step joins the fourth's frame, and has its picture.
			drawn, played, uncertainty := stills[e.Value.Frame], stillOf(r.world, playback.Client), playback.Uncertainty()
			compared++
			if uncertainty == 0 {
				certain++
			}
			if !drawn.matches(played, uncertainty) {
				t.Errorf("seed %d, %+v: the player drew %v, and the playback %v, with the uncertainty %v", seed, e, drawn, played, uncertainty)
			}
		}
	}
	if compared < 500 || certain < 100 {
		t.Errorf("only %d shots were compared, and %d were certain", compared, certain)
	}
}
