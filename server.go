package foretick

import (
	"iter"
	"time"

	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/server"
)

type serverHandle = inspect.Handle[server.Room]

// A Server is one room of a game. Its callbacks all run inside Advance, in the
// order in which they were added.
type Server struct {
	serverHandle
	core      *server.Room
	advancing bool
	cellWords []int64
}

// A Tick is one update of the server.
type Tick struct {
	Number int64         // from 1
	Time   time.Duration // on the server's clock, at which the tick ends
	Dt     float32       // its length, in seconds
}

// NewServer returns a room with no players.
func (g *Game[I]) NewServer() *Server {
	room := server.NewRoom(g.rules)
	room.On.NewPlayer = func(p *server.Player) {
		p.Handle, p.Steps.Handle = &Peer{p}, newStep(&p.Steps.Timeline, &p.Steps.Player, p.Steps.Shared)
	}
	if shared := room.Shared; shared != nil {
		shared.Handle = newStep(&shared.Timeline, nil, &shared.Shared)
	}
	return &Server{serverHandle: inspect.NewHandle(room), core: room}
}

// Advance moves the server's clock, reads the packets that wait, and runs the
// ticks that are due. Of a longer dt, only the last 10 s of ticks are run.
func (srv *Server) Advance(dt time.Duration) {
	enter(&srv.advancing, "Advance")
	defer func() { srv.advancing = false }()
	srv.core.Advance(dt)
}

// Now returns the server's clock: the sum of all that Advance was given.
func (srv *Server) Now() time.Duration { return srv.core.Now }

// UntilTick returns the time left until the next tick is due.
func (srv *Server) UntilTick() time.Duration { return srv.core.UntilTick() }

// TickRate returns the room's ticks per second.
func (srv *Server) TickRate() int { return int(srv.core.Game.TickRate) }

// SetTimeout replaces [Config.Timeout]. With 0, no connection times out.
func (srv *Server) SetTimeout(timeout time.Duration) { srv.core.Network.Timeout = timeout }

// SetMaxPlayers sets how many players the room takes, bots included, before it
// refuses clients as full. The default is 10,000.
func (srv *Server) SetMaxPlayers(n int) { srv.core.MaxPlayers = n }

// FreePlaces returns how many more players the room takes: see [Server.SetMaxPlayers].
func (srv *Server) FreePlaces() int { return srv.core.MaxPlayers - len(srv.core.Players) }

// Close ends the match: it is [Peer.Kick] for every player, and refuses new ones. The
// players leave in the next Advance, and no tick runs after that one. In a loop of your
// own, go on calling Advance while [Server.Closing] is true.
func (srv *Server) Close(reason string) { srv.core.Close(reason) }

// Err returns the reason given to [Server.Close], or nil while the room is open.
func (srv *Server) Err() error { return srv.core.Err }

// Closing reports whether a connection is still delivering to a player that has left.
// That ends after 5 s with no progress, and after 30 s in any case.
func (srv *Server) Closing() bool { return srv.core.Network.Closing.Active() }

// OnJoin adds a callback for each player that joins.
func (srv *Server) OnJoin(f func(*Peer)) {
	srv.core.On.Join = append(srv.core.On.Join, func(p *server.Player) { f(peerOf(p)) })
}

// OnLeave adds a callback for each player that leaves; [Peer.Err] says why.
// What the player still owns afterwards is despawned.
func (srv *Server) OnLeave(f func(*Peer)) {
	srv.core.On.Leave = append(srv.core.On.Leave, func(p *server.Player) { f(peerOf(p)) })
}

// OnTick adds a callback for each tick. It runs after the players' steps and
// before the snapshot, and holds the rules that only the server knows.
func (srv *Server) OnTick(f func(Tick)) {
	game := srv.core.Game
	srv.core.On.Tick = append(srv.core.On.Tick, func(n int64) { f(Tick{n, game.TickTime(n), 1 / float32(game.TickRate)}) })
}

// Peers yields the players, in the order in which they joined.
func (srv *Server) Peers() iter.Seq[*Peer] {
	return func(yield func(*Peer) bool) {
		for _, p := range srv.core.Players {
			if !yield(peerOf(p)) {
				return
			}
		}
	}
}

// Peer returns the player with an id, or nil.
func (srv *Server) Peer(id PeerID) *Peer { return peerOf(srv.core.Player(uint32(id))) }
