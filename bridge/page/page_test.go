//go:build !js

package page

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBuildIsCachedUntilASourceChanges(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(t, err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module game\n"), 0o600))
	build := func(body string) (p Program, compiled []string, err error) {
		check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() { "+body+" }\n"), 0o600))
		p, err = Build(t.Context(), dir, func(pkg string) { compiled = append(compiled, pkg) })
		return p, compiled, err
	}
	for _, step := range []struct {
		word     string
		compiles bool
	}{{"first", true}, {"first", false}, {"second", true}} {
		text := dir + step.word
		p, compiled, err := build("println(`" + text + "`)")
		check(t, err)
		if !bytes.Contains(p.Wasm, []byte(text)) || !bytes.Contains(p.Loader, []byte("globalThis.Go")) || slices.Contains(compiled, "game") != step.compiles {
			t.Errorf("%+v: compiled %v into %d bytes, with a loader of %d", step, compiled, len(p.Wasm), len(p.Loader))
		}
	}
	if _, _, err := build("missing()"); err == nil || !strings.Contains(err.Error(), "undefined: missing") {
		t.Errorf("a broken source gave %v", err)
	}
}

func TestHandler(t *testing.T) {
	handler := Handler(fstest.MapFS{"index.html": {Data: []byte("<p>mine")}}, Program{[]byte("wasm"), []byte("loader")})
	get := func(path string, header http.Header) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest("GET", path, nil), httptest.NewRecorder()
		request.Header = header
		handler.ServeHTTP(response, request)
		return response
	}
	for path, want := range map[string][2]string{
		"/":                      {"text/html", "mine"},
		"/foretick/game.wasm":    {"application/wasm", "wasm"},
		"/foretick/wasm_exec.js": {"javascript", "loader"},
		"/foretick/bridge.js":    {"javascript", "export async function connect"},
	} {
		if r := get(path, nil); !strings.Contains(r.Header().Get("Content-Type"), want[0]) || !strings.Contains(r.Body.String(), want[1]) {
			t.Errorf("%s: status %d, %v", path, r.Code, r.Header())
		}
	}
	packed := get("/foretick/game.wasm", http.Header{"Accept-Encoding": {"br, gzip"}})
	reader, err := gzip.NewReader(packed.Body)
	check(t, err)
	if body, _ := io.ReadAll(reader); string(body) != "wasm" {
		t.Errorf("the gzipped wasm is %q", body)
	}
	if r := get("/foretick/game.wasm", http.Header{"If-None-Match": {packed.Header().Get("ETag")}}); r.Code != http.StatusNotModified {
		t.Errorf("a browser that has the wasm got status %d", r.Code)
	}
}

const (
	// Segments at 5 and at 1, after a custom section.
	scattered = "\x00asm\x01\x00\x00\x00" + "\x00\x02\x01a" + "\x0b\x0e\x02" + "\x00\x41\x05\x0b\x01z" + "\x00\x41\x01\x0b\x02xy"
	joined    = "\x00asm\x01\x00\x00\x00" + "\x00\x02\x01a" + "\x0b\x0c\x01" + "\x00\x41\x00\x0b\x06\x00xy\x00\x00z"
)

func TestCompact(t *testing.T) {
	if got, err := compact([]byte(scattered)); string(got) != joined {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := compact([]byte(scattered[:len(scattered)-1])); err == nil {
		t.Error("a module that is cut short was accepted")
	}
}

func FuzzCompact(f *testing.F) {
	f.Add([]byte(scattered))
	for _, tc := range rewrites {
		f.Add(moduleOf(tc.before))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		once, err := compact(wasm)
		if twice, _ := compact(once); err == nil && !bytes.Equal(once, twice) {
			t.Error("compacting again changed it")
		}
	})
}
