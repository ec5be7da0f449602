package replicate

import (
	"time"

	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// maxUnsettled is how long acks may be missing before states are sent without delta
// compression. The client keeps its baselines for longer than this.
const maxUnsettled = 2 * time.Second

// A change that may be an entity's last is repeated in every snapshot until it is
// acknowledged. A link that has lost nothing for leanAfter gets lean snapshots,
// which skip the first repeats, since the entity has usually moved again by then.
const (
	leanAfter      = 30 * time.Second
	firstLeanAfter = time.Second
)

// leanSpan returns how many earlier snapshots one relies on. A lean snapshot repeats
// no change of a wide entity that may be on its way, since that is seldom followed by another.
func leanSpan(game *rules.Game, lean bool, settledAge uint8) int64 {
	switch {
	case !lean:
		return 0
	case game.Wide:
		return max(snapshot.LeanSpan, int64(settledAge))
	}
	return snapshot.LeanSpan
}

// acks tracks which snapshots one client has received, and so which may be baselines.
type acks struct {
	store     *Store
	tables    *tables
	sent      []sentSnapshot // a ring, by snapshot number
	codes     clientCodes
	uncertain uncertainty
	wholeRun  link.WholeRun
	leanFrom  int64 // the first snapshot that may be lean
	acked     int64 // the newest snapshot that the client has any part of
	settled   int64 // both sides know what arrived up to here
	// If acks never came, the two sides may disagree on baselines, so both drop all
	// those up to forget. Packets announce this until the client acknowledges a
	// snapshot from announceFrom on, which then becomes 0.
	forget, announceFrom int64
}

func newAcks(s *Store, ts *tables, first int64) acks {
	a := acks{
		store: s, tables: ts, sent: make([]sentSnapshot, s.game.History),
		codes: clientCodes{layouts: make([]clientCode, len(s.game.Codes))},
		acked: first - 1, settled: first - 1, leanFrom: first + s.game.Snapshots(firstLeanAfter),
	}
	for i := range a.sent {
		sent := &a.sent[i]
		sent.own, sent.others = sent.runs[:0:1], sent.runs[1:1]
	}
	return a
}

// sentSlot returns the place of snapshot n in the ring.
func (a *acks) sentSlot(n int64) *sentSnapshot { return &a.sent[n%a.store.game.History] }

// findSent returns nil for a snapshot that was not sent, or is too old.
func (a *acks) findSent(n int64) *sentSnapshot {
	if n > max(0, a.store.now-a.store.game.History) {
		if sent := a.sentSlot(n); sent.number == n {
			return sent
		}
	}
	return nil
}

// Acked returns the newest snapshot that the client has acknowledged.
func (a *acks) Acked() int64 { return a.acked }

// addAcks processes the acks of one packet, and counts the final ones in stats.
func (a *acks) addAcks(ack *link.Ack, stats *Stats) {
	a.acked = max(a.acked, ack.Newest)
	a.giveUp(ack.First() - 1)
	for n := a.settled + 1; n <= ack.Newest; n++ {
		parts := ack.Parts[n-ack.First()]
		final := n < ack.Newest || parts == snapshot.AllParts
		if sent := a.findSent(n); sent != nil {
			sent.parts = parts
			sent.quiet = a.wholeRun.Quiet
			a.tables.own.acknowledge(sent.own, n, parts, final)
			a.tables.others.acknowledge(sent.others, n, parts, final)
			a.uncertain.resolve(&a.tables.others, sent)
		}
		if final {
			a.settle(n, parts)
			stats.Reported++
			stats.Lost += int64(flag(parts == 0))
		}
	}
}

// settle processes the final ack of snapshot n.
func (a *acks) settle(n int64, parts uint32) {
	a.settled = n
	if sent := a.findSent(n); sent != nil && parts == snapshot.AllParts {
		sent.whole = a.wholeRun.Add(n, int64(sent.leanSpan), sent.paced) && !sent.limited
		a.uncertain.resolveQuiet(a.wholeRun.Quiet, a.forget)
	} else if sent != nil {
		a.leanFrom = n + a.store.game.Snapshots(leanAfter)
	}
	if parts != 0 && n >= a.announceFrom {
		a.announceFrom = 0
	}
	a.codes.settle(n, parts&1 != 0)
}

// expireAcks handles the snapshots whose acks have not come in time.
func (a *acks) expireAcks() {
	a.markOverdue(a.store.now - a.store.maxAckAge())
	a.giveUp(a.store.now - a.store.game.History)
}

// markOverdue marks as uncertain what the unacknowledged snapshots up to last carried.
func (a *acks) markOverdue(last int64) {
	for n := max(a.settled, a.uncertain.overdue, a.store.now-a.store.game.History) + 1; n <= last; n++ {
		a.uncertain.overdue = n
		if sent := a.findSent(n); sent != nil {
			a.uncertain.add(&a.tables.others, sent.others)
		}
	}
}

// giveUp stops waiting for the acks up to snapshot n.
func (a *acks) giveUp(n int64) {
	if n <= a.settled {
		return
	}
	a.markOverdue(n)
	a.uncertain.quietFrom = n + a.store.maxAckAge()
	a.settled, a.forget = n, n
	a.announceFrom = a.store.now + 1
	a.codes.forget(n)
}

// floor returns the snapshot that baselines and codes must be newer than.
func (a *acks) floor() int64 {
	if a.SettledAge() == snapshot.Unknown {
		return a.store.now
	}
	return a.forget
}

// encode returns a replica's newest state, coded for this client, and the code that it took.
func (a *acks) encode(r *replica, floor int64) (coded, *delta.Code) {
	s, h := a.store, r.history
	code := a.codes.layouts[h.layout].codeFor(s.game.Codes[h.layout], floor)
	return s.coders.encode(h, s.now, r.acked, r.baselinesAfter(floor), code), code.Code
}

// SettledAge returns snapshot.Header.SettledAge for the newest snapshot.
func (a *acks) SettledAge() uint8 {
	if age := a.store.now - a.settled; age <= a.store.game.Snapshots(maxUnsettled) {
		return uint8(min(age, snapshot.Unknown))
	}
	return snapshot.Unknown
}

// Lean returns snapshot.Header.Lean for the newest snapshot.
func (a *acks) Lean() bool { return a.store.now >= a.leanFrom && a.SettledAge() != snapshot.Unknown }

// TrustedParts returns the parts of its snapshot that a view may name: those that the
// client has acknowledged, or none if the server cannot tell what the view drew.
func (a *acks) TrustedParts(at *view.View) uint32 {
	sent := a.findSent(at.Snapshot)
	if sent == nil || a.uncertain.affects(a.store.game.Rates, at) {
		return 0
	}
	return sent.parts
}
