package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

func idsOf[T any](srv *foretick.Server) []foretick.ID {
	ids := []foretick.ID{0}
	for id := range foretick.All[T](srv) {
		ids = append(ids, id)
	}
	return ids
}

// upset does one of the things that can happen to a room of shared entities.
func (r *rink) upset(d dice, s *player) {
	srv := r.Server
	anything := pick(d, slices.Concat(idsOf[Skater](srv), idsOf[Puck](srv), idsOf[Lift](srv), idsOf[Rider](srv))...)
	pick(d,
		func() { foretick.Spawn(srv, nil, Lift{X: d.spread(3)}) },
		func() { foretick.Spawn(srv, s.Peer(), Rider{X: d.spread(3)}) },
		func() { foretick.Spawn(srv, s.Peer(), Skater{X: d.spread(9)}) },
		func() { foretick.Spawn(srv, nil, Puck{X: d.spread(9)}) },
		func() { srv.Despawn(anything) },
		func() { srv.Teleport(anything) },
		func() { srv.SetOwner(anything, pick(d, s.Peer(), nil)) },
		func() {
			s.Link.Set(pick(d, steady, stormy, rough, network.Conditions{RTT: time.Second}, network.Conditions{Loss: 1}))
		},
		func() { s.FrameTime = lab.FPS(pick(d, 0.2, 5, 60, 240)) },
		func() { s.Client.SetOptions(foretick.Options{NoPrediction: d.oneIn(3), NoReconciliation: d.oneIn(3)}) },
		func() { r.Freeze(d.duration(0, pick(d, 300*ms, 300*ms, 300*ms, 12*time.Second))) },
	)()
	s.input = Input{Move: d.spread(1), Act: uint8(d.IntN(4))}
}

func wantDrawnAsItIs[T comparable](t *testing.T, srv *foretick.Server, s *player) {
	t.Helper()
	equal(t, fmt.Sprintf("how many of %T are drawn", *new(T)), count(foretick.Seen[T](s.Client)), count(foretick.All[T](srv)))
	for id, state := range foretick.All[T](srv) {
		equal(t, "what is drawn", find[T](s.Client, id), *state)
	}
}

func TestSharedEntitiesAgreeAgainAfterAnyUpset(t *testing.T) {
	skipIfShort(t)
	for seed := range uint64(5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, d := newRink(t, skate, foretick.Ownerless(slide), foretick.Predicted(ride)), newDice(seed)
			r.Server.SetTimeout(0)
			players := []*player{r.enter(steady), r.enter(stormy), r.enter(rough)}
			for _, s := range players {
				s.Client.SetTimeout(0)
				s.AfterFrame = func() { count(foretick.Seen[Rider](s.Client)) }
			}
			r.Server.PredictWhen(func(p *foretick.Peer, id foretick.ID) bool { return p.Predicts(id) != d.oneIn(30) })
			for range 200 {
				r.upset(d, pick(d, players...))
				r.Run(d.duration(0, 300*ms))
			}
			r.Server.PredictWhen(func(*foretick.Peer, foretick.ID) bool { return true })
			for _, s := range players {
				s.Link.Set(steady)
				s.Client.SetOptions(foretick.Options{})
				s.input, s.FrameTime = Input{}, lab.FPS(60)
			}
			r.Run(25 * time.Second)
			for _, s := range players {
				corrections := s.Client.Stats().Corrections
				r.Run(time.Second)
				must(t, s.Client.Err())
				equal(t, "new corrections", s.Client.Stats().Corrections-corrections, 0)
				wantDrawnAsItIs[Skater](t, r.Server, s)
				wantDrawnAsItIs[Puck](t, r.Server, s)
				equal(t, "riders drawn", count(foretick.Seen[Rider](s.Client)), count(foretick.All[Rider](r.Server)))
			}
		})
	}
}
