// Package page builds a game's wasm, and serves it with the game's page and the
// bridge's scripts.
package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"
)

//go:embed scripts
var embedded embed.FS

// Scripts holds bridge.js and the modules that it imports. Copy it with
// [os.CopyFS] for a type checker, a bundler or a static host.
var Scripts, _ = fs.Sub(embedded, "scripts")

// Handler serves a page's own files at the root, and under /foretick/ the
// [Scripts], game.wasm and wasm_exec.js.
func Handler(files fs.FS, program Program) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /foretick/", http.StripPrefix("/foretick", http.FileServerFS(Scripts)))
	mux.Handle("GET /foretick/game.wasm", asset("application/wasm", program.Wasm))
	mux.Handle("GET /foretick/wasm_exec.js", asset("text/javascript; charset=utf-8", program.Loader))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A stale script or wasm would not match the server.
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}

// asset serves bytes that never change, compressed where the browser allows.
func asset(contentType string, plain []byte) http.HandlerFunc {
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(plain))
	compressed := sync.OnceValue(func() []byte {
		var out bytes.Buffer
		w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression)
		_, _ = w.Write(plain) // a buffer cannot fail
		_ = w.Close()
		return out.Bytes()
	})
	return func(w http.ResponseWriter, r *http.Request) {
		body, header := plain, w.Header()
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			body = compressed()
			header.Set("Content-Encoding", "gzip")
		}
		header.Set("Content-Type", contentType)
		header.Set("ETag", tag)
		header.Set("Vary", "Accept-Encoding")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}
