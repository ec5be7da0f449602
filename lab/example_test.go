package lab_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/bots"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/udp"
)

func ExampleLab_Explain() {
	l := lab.New(squares.Game, squares.NewRoom, 1)
	l.Join(network.Conditions{RTT: 100 * time.Millisecond}, squares.Autopilot(0))
	var all lab.Explanations
	l.Explain(func(e lab.Explanation) { all = append(all, e) })
	l.Check(func(d *lab.Divergence) { log.Fatal(d) })
	l.Run(10 * time.Second)
	fmt.Println(all[0].Why())
	// Output: OnTick changed Player.X
}

// This loads a real server with bots, each behind a simulated Wi-Fi network.
func Example_loadTest() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	listener, err := udp.Listen("127.0.0.1:0", udp.Config{})
	if err != nil {
		log.Panic(err)
	}
	address := listener.Address()
	go func() { _ = host.Run(ctx, squares.NewRoom, listener) }()

	wifi, err := network.Load("wifi")
	if err != nil {
		log.Panic(err)
	}
	var seed atomic.Uint64
	start := time.Now()
	crowd := bots.Crowd[squares.Input]{
		Game: squares.Game, Players: 20,
		Pilot: func(seat int) lab.Pilot[squares.Input] { return squares.Autopilot(seat) },
		Dial: func(ctx context.Context) (transport.Conn, error) {
			conn, err := udp.Dial(ctx, address)
			if err != nil {
				return nil, err
			}
			return network.Over(conn, wifi, seed.Add(1), func() time.Duration { return time.Since(start) }), nil
		},
	}
	reports, err := crowd.Play(ctx, time.Second)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(reports), "bots played, and inputs add up:", reports[0].InputsAccounted)
	// Output: 20 bots played, and inputs add up: true
}
