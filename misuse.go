package foretick

import (
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/server"
)

// This file catches calls from the wrong side, which would otherwise show only as
// corrections or as a lost entity.

// outsideStep returns the server's core, unless a step is calling.
func (srv *Server) outsideStep(call, instead string) *server.Room {
	if srv.core.Stepping() {
		panic("foretick: " + call + " was called from a step, which clients run too, with no server; " + instead)
	}
	return srv.core
}

const (
	insteadJudge = "emit an event, and make the call in its Judge"
	insteadLook  = "use Owned, Present, Edit or Seen with the Step"
)

// outsideStep returns the client's core, unless a step is calling.
func (c *Client[I]) outsideStep() *client.Client {
	if c.core.Prediction.Running() {
		panic("foretick: a Client was used in a step, which the server runs too, with no client; pass the Step to Seen or Find, and use Emit in place of Send")
	}
	return c.core
}

// member returns the core of a player of this room, or nil for nil.
func (srv *Server) member(p *Peer) *server.Player {
	if p == nil {
		return nil
	}
	if p.core.Room != srv.core {
		panic("foretick: this Peer is a player of another room; use the Server that it joined")
	}
	return p.core
}

// enter marks the start of Advance or Frame, which do not nest.
func enter(running *bool, call string) {
	if *running {
		panic("foretick: " + call + " was called from inside one of its own callbacks, or from two goroutines; call it from one loop alone")
	}
	*running = true
}
