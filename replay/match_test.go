package replay_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/unwrap"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/replay"
)

const ms = time.Millisecond

var (
	steady = network.Conditions{RTT: 60 * ms}
	rough  = network.Conditions{RTT: 200 * ms, Jitter: 40 * ms, Loss: 0.1, Duplicate: 0.05, Reorder: true}
)

// A match is a lab that is being recorded.
type match[I any] struct {
	*lab.Lab[I]
	t        testing.TB
	file     *bytes.Buffer
	recorder *replay.Recorder
}

func newMatch[I any](t testing.TB, game *foretick.Game[I], newRoom func() *foretick.Server, seed uint64) match[I] {
	m := match[I]{Lab: lab.New(game, newRoom, seed), t: t, file: new(bytes.Buffer)}
	m.recorder = must(replay.Record(m.file, m.Server, replay.Options{Wait: true, Room: "test"}))
	return m
}

func (m match[I]) finish() *replay.Recording {
	m.t.Helper()
	if err := m.recorder.Close(); err != nil {
		m.t.Fatal(err)
	}
	return must(read(m.file.Bytes()))
}

func read(file []byte) (*replay.Recording, error) {
	return replay.Read(bytes.NewReader(file), int64(len(file)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A shot is all that one frame drew, as text that tells any two bits apart.
type shot struct {
	at                time.Duration
	others, predicted string
	settled           bool // nothing was being eased
}

// A camera lists the entities of a game's picture.
type camera[I any] func(c *foretick.Client[I], add func(id foretick.ID, state any))

func film[T, I any](c *foretick.Client[I], add func(foretick.ID, any)) {
	for id, state := range foretick.Seen[T](c) {
		add(id, state)
	}
}

func (look camera[I]) shoot(c *foretick.Client[I]) shot {
	core := unwrap.Client(c)
	var layers [2]strings.Builder
	look(c, func(id foretick.ID, state any) {
		layer := &layers[0]
		if core.Scene.Own.Index(uint64(id)) >= 0 {
			layer = &layers[1]
		}
		fmt.Fprintln(layer, id, c.Owns(id), state)
	})
	return shot{at: core.Predicting(), others: layers[0].String(), predicted: layers[1].String()}
}

// follow keeps every frame that a player draws.
func (look camera[I]) follow(p *lab.Player[I]) *[]shot {
	shots, corrected := new([]shot), -time.Hour
	p.Client.OnCorrection(func(c foretick.Correction) {
		if c.Size > 0 {
			corrected = p.Lab().Now()
		}
	})
	p.AfterFrame = func() {
		if s := look.shoot(p.Client); p.Client.Playing() {
			s.settled = p.Lab().Now()-corrected > 700*ms
			*shots = append(*shots, s)
		}
	}
	return shots
}
