package foretick_test

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/level"
)

type Track struct {
	Name    string
	Hurdles []float32
	Length  float32
}

type Course struct{ sorted []float32 }

func newCourse(t *Track) *Course { return &Course{slices.Sorted(slices.Values(t.Hurdles))} }

type Sprinter struct {
	X       float32
	Hurdles int
}

func sprint(p *Sprinter, in Pad, s *foretick.Step) {
	p.X = min(p.X+in.Move*8*s.Dt, foretick.LevelOf[Track](s).Length)
	p.Hurdles, _ = slices.BinarySearch(foretick.LocalOf[Course](s).sorted, p.X)
}

func ExampleSetLevel() {
	game := foretick.NewGame[Pad]("hurdles", foretick.Config{},
		foretick.Predicted(sprint),
		level.Kind[Track](),
		foretick.Local(newCourse))

	srv := game.NewServer()
	if err := foretick.SetLevel(srv, Track{"park", []float32{6, 3}, 10}); err != nil {
		log.Fatal(err)
	}
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, Sprinter{}) })
	srv.OnTick(func(tick foretick.Tick) {
		if tick.Number != 90 {
			return
		}
		if err := foretick.SetLevel(srv, Track{"stadium", []float32{4, 8, 12}, 15}); err != nil {
			log.Fatal(err)
		}
		for _, p := range foretick.All[Sprinter](srv) {
			*p = Sprinter{}
		}
	})

	l := lab.New(game, func() *foretick.Server { return srv }, 1)
	player := l.Join(network.Conditions{RTT: 100 * time.Millisecond}, func(*foretick.Client[Pad], time.Duration) Pad { return Pad{Move: 1} })
	client := player.Client
	cache := level.NewCache(64 << 20)
	level.UseCache(client, cache) // before the first frame

	var drawn *Track
	var bar float64
	player.AfterFrame = func() {
		// On the client, after each frame:
		if progress, loading := client.Loading(); loading {
			bar = progress // draw a loading screen
		}
		if track := foretick.LevelOf[Track](client); track != drawn {
			drawn = track
			fmt.Println("build the meshes of", track.Name)
		}
	}
	l.Run(6 * time.Second)
	_, me := foretick.Self[Sprinter](client)
	fmt.Println(me.Hurdles, "hurdles,", client.Stats().Corrections, "corrections, progress", bar)
	// Output:
	// build the meshes of park
	// build the meshes of stadium
	// 3 hurdles, 0 corrections, progress 1
}
