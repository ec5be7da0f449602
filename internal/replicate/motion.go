package replicate

import "github.com/foretick/foretick/internal/view"

// WasMoving reports whether the entity of an interpolated replica was moving on the server
// just before a View.Time. A teleport is not a move. A time before the history counts as its start.
func (v *Viewer) WasMoving(index int32, id uint64, at int64) bool {
	s, t := v.store, &v.others
	if int(index) >= len(t.info.All) || t.info.All[index].ID != id {
		return false
	}
	h := t.replicas[index].history
	n := max((at-1)/view.SnapshotTime(s.game.Rates, 1), s.now-s.game.History)
	from, to := h.sample(n, &s.buffers), h.sample(n+1, &s.buffers)
	return to.Teleport <= n && s.game.Layout(int(h.layout)).Distance(from.Words, to.Words) > 0
}
