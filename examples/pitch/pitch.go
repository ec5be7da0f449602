// Package pitch is two-a-side football. The players and the ball are one group,
// so a kick answers at once, and a ferry that nobody owns carries them across the
// halfway line.
//
// The steps convert each product, and take cosines from package hit, so that every
// CPU gets the same bits.
package pitch

import (
	"github.com/foretick/foretick"
)

// Sizes are in metres, from the centre spot.
const (
	HalfLength   = 14
	HalfWidth    = 7.5
	HalfGoal     = 3
	Corner       = 2.5 // cut off each side, so that no ball is trapped
	PlayerRadius = 0.6
	BallRadius   = 0.38
	// FerryHalf is half the side of the ferry.
	FerryHalf = 1.7
)

// KickOffSteps is how long the ball is out of play after a goal.
const KickOffSteps = 180

// Input is what a player holds.
type Input struct {
	MoveX, MoveY float32 `net:"min=-1,max=1,step=0.05"`
	Kick         bool
}

// A Disc is what players and the ball have in common.
type Disc struct {
	Pos Vec         `net:"step=0.01,position,velocity=Vel"`
	Vel Vec         `net:"step=0.1"`
	On  foretick.ID `net:"rides"` // the ferry, or 0
}

// A Player of team 0 shoots towards +x, and one of team 1 towards -x.
type Player struct {
	Disc
	Team     uint8
	Recovery uint8 // steps until it can kick again
}

// The Ball is out of play for a moment after a goal.
type Ball struct {
	Disc
	Wait uint8 // in steps
}

// The Ferry goes to and fro along the halfway line.
type Ferry struct {
	Pos   Vec     `net:"step=0.01,position"`
	Phase float32 `net:"angle"`
}

// A Kick is the event of a player striking the ball.
type Kick struct {
	By foretick.ID
	At Vec
}

// A Goal is the event of a team scoring.
type Goal struct{ Team uint8 }

// The Score has the goals of each team.
type Score struct{ Goals [2]uint16 }

// Game is shared by the server and its clients.
var Game = NewGame(Play)

// NewGame returns the game with a step that calls [Play].
func NewGame(play func(*foretick.Step)) *foretick.Game[Input] {
	return foretick.NewGame[Input]("pitch", foretick.Config{},
		foretick.Group(play, foretick.Member[Player](), foretick.Member[Ball]()),
		foretick.Ownerless(sail),
		foretick.Singleton[Score](), foretick.Event[Kick](), foretick.Event[Goal](), foretick.Message[Prefer]())
}
