//go:build !js

package host_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
)

func ExampleHost() {
	h, err := host.New(host.Config{
		NewRoom: func(*host.Room) *foretick.Server {
			srv := squares.NewRoom()
			srv.OnTick(func(t foretick.Tick) {
				if t.Time >= 5*time.Minute {
					srv.Close("time is up")
				}
			})
			return srv
		},
		RoomPlayers: 10,
		Drain:       5 * time.Minute,
	})
	if err != nil {
		log.Panic(err)
	}
	ctx, release := h.Signals(context.Background())
	defer release()
	site, err := h.Listen(host.SiteConfig{})
	if err != nil {
		log.Panic(err)
	}
	go func() {
		defer h.Stop()
		join(site.UDPAddress())
	}()
	if err := h.Run(ctx, site); err != nil {
		log.Panic(err)
	}
	fmt.Println("rooms opened:", h.Status().RoomsOpened)
	// Output:
	// playing: true
	// rooms opened: 1
}
