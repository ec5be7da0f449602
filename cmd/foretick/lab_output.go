package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/plots"
	"github.com/foretick/foretick/replay"
)

// A labReport is the first player's report, where all players' bytes went, and
// why they were corrected.
type labReport struct {
	lab.Report
	Traffic      lab.Traffic      `json:"down_bytes_by_field"`
	Explanations lab.Explanations `json:"explanations,omitempty"`
	Checked      bool             `json:"checked,omitempty"`
}

func (r labReport) String() string {
	lines := []string{r.Report.String(), r.Traffic.String()}
	if r.Checked {
		lines = append(lines, "check          every step came out the same when run again")
	}
	for _, e := range r.Explanations {
		lines = append(lines, e.String())
	}
	if r.Explanations != nil {
		lines = append(lines, r.Explanations.String())
	}
	return strings.Join(lines, "\n")
}

// recordPage follows a player for --report, if that names a file.
func recordPage[I any](cmd *labCommand, p *lab.Player[I]) (write func() error) {
	if cmd.Report == "" {
		return func() error { return nil }
	}
	recording := plots.Record(p)
	return func() error {
		var page bytes.Buffer
		if err := recording.WriteHTML(&page, cmd.describe()); err != nil {
			return err
		}
		return os.WriteFile(cmd.Report, page.Bytes(), 0o666)
	}
}

func (cmd *labCommand) describe() string {
	net := fmt.Sprintf("a round trip of %v", cmd.RTT)
	if cmd.Net != "" {
		net = cmd.Net
	}
	if cmd.Jitter > 0 || cmd.Loss > 0 {
		net += fmt.Sprintf(", with %v of jitter and %.4g%% loss", cmd.Jitter, 100*cmd.Loss)
	}
	return fmt.Sprintf("Player 1 of %d on %s, at %g frames a second, from seed %d.", cmd.Players, net, cmd.FPS, cmd.Seed)
}

// The notes of the lab's recordings: the game, and the flags that change its room.
const (
	labNote        = "lab"
	noShoveNote    = "no-shove"
	noRewindNote   = "no-rewind"
	noMonstersNote = "no-monsters"
)

// record records the lab's room for --record, if that names a file.
func (cmd *labCommand) record(srv *foretick.Server) error {
	if cmd.Record == "" {
		return nil
	}
	// The lab can reproduce its own recordings. Any other file may be the only copy.
	if info, err := os.Stat(cmd.Record); err == nil && info.Size() > 0 && !isLabRecording(cmd.Record) {
		return fmt.Errorf("--record: %s exists, and is not one of the lab's recordings; name another file", cmd.Record)
	}
	file, err := os.OpenFile(cmd.Record, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	notes := map[string]string{labNote: cmd.Game}
	for note, set := range map[string]bool{noShoveNote: cmd.NoShove, noRewindNote: cmd.NoRewind, noMonstersNote: cmd.NoMonsters} {
		if set {
			notes[note] = "true"
		}
	}
	recorder, err := replay.Record(file, srv, replay.Options{Notes: notes, Wait: true})
	if err != nil {
		return errors.Join(err, file.Close())
	}
	cmd.endRecording = func() error { return errors.Join(recorder.Close(), file.Close()) }
	return nil
}

func isLabRecording(path string) bool {
	recording, err := replay.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = recording.Close() }() // it was only read
	return recording.Labels().Notes[labNote] != ""
}

// recordFrames writes what a player draws to a file, if one is named.
func recordFrames[I any](path string, l *lab.Lab[I], p *lab.Player[I], g labGame[I]) (finish func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	out, row := csv.NewWriter(file), append([]string{"now_ms"}, g.columns...)
	_ = out.Write(row) // the writer keeps its first error for finish
	p.AfterFrame = func() {
		clear(row)
		row[0] = strconv.FormatFloat(l.Now().Seconds()*1000, 'f', 3, 64)
		g.drawn(p.Client, row[1:])
		_ = out.Write(row)
	}
	return func() error {
		out.Flush()
		return errors.Join(out.Error(), file.Close())
	}, nil
}
