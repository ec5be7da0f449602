package present

import (
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/view"
)

// An overlay keeps a client's edits drawn after they have stopped being pending. The picture
// lags behind the present, and would otherwise show the old values again for a moment.
type overlay struct {
	mirror *Mirror
	edits  map[uint64]*keptEdits
	all    []*keptEdits
	spare  []*keptEdits
}

// keptEdits are the edited fields of one entity that interpolation has yet to reach.
type keptEdits struct {
	id    uint64
	words []keptWord
	// left is the entry that had the edits, once it has left the present: by a despawn, or to
	// come again with other fields. Its words are drawn until the picture reaches leftAt.
	left      *entry
	leftWords []keptWord
	leftAt    int64
}

type keptWord struct {
	word     int32
	snapshot int64 // that brought the edit
}

// keep goes on drawing a word of an entry, until the picture reaches the entry's base.
func (o *overlay) keep(e *entry, word int32) {
	if e.kind.Grid != nil {
		return
	}
	k := o.edits[e.id]
	if k == nil {
		k = takeSpare(&o.spare)
		k.id = e.id
		o.edits[e.id], o.all = k, append(o.all, k)
	}
	// A word that is edited in every step is listed once for each snapshot.
	if w := (keptWord{word, e.snapshot}); len(k.words) < maxPending && (len(k.words) == 0 || k.words[len(k.words)-1] != w) {
		k.words = append(k.words, w)
	}
}

// adopt takes an entry that has left the present as of a snapshot, if it has edits to draw.
func (o *overlay) adopt(e *entry, snapshot int64) bool {
	k := o.edits[e.id]
	if k == nil || len(k.words) == 0 {
		return false
	}
	o.release(k)
	k.left, k.leftAt = e, snapshot
	k.words, k.leftWords = k.leftWords, k.words
	return true
}

func (o *overlay) release(k *keptEdits) {
	if k.left != nil {
		o.mirror.recycle(k.left)
		k.left, k.leftWords = nil, k.leftWords[:0]
	}
}

// forget calls expire for each entity, and drops those that this leaves with nothing to draw.
func (o *overlay) forget(expire func(*keptEdits)) {
	o.all = slices.DeleteFunc(o.all, func(k *keptEdits) bool {
		expire(k)
		done := len(k.words) == 0 && k.left == nil
		if done {
			delete(o.edits, k.id)
			o.spare = append(o.spare, k)
		}
		return done
	})
}

func (o *overlay) clear() {
	o.forget(func(k *keptEdits) {
		k.words = k.words[:0]
		o.release(k)
	})
}

// Drawn forgets the edits that a picture has reached.
func (m *Mirror) Drawn(picture *view.Picture) {
	m.overlay.forget(func(k *keptEdits) {
		drawn := picture.Drawn(k.id).Snapshot
		k.words = slices.DeleteFunc(k.words, func(w keptWord) bool { return drawn >= w.snapshot })
		if drawn == 0 || picture.View.Time >= view.SnapshotTime(m.game.Rates, k.leftAt) {
			m.overlay.release(k)
		}
	})
}

// Overlay gives an interpolated entity the present values of the fields that the client has edited.
func (m *Mirror) Overlay(kind *rules.Kind, id uint64, drawn unsafe.Pointer) {
	if m.pending.hidden {
		return
	}
	e := m.entries[id]
	if k := m.overlay.edits[id]; k != nil {
		for _, w := range k.leftWords {
			k.left.draw(w.word, kind, drawn)
		}
		for _, w := range k.words {
			e.draw(w.word, kind, drawn)
		}
	}
	for i := 0; e != nil && i < len(e.writes); i++ {
		e.draw(e.writes[i].word, kind, drawn)
	}
}

// draw copies the field of a word. A faulty server may have given one id to entities of two kinds.
func (e *entry) draw(word int32, kind *rules.Kind, drawn unsafe.Pointer) {
	if e.kind == kind {
		e.layout.CopyField(int(word), drawn, e.state)
	}
}

// takeSpare returns the last of some unused values, or a new one.
func takeSpare[T any](spare *[]*T) (value *T) {
	if last := len(*spare) - 1; last >= 0 {
		value, *spare = (*spare)[last], (*spare)[:last]
		return value
	}
	return new(T)
}
