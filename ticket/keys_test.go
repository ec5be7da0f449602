package ticket_test

import (
	"crypto/ecdh"
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/foretick/foretick/ticket"
)

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key.pem")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newPair(t *testing.T) (private, public string) {
	t.Helper()
	privateText, publicText, err := ticket.GenerateKeys()
	if err != nil {
		t.Fatal(err)
	}
	return string(privateText), string(publicText)
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	privateText, publicText := newPair(t)
	want := must(ticket.LoadPublicKey(fileOf(t, publicText)))
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"text around":     func(s string) string { return "Our key for 2027\n\n" + s + "\nRotate in June\n" },
		"no last newline": strings.TrimSpace,
	} {
		private, errPrivate := ticket.LoadPrivateKey(fileOf(t, save(privateText)))
		got, errPublic := ticket.LoadPublicKey(fileOf(t, save(publicText)))
		if errPrivate != nil || errPublic != nil || !got.Equal(want) || !public(private).Equal(want) {
			t.Errorf("%s: %v, %v", name, errPrivate, errPublic)
		}
	}
}

func TestABadKeyFileIsNamedAndNotQuoted(t *testing.T) {
	private, public := newPair(t)
	secret := strings.Split(private, "\n")[1]
	x25519 := must(x509.MarshalPKIXPublicKey(must(ecdh.X25519().GenerateKey(nil)).PublicKey()))
	for _, c := range []struct{ text, cause string }{
		{private, "belongs on the backend"},
		{public + private, "belongs on the backend"},
		{public + public, "holds 2 keys"},
		{"", "BEGIN PUBLIC KEY"},
		{secret, "BEGIN PUBLIC KEY"},
		{public[:60], "whole PEM block"},
		{must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(public)), "UTF-8"},
		{string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: x25519})), "not an Ed25519 key"},
		{strings.Repeat("\n", 1<<17), "too many for a key"},
	} {
		path := fileOf(t, c.text)
		_, err := ticket.LoadPublicKey(path)
		if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q and the path", err, c.cause)
		}
	}
	_, err := ticket.LoadPrivateKey(fileOf(t, public))
	wantError(t, err, "signing takes the private one")
	if _, err := ticket.LoadPrivateKey(private); err == nil || strings.Contains(err.Error(), secret) {
		t.Errorf("a key in place of its path gave %v", err)
	}
}

// output runs another maker's program, or skips the test if it is not installed.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	return string(must(exec.CommandContext(t.Context(), program, args...).Output()))
}

func TestKeysFromOpenSSL(t *testing.T) {
	private := fileOf(t, output(t, "openssl", "genpkey", "-algorithm", "ed25519"))
	got := must(ticket.LoadPublicKey(fileOf(t, output(t, "openssl", "pkey", "-pubout", "-in", private))))
	if !got.Equal(public(must(ticket.LoadPrivateKey(private)))) {
		t.Error("the halves do not match")
	}
}

func TestATicketFromNodeIsAdmitted(t *testing.T) {
	private, public := newPair(t)
	g := must(ticket.NewGate("eu-1", time.Now().Add(-time.Minute), must(ticket.LoadPublicKey(fileOf(t, public)))))
	token := output(t, "node", "testdata/sign.mjs", fileOf(t, private), "Zoë", "final", "eu-1")
	if got, err := g.Admit(token, "final", time.Now()); err != nil || got.Player != "Zoë" {
		t.Errorf("got %+v, %v", got, err)
	}
}
