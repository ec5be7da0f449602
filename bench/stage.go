package bench

import (
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bench/motion"
)

// A stage plays a motion file on a server, a frame a tick.
type stage struct {
	srv     *foretick.Server
	file    *motion.File
	reach   int64 // the radius of interest, in centimetres; 0 for none
	peers   []*foretick.Peer
	playing bool
	first   int64 // the tick of the first frame, once that has run

	actors  []actor // by the file's id
	present int
	roles   []int // the file's id, by foretick.ID
}

type actor struct {
	id    foretick.ID // 0 while it is absent
	state *Mover
	frame int // the last that has it
}

func newStage(game *foretick.Game[noInput], file *motion.File, radius float64) *stage {
	srv := game.NewServer()
	srv.OnJoin(func(p *foretick.Peer) { p.SetBudget(0) })
	s := &stage{srv: srv, file: file, reach: int64(round(radius*100, 0)), actors: make([]actor, file.Entities)}
	srv.SetInterest(foretick.Interest{Radius: float64(s.reach)})
	srv.OnTick(func(t foretick.Tick) {
		if s.playing && s.first == 0 {
			s.first = t.Number
		}
		if frame := int(t.Number - s.first); s.playing && frame < len(file.Frames) {
			s.play(frame)
		}
	})
	return s
}

// begin starts the file in the next tick, with the given players in their seats.
func (s *stage) begin(seats []foretick.PeerID) {
	for _, id := range seats {
		s.peers = append(s.peers, s.srv.Peer(id))
	}
	s.playing = true
}

// warmUp returns how many ticks of the file are not timed.
func (s *stage) warmUp() int { return len(s.file.Frames) / 5 }

// perTick returns a time in µs for each timed tick.
func (s *stage) perTick(d time.Duration) float64 {
	return round(d.Seconds()*1e6/float64(len(s.file.Frames)-s.warmUp()), 1)
}

func moverOf(row motion.Row) Mover {
	return Mover{float64(row.X), float64(row.Y), float64(row.Z), float32(row.Yaw)}
}

func (s *stage) play(frame int) {
	rows := s.file.Frames[frame]
	for _, row := range rows {
		a := &s.actors[row.ID]
		if a.id == 0 {
			s.spawn(a, row.ID)
		}
		*a.state, a.frame = moverOf(row), frame
		if s.reach > 0 && row.ID < len(s.peers) {
			s.peers[row.ID].SetCenter(a.state.X, a.state.Y)
		}
	}
	if s.present == len(rows) {
		return
	}
	for _, row := range s.file.Frames[frame-1] {
		if a := &s.actors[row.ID]; a.frame != frame {
			s.srv.Despawn(a.id)
			a.id, s.present = 0, s.present-1
		}
	}
}

func (s *stage) spawn(a *actor, role int) {
	a.id = foretick.Spawn(s.srv, nil, Mover{})
	a.state, s.present = foretick.Get[Mover](s.srv, a.id), s.present+1
	for int(a.id) >= len(s.roles) {
		s.roles = append(s.roles, -1)
	}
	s.roles[a.id] = role
}
