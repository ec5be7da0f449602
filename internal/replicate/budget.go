package replicate

import (
	"time"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/transport"
)

// A budget limits the bandwidth of one client.
type budget struct {
	Congestion link.Congestion
	Budget     int // bytes per second; 0 or less turns off both the limit and congestion control

	store    *Store
	ackDelay time.Duration // about the longest that the client waits before it sends an ack
}

// measureRoundTrip takes a round-trip sample from the first ack of a snapshot.
func (b *budget) measureRoundTrip(sent, previous *sentSnapshot, arrived, held time.Duration) {
	b.ackDelay = max(b.ackDelay-b.ackDelay/32, min(held, command.MaxFrame))
	first := min(sent.bytes, transport.MaxPacket+link.PacketOverhead)
	sample := link.Sample{
		SentAt: sent.sentAt, RoundTrip: max(0, arrived-held-sent.sentAt), Bytes: first, Rest: sent.bytes - first, Total: sent.total,
	}
	if previous != nil && previous.parts == snapshot.AllParts {
		sample.Previous = previous.bytes
	}
	b.Congestion.Acked(sample)
}

// allowance returns the bits that the newest snapshot may take.
func (b *budget) allowance() int {
	const most = snapshot.MaxParts * maxBodyBits * 9 / 10
	// A client acknowledges once per tick, or once per frame if frames are longer.
	bytes := b.Congestion.Allowance(b.Budget, b.store.game.SnapshotTime(1), headerBytes, b.ackDelay)
	return min(most, 8*(bytes-(1+bytes/transport.MaxPacket)*headerBytes))
}

// floorBits returns the bits of a snapshot that interpolated entities get even if nothing else is left.
func (b *budget) floorBits() int {
	return int(8 * b.Congestion.Floor() * b.store.game.SnapshotTime(1).Seconds())
}
