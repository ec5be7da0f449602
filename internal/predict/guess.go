package predict

// A client's step guesses if it reads a cell or a singleton that has not arrived, and gets zero. A
// projectile or a ball does so whenever it moves beyond the player's area of interest. What such an
// entity does then is no prediction: its events are not fired ahead of the server's, and its errors
// are no corrections. An avatar that guesses is still corrected, since its player notices.

// Guess says that the running step function has read something that the client lacks.
func (t *Timeline) Guess() {
	t.guessedUntil = t.Next + 1
	if e := t.Current; e != nil && (e.Kind.Shared || IsLaunched(e.ID)) {
		e.guessedUntil = t.Next + 1
	}
}

// guessed reports whether the prediction of an entity rests on a guess that no snapshot has replaced.
func (p *Predictor) guessed(e *Entity) bool { return e != nil && e.guessedUntil > p.Oldest }

// IsGuessing reports whether the running step function is that of such an entity.
func (p *Predictor) IsGuessing() bool { return p.guessed(p.Current) }
