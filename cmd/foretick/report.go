package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/plots"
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
