package lab

import (
	"slices"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/server"
)

// memory is how long the server's actions are kept for a client that is out of touch.
const memory = time.Minute

// outside is the Rule of a change made between two calls of the server's Advance.
const outside = "code outside the callbacks"

// Explain adds a callback for each correction of any player, from now on.
func (l *Lab[I]) Explain(f func(Explanation)) {
	if l.explainer == nil {
		l.explainer = newExplainer(inspect.Room(l.Server))
		for _, p := range l.players {
			p.explainCorrections()
		}
	}
	l.explainer.listeners = append(l.explainer.listeners, f)
}

// An explainer learns what the server's rules do by comparing each predicted
// entity before and after them.
type explainer struct {
	room      *server.Room
	listeners []func(Explanation)
	copies    map[uint64]*entityCopy
	causes    map[uint32]server.CorrectionCauses
	actions   []action // by tick
	scans     int
	words     []int64
}

// An entityCopy is an entity as the last scan found it.
type entityCopy struct {
	kind  *rules.Kind
	words []int64
	owner uint32 // 0 in the shared timeline
	scan  int
}

// An action is something that the server did to an entity, or else to a player.
type action struct {
	tick     int64
	entity   uint64
	player   uint32
	cause    Cause
	step     int64 // of a MissingInput
	touch    Touch
	shared   bool   // the entity is ownerless or in a group
	expected bool   // it changed only fields tagged server
	loser    uint32 // the player that the entity was taken from, by a despawn or a new owner
	written  uint64 // the entity or region of the present that the player's step changed
}

func newExplainer(room *server.Room) *explainer {
	x := &explainer{room: room, copies: map[uint64]*entityCopy{}, causes: map[uint32]server.CorrectionCauses{}}
	x.scan("")
	x.actions = nil // the first scan finds the totals of the time before
	room.On.AfterRule = func(rule string, kind *rules.Kind) {
		if kind != nil {
			rule += "[" + kind.Name + "]"
		}
		x.scan(rule)
	}
	room.On.Wrote = func(player uint32, id uint64) { x.noteIf(true, action{player: player, written: id}) }
	return x
}

// advance runs the server, after noting what has been done to it since it last ran.
func (x *explainer) advance(srv *foretick.Server, dt time.Duration) {
	x.scan(outside)
	srv.Advance(dt)
	x.actions = x.actions[x.after(x.room.World.Tick-x.room.Game.TickAt(memory)):]
}

// scan blames a rule for all that has changed since the last scan. Steps, which
// clients run too, have no name and get no blame.
func (x *explainer) scan(rule string) {
	x.scans++
	for _, p := range x.room.Players {
		x.scanTimeline(&p.Steps.Timeline, rule)
		if was, is := x.causes[p.ID], p.Steps.CorrectionCauses; is != was {
			x.noteIf(is.MissingInputs > was.MissingInputs, action{player: p.ID, cause: MissingInput, step: is.LastMissing})
			x.noteIf(is.ClampedViews > was.ClampedViews, action{player: p.ID, cause: ClampedView})
			x.noteIf(is.LostClaims > was.LostClaims, action{player: p.ID, cause: LostClaim})
			x.noteIf(is.InputChanges > was.InputChanges, action{player: p.ID, cause: SharedEntity})
			x.causes[p.ID] = is
		}
	}
	if x.room.Shared != nil {
		x.scanTimeline(&x.room.Shared.Timeline, rule)
	}
	for id, c := range x.copies {
		if c.scan != x.scans {
			x.touch(id, c.kind, rule, c.kind.Name, c.owner)
			delete(x.copies, id)
		}
	}
}

func (x *explainer) scanTimeline(timeline *predict.Timeline, rule string) {
	for _, e := range timeline.Entities {
		if !e.LivesAt(timeline.Next) {
			continue
		}
		layout, c := e.Kind.Layouts[schema.Exact], x.copies[e.ID]
		x.words = slices.Grow(x.words[:0], layout.Words)[:layout.Words]
		layout.Pack(e.State, x.words)
		if c == nil {
			c = &entityCopy{kind: e.Kind}
			x.copies[e.ID] = c
			x.touch(e.ID, e.Kind, rule, e.Kind.Name, 0)
		} else if c.owner != timeline.PlayerID {
			x.touch(e.ID, e.Kind, rule, e.Kind.Name, c.owner)
		} else if field := layout.FirstChange(c.words, x.words); field >= 0 {
			x.noteIf(rule != "", action{
				entity: e.ID, cause: ServerRule, touch: Touch{rule, layout.FieldName(field)}, shared: e.Kind.Shared, expected: layout.IsByServer(field),
			})
		}
		c.words = append(c.words[:0], x.words...)
		c.owner = timeline.PlayerID
		c.scan = x.scans
	}
}

func (x *explainer) touch(entity uint64, kind *rules.Kind, rule, field string, loser uint32) {
	x.noteIf(rule != "", action{entity: entity, cause: ServerRule, touch: Touch{rule, field}, shared: kind.Shared, loser: loser})
}

func (x *explainer) noteIf(happened bool, d action) {
	d.tick = x.room.World.Tick
	if happened {
		x.actions = append(x.actions, d)
	}
}

// after returns the index of the first action after a tick.
func (x *explainer) after(tick int64) int {
	i, _ := slices.BinarySearchFunc(x.actions, tick+1, func(d action, tick int64) int { return int(d.tick - tick) })
	return i
}

// explain finds the cause of a correction among the actions after one tick, up to another.
// found has the causes that the client's own state shows.
func (x *explainer) explain(e Explanation, core *client.Client, from, to int64, shared bool, found map[Cause]bool) {
	var neighbours []Touch // of other entities that the same steps ran on, or of fields tagged server
	for _, d := range x.actions[x.after(min(from, to)):x.after(to)] {
		switch ofPlayer := d.player == uint32(e.Player); {
		case d.written != 0:
			// If the client predicted the same write, it saw nothing change.
			found[ChangedPresent] = found[ChangedPresent] || !ofPlayer && core.Mirror().WasRead(d.written, from*x.room.Game.StepsPerTick)
		case d.entity == uint64(e.Entity) && d.expected && d.touch.Field != e.Field:
			neighbours = appendOnce(neighbours, d.touch)
		case d.entity == uint64(e.Entity):
			e.Touches, found[ServerRule] = appendOnce(e.Touches, d.touch), true
		case d.shared && shared, d.loser == uint32(e.Player):
			neighbours = appendOnce(neighbours, d.touch)
		case d.cause == SharedEntity:
			found[d.cause] = found[d.cause] || shared && !ofPlayer
		case d.cause == MissingInput && !core.Prediction.Commands.HasInputBy(d.step): // The client ran it with no input too.
		case ofPlayer:
			found[d.cause] = true
		}
	}
	e.Cause = Unexplained
	causes := []Cause{CutText, ServerRule, MissingInput, LostClaim, MissingPresent, ChangedPresent, ClampedView, SharedEntity, UnpredictedEntity}
	if i := slices.IndexFunc(causes, func(c Cause) bool { return found[c] }); i >= 0 {
		e.Cause = causes[i]
	} else if neighbours != nil {
		e.Cause, e.Touches = ServerRule, neighbours
	}
	for _, f := range x.listeners {
		f(e)
	}
}

func appendOnce(touches []Touch, t Touch) []Touch {
	if slices.Contains(touches, t) {
		return touches
	}
	return append(touches, t)
}

// lacksShared reports whether the server steps a shared entity that a client does not.
func (x *explainer) lacksShared(timeline *predict.Predictor) bool {
	return slices.ContainsFunc(x.room.Shared.Entities, func(e *predict.Entity) bool {
		predicted := timeline.Find(e.ID)
		return x.room.Shared.Survives(e) && (predicted == nil || !timeline.Survives(predicted))
	})
}

// lacksSearched reports whether the server has an entity that a client lacks, where that client's steps have searched.
func (x *explainer) lacksSearched(core *client.Client) bool {
	w := x.room.World
	for _, kind := range core.Game.Kinds {
		for place := range w.Places(kind) {
			if e := w.At(kind, place); e != nil && core.Mirror().Missed(kind, e.ID, kind.Position(e.State), core.Snapshots.Step) {
				return true
			}
		}
	}
	return false
}

// lacksBase reports whether one of a client's own entities rides on one that it does not predict.
func lacksBase(p *client.Prediction, id foretick.ID) bool {
	rider := p.Own.Find(uint64(id))
	if rider == nil || rider.Kind.Rides == nil || *rider.Kind.Base(rider.State) == 0 {
		return false
	}
	return !p.Predicts(*rider.Kind.Base(rider.State))
}

// explainCorrections has a player pass each correction to the lab's explainer.
func (p *Player[I]) explainCorrections() {
	core, x := inspect.Client(p.Client), p.lab.explainer
	var cutText, presentChanged, guessed bool
	core.On.Correction = append(core.On.Correction, func(c *predict.Correction) {
		cutText, presentChanged, guessed = c.IsCutText(), c.PresentChanged, c.Guessed
	})
	p.Client.OnCorrection(func(c foretick.Correction) {
		timeline := core.Prediction.Shared
		shared := timeline != nil && timeline.Find(uint64(c.Entity)) != nil
		found := map[Cause]bool{
			CutText: cutText, ChangedPresent: presentChanged, MissingPresent: guessed || x.lacksSearched(core),
			UnpredictedEntity: shared && x.lacksShared(timeline) || lacksBase(&core.Prediction, c.Entity),
		}
		x.explain(Explanation{Correction: c, Player: p.Client.ID(), At: p.lab.now}, core, p.compared, core.Snapshots.ReconciledTick(), shared, found)
	})
}
