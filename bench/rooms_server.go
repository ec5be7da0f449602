package bench

import (
	"context"
	"log/slog"
	"math"
	"os"
	"slices"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/transport"
)

// A roomLog is what one room did while it was measured.
type roomLog struct {
	start, end    time.Time
	before, after foretick.InputCounts
	late          []time.Duration // of each tick
}

// A roomsMeter is a [host.Observer] whose rooms each measure themselves.
type roomsMeter struct {
	*roomServer
	begun chan struct{} // by the first room
	logs  chan roomLog
}

func (s *roomServer) serveRooms(ctx context.Context, listener transport.Listener) error {
	m := roomsMeter{s, make(chan struct{}, s.Rooms), make(chan roomLog, s.Rooms)}
	game := s.field().game()
	h, err := host.New(host.Config{
		NewRoom:  func(*host.Room) *foretick.Server { return s.field().newRoom(game, s.Radius) },
		MaxRooms: s.Rooms, RoomPlayers: s.Clients, MaxPlayers: MaxRoomClients, Drain: -1, Observer: m,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	go m.report(h, residentBytes())
	return h.Run(ctx, listener)
}

func (m roomsMeter) Watch(_ *host.Room, srv *foretick.Server) func(took, late time.Duration) {
	var log roomLog
	return func(_, late time.Duration) {
		switch {
		case !m.started.Load() || !log.end.IsZero():
		case log.start.IsZero():
			log.start, log.before = time.Now(), sumInputs(srv)
			m.begun <- struct{}{}
		default:
			if log.late = append(log.late, late); time.Since(log.start) >= m.Duration {
				log.end, log.after = time.Now(), sumInputs(srv)
				m.logs <- log
			}
		}
	}
}

func sumInputs(srv *foretick.Server) (sum foretick.InputCounts) {
	for p := range srv.Peers() {
		inputs := p.Stats().Inputs
		sum.Applied, sum.Late, sum.Expired = sum.Applied+inputs.Applied, sum.Late+inputs.Late, sum.Expired+inputs.Expired
	}
	return sum
}

// report writes the result once every room has its log.
func (m roomsMeter) report(h *host.Host, idleBytes int) {
	<-m.begun
	start, before := readCPU(), h.Status()
	logs := make([]roomLog, m.Rooms)
	for i := range logs {
		logs[i] = <-m.logs
	}
	end, after, resident := readCPU(), h.Status(), residentBytes()
	cpu, rooms := end.msPerSecond(start), float64(after.Rooms)
	playerSeconds := float64(after.Players) * end.at.Sub(start.at).Seconds()
	result := RoomsResult{
		Rooms: after.Rooms, Players: after.Players,
		ServerCPU: round(cpu, 1), RoomCPU: round(cpu/rooms, 2), PlayersPerCore: round(float64(after.Players)*1000/max(cpu, 0.1), 0),
		ServerRSS: round(float64(resident)/(1<<20), 1), RoomRSS: round(float64(resident-idleBytes)/(1<<20)/rooms, 2),
		DownBytes: round(float64(after.BytesSent-before.BytesSent)/playerSeconds, 0),
		UpBytes:   round(float64(after.BytesReceived-before.BytesReceived)/playerSeconds, 0),
	}
	result.addTiming(logs)
	_ = m.out.Encode(result) // a driver that has gone also closes the input, which ends this process
}

func (r *RoomsResult) addTiming(logs []roomLog) {
	var lateness []time.Duration
	var inputs, late, expired int64
	r.TicksPerS = math.Inf(1)
	for _, log := range logs {
		r.TicksPerS = min(r.TicksPerS, round(float64(len(log.late))/log.end.Sub(log.start).Seconds(), 1))
		lateness = append(lateness, log.late...)
		inputs += log.after.Applied - log.before.Applied + log.after.Expired - log.before.Expired
		late, expired = late+log.after.Late-log.before.Late, expired+log.after.Expired-log.before.Expired
	}
	slices.Sort(lateness)
	percentile := func(p int) float64 { return round(lateness[(len(lateness)-1)*p/100].Seconds()*1000, 1) }
	r.LateP50, r.LateP99, r.LateMax = percentile(50), percentile(99), percentile(100)
	r.LateInputs, r.ExpiredInputs = round(float64(100*late)/float64(max(inputs, 1)), 2), round(float64(100*expired)/float64(max(inputs, 1)), 2)
}
