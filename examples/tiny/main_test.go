package main

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

const asCommand = "TINY_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

func TestFitsInSixtyLines(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if lines := bytes.Count(source, []byte("\n")); err != nil || lines > 60 {
		t.Fatalf("main.go has %d lines (%v)", lines, err)
	}
}

func TestTwoClientsSeeEachOtherMove(t *testing.T) {
	address, err := start(t).ReadString('\n')
	if err != nil {
		t.Fatalf("the server printed no address: %v", err)
	}
	address = strings.TrimSpace(address)
	bothMoved := regexp.MustCompile(`(player \d+ at [1-9][\d.]* +){2}`)
	for _, screen := range []*bufio.Reader{start(t, address), start(t, address)} {
		for line := ""; !bothMoved.MatchString(line); {
			next, err := screen.ReadString('\r')
			if err != nil {
				t.Fatalf("a client stopped after drawing %q: %v", line, err)
			}
			line = next
		}
	}
}

// start runs main as a process, for 20 s at most, and returns what it prints.
func start(t *testing.T, args ...string) *bufio.Reader {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), 20*time.Second)
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), asCommand+"=1"), t.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // it was killed
	})
	return bufio.NewReader(out)
}
