package main

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/foretick/foretick/transport/udp"
)

// keyFilesIn returns the contents of a folder's files, by name.
func keyFilesIn(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	files := map[string][]byte{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if files[info.Name()], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestKeygenWritesAPrivatePairAndPrintsNoKey(t *testing.T) {
	for name, stem := range map[string]string{"": "ticket", "/": "ticket", "/eu": "eu", "/eu.key": "eu", "/eu.2027": "eu.2027"} {
		dir := t.TempDir()
		out, files := succeeds(t, "keygen", dir+name), keyFilesIn(t, dir)
		if len(files) != 2 || !bytes.Contains(files[stem+".key"], []byte("PRIVATE KEY")) || !bytes.Contains(files[stem+".pub"], []byte("PUBLIC KEY")) {
			t.Fatalf("%q: wrote %q", name, files)
		}
		if secret := strings.Split(string(files[stem+".key"]), "\n")[1]; strings.Contains(out, secret) || !strings.Contains(out, stem+".pub") {
			t.Errorf("%q: printed %q", name, out)
		}
	}
}

func TestKeygenOverwritesNothingAndLeavesNoHalfPair(t *testing.T) {
	for name, flag := range map[string]string{"ticket.key": "--udp=false", "ticket.pub": "--udp=false", "udp.key": "--udp"} {
		dir := filepath.Dir(tempFile(t, name, "precious"))
		fails(t, name+" already exists", "keygen", dir, flag)
		if files := keyFilesIn(t, dir); len(files) != 1 || string(files[name]) != "precious" {
			t.Errorf("%s: left %q", name, files)
		}
	}
	fails(t, "missing", "keygen", filepath.Join(t.TempDir(), "missing", "ticket"))
}

func TestKeygenWritesAUDPKey(t *testing.T) {
	dir := t.TempDir()
	out, text := succeeds(t, "keygen", "--udp", dir), keyFilesIn(t, dir)["udp.key"]
	var key udp.Key
	if err := key.UnmarshalText(text); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out, "udp://"+key.String()+"@") || strings.Contains(out, strings.TrimSpace(string(text))) {
		t.Errorf("printed %q, want the public half alone", out)
	}
}
