package foretick_test

import (
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab/network"
)

func TestMessagesShareTheBudgetAndStarveNoEntity(t *testing.T) {
	for _, tc := range []struct {
		link   network.Conditions
		budget int64
	}{{steady, 20_000}, {rough, 128_000}} {
		r := newRoom(t, foretick.Message[Chat](), foretick.Replicated[Drifter]())
		id, s := drift[Drifter](r, 3)[0], r.join(tc.link)
		s.Peer().SetBudget(int(tc.budget))
		for range 50 {
			must(t, foretick.Send(s.Peer(), Chat{Text: strings.Repeat("x", 5000)}))
		}
		stalest, before := 0.0, s.Client.Stats().BytesDown
		s.AfterFrame = func() { stalest = max(stalest, r.Now().Seconds()-float64(find[Drifter](s.Client.Raw(), id).X)) }
		r.Run(5 * time.Second)
		between(t, "the age of an entity's newest state, in seconds", stalest, 0, 0.5)
		between(t, "bytes a second", (s.Client.Stats().BytesDown-before)/5, 10_000, tc.budget)
	}
}

func TestValuesOfTheLargestSizesGetThroughTogether(t *testing.T) {
	type Entity struct{ Words [100]uint64 }
	type Event struct{ Words [64]uint64 }
	type Message struct {
		Text string `net:"maxlen=65536"`
	}
	r := emptyRoom(t, foretick.Config{}, foretick.Replicated[Entity](), foretick.Event[Event](), foretick.Message[Message]())
	s, d := r.watch(rough), newDice(1)
	var entity Entity
	var event, gotEvent Event
	var gotText string
	for i := range entity.Words {
		entity.Words[i], event.Words[i%64] = d.Uint64(), d.Uint64()
	}
	text := strings.Repeat("0123456789abcdef", 4096)
	foretick.OnEvent(s.Client, func(e Event, _ foretick.Outcome) { gotEvent = e })
	foretick.OnMessage(s.Client, func(m Message) { gotText = m.Text })
	must(t, foretick.Send(s.Peer(), Message{text}))
	foretick.Announce(r.Server, event, nil)
	id := foretick.Spawn(r.Server, nil, entity)
	r.until("the entity and the event arrive", time.Second, func() bool { return find[Entity](s.Client, id) == entity && gotEvent == event })
	r.until("the message arrives", 20*time.Second, func() bool { return gotText == text })
}
