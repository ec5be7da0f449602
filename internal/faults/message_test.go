package faults

import (
	"errors"
	"strings"
	"testing"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

// A flood is 10,000 notes of 1 kB, sent at once after one that is too long.
type flood struct {
	t                  *testing.T
	accepted, received int
}

func floodNote(i int) note {
	return note{foretick.ID(i), strings.Repeat(string(rune('a'+i%26)), 1000)}
}

func (f *flood) send(to foretick.Sender) {
	if err := foretick.Send(to, note{Text: strings.Repeat("x", 1025)}); err == nil || !strings.Contains(err.Error(), "note.Text") {
		f.t.Errorf("a note over the limit gave %v", err)
	}
	for range 10_000 {
		if err := foretick.Send(to, floodNote(f.accepted)); err == nil {
			f.accepted++
		} else if !errors.Is(err, foretick.ErrBacklog) {
			f.t.Fatal(err)
		}
	}
}

func (f *flood) receive(n note) {
	if n != floodNote(f.received) || f.received == f.accepted {
		f.t.Fatalf("got note %d after %d of %d", n.About, f.received, f.accepted)
	}
	f.received++
}

// floodBothWays starts a flood each way, and returns whether both have arrived.
func floodBothWays(t *testing.T, srv *foretick.Server, c *foretick.Client[input]) (done func() bool) {
	up, down := &flood{t: t}, &flood{t: t}
	foretick.Receive(srv, func(_ *foretick.Peer, n note) { up.receive(n) })
	foretick.OnMessage(c, down.receive)
	up.send(c)
	down.send(srv.Peer(c.ID()))
	if up.accepted < 200 || down.accepted < 200 {
		t.Fatalf("only %d and %d notes were accepted", up.accepted, down.accepted)
	}
	return func() bool { return up.received == up.accepted && down.received == down.accepted }
}

func TestFloodOfMessagesArrivesInOrderOrIsRefused(t *testing.T) {
	links := map[string]network.Conditions{
		"clean": usual().link,
		"bad":   {RTT: 100 * ms, Jitter: 30 * ms, Reorder: true, Loss: 0.05, Duplicate: 0.05},
	}
	for name, link := range links {
		t.Run(name, func(t *testing.T) {
			vary(t, func(t *testing.T, s setup) {
				s.link = link
				r := settled(t, s)
				r.in.Move = 1
				for range 2 {
					r.until(60*second, "the notes", floodBothWays(t, r.Server, r.Client))
					r.Run(second)
				}
				if counts := r.inputs(); counts.Expired != 0 || r.Client.Stats().Corrections != 0 {
					t.Errorf("the floods cost %d corrections; inputs: %+v", r.Client.Stats().Corrections, counts)
				}
			})
		})
	}
}
