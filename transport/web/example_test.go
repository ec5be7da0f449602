//go:build !js

package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

// For local play the zero Config is enough.
func Example() {
	listener, err := web.Listen(web.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	mux := http.NewServeMux()
	mux.Handle("/play", listener)
	site := httptest.NewServer(mux)
	defer site.Close()

	client, err := web.Dial(context.Background(), site.URL+"/play") // in a browser, just "/play"
	if err != nil {
		log.Panic(err)
	}
	defer client.Close("done")

	var players []transport.Conn
	for range time.Tick(time.Second / 30) {
		listener.Poll()
		for c := listener.Accept(); c != nil; c = listener.Accept() {
			players = append(players, c)
		}
		for _, player := range players {
			player.Send([]byte("snapshot"))
		}
		listener.Flush()

		if packet, _, _ := client.Receive(); packet != nil {
			fmt.Printf("%s over %s\n", packet, client.Transport())
			break
		}
	}
	// Output: snapshot over webtransport
}

// A public server gives its pages and WebTransport the same certificate.
func ExampleListen_ownCertificate() {
	mux := http.NewServeMux()
	site := httptest.NewTLSServer(mux) // stands for an http.Server with a TLSConfig
	defer site.Close()

	listener, err := web.Listen(web.Config{
		UDPAddr: "127.0.0.1:0", // in public, "[::]:443"
		TLS:     site.TLS,
	})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = listener.Close() }()
	mux.Handle("/play", listener)

	trust := web.WithTLS(site.Client().Transport.(*http.Transport).TLSClientConfig)
	client, err := web.Dial(context.Background(), site.URL+"/play", trust)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(client.Transport())
	// Output: webtransport
}

// Behind a proxy, clients are told the UDP address that reaches the server.
func ExampleListen_behindProxy() {
	listener, err := web.Listen(web.Config{
		UDPAddr:         "127.0.0.1:0", // in public, the port that 4433 is forwarded to
		WebTransportURL: "https://udp.game.example:4433",
		Origins:         []string{"https://game.example"},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = listener.Close() }()

	answer := httptest.NewRecorder()
	listener.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/play?origin=https://game.example", nil))
	fmt.Printf("%.57s", answer.Body)
	// Output:
	// foretick-web 1
	// webtransport https://udp.game.example:4433
}
