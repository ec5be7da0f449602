package server

import (
	"slices"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/world"
)

// A SharedTimeline runs a room's ownerless entities and groups. It waits for the input of
// each player that owns a member, as that player's own steps would, so a late packet
// corrects nobody. No player's own steps pass it.
type SharedTimeline struct {
	predict.Shared
	room   *Room
	owners []memberOwner // whose input the next step needs
}

type memberOwner struct {
	steps   *Stepper
	command *command.Command
}

func newSharedTimeline(r *Room) *SharedTimeline {
	t := &SharedTimeline{room: r}
	t.Init(effects{room: r}, r.format, r.Game, r.Codec.Scratch, r.format.SelfHistory()+r.Game.Steps(command.MaxWait+command.RepeatWait))
	t.Loaded = r.Loaded
	return t
}

// runSteps runs what it can in the time of the step due, each step together with its owners' own.
func (t *SharedTimeline) runSteps(due int64) {
	for ran := 0; ran < catchUpSpeed && t.Next <= due && t.findOwners(due, ran > 0); ran++ {
		for i := range t.owners {
			o := &t.owners[i]
			o.command = o.steps.takeCommand()
			o.steps.sharedDue, o.steps.ranShared = due, ran+1
			o.steps.Prepare(o.command)
		}
		for _, e := range t.Entities {
			t.relayInput(e)
		}
		t.Step()
		t.Record() // for the players' own steps
		t.room.Events.judge(nil, 0, false)
		for _, o := range t.owners {
			o.steps.run(o.command)
		}
	}
}

// findOwners reports whether the next step need not wait for any player's input.
func (t *SharedTimeline) findOwners(due int64, catchingUp bool) (ready bool) {
	t.owners, ready = t.owners[:0], true
	for _, p := range t.room.Players {
		if p.Steps.members > 0 && t.inStepWith(p) {
			t.owners = append(t.owners, memberOwner{steps: &p.Steps})
			if p.Client.Commands.Active() && p.Steps.waitsForInput(due, catchingUp) {
				ready = false
			}
		}
	}
	return ready
}

func (t *SharedTimeline) inStepWith(p *Player) bool { return p.Steps.Next == t.Next && p.Err == nil }

// relayInput gives a member its owner's input. If the owner is still catching up, the member holds its last.
func (t *SharedTimeline) relayInput(e *predict.Entity) {
	if len(e.Relay) == 0 {
		return
	}
	if p := t.room.byID[uint32(e.Relay[0])]; p == nil || !t.inStepWith(p) {
		t.room.format.Release(e.Relay[1:])
	} else if !slices.Equal(e.Relay[1:], p.Steps.Input()) {
		p.Steps.CorrectionCauses.InputChanges++
		copy(e.Relay[1:], p.Steps.Input())
	}
}

func (t *SharedTimeline) prepareSnapshot() {
	t.Record()
	t.Forget(t.Next - t.Game.Steps(predict.BaseMemory))
	t.publishRelays()
	t.touchRiders()
}

// publishRelays gives each member's entity its owner and that player's input, for snapshots.
func (t *SharedTimeline) publishRelays() {
	for _, member := range t.Entities {
		e := t.room.World.Find(member.ID)
		if e == nil || len(member.Relay) == 0 {
			continue
		}
		t.room.format.Release(member.Relay[1:]) // Clients hold the input, so a press would fire in every step.
		if !slices.Equal(e.Relay, member.Relay) {
			e.Relay = append(e.Relay[:0], member.Relay...)
			t.room.World.Touch(e)
		}
	}
}

// touchRiders has the snapshot look at every rider. One that walks against its base
// moves on that, although its own state may stay the same.
func (t *SharedTimeline) touchRiders() {
	w := t.room.World
	for _, kind := range t.Game.Kinds {
		for place := 0; kind.Rides != nil && place < w.Places(kind); place++ {
			if e := w.At(kind, place); e != nil && *kind.Base(e.State) != 0 {
				w.Touch(e)
			}
		}
	}
}

// baseOrigin returns where a rider's base was when the rider last stepped.
func (t *SharedTimeline) baseOrigin(rider *world.Entity, base uint64) (at [3]float64, ok bool) {
	if p := t.room.byID[rider.Owner]; p != nil && !rider.Kind.Shared {
		return t.Origin(base, p.Steps.Next)
	}
	return t.Origin(base, t.Next)
}

// mayLearnOf reports whether a client is told of a shared event: if it predicts the
// ownerless entity, or knows all the members, that the event came from. To any other
// client, the event may give away what it must not know.
func (t *SharedTimeline) mayLearnOf(p *Player, event *predict.Event) bool {
	viewer := p.Client.Viewer
	if event.Group == nil {
		return viewer.Predicts(event.Entity)
	}
	// The replicas are those of the last snapshot, so they hold a member that a Judge has just despawned.
	replicas := viewer.Replicas()
	return !t.room.Store.Hides() || !slices.ContainsFunc(t.Entities, func(e *predict.Entity) bool {
		if e.Kind.Group != event.Group || !e.LivesAt(event.Step) || viewer.Predicts(e.ID) {
			return false
		}
		index := replicas.Newest(e.ID)
		return index < 0 || replicas.All[index].Until != 0
	})
}
