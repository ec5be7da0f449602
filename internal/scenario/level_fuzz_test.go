package scenario

import (
	"bytes"
	"testing"
	"time"

	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
)

// A corrupter changes the packets that it sends. Its script has three bytes for each
// change: the packets to leave alone first, the byte, and the bits to flip.
type corrupter struct {
	transport.Conn
	script []byte
}

func (c *corrupter) Send(packet []byte) {
	packet = bytes.Clone(packet)
	for ; len(c.script) >= 3 && c.script[0] == 0; c.script = c.script[3:] {
		packet[int(c.script[1])%len(packet)] ^= c.script[2]
	}
	if len(c.script) >= 3 {
		c.script[0]--
	}
	c.Conn.Send(packet)
}

func FuzzALoadWithCorruptPackets(f *testing.F) {
	f.Add([]byte{}, []byte{})
	for i := range byte(12) {
		f.Add([]byte{i, 9 + i%4, 1 << (i % 8)}, []byte{})
		f.Add([]byte{}, []byte{i, 13 + 4*i, 1 << (i % 8)})
	}
	f.Fuzz(func(t *testing.T, up, down []byte) {
		r := newTower(t, newFloor(1, 3000))
		honest, p := r.climber(plainLink), r.connect(plainLink)
		link := network.NewLink(network.Conditions{RTT: 40 * ms}, 1, r.Now)
		p.Client = r.game.NewClient(&corrupter{link.Client(), bytes.Clone(up)})
		r.Server.Accept(&corrupter{link.Server(), bytes.Clone(down)})
		before := allocated()
		r.Run(time.Second)
		r.set(newFloor(2, 3000))
		r.awaitFloor(honest, 2*time.Second)
		between(t, "bytes allocated", int64(allocated()-before), 0, 128<<20)
	})
}
