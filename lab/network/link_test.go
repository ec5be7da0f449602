package network_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/transport"
)

const ms = time.Millisecond

// A rig is a link in virtual time that carries numbered packets.
type rig struct {
	*network.Link
	now  time.Duration
	sent uint32
}

type delivery struct {
	number  uint32
	arrival time.Duration
}

func newRig(c network.Conditions, seed uint64) *rig {
	r := &rig{}
	r.Link = network.NewLink(c, seed, r.clock)
	return r
}

func (r *rig) clock() time.Duration { return r.now }

// sendAt sends one packet of the given size at each time.
func (r *rig) sendAt(from transport.Conn, size int, times ...time.Duration) {
	for _, r.now = range times {
		packet := make([]byte, size)
		binary.BigEndian.PutUint32(packet, r.sent)
		r.sent++
		from.Send(packet)
	}
}

func (r *rig) drain(to transport.Conn) (got []delivery) {
	for packet, age, _ := to.Receive(); packet != nil; packet, age, _ = to.Receive() {
		got = append(got, delivery{binary.BigEndian.Uint32(packet), r.now - age})
	}
	return got
}

// settle returns all that is still to arrive.
func (r *rig) settle(to transport.Conn) []delivery {
	r.now += 2 * time.Hour
	return r.drain(to)
}

// stream sends n packets, one a millisecond, and returns what arrives.
func (r *rig) stream(from, to transport.Conn, n int) (got []delivery) {
	for range n {
		r.sendAt(from, 4, r.now)
		r.now += ms
		got = append(got, r.drain(to)...)
	}
	return append(got, r.settle(to)...)
}

func (r *rig) up(n int) []delivery { return r.stream(r.Client(), r.Server(), n) }

func expect(t *testing.T, got []delivery, want ...delivery) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("delivered %v, want %v", got, want)
	}
}

func expectNear(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= want*share) {
		t.Errorf("%s is %g, want about %g", what, got, want)
	}
}

func inOrder(got []delivery) bool {
	return slices.IsSortedFunc(got, func(a, b delivery) int { return int(a.number) - int(b.number) })
}

func TestPacketTakesHalfTheRoundTrip(t *testing.T) {
	r := newRig(network.Conditions{RTT: 100 * ms}, 1)
	r.sendAt(r.Client(), 4, 0)
	r.sendAt(r.Server(), 4, 0)
	r.now = 50*ms - 1
	expect(t, r.drain(r.Server()))
	r.now = 50 * ms
	expect(t, r.drain(r.Server()), delivery{0, 50 * ms})
	expect(t, r.settle(r.Client()), delivery{1, 50 * ms})
}

func TestBytesAreCopiedAndLastUntilTheNextReceive(t *testing.T) {
	r := newRig(network.Conditions{}, 1)
	packet := []byte("first")
	r.Client().Send(packet)
	clear(packet)
	got, _, _ := r.Server().Receive()
	r.Client().Send([]byte("other"))
	if string(got) != "first" {
		t.Errorf("received %q", got)
	}
}

func TestJitterReordersOnlyIfAllowed(t *testing.T) {
	for _, reorder := range []bool{false, true} {
		got := newRig(network.Conditions{RTT: 20 * ms, Jitter: 30 * ms, Reorder: reorder}, 1).up(5000)
		if len(got) != 5000 || inOrder(got) == reorder {
			t.Errorf("Reorder %v: %d arrived, in order: %v", reorder, len(got), inOrder(got))
		}
		var sum, last time.Duration
		for _, d := range got {
			delay := d.arrival - time.Duration(d.number)*ms
			if delay < 10*ms || delay > 40*ms || d.arrival < last {
				t.Fatalf("%v took %v, and came after one at %v", d, delay, last)
			}
			sum, last = sum+delay, d.arrival
		}
		if reorder {
			expectNear(t, "the mean delay", float64(sum/5000), float64(25*ms), 0.02)
		}
	}
}

func TestLossAndItsRuns(t *testing.T) {
	const n = 200_000
	for _, tc := range []struct{ loss, burst, run float64 }{
		{0.1, 0, 1 / 0.9}, {0.5, 1, 2}, {0.1, 5, 5}, {0.9, 2, 9},
	} {
		r := newRig(network.Conditions{Loss: tc.loss, Burst: tc.burst}, 1)
		got, runs := r.up(n), 0.0
		for i := 1; i < len(got); i++ {
			if got[i].number != got[i-1].number+1 {
				runs++
			}
		}
		lost := n - len(got)
		expectNear(t, "loss", float64(lost)/n, tc.loss, 0.05)
		expectNear(t, "the mean run", float64(lost)/runs, tc.run, 0.05)
		if counts := r.Counts(network.Up); counts != (network.Counts{Packets: n, Bytes: 4 * n, Lost: lost}) {
			t.Errorf("%+v, with %d lost", counts, lost)
		}
	}
	expect(t, newRig(network.Conditions{Loss: 1, Burst: 3}, 1).up(100))
}

func TestDuplicates(t *testing.T) {
	got := newRig(network.Conditions{Duplicate: 0.25}, 1).up(20_000)
	expectNear(t, "the number doubled", float64(len(got)-20_000), 5000, 0.05)
}

var rough = network.Conditions{
	RTT: 80 * ms, Jitter: 20 * ms, Reorder: true, Loss: 0.1, Burst: 3, Duplicate: 0.1, BytesPerSecond: 1 << 20,
}

func TestSeedDecidesEverything(t *testing.T) {
	first, down := newRig(rough, 1).up(500), newRig(rough, 1)
	expect(t, newRig(rough, 1).up(500), first...)
	if slices.Equal(first, newRig(rough, 2).up(500)) || slices.Equal(first, down.stream(down.Server(), down.Client(), 500)) {
		t.Error("another seed or direction gave the same run")
	}
}

func TestCapQueuesThenDropsTheTail(t *testing.T) {
	r := newRig(network.Conditions{RTT: 20 * ms, BytesPerSecond: 1000}, 1)
	r.sendAt(r.Client(), 1000-network.PacketOverhead, 0, 0, 0, 0, 0, 1000*ms, 9000*ms)
	expect(t, r.settle(r.Server()),
		delivery{0, 1010 * ms}, delivery{1, 2010 * ms}, delivery{2, 3010 * ms}, delivery{5, 4010 * ms}, delivery{6, 10010 * ms})
}

func TestSetLeavesPacketsOnTheirWay(t *testing.T) {
	r := newRig(network.Conditions{RTT: 200 * ms}, 1)
	r.sendAt(r.Client(), 4, 0)
	r.Set(network.Conditions{RTT: 20 * ms})
	r.SetDirection(network.Down, network.Conditions{RTT: 60 * ms})
	r.sendAt(r.Client(), 4, 1*ms, 200*ms)
	r.sendAt(r.Server(), 4, 200*ms)
	expect(t, r.settle(r.Server()), delivery{0, 100 * ms}, delivery{1, 100 * ms}, delivery{2, 210 * ms})
	expect(t, r.settle(r.Client()), delivery{3, 230 * ms})
}

func TestRuleDropsDoublesAndDelays(t *testing.T) {
	r := newRig(network.Conditions{RTT: 20 * ms}, 1)
	r.SetRule(network.Up, func(packet []byte) (int, time.Duration) {
		n := packet[3]
		return []int{0, 1, 2, -1, 1}[n], []time.Duration{0, 50 * ms, 0, 0, -time.Hour}[n]
	})
	expect(t, r.up(5), delivery{2, 12 * ms}, delivery{2, 12 * ms}, delivery{4, 14 * ms}, delivery{1, 61 * ms})
	if lost := r.Counts(network.Up).Lost; lost != 2 {
		t.Errorf("%d lost, want 2", lost)
	}
}

func TestSizesAndQueueAreBounded(t *testing.T) {
	r := newRig(network.Conditions{}, 1)
	r.Client().Send(nil)
	r.sendAt(r.Client(), transport.MaxPacket+1, 0)
	r.sendAt(r.Client(), transport.MaxPacket, make([]time.Duration, network.MaxQueued+5)...)
	if got, lost := len(r.settle(r.Server())), r.Counts(network.Up).Lost; got != network.MaxQueued || lost != 7 {
		t.Errorf("%d arrived and %d were lost", got, lost)
	}
}

// expectEnd checks that conn has no packet, and the reason it was given, if any.
func expectEnd(t *testing.T, conn transport.Conn, reason string) {
	t.Helper()
	packet, _, err := conn.Receive()
	closed := &transport.ClosedError{}
	if packet != nil || err != nil && !errors.As(err, &closed) || closed.Reason != reason {
		t.Errorf("received %v, %v; want the reason %q", packet, err, reason)
	}
}

func TestCloseTakesTheOneWayDelay(t *testing.T) {
	r := newRig(network.Conditions{RTT: 100 * ms, Loss: 1}, 1)
	r.Server().Close(strings.Repeat("x", 1000))
	r.Server().Close("again")
	if _, _, err := r.Server().Receive(); !errors.Is(err, transport.ErrClosed) {
		t.Errorf("the closed end returned %v", err)
	}
	r.now = 49 * ms
	expectEnd(t, r.Client(), "")
	r.now = 50 * ms
	expectEnd(t, r.Client(), strings.Repeat("x", transport.MaxReason))
}

func TestCloseFollowsEarlierPackets(t *testing.T) {
	r := newRig(network.Conditions{}, 1)
	r.SetRule(network.Up, func([]byte) (int, time.Duration) { return 1, time.Second })
	r.sendAt(r.Client(), 4, 0)
	r.Client().Close("bye")
	r.sendAt(r.Client(), 4, 0)
	expectEnd(t, r.Server(), "")
	expect(t, r.settle(r.Server()), delivery{0, time.Second})
	expectEnd(t, r.Server(), "bye")
}

func TestBadConditionsAreNamed(t *testing.T) {
	for field, c := range map[string]network.Conditions{
		"RTT": {RTT: -1}, "Jitter": {Jitter: math.MaxInt64}, "Loss": {Loss: 5}, "Burst": {Burst: math.Inf(1)},
		"Duplicate": {Duplicate: math.NaN()}, "BytesPerSecond": {BytesPerSecond: -1}, "Trace": {Trace: &network.Trace{}},
	} {
		t.Run(field, func(t *testing.T) {
			defer func() {
				if err := c.Validate(); recover() == nil || err == nil || !strings.Contains(err.Error(), field) {
					t.Errorf("want a panic and an error that names the field; the error is %v", err)
				}
			}()
			newRig(c, 1)
		})
	}
}

func TestOverlayDelaysBothWays(t *testing.T) {
	r := newRig(network.Conditions{RTT: 20 * ms}, 1)
	over := network.Over(r.Client(), network.Conditions{RTT: 100 * ms}, 1, r.clock)
	r.sendAt(over, 4, 0)
	r.sendAt(r.Server(), 4, 0)
	r.now = 55 * ms
	expect(t, r.drain(over))
	r.Server().Close("bye")
	r.now = 70 * ms
	expect(t, r.drain(over), delivery{1, 60 * ms})
	expectEnd(t, over, "bye")
}

func TestOverlaySendsWhenDueAndOnClose(t *testing.T) {
	r := newRig(network.Conditions{}, 1)
	over := network.Over(r.Client(), network.Conditions{Loss: 1}, 1, r.clock)
	r.sendAt(over, 4, 0)
	over.Set(network.Conditions{RTT: 100 * ms})
	r.sendAt(over, 4, 0, 60*ms)
	r.now = 70 * ms
	over.Close("bye")
	expect(t, r.drain(r.Server()), delivery{1, 60 * ms}, delivery{2, 70 * ms})
	expectEnd(t, r.Server(), "bye")
	if _, _, err := over.Receive(); !errors.Is(err, transport.ErrClosed) {
		t.Errorf("the closed overlay returned %v", err)
	}
}

// exchange returns a function that passes a millisecond and one packet.
func (r *rig) exchange(from, to transport.Conn) func() {
	packet := make([]byte, 100)
	return func() {
		r.now += ms
		from.Send(packet)
		for p, _, _ := to.Receive(); p != nil; p, _, _ = to.Receive() {
			_ = p
		}
	}
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	r := newRig(rough, 1)
	step := r.exchange(network.Over(r.Client(), rough, 2, r.clock), r.Server())
	// AllocsPerRun's own first run grows the queues.
	if n := testing.AllocsPerRun(10, func() {
		for range 10_000 {
			step()
		}
	}); n != 0 {
		t.Errorf("%v allocations in 10,000 packets", n)
	}
}

func BenchmarkPacket(b *testing.B) {
	for name, c := range map[string]network.Conditions{"delay": {RTT: 100 * ms}, "rough": rough} {
		b.Run(name, func(b *testing.B) {
			r := newRig(c, 1)
			step := r.exchange(r.Client(), r.Server())
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
		})
	}
}
