package replicate

import (
	"math"
	"slices"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

// A Decoder holds the entity states that a client has received. Live play fills it with
// Read. The playback of a recording fills it with Open, Put and Remove instead.
type Decoder struct {
	Own, Others ReceivedTable // the entities that the client predicts, and those that it interpolates
	// DrawnFrom is the oldest snapshot that may still be drawn, in a replay too.
	DrawnFrom int64

	game     *rules.Game
	codes    []clientCode // by LayoutID
	wholeRun link.WholeRun
	settled  int64
	forget   int64
	staging  [slots]stagingSlot

	// These describe the packet that is being read.
	packet    snapshot.PacketID
	floor     int64 // baselines and codes must be newer than this
	paced     bool
	ownBehind bool
	baselines [delta.MaxBases]delta.Base
	buffers   snapshot.Buffers
	words     []int64 // of the state that is being read
}

// NewDecoder returns an empty decoder.
func NewDecoder(game *rules.Game) *Decoder {
	d := &Decoder{game: game, codes: make([]clientCode, len(game.Codes))}
	d.Own.init(game)
	d.Others.init(game)
	return d
}

// Read decodes what Viewer.Write wrote in one packet, and reports whether the
// list of own entities ends in it or before. It fails r if the packet is malformed.
func (d *Decoder) Read(r *bits.Reader, packet snapshot.PacketID, settledAge uint8) (ownEnded bool) {
	d.packet = packet
	d.paced, d.ownBehind = false, false
	ownEnded = true
	if settledAge != snapshot.Unknown {
		d.settle(packet.Snapshot() - max(1, int64(settledAge)))
	}
	hasPreamble := r.Left() > 0 && r.Bool()
	if hasPreamble && r.Bool() {
		d.forget = packet.Snapshot() - int64(min(r.Uint(4), uint64(packet.Snapshot())))
	}
	d.floor = d.forget
	if settledAge == snapshot.Unknown {
		d.floor = packet.Snapshot()
	}
	if hasPreamble {
		d.readCode(r)
		paced := r.Bool()
		d.ownBehind = paced && d.game.Wide && r.Bool()
		d.readList(r, &d.Own)
		d.paced = paced
		ownEnded = r.Bool()
	}
	d.readList(r, &d.Others)
	if d.game.Wide {
		d.readPieces(r)
	}
	return ownEnded
}

// Paced reports whether the packet last read is of a snapshot that leaves out or delays updates.
func (d *Decoder) Paced() bool { return d.paced }

// OwnBehind reports whether that snapshot lacks something that reconciling needs: see transfers.
func (d *Decoder) OwnBehind() bool { return d.ownBehind }

// Complete records that all parts of the snapshot last read have arrived. It reports
// whether that snapshot relies on no earlier one that was lost.
func (d *Decoder) Complete(lean bool, settledAge uint8) bool {
	return d.wholeRun.Add(d.packet.Snapshot(), leanSpan(d.game, lean, settledAge), d.paced)
}

func (d *Decoder) settle(n int64) {
	if n <= d.settled {
		return
	}
	d.settled = n
	for i := range d.codes {
		if c := &d.codes[i]; c.nextAt != 0 && c.nextAt <= n {
			c.promote()
		}
	}
}

func (d *Decoder) readCode(r *bits.Reader) {
	if !r.Bool() {
		return
	}
	id := r.Count(0, len(d.codes)-1)
	if r.Failed() || d.game.Codes[id] == nil {
		r.Fail()
		return
	}
	if code := delta.ReadCode(r, d.game.Layout(id).Fields); !r.Failed() {
		d.codes[id].next.Code, d.codes[id].nextAt = code, d.packet.Snapshot()
	}
}

func (d *Decoder) readList(r *bits.Reader, into *ReceivedTable) {
	var list snapshot.ListReader
	tick := d.packet.Snapshot() * d.game.TicksPerSnapshot
	for list.Next(r) {
		into.noteUpdate(list.Index)
		switch note := &list.Note; {
		case note.Leaves:
			into.leave(list.Index, max(1, tick-note.Ticks), d.packet)
			continue
		case note.Enters && d.mayEnter(note, into):
			into.enter(list.Index, note, tick-note.Ticks, d.packet)
		case note.Enters || !into.isLive(list.Index):
			r.Fail()
			return
		}
		d.readState(r, &into.histories[list.Index], &list.Note)
	}
}

func (d *Decoder) mayEnter(note *snapshot.Note, into *ReceivedTable) bool {
	if note.Kind >= len(d.game.Kinds) || note.ID == 0 {
		return false
	}
	kind := d.game.Kinds[note.Kind]
	if into == &d.Own {
		return kind.Use == schema.Predicted && note.Level == schema.Exact
	}
	return kind.IsEntity() && note.Level != schema.Exact
}

func (d *Decoder) readState(r *bits.Reader, h *receivedHistory, note *snapshot.Note) {
	now := d.packet.Snapshot()
	var extra, still, teleport int64
	if d.paced {
		extra = int64(r.Count(2, 1<<snapshot.ExtraBits-1))
	}
	if note.Still != 0 {
		still = now - note.Still
	}
	if note.Teleport != 0 {
		teleport = now - note.Teleport + 1
	} else if h.rows.Len() > 0 {
		teleport = h.rows.Back(0).Teleport()
	}
	words, code := d.scratch(int(h.words)), d.codes[h.layout].codeFor(d.game.Codes[h.layout], d.floor)
	switch {
	case h.rows.IsWide() && r.Bool():
		d.readStaged(r, h, words)
	case note.Full:
		code.Decode(r, words, nil)
	default:
		code.Decode(r, words, d.baselinesOf(h))
	}
	d.push(h, words, extra, still, teleport)
}

// scratch returns the memory for a state that is being read.
func (d *Decoder) scratch(words int) []int64 {
	d.words = slices.Grow(d.words[:0], words)
	return d.words[:words]
}

// push adds a row for the present packet.
func (d *Decoder) push(h *receivedHistory, words []int64, extra, still, teleport int64) {
	stamp := snapshot.NewStamp(d.packet, extra, max(still, d.wholeRun.Quiet), teleport)
	h.rows.Push(stamp, words, min(d.settled, d.DrawnFrom), d.game.History)
}

// baselinesOf returns the newest settled rows, which are those that the server used.
func (d *Decoder) baselinesOf(h *receivedHistory) []delta.Base {
	rows := &h.rows
	baselines, now := d.baselines[:0], d.packet.Snapshot()
	oldest, newest := max(d.floor, h.stale)+1, min(d.settled, now-1)
	for i := 0; i < rows.Len() && len(baselines) < delta.MaxBases; i++ {
		if n := rows.Back(i).Snapshot(); n < oldest {
			break
		} else if n <= newest {
			baselines = append(baselines, newBaseline(rows.State(i, &d.buffers), now-n))
			oldest = max(oldest, n-baselineSpan+1)
			newest = n - 1
		}
	}
	return baselines
}

// Open starts a recorded packet.
func (d *Decoder) Open(packet snapshot.PacketID, paced bool) {
	d.packet = packet
	d.paced = paced
	d.settled = math.MaxInt64 // no state is a baseline
}

// Table returns the entities that the client predicts, or the others.
func (d *Decoder) Table(own bool) *ReceivedTable {
	if own {
		return &d.Own
	}
	return &d.Others
}

// Put adds a recorded state of the replica at an index. Any words that it lacks are 0.
func (d *Decoder) Put(into *ReceivedTable, index int32, replica *view.Replica, sample view.Sample) {
	into.noteUpdate(index)
	into.enter(index, &snapshot.Note{ID: replica.ID, Kind: replica.Kind.Index, Level: replica.Level}, replica.Since, d.packet)
	h := &into.histories[index]
	words := d.scratch(int(h.words))
	clear(words[copy(words, sample.Words):])
	d.push(h, words, sample.Extra, sample.Still, sample.Teleport)
}

// Remove records that the replica at an index ended at a tick.
func (d *Decoder) Remove(from *ReceivedTable, index int32, until int64) {
	from.noteUpdate(index)
	from.leave(index, max(1, until), d.packet)
}

// Quiet returns the newest whole snapshot that left no update out.
func (d *Decoder) Quiet() int64 { return d.wholeRun.Quiet }

// Clone returns a copy of a decoder on which Read was never called.
func (d *Decoder) Clone() *Decoder {
	c := *d
	c.Own, c.Others = d.Own.clone(), d.Others.clone()
	c.words = nil
	return &c
}

// Words returns about how many 64-bit words of memory the decoder takes.
func (d *Decoder) Words() (words int) {
	const perReplica = 16
	for _, t := range [...]*ReceivedTable{&d.Own, &d.Others} {
		for i := range t.histories {
			words += perReplica + t.histories[i].rows.Words()
		}
	}
	return words
}
