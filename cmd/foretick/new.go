package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/foretick/foretick/internal/starter"
)

type newCommand struct {
	Dir string `arg:"" help:"The folder to write the game in. No file is overwritten."`
}

func (cmd *newCommand) Run(c console) error {
	// Where this file was compiled: a checkout, or the module cache.
	_, file, _, _ := runtime.Caller(0)
	if _, err := os.Stat(file); err != nil || !filepath.IsAbs(file) {
		return fmt.Errorf("a new game needs foretick's source, and %s is not there; install foretick again, without -trimpath", file)
	}
	library := starter.Library{Dir: filepath.Join(file, "..", "..", "..")}
	if info, ok := debug.ReadBuildInfo(); ok {
		library.Version, library.Sum = info.Main.Version, info.Main.Sum
	}
	if err := starter.Write(cmd.Dir, library); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.out, "Wrote a game in %s. In that folder:\n\n"+
		"    go run .         serves it at http://127.0.0.1:8080/\n"+
		"    go test ./...    plays it on simulated networks\n", cmd.Dir)
	return err
}
