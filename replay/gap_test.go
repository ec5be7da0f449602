package replay_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/replay"
)

// leaveGap loses the packets of 130 ms, lets one through, and loses those of 300 ms more.
// If that one is partial, the server waits for longer than it would without it.
func leaveGap(m match[Input], link *network.Link) {
	start, passed := m.Now(), false
	link.SetRule(network.Up, func([]byte) (copies int, extra time.Duration) {
		if passed || m.Now() < start+130*ms {
			return 0, 0
		}
		passed = true
		return 1, 0
	})
	m.Run(430 * ms)
	link.SetRule(network.Up, nil)
}

func TestAWaitForMissingCommandsPlaysBackAndReruns(t *testing.T) {
	m := newMatch(t, yard, newYard, 1)
	p, watcher := m.enter(network.Conditions{RTT: 400 * ms}), m.enter(steady)
	pictures, watched := yardEntities.follow(p), yardEntities.follow(watcher)
	m.Run(4 * time.Second)
	leaveGap(m, p.Link)
	m.Run(4 * time.Second)
	if inputs := p.Peer().Stats().Inputs; inputs.Late == 0 || inputs.Expired > 0 {
		t.Fatalf("the server did not wait out the gap: %+v", inputs)
	}
	recording := m.finish()
	if err := recording.Resimulate(newYard); err != nil {
		t.Error(err)
	}
	yardEntities.compare(t, must(replay.Play(recording, yard, p.Client.ID())), (*pictures)[:len(*pictures)-40])
	yardEntities.compare(t, must(replay.Play(recording, yard, watcher.Client.ID())), (*watched)[:len(*watched)-40])

	withoutGaps := recording.Tampered(func(_ int, record *journal.Record) {
		if record.Type == journal.Gap {
			record.Type = 0 // A record of no type is dropped.
		}
	})
	if must(read(withoutGaps)).Resimulate(newYard) == nil {
		t.Error("the rerun does not depend on the Gap record")
	}
}
