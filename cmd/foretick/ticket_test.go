package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick/ticket"
)

func TestTicketPrintsOneThatTheKeyPairsGateAdmits(t *testing.T) {
	stem := filepath.Join(t.TempDir(), "ticket")
	succeeds(t, "keygen", stem)
	public, err := ticket.LoadPublicKey(stem + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	gate, err := ticket.NewGate("eu-1", time.Now().Add(-time.Minute), public)
	if err != nil {
		t.Fatal(err)
	}
	out := succeeds(t, "ticket", "--key", stem+".key", "--player", "Zoë", "--room", "final", "--server", "eu-1", "--lifetime", "5m")
	got, err := gate.Admit(out, "final", time.Now())
	if err != nil || got.Player != "Zoë" || got.Expires.Sub(got.Issued) != 5*time.Minute || strings.Count(out, "\n") != 1 {
		t.Errorf("%q gave %+v, %v", out, got, err)
	}
}

func TestTicketNamesWhatIsWrong(t *testing.T) {
	stem := filepath.Join(t.TempDir(), "ticket")
	succeeds(t, "keygen", stem)
	for flag, cause := range map[string]string{
		"--key=" + stem + ".pub":            "signing takes the private one",
		"--key=missing.key":                 "missing.key",
		"--lifetime=6m":                     "--lifetime must be from 1s to 5m",
		"--room=" + strings.Repeat("r", 65): "room has 65 bytes",
		"--player=":                         "player",
	} {
		fails(t, cause, "ticket", "--key", stem+".key", "--player", "p", "--room", "r", "--server", "s", flag)
	}
	fails(t, "--server", "ticket", "--player", "p", "--room", "r")
}
