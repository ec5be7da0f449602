package host

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/foretick/foretick/replay"
)

// record names the file by the time and at random, so that servers can share a
// folder. The room's name, being a player's text, goes only inside it.
func (r *Room) record(dir string) {
	path := filepath.Join(dir, time.Now().UTC().Format("20060102-150405-")+rand.Text()[:10]+".ftr")
	failed := func(err error) {
		r.host.totals.recordingsFailed.Add(1)
		r.fault("recording failed", "error", err.Error())
	}
	recorder, err := replay.Create(path, r.srv, replay.Options{Room: r.name, Notes: r.notes, OnError: failed})
	if err != nil {
		failed(err)
		return
	}
	r.info("recording", "file", path)
	r.OnClose(func() {
		_ = recorder.Close() // failed has had any error
		if !r.visited {
			_ = os.Remove(path) // there was no match, so one that stays does no harm
		}
	})
}

// prepareFolder finds out at the start whether recordings can be made.
func prepareFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe-*")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
