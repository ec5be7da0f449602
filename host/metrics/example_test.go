package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/host/metrics"
	"github.com/foretick/foretick/transport/udp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/testutil"
)

func Example() {
	newRoom := func(*host.Room) *foretick.Server { return squares.NewRoom() }
	listener, err := udp.Listen("", udp.Config{})
	if err != nil {
		log.Panic(err)
	}
	ctx, drain := context.WithCancel(context.Background())
	drain() // with no match to wait for, Run returns at once

	m := metrics.New()
	h, err := host.New(host.Config{NewRoom: newRoom, Observer: m})
	if err != nil {
		log.Panic(err)
	}
	endpoint, err := m.Listen("127.0.0.1:0", h) // for other machines to scrape, "0.0.0.0:9464"
	if err != nil {
		log.Panic(err)
	}
	err = errors.Join(h.Run(ctx, listener), endpoint.Close())

	fmt.Println(err)
	// Output: <nil>
}

func ExampleMetrics_Registry() {
	m := metrics.New()
	goals := promauto.With(m.Registry()).NewCounter(prometheus.CounterOpts{Name: "pitch_goals_total", Help: "Goals scored."})
	goals.Inc() // from any room

	fmt.Println(testutil.GatherAndCount(m.Registry(), "pitch_goals_total"))
	// Output: 1 <nil>
}
