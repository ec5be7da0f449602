//go:build !js

package host_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/udp"
	"github.com/foretick/foretick/transport/web"
)

// A server keeps its key, and so its address. A native client redials that address
// by itself if its connection breaks.
func ExampleListen() {
	secret, err := udp.GenerateKey().MarshalText() // once; store it like a password
	if err != nil {
		log.Panic(err)
	}

	var key udp.Key
	if err := key.UnmarshalText(secret); err != nil { // at each start
		log.Panic(err)
	}
	site, err := host.Listen(host.SiteConfig{
		Address:    "127.0.0.1:0",                      // in public, "0.0.0.0:8080"
		Web:        web.Config{UDPAddr: "127.0.0.1:0"}, // "0.0.0.0:4433"
		UDPAddress: "127.0.0.1:0",                      // "0.0.0.0:4000"
		UDP:        udp.Config{Key: key},
	})
	if err != nil {
		log.Panic(err)
	}
	address := site.UDPAddress() // in public, key.Address("game.example:4000")

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		join(address)
	}()
	if err := host.Run(ctx, squares.NewRoom, site); err != nil {
		log.Panic(err)
	}
	// Output: playing: true
}

func join(address string) {
	dial := func() transport.Conn {
		return transport.Dialing(func(ctx context.Context) (transport.Conn, error) { return udp.Dial(ctx, address) })
	}
	client := squares.Game.NewClient(dial())
	client.SetRedial(dial)
	defer client.Close()
	const frame = time.Second / 60
	for frames := time.Tick(frame); !client.Playing() && client.Err() == nil; <-frames {
		client.Frame(frame, squares.Input{})
	}
	fmt.Println("playing:", client.Playing())
}
