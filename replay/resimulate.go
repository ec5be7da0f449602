package replay

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/server"
)

// A Difference is where a rerun first differed from its recording.
type Difference struct {
	Tick   int64
	Time   time.Duration
	Entity foretick.ID // 0 if what differs is not an entity's state
	What   string      // such as Player.Pos[0]
	// The two values, as text.
	Recorded, Rerun string
}

func (d *Difference) Error() string {
	what := d.What
	if d.Entity != 0 {
		what += fmt.Sprint(" of entity ", d.Entity)
	}
	return fmt.Sprintf("tick %d (%v) differs in %s: the recording has %s, and the rerun %s", d.Tick, d.Time.Round(time.Millisecond), what, d.Recorded, d.Rerun)
}

// Resimulate runs the room that newRoom makes on the recorded players' commands,
// views and messages. It returns nil if every tick ends with the recorded state,
// events and messages, bit for bit, and otherwise a *[Difference] for the first
// that does not. A level that no callback set, such as the room's first, is taken from
// the recording. If the game's code panics, as it may have in the match, so does this.
func (r *Recording) Resimulate(newRoom func() *foretick.Server) error {
	srv := inspect.Room(newRoom())
	if err := r.header.matches(srv.Game); err != nil {
		return err
	}
	own := headerOf(srv.Game, Options{})
	run := resimulation{game: srv.Game, room: server.NewRerun(srv), recorded: outcome{world: newWorld(&own)}, rerun: outcome{world: newWorld(&own)}}
	run.room.LevelData = newLevelReader(r).read
	recorder, err := server.Record(srv, &run.log, func(int64) {})
	if err != nil {
		return err
	}
	defer recorder.Stop()
	if err := r.each(run.apply); err != nil {
		return err
	}
	if err := run.advance(); err != nil {
		return corrupt(err)
	}
	if d := run.recorded.compareLast(&run.rerun, srv.Game); d != nil {
		return run.at(run.recorded.tick+1, d)
	}
	return nil
}

type resimulation struct {
	game            *rules.Game
	room            *server.Rerun
	script          journal.Log // the records of one recorded Advance
	log             journal.Log // the records that the rerun produced for it
	recorded, rerun outcome
}

func (r *resimulation) apply(record journal.Record) error {
	if record.Type == journal.Advance {
		if err := r.advance(); err != nil {
			return err
		}
	}
	if len(r.script.Words) > maxHeld || len(r.recorded.actions.Words) > maxHeld {
		return oversized("one of its ticks")
	}
	if !record.Type.IsRow() && record.Type != journal.LevelData && record.Type != journal.RowChange {
		r.script.Add(record.Type, record.Key, record.Fields...)
	}
	return nil
}

// advance reruns the script, and compares each tick whose end was recorded.
func (r *resimulation) advance() error {
	if len(r.script.Words) == 0 {
		return nil
	}
	defer r.script.Reset()
	defer r.log.Reset()
	err := r.room.Advance(&r.script)
	if other, ok := errors.AsType[*server.OtherPlayers](err); ok {
		return r.at(r.recorded.tick+1, &Difference{What: "the players", Recorded: other.Recorded, Rerun: other.Rerun})
	}
	if err != nil {
		return err
	}
	for recorded, rerun := r.script.Words, r.log.Words; ; {
		var ended bool
		if recorded, ended, err = r.recorded.applyTick(recorded); err != nil {
			return err
		}
		if rerun, _, err = r.rerun.applyTick(rerun); err != nil || !ended {
			return err
		}
		if r.rerun.tick != r.recorded.tick {
			return errDamaged
		}
		if d := r.recorded.compare(&r.rerun, r.game); d != nil {
			return r.at(r.recorded.tick, d)
		}
	}
}

func (r *resimulation) at(tick int64, d *Difference) error {
	d.Tick, d.Time = tick, r.game.TickTime(tick)
	return d
}

// compare returns the first difference between the recorded outcome of a tick and the rerun's. If there is
// none, it clears both for the next tick.
func (o *outcome) compare(rerun *outcome, game *rules.Game) *Difference {
	for _, changes := range [...][]change{o.changes, rerun.changes} {
		for _, c := range changes {
			if d := compareEntities(c.id, o.entities[c.id], rerun.entities[c.id], game); d != nil {
				d.Entity = foretick.ID(c.id)
				return d
			}
		}
	}
	for a, b := o.actions.Words, rerun.actions.Words; len(a)+len(b) > 0; {
		if d := compareActions(nextAction(&a), nextAction(&b), game); d != nil {
			return d
		}
	}
	for _, side := range [...]*outcome{o, rerun} {
		side.clearChanges()
		side.actions.Reset()
	}
	return nil
}

func compareEntities(id int64, a, b *entity, game *rules.Game) *Difference {
	name := func(e *entity) string {
		if e == nil {
			return "none"
		}
		return "a " + game.Kinds[e.kind].Name
	}
	a, b = orEmptyRegion(a, b, game), orEmptyRegion(b, a, game)
	switch {
	case a == nil && b == nil:
		return nil
	case a == nil || b == nil || a.kind != b.kind:
		return &Difference{What: "the kind", Recorded: name(a), Rerun: name(b)}
	case a.owner != b.owner:
		return &Difference{What: "the owner", Recorded: fmt.Sprint("player ", a.owner), Rerun: fmt.Sprint("player ", b.owner)}
	case a.teleported != b.teleported:
		return &Difference{What: "the teleporting", Recorded: fmt.Sprint(a.teleported), Rerun: fmt.Sprint(b.teleported)}
	}
	kind := game.Kinds[a.kind]
	d := compareWords(kind.Layouts[schema.Exact], a.state, b.state)
	if d != nil {
		d.What = kind.FieldName(uint64(id), kind.Layouts[schema.Exact].FirstChange(a.state, b.state))
	}
	return d
}

// orEmptyRegion returns e or, if only the other side has set cells of a region, that region with none set.
func orEmptyRegion(e, other *entity, game *rules.Game) *entity {
	if e == nil && other != nil && game.Kinds[other.kind].Grid != nil {
		return &entity{kind: other.kind, state: make([]int64, len(other.state))}
	}
	return e
}

func compareWords(layout *schema.Layout, a, b []int64) *Difference {
	if len(a) != layout.OwnWords() || len(b) != len(a) || slices.Equal(a, b) {
		return nil
	}
	field := layout.FirstChange(a, b)
	return &Difference{What: layout.FieldName(field), Recorded: layout.Describe(field, a), Rerun: layout.Describe(field, b)}
}

// compareLast compares the actions after the last tick. The rerun may have more, if the match crashed.
func (o *outcome) compareLast(rerun *outcome, game *rules.Game) *Difference {
	for a, b := o.actions.Words, rerun.actions.Words; len(a) > 0; {
		if d := compareActions(nextAction(&a), nextAction(&b), game); d != nil {
			return d
		}
	}
	return nil
}

// nextAction pops the first record of words, or returns a zero record.
func nextAction(words *[]int64) (r journal.Record) {
	if len(*words) > 0 {
		r, *words = journal.First(*words)
	}
	return r
}

func compareActions(a, b journal.Record, game *rules.Game) *Difference {
	if a.Type == b.Type && a.Key == b.Key && slices.Equal(comparedFields(a), comparedFields(b)) {
		return nil
	}
	first, second := describeAction(a, game), describeAction(b, game)
	if first.layout != nil && first.layout == second.layout {
		if d := compareWords(first.layout, first.words, second.words); d != nil {
			return d
		}
	}
	return &Difference{What: "what the server did", Recorded: first.text, Rerun: second.text}
}

// comparedFields leaves out the size of a reliable record, which depends on the wire format.
func comparedFields(r journal.Record) []int64 { return r.Fields[journal.Flag(r.Type.IsReliable()):] }

// An action describes a record as text, with its value if it has one.
type action struct {
	text   string
	layout *schema.Layout
	words  []int64
}

func describeAction(r journal.Record, game *rules.Game) action {
	switch r.Type {
	case journal.Join:
		return action{text: fmt.Sprintf("player %d joining", r.Key)}
	case journal.End:
		return action{text: fmt.Sprintf("player %d sent away with %q", r.Key, r.EndInfo().Text)}
	case journal.Claim:
		return action{text: fmt.Sprintf("player %d claiming entity %d", r.Key, r.Fields[2])}
	case journal.Follow:
		return action{text: fmt.Sprintf("player %d following entity %d", r.Key, r.Fields[1])}
	case journal.Level:
		hash, _ := r.Hashed()
		return action{text: fmt.Sprintf("the level %x being set", hash[:8])}
	case journal.Sent:
		if kind := game.KindAt(r.Fields[1]); kind != nil {
			return action{fmt.Sprintf("a %s sent to player %d", kind.Name, r.Key), kind.Layouts[schema.Public], r.Fields[2:]}
		}
	case journal.Event:
		if h := r.EventInfo(); game.KindAt(h.Kind) != nil {
			kind, verdict := game.Kinds[h.Kind], map[journal.Verdict]string{journal.Refused: "refused", journal.Confirmed: "confirmed", journal.Announced: "announced"}
			text := fmt.Sprintf("a %s from step %d of player %d, %s to players %v", kind.Name, h.Step, r.Key, verdict[h.Verdict], h.To)
			return action{text, kind.Layouts[schema.Exact], h.Words}
		}
	}
	return action{text: "nothing more"}
}

// An outcome is the state and the actions that the game's code produced, in the recording or in the rerun.
type outcome struct {
	*world
	actions journal.Log // since the last tick
}

var actionTypes = []journal.Type{journal.Join, journal.End, journal.Event, journal.Sent, journal.Claim, journal.Follow, journal.Level}

// applyTick applies records up to the end of the next tick, and reports whether it reached that.
func (o *outcome) applyTick(words []int64) (rest []int64, ended bool, err error) {
	for len(words) > 0 && !ended && err == nil {
		var r journal.Record
		r, words = journal.First(words)
		if slices.Contains(actionTypes, r.Type) {
			o.actions.Add(r.Type, r.Key, r.Fields...)
		}
		ended = r.Type == journal.Tick
		err = o.apply(r)
	}
	return words, ended, err
}
