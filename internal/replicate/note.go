package replicate

import (
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/schema"
)

// This file notes in a journal enough to rebuild each client's Mirror, with no codec.

// noteRow notes the row that a source has just got.
func (h *Hub) noteRow(s *source) {
	f := h.Journal.Open(journal.Row+journal.Type(s.layout%int32(schema.Levels)), int64(s.record.entity.ID), 2+len(h.words))
	f[0], f[1] = s.still, s.teleport
	copy(f[2:], h.words)
}

func (t *table) note(what journal.Type, index int32, fields ...int64) {
	if v := t.viewer; v.hub.Journal != nil {
		v.hub.Journal.Add(what, int64(v.peer), journal.Flag(t == &v.own), int64(index))
		copy(v.hub.Journal.Extend(len(fields)), fields)
	}
}

// Note notes the snapshot that was just written.
func (v *Viewer) Note(m journal.Manifest) {
	log, r := v.hub.Journal, v.receipt(v.hub.now)
	m.Snapshot, m.Lean, m.Paced = r.number, r.lean, r.paced
	log.AddParcel(int64(v.peer), m)
	for i, runs := range [...]manifest{r.own, r.others} {
		for _, run := range runs {
			log.AddRun(journal.Run{
				First: run.first, End: run.end, Own: i == 0, Part: int(run.part),
				Leaves: run.entry&toldLeave != 0, TellsStill: run.entry&toldStill != 0, Extra: run.entry.extra(),
			})
		}
	}
}
