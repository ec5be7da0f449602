package transport_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/foretick/foretick/transport"
)

func receiveAll(c transport.Conn) (packets []string, err error) {
	for {
		packet, _, err := c.Receive()
		if packet == nil {
			return packets, err
		}
		packets = append(packets, string(packet))
	}
}

func TestPairKeepsAPacketUntilTheNextReceive(t *testing.T) {
	a, b := transport.Pair()
	sent := []byte("first")
	a.Send(sent)
	clear(sent)
	packet, age, err := b.Receive()
	for range 1000 {
		a.Send([]byte("later"))
	}
	if string(packet) != "first" || age != 0 || err != nil {
		t.Fatalf("got %q, %v, %v", packet, age, err)
	}
}

func TestPairDropsPastItsLimits(t *testing.T) {
	a, b := transport.Pair()
	a.Send(nil)
	a.Send(make([]byte, transport.MaxPacket+1))
	for range 1000 {
		a.Send(make([]byte, transport.MaxPacket))
	}
	got, _ := receiveAll(b)
	if len(got) != 512 || len(got[0]) != transport.MaxPacket {
		t.Fatalf("got %d packets, want the first 512 valid ones", len(got))
	}
}

func TestPairGivesTheReasonAfterThePackets(t *testing.T) {
	a, b := transport.Pair()
	b.Send([]byte("unread"))
	a.Send([]byte("last"))
	a.Close(strings.Repeat("x", 1000))
	a.Close("again")
	a.Send([]byte("too late"))
	got, err := receiveAll(b)
	var closed *transport.ClosedError
	if len(got) != 1 || !errors.As(err, &closed) || closed.Reason != strings.Repeat("x", transport.MaxReason) {
		t.Errorf("other end got %q, %v", got, err)
	}
	b.Close("")
	if got, err := receiveAll(a); got != nil || !errors.Is(err, transport.ErrClosed) {
		t.Errorf("closed end got %q, %v", got, err)
	}
}

func TestPairWorksAcrossGoroutines(t *testing.T) {
	a, b := transport.Pair()
	go func() {
		for i := range 200 {
			a.Send([]byte{byte(i)})
		}
		a.Close("done")
	}()
	var all string
	for err := error(nil); err == nil; runtime.Gosched() {
		var got []string
		got, err = receiveAll(b)
		all += strings.Join(got, "")
	}
	for i := range 200 {
		if i >= len(all) || all[i] != byte(i) {
			t.Fatalf("packet %d is wrong in %q", i, all)
		}
	}
}

func TestPairAllocatesNothing(t *testing.T) {
	a, b := transport.Pair()
	packet := make([]byte, 100)
	step := func() {
		a.Send(packet)
		_, _, _ = b.Receive()
	}
	step()
	if n := testing.AllocsPerRun(1000, step); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}
