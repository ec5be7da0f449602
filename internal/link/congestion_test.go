package link_test

import (
	"testing"
	"time"

	"github.com/foretick/foretick/internal/link"
)

const interval, empty = time.Second / 30, 65

// A sender keeps the sample that each of its snapshots gives on a link with no queue.
type sender struct {
	link.Congestion
	budget  int
	samples []link.Sample
}

func (s *sender) allowance() int { return s.Allowance(s.budget, interval, empty, 0) }

func (s *sender) send(bytes int, limited bool) link.Sample {
	s.Sent(bytes, limited)
	sample := link.Sample{SentAt: time.Duration(len(s.samples)) * interval, RoundTrip: 30 * time.Millisecond, Bytes: bytes, Total: s.Total()}
	s.samples = append(s.samples, sample)
	return sample
}

func TestALongOverdraftIsSoonForgiven(t *testing.T) {
	s := sender{budget: 6000}
	for range 300 {
		s.allowance()
		s.Acked(s.send(2*s.budget/30, true))
	}
	var starved time.Duration
	for ; s.allowance() == 0; starved += interval {
		s.Acked(s.send(empty, true))
	}
	if starved == 0 || starved > 400*time.Millisecond {
		t.Errorf("nothing was allowed for %v, want a little, and up to 400ms", starved)
	}
}

func TestLimitedFollowsABurstAndNotOneSnapshot(t *testing.T) {
	s := sender{budget: 3000}
	send := func(snapshots int, limited bool) {
		for range snapshots {
			s.Acked(s.send(s.allowance(), limited))
		}
	}
	for _, step := range []struct {
		snapshots     int
		limited, want bool
	}{{1, true, false}, {15, true, true}, {5, false, true}, {75, false, false}, {3, true, true}, {15, false, true}, {15, false, false}} {
		send(step.snapshots, step.limited)
		if s.Limited() != step.want || s.Rate() != 3000 {
			t.Errorf("%+v: Limited is %v at %v bytes per second", step, s.Limited(), s.Rate())
		}
	}
}

func TestALateAckReleasesLittleIntoTheQueue(t *testing.T) {
	s := sender{budget: 128_000}
	for range 90 {
		s.Acked(s.send(s.allowance(), true))
	}
	if s.Rate() != 128_000 {
		t.Fatalf("the rate is %v before the link slows down, want the budget", s.Rate())
	}
	for range 15 {
		s.send(s.allowance(), true)
	}
	late := s.samples[91]
	late.RoundTrip = 14 * interval
	s.Acked(late)
	if bytes := s.allowance(); bytes > 1200 {
		t.Errorf("%d bytes are allowed after an ack that took %v, want a packet at most", bytes, late.RoundTrip)
	}
}

func TestALostFirstSnapshotDoesNotMakeAThinLinkLookFast(t *testing.T) {
	s := sender{budget: 128_000}
	s.send(s.allowance(), true)
	full := s.send(s.allowance(), true)
	behind := s.send(s.allowance(), true)
	full.RoundTrip, behind.RoundTrip, behind.Previous = 400*time.Millisecond, 390*time.Millisecond, full.Bytes
	s.Acked(full)
	s.Acked(behind)
	s.allowance()
	if s.Rate() > 5000 {
		t.Errorf("the rate rose to %v, although no round trip of the empty link is known", s.Rate())
	}
}

func TestTheRateIsRestoredIfADelayWasThePathsOwn(t *testing.T) {
	s := sender{budget: 32_000}
	for range 90 {
		s.Acked(s.send(s.allowance(), true))
	}
	// The game is quiet, so what is delivered says nothing about the link.
	for range 90 {
		s.allowance()
		sample := s.send(2*empty, false)
		sample.RoundTrip = 250 * time.Millisecond
		s.Acked(sample)
	}
	if s.Rate() != 32_000 {
		t.Errorf("the rate is %v on the longer path, want the budget", s.Rate())
	}
}

// A client can stay in slow start by reporting a delay just short of a queue. The snapshots
// that it does not acknowledge then look lost, and may be sent again at once.
func TestSlowStartKeepsToTheBudgetWhateverIsAcknowledged(t *testing.T) {
	const seconds = 20
	for _, budget := range []int{6000, 8000, 128_000} {
		for _, ackEvery := range []int{2, 3} {
			for extra := 45 * time.Millisecond; extra <= 55*time.Millisecond; extra += time.Millisecond {
				s, roundTrip := sender{budget: budget}, 200*time.Millisecond
				for n := range seconds * 30 {
					s.send(max(s.allowance(), empty), true)
					if n > ackEvery && s.Rate() > float64(budget)/2 {
						roundTrip = 200*time.Millisecond + extra
					}
					if n%ackEvery == 0 {
						s.samples[n].RoundTrip = roundTrip
						s.Acked(s.samples[n])
					}
				}
				if rate := int(s.Total()) / seconds; rate > budget*101/100 {
					t.Errorf("one ack in %d, %v late: %d bytes per second on a budget of %d", ackEvery, extra, rate, budget)
				}
			}
		}
	}
}
