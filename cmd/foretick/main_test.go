package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asCommand, in the environment, makes the test binary the command itself.
const asCommand = "FORETICK_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func process(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// succeeds runs the command, and returns what it printed.
func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	var log bytes.Buffer
	cmd := process(t, args...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v: %s", args, err, &log)
	}
	return string(out)
}

// fails checks that the command exits with 1, and prints nothing but the cause.
func fails(t *testing.T, cause string, args ...string) {
	t.Helper()
	var log bytes.Buffer
	cmd := process(t, args...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 || len(out) > 0 || !strings.HasPrefix(log.String(), "foretick: ") || !strings.Contains(log.String(), cause) {
		t.Errorf("%v: got %v, %q and %q; want exit status 1 and %q", args, err, out, &log, cause)
	}
}

// figures runs the command with --json, and returns the numbers of its one line.
func figures(t *testing.T, args ...string) map[string]float64 {
	t.Helper()
	out, all := succeeds(t, append(args, "--json")...), map[string]any{}
	if err := json.Unmarshal([]byte(out), &all); err != nil || strings.Count(out, "\n") != 1 {
		t.Fatalf("%v printed %q: %v", args, out, err)
	}
	numbers := map[string]float64{}
	for key, value := range all {
		if number, ok := value.(float64); ok {
			numbers[key] = number
		}
	}
	return numbers
}

// bounds gives the least and the most that each JSON key may be.
type bounds map[string][2]float64

func (b bounds) check(t *testing.T, args ...string) {
	t.Helper()
	got := figures(t, args...)
	for key, want := range b {
		if value, ok := got[key]; !ok || value < want[0] || value > want[1] {
			t.Errorf("%v: %s is %v (present: %v), want %v to %v", args, key, value, ok, want[0], want[1])
		}
	}
}

func tempFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// untidy is a table as a spreadsheet may save it.
func untidy(table string) string {
	header, rows, _ := strings.Cut(table, "\n")
	header = " " + strings.ReplaceAll(strings.ToUpper(header), ",", " , ")
	return "\ufeff" + strings.NewReplacer(",", ";", "\n", "\r\n\r\n").Replace(header+"\n"+rows)
}

func TestABadCommandLineIsNamed(t *testing.T) {
	for args, cause := range map[string]string{
		"":                                 "--help",
		"play":                             "play",
		"lab --fast":                       "--fast",
		"lab chess":                        "squares",
		"lab --rtt 100":                    "--rtt",
		"lab --rtt -1ms":                   "--rtt must be from 0s to 2s",
		"lab --loss 5":                     "such as 5%",
		"lab --loss 101%":                  "--loss",
		"lab --loss 100%":                  "never got into the game",
		"lab --fps NaN":                    "--fps",
		"lab --players 0":                  "--players",
		"lab --seconds 0":                  "--seconds",
		"lab --delay 2s":                   "--delay",
		"lab --net missing.csv":            "missing.csv",
		"lab --frames missing/frames.csv":  "missing/frames.csv",
		"serve --listen 127.0.0.1:99999":   "99999",
		"bots":                             "<address>",
		"bots nonsense":                    "malformed address",
		"bench codec missing.csv":          "missing.csv",
		"bench codec f --rtt 200ms..100ms": "rising range",
		"bench codec f --clients 0":        "--clients",
		"bench room --seconds 0":           "--seconds",
	} {
		fails(t, cause, strings.Fields(args)...)
	}
}

func TestHelpListsTheCommands(t *testing.T) {
	help := succeeds(t, "--help")
	for _, command := range []string{"lab", "serve", "bots", "bench codec", "bench room"} {
		if !strings.Contains(help, "\n  "+command+" ") {
			t.Errorf("no %s in:\n%s", command, help)
		}
	}
}
