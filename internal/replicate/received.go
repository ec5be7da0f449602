package replicate

import (
	"slices"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// A receivedHistory holds the states that a client has received for one replica.
type receivedHistory struct {
	rows   snapshot.History
	stale  int64 // the snapshot of its last stale entry; only later states are baselines
	layout int32
	words  int32 // of the layout
}

// A ReceivedTable is the client's side of one of the server's tables, and a view.Source.
type ReceivedTable struct {
	game      *rules.Game
	info      view.Replicas
	histories []receivedHistory
	version   int64       // rises with each update
	updated   bitset      // the indexes that have had an update since TakeUpdated
	indexes   []kindIndex // by kind
	buffers   snapshot.Buffers
}

func (t *ReceivedTable) init(game *rules.Game) {
	t.game = game
	t.indexes = make([]kindIndex, len(game.Kinds))
}

func (t *ReceivedTable) noteUpdate(index int32) {
	t.version++
	t.updated.add(index)
}

// TakeUpdated yields the indexes that have had an update since the last call. The loop must not break.
func (t *ReceivedTable) TakeUpdated(yield func(index int) bool) {
	for index := range t.updated.all() {
		if int(index) < len(t.info.All) {
			yield(int(index))
		}
	}
	clear(t.updated)
}

// NewestOf is Newest by id.
func (t *ReceivedTable) NewestOf(id uint64) snapshot.Row {
	if index := t.info.Newest(id); index >= 0 {
		return t.Newest(int(index))
	}
	return nil
}

func (t *ReceivedTable) isLive(index int32) bool {
	return int(index) < len(t.info.All) && t.info.All[index].Kind != nil && t.info.All[index].Left == 0
}

// enter starts a replica. The server repeats enters and leaves until they are
// acknowledged, so only the first of each counts.
func (t *ReceivedTable) enter(index int32, note *snapshot.Note, since int64, packet snapshot.PacketID) {
	if t.isLive(index) && t.info.All[index].ID == note.ID {
		return
	}
	kind := t.game.Kinds[note.Kind]
	t.info.Begin(index, view.Replica{ID: note.ID, Kind: kind, Level: note.Level, Since: since, Entered: packet})
	for int(index) >= len(t.histories) {
		t.histories = append(t.histories, receivedHistory{})
	}
	h := &t.histories[index]
	*h = receivedHistory{rows: h.rows, layout: int32(kind.LayoutID(note.Level)), words: int32(kind.Layouts[note.Level].Words)}
	h.rows.Reset(int(h.words))
}

func (t *ReceivedTable) leave(index int32, until int64, packet snapshot.PacketID) {
	if t.isLive(index) {
		t.info.All[index].Until, t.info.All[index].Left = until, packet
	}
}

// Newest returns the latest state at an index, or nil if no entity is there.
func (t *ReceivedTable) Newest(index int) snapshot.Row {
	if !t.isLive(int32(index)) || t.info.Newest(t.info.All[index].ID) != int32(index) {
		return nil
	}
	return t.histories[index].rows.Newest()
}

// Replicas implements view.Source.
func (t *ReceivedTable) Replicas() *view.Replicas { return &t.info }

// Bracket implements view.Source.
func (t *ReceivedTable) Bracket(index int32, at *view.View) (before, after view.Sample) {
	rows := &t.histories[index].rows
	later := -1
	for i := range rows.Len() {
		row := rows.Back(i)
		if !at.Has(row.PacketID()) {
			continue
		}
		if view.DrawTime(t.game.Rates, row.Snapshot(), row.Extra()) <= at.Time {
			before = view.SampleOf(rows, i, &t.buffers)
			break
		}
		later = i
	}
	if later >= 0 {
		after = view.SampleOf(rows, later, &t.buffers)
	}
	return before, after
}

// Candidates implements view.Source.
func (t *ReceivedTable) Candidates(dst []int32, kind *rules.Kind, reach view.Reach, _ *view.View) []int32 {
	x := &t.indexes[kind.Index]
	if x.built != t.version {
		x.built = t.version
		x.tree.Reset()
		for index := range t.info.All {
			if info := &t.info.All[index]; info.Kind == kind {
				box := view.EmptyBox()
				t.histories[index].rows.States(&t.buffers, func(_ int64, words []int64) bool {
					kind.Layouts[info.Level].Enclose(words, &box.Lo, &box.Hi)
					return true
				})
				x.tree.Add(int32(index), box)
			}
		}
		x.tree.Build()
	}
	return x.tree.Search(dst, &reach)
}

func (t *ReceivedTable) clone() ReceivedTable {
	c := ReceivedTable{game: t.game, info: t.info.Clone(), histories: slices.Clone(t.histories), version: t.version}
	c.init(t.game)
	for i := range c.histories {
		c.histories[i].rows = c.histories[i].rows.Clone()
	}
	return c
}
