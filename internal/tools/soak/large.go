package soak

import (
	"hash/crc32"
	"math/rand/v2"
	"time"

	"github.com/foretick/foretick"
)

// A scroll is a singleton that is larger than a packet. One game in four has it.
type scroll struct {
	Text string `net:"maxlen=1600"`
	Sum  uint32 // of Text
}

func (r *run) hasScroll() bool { return r.seed%4 == 3 }

// changeScroll now and then rewrites a little or all of the scroll, until the faults end.
// It has its own source, so that the rest of a seed's game does not depend on it.
func (r *run) changeScroll() {
	d, text := random{rand.New(rand.NewPCG(r.seed, 2))}, make([]byte, 1600)
	r.Server.OnTick(func(foretick.Tick) {
		if r.healed || !d.every(time.Second, time.Second/time.Duration(r.Config.TickRate)) {
			return
		}
		for i := range pick(d, 1, 100, len(text)) {
			text[i] = byte(d.Uint32())
		}
		*foretick.Single[scroll](r.Server) = scroll{string(text), crc32.ChecksumIEEE(text)}
	})
}

// checkScroll checks that a player's scroll is whole and, with newest, that it is the server's.
func (r *run) checkScroll(p *player, c *foretick.Client[input], newest bool) {
	if !r.hasScroll() {
		return
	}
	got := foretick.SeenSingle[scroll](c.Raw())
	if got.Sum != crc32.ChecksumIEEE([]byte(got.Text)) {
		r.fail(converges, "%v has a scroll that the server never had", p)
	}
	for id, want := range foretick.All[scroll](r.Server) {
		if newest && p.peer.Knows(id) && got != *want { // The filter may hide it.
			r.fail(converges, "%v has an old scroll", p)
		}
	}
}
