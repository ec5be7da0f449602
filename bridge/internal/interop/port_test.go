package interop

import (
	"encoding/binary"
	"testing"
	"time"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/tools/testgame"
	"github.com/foretick/foretick/lab/network"
)

const frameTime = time.Second / 60

// A rig plays the test game in virtual time, in the page's place.
type testPort struct {
	server *foretick.Server
	client *foretick.Client[testgame.Input]
	port   *Port[testgame.Input]
}

func newTestPort(motes int, before func(*foretick.Client[testgame.Input])) testPort {
	server := testgame.NewRoom(motes)
	link := network.NewLink(network.Conditions{RTT: 50 * time.Millisecond}, 1, server.Now)
	server.Accept(link.Server())
	client := testgame.Game.NewClient(link.Client())
	before(client)
	return testPort{server, client, NewPort(client, nil)}
}

func (r testPort) frame(source uint8, input testgame.Input) []byte {
	ask, switches := request{milliseconds(frameTime), source, true}, options{}
	inbox := optionSets.append(requests.append(r.port.Inbox[:0], unsafe.Pointer(&ask)), unsafe.Pointer(&switches))
	r.port.inputs.append(inbox, unsafe.Pointer(&input))
	r.server.Advance(frameTime)
	return r.port.Frame()
}

func (r testPort) play(frames int, source uint8, input testgame.Input) {
	for range frames {
		r.frame(source, input)
	}
}

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	r := newTestPort(100, func(*foretick.Client[testgame.Input]) {})
	r.play(900, fromPage, testgame.Input{Move: 1})
	var reply []byte
	if n := testing.AllocsPerRun(200, func() { reply = r.frame(fromPage, testgame.Input{Move: 1}) }); n != 0 {
		t.Errorf("a frame allocates %v times", n)
	}
	if len(reply) < 2*100*(8+1+16) || binary.LittleEndian.Uint16(reply[len(reply)-2:]) != endTag {
		t.Errorf("a reply of %d bytes cannot hold both pictures and the end of the mail", len(reply))
	}
}

func TestALargeFieldCrossesOnlyWhenItChanges(t *testing.T) {
	r := newTestPort(0, func(*foretick.Client[testgame.Input]) {})
	r.play(100, neutral, testgame.Input{})
	slots, copies := len(testgame.Stash{}.Slots), 0
	for range 180 {
		copies += len(r.frame(neutral, testgame.Input{})) / slots
	}
	if copies != 6 {
		t.Errorf("three changes in two pictures took %d copies", copies)
	}
}

func TestAFrameWithNoInputKeepsOnlyHeldFields(t *testing.T) {
	for _, source := range []uint8{neutral, fromPilot} {
		r := newTestPort(0, func(*foretick.Client[testgame.Input]) {})
		r.play(60, fromPage, testgame.Input{Move: 1, Aim: 2, Fire: true})
		r.play(1, source, testgame.Input{Move: -1, Aim: 7})
		if want := (testgame.Input{Aim: 2}); r.port.input != want {
			t.Errorf("source %d: the input is %+v, want %+v", source, r.port.input, want)
		}
	}
}

func TestTheGamesOwnHandlersStillRun(t *testing.T) {
	var beats, counts int
	r := newTestPort(0, func(c *foretick.Client[testgame.Input]) {
		foretick.OnEvent(c, func(testgame.Beat, foretick.Outcome) { beats++ })
		foretick.OnMessage(c, func(testgame.Count) { counts++ })
	})
	r.play(60, neutral, testgame.Input{})
	if beats == 0 || counts == 0 {
		t.Errorf("they got %d events and %d messages", beats, counts)
	}
}

func TestAFieldThatThePageWouldLoseIsRefused(t *testing.T) {
	type Crate struct{ own bool }
	game := foretick.NewGame[testgame.Input]("crates", foretick.Config{}, foretick.Replicated[Crate]())
	if err := Check(inspect.Game(game)); err == nil {
		t.Errorf("%+v was accepted", Crate{own: true})
	}
}

// FuzzInbox stands for a page that writes anything at all.
func FuzzInbox(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\x7f\x00\x01\x01\x00\x01\x00\x01\xff\xff\xff\xff\xff\xff\xf0\x7f\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newTestPort(1, func(*foretick.Client[testgame.Input]) {})
		r.play(20, neutral, testgame.Input{})
		copy(r.port.Inbox, data)
		for _, kind := range r.port.core.Game.Kinds {
			if kind.Use != schema.Message {
				continue
			}
			if err := r.port.Send(kind.Index); err != nil {
				t.Errorf("%s: %v", kind.Name, err)
			}
		}
		r.port.Frame()
	})
}
