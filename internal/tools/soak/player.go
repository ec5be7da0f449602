package soak

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
)

var errReset = errors.New("connection reset")

// A player is one member of the room, across all of its clients and connections.
type player struct {
	run      *run
	index    int
	budget   int
	longBody int     // bytes
	client   *client // the newest
	crashes  int
	reason   string // why it was made to leave, if it was

	conditions network.Conditions
	bestRTT    time.Duration
	outages    [2]time.Duration // when the outage ends, by direction
	conn       *cuttableConn    // the newest

	// On the server:
	peer               *foretick.Peer // nil until it has joined
	takenOver          bool           // by a new client, which drops the messages to the earlier one
	served             *client        // that the peer is connected to
	avatar             foretick.ID
	earlierInputs      int64 // from its earlier clients
	nextStep           int64
	ranFrame, ranPress uint32

	shown map[foretick.ID]bool // in the picture being compared
}

func (p *player) String() string { return fmt.Sprint("player ", p.index) }

func (r *run) join() *player {
	p := &player{run: r, index: len(r.players), budget: r.budget(r.scenario), shown: map[foretick.ID]bool{}}
	p.conditions = p.badLink()
	p.bestRTT = p.conditions.RTT
	// What piles up in an outage must fit through the healed link in good time.
	p.longBody = min(maxBody, 50*r.Config.SnapshotRate, cmp.Or(p.budget/20, maxBody))
	r.players = append(r.players, p)
	r.newClient(p)
	r.logf("%v joins with a budget of %d, on %+v", p, p.budget, p.conditions)
	return p
}

// badLink returns a random link. With no budget the server never backs off, so such
// a player's link has no cap in a game whose regions would overload it.
func (p *player) badLink() network.Conditions {
	link := p.run.badLink()
	if w := p.run.world; w != nil && w.Cell == "vault" && p.budget == 0 {
		link.BytesPerSecond = 0
	}
	return link
}

// present reports whether the server has the player.
func (p *player) present() bool { return p.peer != nil && p.peer.Err() == nil }

// loading reports whether the server waits for the player to load the level.
func (p *player) loading() bool { return p.present() && p.peer.Loading() }

// reconnect gives a client a new link. One that has crashed may still run a last frame, and gets none.
func (c *client) reconnect() transport.Conn {
	if c.gone {
		return &cuttableConn{cut: true}
	}
	p := c.player
	p.run.logf("%v reconnects", p)
	return p.attach(p.run.Connect(p.conditions))
}

func (p *player) setLink(conditions network.Conditions) {
	p.run.logf("%v is on %+v", p, conditions)
	p.conditions = conditions
	p.bestRTT = min(p.bestRTT, conditions.RTT)
	p.conn.link.Set(conditions)
}

// attach makes a link the player's newest, and returns the client's end of it.
func (p *player) attach(link *network.Link) transport.Conn {
	for _, way := range []network.Direction{network.Up, network.Down} {
		link.SetRule(way, func([]byte) (copies int, extra time.Duration) {
			if p.run.Now() < p.outages[way] {
				return 0, 0
			}
			return 1, 0
		})
	}
	p.conn = &cuttableConn{link: link}
	return p.conn
}

// A cuttableConn is the client's end of a link, which a fault can cut.
type cuttableConn struct {
	link *network.Link
	cut  bool
	err  error // what Receive returns once cut; nil for a silent cut
}

func (c *cuttableConn) Send(packet []byte) {
	if !c.cut {
		c.link.Client().Send(packet)
	}
}

func (c *cuttableConn) Receive() ([]byte, time.Duration, error) {
	if c.cut {
		return nil, 0, c.err
	}
	return c.link.Client().Receive()
}

func (c *cuttableConn) Close(reason string) {
	if !c.cut {
		c.link.Client().Close(reason)
	}
}
