package swarm_test

import (
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/swarm"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

// A filter is the game's own rule of interest: here, a shield also hides a hunter.
func Example_filter() {
	l := lab.New(swarm.Game, swarm.Population{}.NewRoom, 1)
	srv := l.Server
	srv.SetInterest(foretick.Interest{Filter: func(_ *foretick.Peer, id foretick.ID) foretick.Visibility {
		if h := foretick.Get[swarm.Hunter](srv, id); h != nil && h.Shield > 0 {
			return foretick.Hidden
		}
		return foretick.Visible
	}})
	watcher, other := l.Join(network.Conditions{}, nil), l.Join(network.Conditions{}, nil)
	for range 2 {
		l.Run(3 * time.Second)
		for id, h := range foretick.Owned[swarm.Hunter](other.Peer()) {
			_, seen := foretick.Find[swarm.Hunter](watcher.Client, id)
			fmt.Println("shielded:", h.Shield > 0, "seen:", seen)
		}
	}
	// Output:
	// shielded: true seen: false
	// shielded: false seen: true
}
