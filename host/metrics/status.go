package metrics

import (
	"github.com/foretick/foretick/host"
	"github.com/prometheus/client_golang/prometheus"
)

// A statusCollector reports what the host counts itself, read once for each scrape.
type statusCollector struct{ host *host.Host }

func (c statusCollector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

func (c statusCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	counter := func(name, help string, value int64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.CounterValue, float64(value))
	}
	s, draining := c.host.Status(), 0
	if s.Draining {
		draining = 1
	}
	gauge("foretick_draining", "1 once the host is on its way to stopping, else 0.", draining)
	gauge("foretick_rooms", "Open rooms.", s.Rooms)
	gauge("foretick_max_rooms", "The limit on rooms.", s.MaxRooms)
	gauge("foretick_players", "Players, without a game's own bots.", s.Players)
	gauge("foretick_max_players", "The limit on players.", s.MaxPlayers)
	counter("foretick_rooms_opened_total", "Rooms opened.", s.RoomsOpened)
	counter("foretick_rooms_crashed_total", "Rooms ended by a panic.", s.RoomsCrashed)
	counter("foretick_rooms_hung_total", "Rooms given up because they stopped ticking.", s.RoomsHung)
	counter("foretick_recordings_failed_total", "Recordings that could not be started or finished.", s.RecordingsFailed)
	counter("foretick_sent_bytes_total", "Bytes that rooms have sent, without a transport's framing.", s.BytesSent)
	counter("foretick_received_bytes_total", "Bytes that rooms have read, without a transport's framing.", s.BytesReceived)
	counter("foretick_sent_packets_total", "Packets that rooms have sent.", s.PacketsSent)
	counter("foretick_received_packets_total", "Packets that rooms have read.", s.PacketsReceived)

	refusals := prometheus.NewDesc("foretick_refusals_total", "Clients turned away.", []string{"cause"}, nil)
	for cause, n := range s.Refusals {
		out <- prometheus.MustNewConstMetric(refusals, prometheus.CounterValue, float64(n), cause)
	}
}
