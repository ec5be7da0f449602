package host

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

// healthyFor is how long after a turn the host's loop counts as turning.
const healthyFor = 5 * time.Second

// A Status is a [Host]'s state at one moment.
type Status struct {
	Healthy  bool // Run's loop is turning, whatever the rooms do
	Ready    bool // it is healthy and not draining
	Draining bool

	Rooms, MaxRooms     int
	Players, MaxPlayers int      // without bots, and with those that may yet resume
	RoomNames           []string // of the open rooms that have one, sorted

	// The rest are totals since the start.
	RoomsOpened, RoomsCrashed, RoomsHung int64
	RecordingsFailed                     int64
	Refusals                             map[string]int64 // by cause, each of which is always listed
	// The game's packets, without a transport's framing.
	BytesSent, BytesReceived, PacketsSent, PacketsReceived int64
}

// Status waits for no room.
func (h *Host) Status() Status {
	t := &h.totals
	s := Status{
		Healthy: time.Since(h.epoch) < time.Duration(h.turning.Load()), Draining: h.winding(),
		MaxRooms: h.cfg.MaxRooms, MaxPlayers: h.cfg.MaxPlayers,
		RoomsOpened: t.opened.Load(), RoomsCrashed: t.crashed.Load(), RoomsHung: t.hung.Load(),
		RecordingsFailed: t.recordingsFailed.Load(),
		BytesSent:        t.sent.bytes.Load(), PacketsSent: t.sent.packets.Load(),
		BytesReceived: t.received.bytes.Load(), PacketsReceived: t.received.packets.Load(),
	}
	s.Ready = s.Healthy && !s.Draining
	h.mu.Lock()
	defer h.mu.Unlock()
	s.Rooms, s.RoomNames, s.Refusals = len(h.rooms), slices.Sorted(maps.Keys(h.byName)), maps.Clone(h.refused)
	for _, r := range h.rooms {
		s.Players += int(r.players.Load())
	}
	return s
}

type totals struct {
	opened, crashed, hung, recordingsFailed atomic.Int64
	sent, received                          totalTraffic
}

// traffic is one room's, in one direction, since its last tick.
type traffic struct{ packets, bytes int64 }

func (t *traffic) add(packet []byte) { t.packets, t.bytes = t.packets+1, t.bytes+int64(len(packet)) }

type totalTraffic struct{ packets, bytes atomic.Int64 }

func (total *totalTraffic) take(t *traffic) {
	total.packets.Add(t.packets)
	total.bytes.Add(t.bytes)
	*t = traffic{}
}
