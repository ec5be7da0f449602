package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/replay"
)

// The notes of the lab's recordings: the game, and the flags that change its room.
const (
	labNote      = "lab"
	noShoveNote  = "no-shove"
	noRewindNote = "no-rewind"
)

// record records the lab's room for --record, if that names a file.
func (cmd *labCommand) record(srv *foretick.Server) error {
	if cmd.Record == "" {
		return nil
	}
	// The lab can make its own again. Any other file may be the only copy.
	if info, err := os.Stat(cmd.Record); err == nil && info.Size() > 0 && !isTheLabs(cmd.Record) {
		return fmt.Errorf("--record: %s exists, and is not one of the lab's recordings; name another file", cmd.Record)
	}
	file, err := os.OpenFile(cmd.Record, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	notes := map[string]string{labNote: cmd.Game}
	for note, set := range map[string]bool{noShoveNote: cmd.NoShove, noRewindNote: cmd.NoRewind} {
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

func isTheLabs(path string) bool {
	recording, err := replay.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = recording.Close() }() // it was only read
	return recording.Labels().Notes[labNote] != ""
}
