package session

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// catchUpSpeed is how many steps a player that has waited runs in the time of one.
const catchUpSpeed = 2

var errEventBacklog = errors.New("too far behind on events")

// A bot is a player whose commands the server makes.
type bot struct {
	think   func(p *Peer, input unsafe.Pointer)
	input   unsafe.Pointer
	command command.Command
}

// A Cause is the step that emitted an event.
type Cause struct {
	Peer    *Peer
	Entity  uint64
	Step    int64
	Shown   time.Duration // the server time at which the step saw others
	Age     time.Duration // of that, when the step ran
	Clamped bool
}

// emitted holds the events of the step that is running.
type emitted struct {
	events []predict.Event
	words  []int64
}

// runSteps runs what the peer can, of the steps before ready, in the time of the step due.
func (p *Peer) runSteps(due, ready int64) {
	ran := 0
	if p.slot == due {
		ran = p.ran
	}
	for ; ran < catchUpSpeed && p.Owner.Next < ready && p.Err == nil; ran++ {
		if !p.IsBot() && p.Inbox.Waits(p.Owner.Next, due, ran > 0) {
			return
		}
		p.runStep(p.take())
	}
}

func (p *Peer) take() *command.Command {
	if p.IsBot() {
		return p.think()
	}
	latest := p.Inbox.Take(p.Owner.Next)
	if p.Owner.Next >= latest.End {
		p.stepsUnfed++
	}
	return latest
}

func (p *Peer) think() *command.Command {
	s, c := p.server, &p.bot.command
	if next := p.Owner.Next; next >= c.End {
		p.bot.think(p, p.bot.input)
		s.format.Layout.Pack(p.bot.input, c.Input)
		c.Seq, c.Start, c.End = c.Seq+1, next, (next/s.Game.StepsPerTick+1)*s.Game.StepsPerTick
		c.View.Self = next * view.StepUnit
	}
	return c
}

func (p *Peer) runStep(latest *command.Command) {
	if len(p.Owner.Bodies) == 0 {
		p.Owner.Next++
		return
	}
	s := p.server
	seen, rewinds := p.Owner.Prepare(latest), !p.NoRewind && !p.IsBot()
	if rewinds {
		seen.Limit(s.Hub.Oldest())
	} else {
		seen.Time, seen.Ideal = view.SnapshotTime(s.Game.Rates, s.Hub.Now()), true
	}
	s.stepping = true
	p.Owner.Step()
	s.stepping = false
	clamped := rewinds && (seen.Ideal || seen.Doubted)
	if clamped && p.Owner.Next <= latest.End && p.lastClamped != latest.Seq {
		p.ViewsClamped, p.lastClamped = p.ViewsClamped+1, latest.Seq
	}
	if len(s.emitted.events) > 0 {
		shown := view.Duration(s.Game.Rates, seen.Time)
		s.judge(Cause{Peer: p, Shown: shown, Age: s.Game.TickTime(s.World.Tick) - shown, Clamped: clamped})
	}
}

// Stepping reports whether the game's code that is running is a step function.
func (s *Server) Stepping() bool { return s.stepping || s.Shared != nil && s.Shared.Running }

// judge passes the events of the last step to the game, and confirms those that
// it accepts. The client takes silence on an event as a refusal.
func (s *Server) judge(cause Cause) {
	words := s.emitted.words
	for _, e := range s.emitted.events {
		layout, value := e.Kind.Layouts[schema.Exact], s.delivered[e.Kind.Index]
		layout.Unpack(words, value)
		words, cause.Entity, cause.Step = words[layout.Words:], e.Entity, e.Step
		s.ran("", nil)
		judge := s.Judge[e.Kind.Index]
		accepted := judge == nil || judge(cause, value)
		for _, handler := range s.Judged {
			handler(cause, e.Kind, value, accepted)
		}
		s.ran("Judge", e.Kind)
		if accepted {
			s.confirm(&e, value, cause.Peer)
		}
	}
	s.emitted.events, s.emitted.words = s.emitted.events[:0], s.emitted.words[:0]
}

// confirm tells the owner of an event or, for nil, those who predict its step.
func (s *Server) confirm(e *predict.Event, value unsafe.Pointer, owner *Peer) {
	w := s.startRecord(confirmRecord)
	w.Write(snapshot.Low(e.Step, timeBits), timeBits)
	w.Uint(uint64(e.Ordinal), 0)
	w.Uint(e.Source, 0)
	s.writeValue(e.Kind, value)
	if owner != nil {
		owner.queueEvent()
		return
	}
	for _, p := range s.Peers {
		if p.foresees(e) {
			p.queueEvent()
		}
	}
}

// Announce sends an event, which clients fire when they draw the present tick.
func (s *Server) Announce(kind *rules.Kind, event unsafe.Pointer, audience func(*Peer) bool) {
	// The audience is the game's code, and may use the record or the event's memory.
	s.startRecord(announceRecord).Write(snapshot.Low(s.World.Tick, timeBits), timeBits)
	s.writeValue(kind, event)
	record := s.record
	s.record, s.spare = s.spare, bits.Writer{}
	for _, p := range s.Peers {
		if audience(p) {
			p.queue(&record)
		}
	}
	s.spare = record
}

func (s *Server) startRecord(kind uint64) *bits.Writer {
	s.record.Reset()
	s.record.Write(kind, recordTypeBits)
	return &s.record
}

func (p *Peer) queueEvent() { p.queue(&p.server.record) }

func (p *Peer) queue(record *bits.Writer) {
	if !p.IsBot() && p.events.Queue(record) != nil {
		p.End(errEventBacklog)
	}
}

// A serverHost makes what steps do real. Shared ones have no peer, and neither
// launch nor claim.
type serverHost struct {
	server *Server
	*Peer
}

func (p serverHost) Launch(b *predict.Body, state unsafe.Pointer) bool {
	if p.server.World.Find(b.ID) != nil {
		return false
	}
	e := p.server.World.Spawn(b.Kind, b.ID, state)
	b.State = e.State
	p.own(e)
	return true
}

func (p serverHost) Remove(b *predict.Body) { p.server.Despawn(p.server.World.Find(b.ID)) }

func (p serverHost) Teleport(b *predict.Body) {
	if e := p.server.World.Find(b.ID); e != nil {
		p.server.Teleport(e)
	}
}

func (p serverHost) Emit(e predict.Event, value unsafe.Pointer) {
	out, layout := &p.server.emitted, e.Kind.Layouts[schema.Exact]
	start := len(out.words)
	out.events, out.words = append(out.events, e), slices.Grow(out.words, layout.Words)[:start+layout.Words]
	layout.Pack(value, out.words[start:])
}

func (p serverHost) Claim(id uint64) (granted, gone bool) {
	s := p.server
	// OnClaim is the server's own code, although a step is running.
	s.stepping = false
	defer func() {
		if s.stepping = true; !granted {
			p.claimsLost++
		}
	}()
	e := s.World.Find(id)
	if e != nil && (e.Kind.Single || s.Claim != nil && !s.Claim(p.Peer, id)) {
		return false, false
	}
	if e != nil && e.Died == 0 {
		s.Despawn(e)
	}
	w := s.startRecord(claimRecord)
	w.Write(snapshot.Low(p.Owner.Next, timeBits), timeBits)
	w.Uint(id, 8)
	p.queueEvent()
	return e != nil, true
}
