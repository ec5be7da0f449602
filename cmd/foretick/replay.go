package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/pitch/gauge"
	"github.com/foretick/foretick/internal/util/motioncsv"
	"github.com/foretick/foretick/replay"
)

type replayCommand struct {
	File   string   `arg:"" help:"A recording of any game."`
	Motion string   `placeholder:"CSV" help:"Write each entity's position at each tick to this file. With -, print it in place of the summary."`
	Kind   []string `placeholder:"NAME" help:"With --motion, only the entities of these kinds."`
	Check  bool     `help:"Run an example game's match again, and fail at the first tick that differs."`
	output
}

func (cmd *replayCommand) Validate() error {
	if len(cmd.Kind) > 0 && cmd.Motion == "" {
		return errors.New("--kind is for --motion, and does nothing without it")
	}
	return nil
}

type replayReport struct {
	replay.Summary
	Checked bool `json:"checked,omitempty"`
}

func (r replayReport) String() string {
	if r.Checked {
		return r.Summary.String() + "\nEvery tick came out the same when run again."
	}
	return r.Summary.String()
}

func (cmd *replayCommand) Run(c console) error {
	recording, err := replay.Open(cmd.File)
	if err != nil {
		return err
	}
	defer func() { _ = recording.Close() }() // it was only read
	summary, err := recording.Summary()
	if err == nil && cmd.Check {
		err = rerun(recording)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.File, err)
	}
	if cmd.Motion == "-" {
		return recording.WriteMotion(c.out, cmd.Kind...)
	}
	if cmd.Motion != "" {
		if err := cmd.writeMotion(recording); err != nil {
			return fmt.Errorf("--motion: %w", err)
		}
	}
	return cmd.print(c, replayReport{summary, cmd.Check})
}

// writeMotion replaces the file only once all is written.
func (cmd *replayCommand) writeMotion(recording *replay.Recording) error {
	if !mayReplaceWithMotion(cmd.Motion) {
		return fmt.Errorf("%s exists, and is not motion CSV; name another file", cmd.Motion)
	}
	file, err := os.CreateTemp(filepath.Dir(cmd.Motion), ".motion-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // unless it was renamed
	if err := errors.Join(recording.WriteMotion(file, cmd.Kind...), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), cmd.Motion)
}

func mayReplaceWithMotion(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err != nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(motioncsv.Header))))
	return string(start) == motioncsv.Header[:len(start)]
}

func rerun(recording *replay.Recording) error {
	labels := recording.Labels()
	switch labels.Notes[labNote] {
	case "squares":
		return recording.Resimulate(squaresRoom(labels.Notes[noShoveNote] != ""))
	case "arena":
		return recording.Resimulate(func() *foretick.Server { return newDrill(labels.Notes[noRewindNote] != "") })
	case "pitch":
		return recording.Resimulate(func() *foretick.Server { return gauge.New().Server })
	case "mine":
		return recording.Resimulate(mineRoom(labels.Notes[noMonstersNote] != ""))
	}
	i := slices.IndexFunc(examples, func(e example) bool { return e.name == labels.Game })
	if i < 0 {
		return fmt.Errorf("--check has the code of the examples only, not of %q; call Resimulate of package replay with that game's room", labels.Game)
	}
	return recording.Resimulate(examples[i].newRoom)
}
