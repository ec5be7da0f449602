package bench

import (
	"hash/crc32"
	"time"

	"github.com/foretick/foretick/transport"
)

// A tape holds all that a server or a client received, in the order in which it
// asked, and a checksum of all that it sent. Played to a second one, it lets that be
// timed as it is deployed: with nobody else's memory passing through its caches.
type tape struct {
	bytes   []byte
	answers []answer
	sent    uint32
}

type answer struct {
	size int // 0: nothing waited
	age  time.Duration
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A recorder is a connection that writes to a tape.
type recorder struct {
	transport.Conn
	tape *tape
}

func (r recorder) Send(packet []byte) {
	r.tape.Send(packet)
	r.Conn.Send(packet)
}

func (r recorder) Receive() ([]byte, time.Duration, error) {
	packet, age, err := r.Conn.Receive()
	r.tape.bytes, r.tape.answers = append(r.tape.bytes, packet...), append(r.tape.answers, answer{len(packet), age})
	return packet, age, err
}

// The methods below make a tape every connection of the second one.

func (t *tape) Send(packet []byte) { t.sent = crc32.Update(t.sent, castagnoli, packet) }

func (t *tape) Receive() (packet []byte, age time.Duration, err error) {
	if len(t.answers) == 0 {
		return nil, 0, transport.ErrClosed
	}
	next := t.answers[0]
	if next.size > 0 {
		packet = t.bytes[:next.size]
	}
	t.bytes, t.answers = t.bytes[next.size:], t.answers[1:]
	return packet, next.age, nil
}

func (*tape) Close(string) {}
