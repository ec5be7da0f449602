// Command tiny is a whole game. Run it to serve, and again with the address to play.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/transport/udp"
)

type input struct{ Right bool }
type player struct{ X float32 }

// move runs on the server and, ahead of it, on the player's own client.
func move(p *player, in input, s *foretick.Step) {
	if in.Right {
		p.X += 10 * s.Dt
	}
}

var game = foretick.NewGame[input]("tiny", foretick.Config{}, foretick.Predicted(move))

func newRoom() *foretick.Server {
	srv := game.NewServer()
	srv.OnJoin(func(p *foretick.Peer) { foretick.Spawn(srv, p, player{}) })
	return srv
}

func main() {
	if len(os.Args) == 1 {
		listener, err := udp.Listen("127.0.0.1:0", udp.Config{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(listener.Address())
		log.Fatal(host.Run(context.Background(), newRoom, listener))
	}
	conn, err := udp.Dial(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	client := game.NewClient(conn)
	for last := time.Now(); client.Err() == nil; time.Sleep(time.Second / 60) {
		dt := time.Since(last)
		last = last.Add(dt)
		client.Frame(dt, input{Right: last.Second()%2 == 0}) // in place of a keyboard
		fmt.Print("\r\033[K")
		for id, p := range foretick.Seen[player](client) { // own: predicted; others: interpolated
			fmt.Printf("player %d at %.1f   ", id, p.X)
		}
	}
	log.Fatal(client.Err())
}
