package scenario

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
)

func TestAnEntityEntersAtTheRadiusAndLeavesPastTheHysteresis(t *testing.T) {
	for _, mover := range []string{"the crate", "the player"} {
		r := newRoom(t)
		r.Server.SetInterest(foretick.Interest{Radius: 10, Hysteresis: 2})
		id, s := foretick.Spawn(r.Server, nil, Crate{X: 50}), r.join(rough)
		for _, tc := range []struct {
			gap  float32
			seen bool
		}{{11, false}, {10, true}, {11.9, true}, {12.6, false}, {10.1, false}, {-9, true}, {-1e6, false}, {0, true}} {
			if crate := foretick.Get[Crate](r.Server, id); mover == "the crate" {
				crate.X = tc.gap
			} else {
				r.live(s).X = crate.X - tc.gap
			}
			r.Run(3 * time.Second)
			equal(t, fmt.Sprint(mover, " moves to a gap of ", tc.gap), [2]bool{shows[Crate](s.Client, id), s.Peer().Knows(id)}, [2]bool{tc.seen, tc.seen})
		}
	}
}

func TestInterestMatchesASearchOfEveryEntity(t *testing.T) {
	r, d := newRoom(t), newDice(1)
	r.Server.SetInterest(foretick.Interest{Radius: 20, Hysteresis: 4})
	for range 3000 {
		foretick.Spawn(r.Server, nil, Crate{X: d.spread(200), Y: d.spread(100)})
	}
	s := r.join(steady)
	s.input.Move = 1
	r.Server.OnTick(func(foretick.Tick) { r.live(s).Y += d.spread(1) })
	for range 60 {
		r.Run(d.duration(tick, 300*ms))
		centre := r.live(s)
		for id, crate := range foretick.All[Crate](r.Server) {
			// What rests is looked at again once the centre has moved a quarter of the hysteresis.
			away, known := math.Hypot(float64(crate.X-centre.X), float64(crate.Y-centre.Y)), s.Peer().Knows(id)
			if away < 19 && !known || away > 25 && known {
				t.Fatalf("a crate %v away is known: %v", away, known)
			}
			if id%10 == 0 {
				crate.X += d.spread(5)
			}
		}
	}
}

func TestTheCentreAndRadiusAreEachPlayersOwn(t *testing.T) {
	r := emptyRoom(t, foretick.Config{}, foretick.Replicated[Crate]())
	r.Server.SetInterest(foretick.Interest{Radius: 10})
	var ids []foretick.ID
	for _, x := range []float32{0, 100, 130} {
		ids = append(ids, foretick.Spawn(r.Server, nil, Crate{X: x}))
	}
	s := r.watch(rough)
	for _, tc := range []struct {
		name    string
		change  func(*foretick.Peer)
		seen    [3]bool
		follows foretick.ID
	}{
		{"no centre", func(*foretick.Peer) {}, [3]bool{}, 0},
		{"a fixed centre", func(p *foretick.Peer) { p.SetCenter(3, 3) }, [3]bool{true}, 0},
		{"following", func(p *foretick.Peer) { p.Follow(ids[1]) }, [3]bool{1: true}, ids[1]},
		{"a wide radius", func(p *foretick.Peer) { p.SetRadius(1e9) }, [3]bool{true, true, true}, ids[1]},
		{"a narrower one", func(p *foretick.Peer) { p.SetRadius(30) }, [3]bool{false, true, true}, ids[1]},
		{"the followed is gone", func(*foretick.Peer) { r.Server.Despawn(ids[1]) }, [3]bool{2: true}, ids[1]},
		{"the room's radius", func(p *foretick.Peer) { p.SetRadius(0) }, [3]bool{}, ids[1]},
		{"its own entity", func(p *foretick.Peer) { p.Follow(0); r.Server.SetOwner(ids[0], p) }, [3]bool{true}, 0},
		{"no limit", func(*foretick.Peer) { r.Server.SetInterest(foretick.Interest{}) }, [3]bool{true, false, true}, 0},
	} {
		tc.change(s.Peer())
		r.Run(time.Second)
		for i, id := range ids {
			equal(t, fmt.Sprint(tc.name, ": crate ", i), shows[Crate](s.Client, id), tc.seen[i])
		}
		equal(t, tc.name+": following", s.Client.Following(), tc.follows)
	}
}

func TestSomeEntitiesAreKnownAtAnyDistance(t *testing.T) {
	type Flag Crate
	type Kite struct {
		Pos [3]float32 `net:"position=xz"`
	}
	r := newRoom(t, foretick.Replicated[Flag]().AlwaysRelevant(), foretick.Replicated[Score](), foretick.Replicated[Kite]())
	r.Server.SetInterest(foretick.Interest{Radius: 10})
	s := r.join(steady)
	flag, score, owned := foretick.Spawn(r.Server, nil, Flag{X: 999}), foretick.Spawn(r.Server, nil, Score{}), foretick.Spawn(r.Server, s.Peer(), Crate{X: 999})
	high, far := foretick.Spawn(r.Server, nil, Kite{[3]float32{1: 999}}), foretick.Spawn(r.Server, nil, Kite{[3]float32{2: 999}})
	r.Run(time.Second)
	equal(t, "always relevant", shows[Flag](s.Client, flag), true)
	equal(t, "with no position", shows[Score](s.Client, score), true)
	equal(t, "owned", shows[Crate](s.Client, owned), true)
	equal(t, "overhead, and far over the ground", [2]bool{shows[Kite](s.Client, high), shows[Kite](s.Client, far)}, [2]bool{true, false})
}

func TestTheFilterAndOwnershipDecideWhichFieldsArrive(t *testing.T) {
	r := newRoom(t)
	var visibility foretick.Visibility
	r.Server.SetInterest(foretick.Interest{Filter: func(*foretick.Peer, foretick.ID) foretick.Visibility { return visibility }})
	id, s := foretick.Spawn(r.Server, nil, Crate{X: 1, Label: 2, Code: 3}), r.join(rough)
	for _, tc := range []struct {
		visibility foretick.Visibility
		owner      *foretick.Peer
		want       Crate
	}{
		{foretick.Hidden, nil, Crate{}},
		{foretick.Visible, nil, Crate{X: 1}},
		{foretick.Revealed, nil, Crate{X: 1, Label: 2}},
		{foretick.Hidden, s.Peer(), Crate{X: 1, Label: 2, Code: 3}},
		{foretick.Visible, nil, Crate{X: 1}},
		{foretick.Hidden, nil, Crate{}},
	} {
		visibility = tc.visibility
		r.Server.SetOwner(id, tc.owner)
		r.Run(time.Second)
		equal(t, fmt.Sprintf("%+v", tc), [2]Crate{find[Crate](s.Client, id), find[Crate](s.Client.Raw(), id)}, [2]Crate{tc.want, tc.want})
	}
}

// A Drifter moves along X at a metre a second, with noise that no codec can foresee.
type Drifter struct {
	X     float32 `net:"step=0.001"`
	Noise uint32
}

func drift[T ~struct {
	X     float32 `net:"step=0.001"`
	Noise uint32
}](r room, n int) (ids []foretick.ID) {
	for range n {
		ids = append(ids, foretick.Spawn(r.Server, nil, T{}))
	}
	d := newDice(1)
	r.Server.OnTick(func(t foretick.Tick) {
		for _, state := range foretick.All[T](r.Server) {
			*state = T{float32(t.Time.Seconds()), d.Uint32()}
		}
	})
	return ids
}

func TestABudgetBoundsTheBytesAndPriorityDividesThem(t *testing.T) {
	type Urgent Drifter
	r := newRoom(t, foretick.Replicated[Drifter](), foretick.Replicated[Urgent]().Priority(4))
	plain, urgent := drift[Drifter](r, 700)[7], drift[Urgent](r, 30)[7]
	s := r.join(steady)
	s.Peer().SetBudget(12_000)
	s.input.Move = 1
	r.Run(3 * time.Second)
	states := [3]map[float32]bool{{}, {}, {}}
	s.Client.OnSnapshot(func(int64) {
		raw := s.Client.Raw()
		states[0][find[Drifter](raw, plain).X], states[1][find[Urgent](raw, urgent).X], states[2][find[Player](raw, s.id).X] = true, true, true
	})
	before := s.Link.Counts(network.Down)
	r.Run(10 * time.Second)
	after := s.Link.Counts(network.Down)
	between(t, "bytes per second", (after.Bytes-before.Bytes+network.PacketOverhead*(after.Packets-before.Packets))/10, 11_000, 12_050)
	near(t, "updates of an urgent entity for one of a plain one", float64(len(states[1]))/float64(len(states[0])), 4, 1)
	equal(t, "updates of its own", len(states[2]), 300)
}

func TestWhatIsSentLessOftenStillMovesSmoothly(t *testing.T) {
	for _, tc := range []struct {
		budget int
		link   network.Conditions
		uneven float64
	}{{30_000, steady, 0.1}, {12_000, steady, 0.1}, {30_000, network.Conditions{RTT: 100 * ms, Jitter: 20 * ms, Loss: 0.02}, 3}} {
		r := newRoom(t, foretick.Replicated[Drifter]())
		ids, s := drift[Drifter](r, 400)[:40], r.join(tc.link)
		s.Peer().SetBudget(tc.budget)
		r.Run(5 * time.Second)
		last, uneven, frames := map[foretick.ID]float32{}, 0, 0
		s.AfterFrame = func() {
			for _, id := range ids {
				x := find[Drifter](s.Client, id).X
				if before, ok := last[id]; ok {
					between(t, "X", x, before, float32(r.Now().Seconds()))
					frames++
					if abs((x-before)*60-1) > 0.25 {
						uneven++
					}
				}
				last[id] = x
			}
		}
		r.Run(5 * time.Second)
		between(t, fmt.Sprintf("uneven frames in percent, with %+v", tc), 100*float64(uneven)/float64(frames), 0, tc.uneven)
	}
}

func TestALargeSnapshotSpansDatagramsThatEachDecodeAlone(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Drifter]())
	drift[Drifter](r, 1000)
	s := r.join(steady)
	s.Peer().SetBudget(0)
	packets, whole := 0, 0
	s.Client.OnSnapshot(func(int64) { whole++ })
	s.Link.SetRule(network.Down, func(packet []byte) (int, time.Duration) {
		between(t, "a datagram's bytes", len(packet), 1, transport.MaxPacket)
		packets++
		return min(1, packets%3), 0
	})
	r.Run(500 * ms)
	whole, packets = 0, 0
	r.Run(time.Second)
	between(t, "datagrams a snapshot", packets/30, 4, 6)
	equal(t, "snapshots that arrived whole", whole, 0)
	fresh := 0
	for _, d := range foretick.Seen[Drifter](s.Client.Raw()) {
		if float64(d.X) > (r.Now() - 50*ms - tick - 17*ms).Seconds() {
			fresh++
		}
	}
	between(t, "entities that are up to date", fresh, 450, 1000)
}

func TestAThinLinkGetsFewerUpdatesAndNoQueue(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Drifter]())
	drift[Drifter](r, 400)
	s := r.join(network.Conditions{RTT: 100 * ms, BytesPerSecond: 16_000})
	r.Run(5 * time.Second)
	before, worst := s.Client.Stats(), time.Duration(0)
	s.AfterFrame = func() { worst = max(worst, s.Client.Stats().RoundTrip) }
	r.Run(10 * time.Second)
	between(t, "the worst round trip", worst, 100*ms, 230*ms)
	between(t, "bytes per second", (s.Client.Stats().BytesDown-before.BytesDown)/10, 10_000, 16_000)
}

func TestRestCostsNothingAndTrafficNamesWhatDoes(t *testing.T) {
	r := newRoom(t, foretick.Replicated[Drifter]())
	for i := range 500 {
		foretick.Spawn(r.Server, nil, Crate{X: float32(i)})
	}
	s := r.join(steady)
	r.Run(3 * time.Second)
	before := s.Peer().Stats().PayloadBytes
	r.Server.MeasureTraffic()
	r.Run(time.Second)
	equal(t, "payload at rest", s.Peer().Stats().PayloadBytes, before)
	drift[Drifter](r, 10)
	r.Run(10 * time.Second)
	bytes := map[string]float64{}
	for _, field := range r.Server.Traffic() {
		equal(t, "the kind", field.Kind, "Drifter")
		bytes[field.Field] = field.Bytes
	}
	between(t, "bytes an update of the noise", bytes["Drifter.Noise"]/3000, 4, 5.5)
	between(t, "bytes an update of X", bytes["Drifter.X"]/3000, 0.01, 1)
	between(t, "their share of the payload", (bytes["Drifter.X"]+bytes["Drifter.Noise"])/float64(s.Peer().Stats().PayloadBytes-before), 0.85, 1)
}

func TestAFilterCannotReviveAnEntityThatItIsAskedAboutAfterItsDespawn(t *testing.T) {
	r := newRoom(t)
	p := r.join(steady)
	crate := foretick.Spawn(r.Server, nil, Crate{})
	r.Server.Despawn(crate)
	r.Server.SetInterest(foretick.Interest{Filter: func(peer *foretick.Peer, id foretick.ID) foretick.Visibility {
		if id == crate {
			r.Server.SetOwner(id, peer)
		}
		return foretick.Visible
	}})
	equal(t, "the player knows of it", p.Peer().Knows(crate), true)
	equal(t, "crates that it owns", count(foretick.Owned[Crate](p.Peer())), 0)
}
