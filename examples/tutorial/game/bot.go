package game

import (
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/hit"
)

// Bot runs in circles, and now and then fires at a player on its screen.
func Bot(c *foretick.Client[Input], _ time.Duration) Input {
	var self, other Player
	for id, p := range foretick.Seen[Player](c) {
		if c.Owns(id) {
			self = p
		} else {
			other = p
		}
	}
	now := c.Predicting() + time.Duration(c.ID())*1300*time.Millisecond // so that bots are out of step
	way, to := hit.Aim(float32(now.Seconds()), 0), hit.Sub(other.Pos, self.Pos)
	trigger := now%time.Second < 100*time.Millisecond
	return Input{MoveX: way[0], MoveY: way[1], Aim: hit.Atan2(to[1], to[0]), Fire: trigger && other.Health > 0}
}
