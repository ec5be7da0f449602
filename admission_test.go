package foretick_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

func TestANamedPlayerThatJoinsAgainTakesItsOwnPlace(t *testing.T) {
	game := foretick.NewGame[Input]("test", foretick.Config{})
	srv, log := game.NewServer(), []string{}
	srv.SetMaxPlayers(2)
	srv.OnJoin(func(p *foretick.Peer) { log = append(log, fmt.Sprint("+", p.Name(), p.ID())) })
	srv.OnLeave(func(p *foretick.Peer) { log = append(log, fmt.Sprint("-", p.Name(), p.ID())) })
	var clients []*foretick.Client[Input]
	for _, name := range []string{"ada", "", "ada", "", "bo"} {
		link := network.NewLink(steady, 1, srv.Now)
		srv.AcceptAs(link.Server(), name)
		c := game.NewClient(link.Client())
		if err := c.SetTicket(strings.Repeat("t", 1024)); err != nil { // which only a host reads
			t.Fatal(err)
		}
		for clients = append(clients, c); srv.Now() < time.Duration(len(clients))*time.Second; srv.Advance(tick) {
			for _, c := range clients {
				c.Frame(tick, Input{})
			}
		}
	}
	if want := []string{"+ada1", "+2", "-ada1", "+ada3"}; !slices.Equal(log, want) {
		t.Errorf("got %v, want %v", log, want)
	}
	for i, want := range []string{"joined again", "<nil>", "<nil>", "full", "full"} {
		if !strings.Contains(fmt.Sprint(clients[i].Err()), want) {
			t.Errorf("client %d has %v, want %s", i, clients[i].Err(), want)
		}
	}
	if clients[1].SetRoom("late") == nil || game.NewClient(nil).SetTicket(strings.Repeat("t", 1025)) == nil || game.NewClient(nil).SetRoom(strings.Repeat("r", 65)) == nil {
		t.Error("a room or a ticket was taken too late, or too long")
	}
}

func TestAPeersStatsCountLostSnapshots(t *testing.T) {
	r := newRoom(t)
	s := r.join(network.Conditions{RTT: 100 * ms, Loss: 0.2})
	r.Run(time.Minute)
	if server, client := s.Peer().Stats(), s.Client.Stats(); server.Snapshots < 1800 || client.SnapshotsLost < 300 || max(server.SnapshotsLost-client.SnapshotsLost, client.SnapshotsLost-server.SnapshotsLost) > 10 {
		t.Errorf("the server has %+v, and the client %+v", server, client)
	}
}
