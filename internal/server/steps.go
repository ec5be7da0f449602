package server

import (
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/view"
)

// catchUpSpeed is how many steps a player that has waited runs in the time of one.
const catchUpSpeed = 2

// CorrectionCauses counts what a player's steps met on the server that clients could not have
// predicted. The lab explains corrections by them.
type CorrectionCauses struct {
	MissingInputs int64 // steps that ran with no command
	LastMissing   int64 // the latest such step
	ClampedViews  int64 // commands whose view was clamped
	LostClaims    int64
	InputChanges  int64 // times that its input to a group changed, which other clients cannot predict
}

// A Stepper runs one player's steps. If the player's input is late, they wait for it and
// later catch up, while the room goes on. command.ServerQueue decides how long they wait.
type Stepper struct {
	predict.Player   // the timeline of its entities; Next is the step that it runs next
	CorrectionCauses CorrectionCauses
	NoRewind         bool // lag compensation is off, so its steps see the newest snapshot

	player      *Player // whose steps these are
	bot         *bot
	members     int             // of groups, that it owns
	ended       command.Command // stands for no input, which a group's step gets while the player is loading a level
	lastClamped int64           // the Seq of a command
	// SharedTimeline runs the steps of a player that owns members. It has run ranShared of
	// them during the room's step sharedDue.
	sharedDue int64
	ranShared int
}

func (s *Stepper) init(p *Player) {
	r := p.Room
	s.player = p
	s.Init(effects{r, p}, r.format, view.NewScene(r.Game, r.Codec.Scratch, nil), r.format.SelfHistory())
	s.PlayerID, s.Next, s.Loaded = p.ID, r.step, r.Loaded
	if r.Shared != nil {
		s.Next = r.Shared.Next
		s.Share(&r.Shared.Shared, func(id uint64) bool { return p.Client.Viewer.Predicts(id) })
	}
}

// runSteps runs up to catchUpSpeed of the player's pending steps during the room's step due.
// It stops before the step ready, which the shared timeline has not run.
func (s *Stepper) runSteps(due, ready int64) {
	ran := 0
	if s.sharedDue == due {
		ran = s.ranShared
	}
	for ; ran < catchUpSpeed && s.Next < ready && s.player.Err == nil; ran++ {
		if s.waitsForInput(due, ran > 0) {
			return
		}
		s.run(s.takeCommand())
	}
}

func (s *Stepper) waitsForInput(due int64, catchingUp bool) bool {
	return s.bot == nil && s.player.Client.Commands.WaitsForInput(s.Next, due, catchingUp)
}

// takeCommand returns the latest command that starts by the next step. If that has
// ended, the input was too late, and the step runs without it.
func (s *Stepper) takeCommand() *command.Command {
	if s.bot != nil {
		return s.bot.commandFor(s.player, s.Next)
	}
	latest := s.player.Client.Commands.Take(s.Next)
	if s.player.Loading() {
		s.ended = *latest
		s.ended.End = 0
		return &s.ended
	}
	if s.Next >= latest.End {
		s.CorrectionCauses.MissingInputs++
		s.CorrectionCauses.LastMissing = s.Next
	}
	return latest
}

func (s *Stepper) run(latest *command.Command) {
	p, r, seen := s.player, s.player.Room, &s.Scene.Others.View
	p.Client.lastCommand = latest
	if p.Loading() {
		s.SkipTo(s.Next + 1)
		return
	}
	if len(s.Entities) == 0 || p.Err != nil {
		s.Next++
		return
	}
	s.Prepare(latest)
	rewound := s.rewind(seen)
	r.stepping = true
	s.Step()
	r.stepping = false
	clamped := rewound && (seen.Clamped || seen.PartlyClamped)
	if clamped && s.Next <= latest.End && s.lastClamped != latest.Seq {
		s.CorrectionCauses.ClampedViews++
		s.lastClamped = latest.Seq
	}
	if r.Events.pending() {
		r.Events.judge(p, view.Duration(r.Game.Rates, seen.Time), clamped)
	}
}

// rewind keeps a view within the history, and reports whether the player's steps see
// what its client drew.
func (s *Stepper) rewind(seen *view.View) bool {
	r := s.player.Room
	if s.NoRewind || s.bot != nil {
		seen.Time, seen.Clamped = view.SnapshotTime(r.Game.Rates, r.Store.Now()), true
		return false
	}
	seen.Limit(r.Store.Oldest())
	return true
}

// Picture returns the scene of the player's last step or, in OnClaim, of the running one.
func (s *Stepper) Picture() *view.Scene {
	s.Scene.Excluded = 0
	if !s.Running {
		s.Scene.Others.View = s.player.Client.lastCommand.ViewAt(s.Next - 1)
		s.rewind(&s.Scene.Others.View)
	}
	return &s.Scene
}

// A bot makes a player's commands on the server, one for each tick.
type bot struct {
	think   func(p *Player, input unsafe.Pointer)
	input   unsafe.Pointer
	command command.Command
}

func newBot(r *Room, think func(p *Player, input unsafe.Pointer)) *bot {
	return &bot{think, r.Game.Input.New(), command.Command{Input: make([]int64, r.format.Layout.Words)}}
}

func (b *bot) commandFor(p *Player, step int64) *command.Command {
	r, c := p.Room, &b.command
	if step >= c.End {
		r.On.afterRule("", nil)
		b.think(p, b.input)
		r.On.afterRule("AddBot", nil)
		r.format.Layout.Pack(b.input, c.Input)
		c.Seq++
		c.Start, c.End = step, (step/r.Game.StepsPerTick+1)*r.Game.StepsPerTick
		c.View.Self = step * view.StepUnit
	}
	return c
}
