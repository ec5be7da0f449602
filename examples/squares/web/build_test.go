//go:build !js

package main

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"

	"github.com/foretick/foretick/bridge/page"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/internal/chromium"
	"github.com/foretick/foretick/internal/demo/demotest"
)

func TestDeclarations(t *testing.T) { demotest.Declarations(t, squares.Game, "game.d.ts") }

func TestWasmLeavesOutHeavyPackages(t *testing.T) {
	deps := strings.Fields(chromium.Go(t, "list", "-deps", "."))
	if !slices.Contains(deps, "syscall/js") {
		t.Fatalf("these are not the wasm's imports: %v", deps)
	}
	for _, heavy := range []string{"net", "net/http", "encoding/json"} {
		if slices.Contains(deps, heavy) {
			t.Errorf("the wasm imports %s", heavy)
		}
	}
}

func TestWasmIsUnderOneMegabyteGzipped(t *testing.T) {
	program, err := page.Build(t.Context(), ".", nil)
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(program.Wasm)
	_ = w.Close()
	t.Logf("%d bytes, %d gzipped", len(program.Wasm), packed.Len())
	if packed.Len() >= 1_000_000 {
		t.Error("that is over the limit")
	}
}
