package client

import (
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/predict"
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/view"
)

// replayPerFrame is the most shared steps that are replayed in an average frame. It is
// counted in frames, not in time, so a slow machine reconciles less often and never falls
// further behind for trying.
const replayPerFrame = 40

// A Prediction runs the client's timelines ahead of the server, and reconciles them with its snapshots.
type Prediction struct {
	Commands   *command.ClientQueue
	Player     *predict.Player      // the timeline of the player's own entities
	Own        *predict.Predictor   // runs and reconciles Player
	Shared     *predict.Predictor   // runs and reconciles Player.Shared; nil in a game that shares nothing
	Predictors []*predict.Predictor // in the order in which they run a step

	Corrections                       int64
	LastCorrection, LargestCorrection float64

	client       *Client
	replayCredit int64
	states       []predict.ServerState
	correction   *predict.Correction // of this frame
}

func (p *Prediction) init(c *Client) {
	format := command.NewFormat(c.Game.Input, c.Game.Rates)
	scene := view.NewScene(c.Game, c.Codec.Scratch, &c.Snapshots.Decoder.Others)
	*p = Prediction{client: c, Commands: command.NewClientQueue(format), Player: new(predict.Player)}
	p.Own = predict.ForPlayer(p.Player, format, p.Commands, scene, p)
	if c.Game.Shares {
		shared := new(predict.Shared)
		p.Shared = predict.ForShared(shared, format, p.Commands, scene, p)
		shared.Handle = c.newHandle(&shared.Timeline, nil, shared)
		p.Player.Share(shared, nil)
		p.Predictors = append(p.Predictors, p.Shared)
	}
	p.Player.Handle = c.newHandle(&p.Player.Timeline, p.Player, p.Player.Shared)
	p.Predictors = append(p.Predictors, p.Own)
	for _, predictor := range p.Predictors {
		predictor.Loaded = c.Loaded
	}
}

// Running reports whether the game's code that is running is a step function.
func (p *Prediction) Running() bool { return p.Own.Running || p.Shared != nil && p.Shared.Running }

// Emit implements predict.Client.
func (p *Prediction) Emit(event predict.Event, value unsafe.Pointer) {
	if !slices.ContainsFunc(p.Predictors, (*predict.Predictor).IsGuessing) {
		p.client.Events.addPredicted(event, value)
	}
}

// Present implements predict.Client.
func (p *Prediction) Present(t *predict.Timeline) present.Source {
	if t == p.Own.Timeline {
		return p.client.Mirror().Source(&t.Next, &p.Player.Claims)
	}
	return p.client.Mirror().Source(&t.Next, nil)
}

// RunTo runs the steps before the given one.
func (p *Prediction) RunTo(end int64) { p.run(end, end) }

// run takes the shared timeline and the player's own up to their ends. If steps can edit what
// other steps read, the two take turns, as on the server.
func (p *Prediction) run(sharedEnd, ownEnd int64) {
	if p.Shared != nil {
		game := p.client.Game
		for game.Edits && p.Own.Next+1 < ownEnd && ownEnd-p.Own.Next < game.Steps(command.Horizon) {
			p.Shared.RunTo(min(p.Own.Next+1, sharedEnd))
			p.Own.RunTo(p.Own.Next + 1)
		}
		p.Shared.RunTo(sharedEnd)
	}
	p.Own.RunTo(ownEnd)
}

// Reconcile compares the newest snapshot with the prediction, if that is due, and replays
// where they differ. This is where every correction comes from.
func (p *Prediction) Reconcile() {
	c, s := p.client, &p.client.Snapshots
	if c.mirror != nil {
		c.mirror.HideWrites(false)
	}
	p.replayCredit = min(p.replayCredit+replayPerFrame, c.Game.Steps(command.Horizon))
	if !s.Unreconciled {
		return
	}
	detector := handoverDetector{c}
	detector.findReentries() // even if the reconciliation is put off
	if p.replayCredit < 0 && (p.replayCredit < -c.Game.Steps(command.Horizon) || !detector.isUrgent()) {
		return
	}
	s.Unreconciled, s.reconciled = false, s.Newest
	detector.find()
	p.replayWhereNeeded(c.mirror != nil && c.mirror.Sync(s.progress()) && !c.NoReconciliation)
	p.Commands.Confirm(s.Step)
	c.Loading.interrupts = c.Loading.Active
	if c.NoSmoothing {
		p.smooth(time.Hour)
	}
}

// replayWhereNeeded compares each timeline with the newest snapshot, and replays it if that
// differs, or if something that its steps depend on has changed.
func (p *Prediction) replayWhereNeeded(presentChanged bool) {
	c, s, corrects := p.client, &p.client.Snapshots, !p.client.NoReconciliation
	shared := p.Shared != nil && p.Shared.Compare(s.SharedStep, p.serverStates(p.Shared), corrects)
	own := p.Own.Compare(s.Step, p.serverStates(p.Own), corrects)
	shared = shared && (p.Shared.Differed() || presentChanged || c.Game.Edits && p.Own.Differed())
	own = own && (p.Own.Differed() || presentChanged || shared && corrects && p.Shared.Next > s.SharedStep)
	if !shared && !own {
		return
	}
	sharedEnd, ownEnd := p.Predictors[0].Next, p.Own.Next
	if shared {
		p.replayCredit -= sharedEnd - s.SharedStep
		p.rollBack(p.Shared)
	}
	if own {
		p.rollBack(p.Own)
	}
	p.run(sharedEnd, ownEnd)
	if shared && p.Shared.Measure() {
		p.addCorrection(p.Shared, presentChanged)
	}
	if own && p.Own.Measure() {
		p.addCorrection(p.Own, presentChanged)
	}
}

func (p *Prediction) rollBack(predictor *predict.Predictor) {
	predictor.RollBack(p.serverStates(predictor))
	if m := p.client.mirror; m != nil {
		m.RollBack(predictor.Next, predictor == p.Shared)
	}
}

func (p *Prediction) addCorrection(predictor *predict.Predictor, presentChanged bool) {
	if p.client.NoPrediction || p.client.Loading.interrupts {
		return
	}
	if p.correction == nil {
		p.Corrections++
		p.correction = &predictor.Last
		if !predictor.Differed() && p.Shared != nil && p.Shared.Differed() { // That is why it was replayed.
			p.correction = &p.Shared.Last
		}
		p.correction.PresentChanged = presentChanged
	}
	p.correction.Size = max(p.correction.Size, predictor.Last.Size)
	p.LastCorrection, p.LargestCorrection = p.correction.Size, max(p.LargestCorrection, p.correction.Size)
}

// serverStates returns the newest states of a predictor's entities, valid until the next call.
func (p *Prediction) serverStates(predictor *predict.Predictor) []predict.ServerState {
	own := &p.client.Snapshots.Decoder.Own
	p.states = p.states[:0]
	for index, replica := range own.Replicas().All {
		if row := own.Newest(index); row != nil && replica.Kind.Shared == (predictor == p.Shared) {
			p.states = append(p.states, predict.ServerState{ID: replica.ID, Kind: replica.Kind, Words: row.Words(), Teleport: row.Teleport()})
		}
	}
	return p.states
}

// Agrees reports whether the newest snapshot is known to match the prediction. It corrects nothing.
func (p *Prediction) Agrees() bool {
	s := &p.client.Snapshots
	return p.Own.Agrees(s.Step, p.serverStates(p.Own)) && (p.Shared == nil || p.Shared.Agrees(s.SharedStep, p.serverStates(p.Shared)))
}

// reportCorrection passes this frame's correction, if any, to the game.
func (p *Prediction) reportCorrection() {
	for i := 0; p.correction != nil && i < len(p.client.On.Correction); i++ {
		p.client.On.Correction[i](p.correction)
	}
	p.correction = nil
}

func (p *Prediction) smooth(dt time.Duration) {
	for _, predictor := range p.Predictors {
		predictor.Smooth(dt)
	}
}

// Predicts reports whether some timeline runs an entity.
func (p *Prediction) Predicts(id uint64) bool {
	return slices.ContainsFunc(p.Predictors, func(predictor *predict.Predictor) bool {
		e := predictor.Find(id)
		return e != nil && predictor.Survives(e)
	})
}
