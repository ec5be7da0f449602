package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/transport/udp"
)

func TestBotsPlayOnAServerThatStopsCleanly(t *testing.T) {
	t.Parallel()
	server := process(t, "serve")
	out, errPipe := server.StdoutPipe()
	if err := errors.Join(errPipe, server.Start()); err != nil {
		t.Fatal(err)
	}
	address, err := bufio.NewReader(out).ReadString('\n')
	if address = strings.TrimSpace(address); err != nil || !strings.Contains(address, "@127.0.0.1:") {
		t.Fatalf("serve printed %q: %v", address, err)
	}
	bounds{"inputs_sent": {30, 120}, "inputs_applied": {25, 120}, "down_bytes_per_s": {300, 3000}}.check(t, "bots", address, "--players", "3", "--seconds", "1")
	if err := errors.Join(server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
		t.Errorf("on an interrupt: %v", err)
	}
}

// listening returns a listener that answers nothing until it is served.
func listening(t *testing.T) *udp.Listener {
	l, err := udp.Listen("", udp.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func TestBotsSayWhyTheyCannotPlay(t *testing.T) {
	t.Parallel()
	other, dead := listening(t), listening(t)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() {
		served <- host.Run(ctx, foretick.NewGame[squares.Input]("squares", foretick.Config{TickRate: 20}).NewServer, other)
	}()
	// A dial takes 5 s to give up, so all wait at once.
	var attempts sync.WaitGroup
	for cause, address := range map[string]string{
		`the server has "20 ticks a second`: other.Address(),
		udp.ErrWrongKey.Error():             udp.GenerateKey().Address(other.LocalAddr().String()),
		udp.ErrNoAnswer.Error():             dead.Address(),
	} {
		attempts.Go(func() { fails(t, cause, "bots", address) })
	}
	attempts.Wait()
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
