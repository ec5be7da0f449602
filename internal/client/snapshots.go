package client

import (
	"github.com/foretick/foretick/internal/present"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/snapshot"
)

// Snapshots holds the entities that a client has received, and follows its newest snapshot.
type Snapshots struct {
	Decoder *replicate.Decoder
	Count   int64
	Newest  int64
	// The steps that the server runs next, for the player's own entities and for shared ones.
	Step, SharedStep int64
	// Unreconciled says that the newest has brought all predicted entities, and that those
	// are yet to be compared with the prediction.
	Unreconciled bool

	client     *Client
	hasOwn     bool
	reconciled int64 // the newest snapshot that was compared
	conclusive int64 // the newest that came whole, and had room for all that the server chose
	runStart   int64 // every snapshot from this up to conclusive was so
	settledAge uint8 // of the newest
	delivered  int64 // see present.Progress
}

// Begin takes the first part to come of a newer snapshot, with how many steps the
// player's own entities and the shared ones are behind it, and its snapshot.Header.SettledAge.
func (s *Snapshots) Begin(n, ownDue, sharedDue int64, settledAge uint8) {
	steps := n * s.client.Game.TicksPerSnapshot * s.client.Game.StepsPerTick
	s.Count++
	s.Newest, s.Step, s.SharedStep = n, max(0, steps-ownDue), max(0, steps-sharedDue)
	s.Unreconciled, s.hasOwn = false, false
	s.settledAge = settledAge
}

// OwnArrived says that the newest snapshot has brought all predicted entities.
func (s *Snapshots) OwnArrived() {
	if !s.hasOwn {
		s.Unreconciled, s.hasOwn = true, true
	}
}

// Complete says that the newest snapshot has all its parts. full says that it has as many as
// one can, or waits for a transfer.
func (s *Snapshots) Complete(lean, full bool) (whole bool) {
	if !full {
		s.conclude()
	}
	return s.Decoder.Complete(lean, s.settledAge)
}

// conclude works out which of the client's writes have arrived. The server sends each in the first
// snapshot after it and, if that was lost, in all those for which that one is settled.
//
// The first of a run does not vouch for itself. After one that was behind, it has the write that
// was waited for, but may lack later ones.
func (s *Snapshots) conclude() {
	if s.Newest != s.conclusive+1 {
		s.runStart = s.Newest
	}
	s.conclusive = s.Newest
	if s.settledAge != snapshot.Unknown {
		s.delivered = max(s.delivered, s.Newest-int64(s.settledAge))
	}
	if s.runStart <= s.delivered+1 && s.runStart < s.Newest {
		s.delivered = s.Newest
	}
}

func (s *Snapshots) progress() present.Progress {
	return present.Progress{Snapshot: s.Newest, Step: s.Step, SharedStep: s.SharedStep, Delivered: s.delivered}
}

// RunHandlers tells the game of a snapshot that Complete found whole.
func (s *Snapshots) RunHandlers() {
	for _, handler := range s.client.On.Snapshot {
		handler(s.Newest * s.client.Game.TicksPerSnapshot)
	}
}

// ReconciledTick returns the tick of the last snapshot that was compared with the prediction.
func (s *Snapshots) ReconciledTick() int64 { return s.reconciled * s.client.Game.TicksPerSnapshot }
