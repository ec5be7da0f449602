//go:build unix

package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	publishedModule  = "github.com/foretick/foretick"
	publishedVersion = "v0.0.1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// playDemo runs a binary's demo in an empty folder, loads its files, has a bot
// play on it, and interrupts it.
func playDemo(t *testing.T, binary string) {
	t.Helper()
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), binary, "demo", "--no-open")
	cmd.Dir, cmd.Stderr = t.TempDir(), &log
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	find := func(pattern string) string {
		line, err := out.ReadString('\n')
		if err != nil {
			t.Fatalf("the demo ended: %v\n%s", cmd.Wait(), &log)
		}
		return regexp.MustCompile(pattern).FindString(line)
	}
	url, udpAddress := find(`http://127\.0\.0\.1:\d+/`), find(`udp://\S+`)
	for path, want := range map[string]string{
		"": "<title>Squares", "main.js": "foretick/demo", "shell/shell.js": "class Shell",
		"foretick/game.wasm": "\x00asm", "foretick/wasm_exec.js": "globalThis.Go", "play": "webtransport",
	} {
		response := must(http.Get(url + path))
		if body := must(io.ReadAll(response.Body)); !bytes.Contains(body, []byte(want)) {
			t.Errorf("/%s has status %d, and no %q", path, response.StatusCode, want)
		}
		_ = response.Body.Close()
	}
	if err := run(t.Context(), []string{"bots", udpAddress, "--seconds", "0.1"}, console{io.Discard, io.Discard}); err != nil {
		t.Error(err)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	summary := string(must(io.ReadAll(out)))
	if err := cmd.Wait(); err != nil || !strings.Contains(summary, "every input is accounted for") || !strings.Contains(summary, "1 that sent no counts") {
		t.Errorf("after Ctrl-C: %v\n%s%s", err, summary, &log)
	}
}

func TestDemoBuiltInTheCheckoutRunsElsewhere(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command")
	}
	binary := filepath.Join(t.TempDir(), "foretick")
	goTool(t, "build", "-o", binary, ".")
	playDemo(t, binary)
}

func TestDemoInstalledFromAProxyRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command")
	}
	home := t.TempDir()
	// The other modules come from this machine's cache, which is laid out as a proxy.
	t.Setenv("GOPROXY", "file://"+publish(t)+",file://"+filepath.Join(goTool(t, "env", "GOMODCACHE"), "cache", "download"))
	t.Setenv("GOCACHE", goTool(t, "env", "GOCACHE"))
	t.Setenv("GOMODCACHE", filepath.Join(home, "modules"))
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	t.Setenv("GOBIN", home)
	t.Setenv("GOSUMDB", "off")
	t.Cleanup(func() { goTool(t, "clean", "-modcache") }) // it is read-only
	// Trimmed, the binary does not know where its source lies, and has to ask go.
	goTool(t, "install", "-trimpath", publishedModule+"/cmd/foretick@"+publishedVersion)
	playDemo(t, filepath.Join(home, "foretick"))
}

// publish returns a module proxy's folder that has the checkout as it now is.
func publish(t *testing.T) string {
	t.Helper()
	var zipped bytes.Buffer
	source, archive := os.DirFS("../.."), zip.NewWriter(&zipped)
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case entry.Type().IsRegular() && (path == "go.mod" || entry.Name() != "go.mod") && path != "foretick":
			_, err = must(archive.Create(publishedModule + "@" + publishedVersion + "/" + path)).Write(must(fs.ReadFile(source, path)))
		}
		return err
	})
	if err != nil || archive.Close() != nil {
		t.Fatal("cannot zip the checkout:", err)
	}
	proxy := t.TempDir()
	versions := publishedModule + "/@v/"
	err = os.CopyFS(proxy, fstest.MapFS{
		versions + "list":                     {Data: []byte(publishedVersion + "\n")},
		versions + publishedVersion + ".info": {Data: []byte(`{"Version": "` + publishedVersion + `"}`)},
		versions + publishedVersion + ".mod":  {Data: must(fs.ReadFile(source, "go.mod"))},
		versions + publishedVersion + ".zip":  {Data: zipped.Bytes()},
	})
	if err != nil {
		t.Fatal(err)
	}
	return proxy
}

func TestDemoRefusesAnAddressWithNoPort(t *testing.T) {
	err := run(t.Context(), []string{"demo", "--listen", "localhost"}, console{io.Discard, io.Discard})
	if err == nil || !strings.Contains(err.Error(), "such as 127.0.0.1:8080") {
		t.Errorf("got %v", err)
	}
}

// No machine has this address, so a broken guard binds nothing.
func TestDemoStaysOnLoopbackUnlessOpen(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the wasm")
	}
	err := run(t.Context(), []string{"demo", "--listen", "192.0.2.1:8080"}, console{io.Discard, io.Discard})
	if err == nil || !strings.Contains(err.Error(), "--open-to-all") {
		t.Errorf("got %v", err)
	}
}
