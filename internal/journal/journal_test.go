package journal_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
)

func TestRecordsRoundTrip(t *testing.T) {
	const peer = 7
	join := journal.JoinInfo{Bot: true, Name: "more than 8 bytes: é", Kind: 2, Message: []int64{-1, 5}}
	end := journal.EndInfo{Phase: journal.ByGame, Cause: journal.Closed, Text: "8 bytes."}
	ack := link.Ack{Newest: 9, Parts: []uint32{snapshot.AllParts, 0, 5}}
	reported := view.View{Time: 5000, Self: 39 * view.StepUnit, Snapshot: 6, Parts: snapshot.AllParts, Linear: true}
	validated := reported
	validated.Time, validated.Clamped = 5100, true
	sent := command.Command{Seq: 3, Start: 40, End: 42, View: reported, Input: []int64{1, -2}}
	event := journal.EventInfo{
		Size: 1, Kind: 3, Verdict: journal.Announced, Tick: 4, Step: 5, Entity: 6, Ordinal: 7, Source: 8,
		Shown: time.Second, Clamped: true, Words: []int64{9}, To: []int64{10, 11},
	}
	streams := journal.StreamsInfo{
		Bits: 80, Part: 2, Limited: true, Backlogs: [link.Streams]link.Range{{From: 1, To: 9}, link.Messages: {From: 10, To: 30}},
		Segments: []link.Segment{{Range: link.Range{From: 3, To: 7}}, {Stream: link.Messages, Range: link.Range{From: 20, To: 25}}},
	}
	info := journal.SnapshotInfo{Snapshot: 12, StepsDue: 1, SharedDue: 2, Paced: true}
	runs := []journal.Run{{First: 0, End: 2, Own: true, HasStill: true}, {First: 5, End: 6, Leaves: true, Part: 31, Extra: 300}}

	var log journal.Log
	log.AddJoin(peer, join)
	log.AddEnd(peer, end)
	log.AddAck(peer, &ack, time.Second, time.Millisecond)
	log.AddCommand(peer, &sent, true, &validated)
	log.AddEvent(peer, &event)
	log.AddStreams(peer, &streams)
	log.AddSentSnapshot(peer, info)
	for _, run := range runs {
		log.AddRun(run)
	}
	records := map[journal.Type]journal.Record{}
	for r := range log.All {
		records[r.Type] = r
		if r.Key != peer || !r.Type.Fits(len(r.Fields)) {
			t.Errorf("%+v has the wrong key, or too few fields", r)
		}
	}
	var gotAck link.Ack
	arrived, held := records[journal.Ack].Ack(&gotAck)
	for _, tc := range []struct{ got, want any }{
		{records[journal.Join].JoinInfo(), join},
		{records[journal.End].EndInfo(), end},
		{[]any{gotAck, arrived, held}, []any{ack, time.Second, time.Millisecond}},
		{records[journal.Command].CommandInfo(), journal.CommandInfo{Command: sent, Late: true, Validated: validated}},
		{records[journal.Event].EventInfo(), event},
		{records[journal.Streams].StreamsInfo(), streams},
		{records[journal.SentSnapshot].SnapshotInfo(), info},
		{slices.Collect(records[journal.SentSnapshot].Runs), runs},
	} {
		if !reflect.DeepEqual(tc.got, tc.want) {
			t.Errorf("got %+v, want %+v", tc.got, tc.want)
		}
	}
}

func TestFits(t *testing.T) {
	for _, tc := range []struct {
		record journal.Type
		fields int
		want   bool
	}{
		{0, 5, false},
		{journal.Types, 5, false},
		{journal.Despawn, 0, true},
		{journal.Command, 8, false},
		{journal.Command, 9, true},
		{journal.Row + 3, 1, false},
	} {
		if got := tc.record.Fits(tc.fields); got != tc.want {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}

func TestADamagedTextLengthStaysWithinItsRecord(t *testing.T) {
	for _, length := range []int64{-1, 9, 1 << 40} {
		r := journal.Record{Type: journal.End, Fields: []int64{0, 0, length, 'a'}}
		if got := r.EndInfo().Text; len(got) != 8 {
			t.Errorf("a length of %d gave %q, want the 8 bytes that are there", length, got)
		}
	}
}

func FuzzChangesRebuildAWideState(f *testing.F) {
	f.Add([]byte{0, 1, 2, 99, 70, 70, 5})
	f.Fuzz(func(t *testing.T, changed []byte) {
		var log journal.Log
		var changes journal.Changes
		state, garbage := make([]int64, 100), make([]int64, len(changed))
		log.Add(journal.State, 1, state...)
		changes.Shorten(&log)
		log.Reset()
		for i, b := range changed {
			state[int(b)%len(state)]++
			garbage[i] = int64(int8(b))
		}
		log.Add(journal.State, 1, state...)
		changes.Shorten(&log)
		r, rest := journal.First(log.Words)
		rebuilt := make([]int64, len(state))
		if !journal.ApplyChanges(rebuilt, r.Fields) || !slices.Equal(rebuilt, state) || len(r.Fields) > 3*len(changed) || len(rest) > 0 {
			t.Errorf("%v gives %v, want %v", r, rebuilt, state)
		}
		journal.ApplyChanges(rebuilt, garbage)
	})
}
