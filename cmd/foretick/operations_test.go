package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestServeReportsMetricsAndLogsJSON(t *testing.T) {
	t.Parallel()
	server := process(t, "serve", "--metrics", ":0", "--log-format", "json")
	out, errOut := server.StdoutPipe()
	log, errLog := server.StderrPipe()
	if err := errors.Join(errOut, errLog, server.Start()); err != nil {
		t.Fatal(err)
	}
	lines := json.NewDecoder(log)
	await := func(message string) (url string) {
		for {
			var line struct{ Msg, URL string }
			if err := lines.Decode(&line); err != nil {
				t.Fatalf("before %q: %v", message, err)
			}
			if line.Msg == message {
				return line.URL
			}
		}
	}
	url := await("serving metrics")
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("the metrics are at %q: %v", url, err)
	}
	succeeds(t, "bots", strings.TrimSpace(address), "--seconds", "1.5")
	await("player joined")

	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	page, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		t.Fatal(err)
	}
	if text := string(page); !strings.Contains(text, "\nforetick_rooms_opened_total ") || strings.Contains(text, "\nforetick_tick_duration_seconds_count 0\n") {
		t.Errorf("no ticks in:\n%s", text)
	}
	if err := server.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	await("stopped")
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}

func TestBadOperationsFlagsAreNamed(t *testing.T) {
	t.Parallel()
	for args, cause := range map[string]string{
		"serve --metrics 9464":   "a host and a port",
		"serve --metrics :99999": "99999",
		"serve --log-format xml": "--log-format",
		"serve --log-level loud": "--log-level",
	} {
		fails(t, cause, strings.Fields(args)...)
	}
}

func TestTheLogLevelHidesLesserLines(t *testing.T) {
	t.Parallel()
	// "serving metrics" would come before the failure, which must be all that is printed.
	fails(t, "99999", "serve", "--log-level", "warn", "--metrics", ":0", "--listen", "127.0.0.1:99999")
}
