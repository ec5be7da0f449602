//go:build !js

package page

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	// dispatch opens the exit block, the loop and three blocks, and starts the first basic block.
	dispatch = "\x02\x40\x03\x40" + "\x02\x40\x02\x40\x02\x40" + "\x20\x00\x0e\x03\x00\x01\x02\x02" + "\x0b"
	// rest has the other two basic blocks, which are empty, and what follows the loop.
	rest       = "\x0b\x0b" + "\x0b\x00" + "\x0b\x41\x01\x0b"
	jumpToLast = "\x41\x02\x21\x00\x0c\x02"
)

// rewrites has the code of the first basic block. An empty after means that it must not change.
var rewrites = map[string]struct{ before, after string }{
	"a forward jump":                {jumpToLast, "\x0c\x01"},
	"a conditional jump":            {"\x04\x40\x41\x02\x21\x00\x0c\x03\x0b", "\x0d\x01"},
	"a backward jump":               {"\x41\x00\x21\x00\x0c\x02", ""},
	"a jump beyond the table":       {"\x41\x03\x21\x00\x0c\x02", ""},
	"a branch to the exit":          {"\x0d\x03", "\x04\x40\x41\x01\x0f\x0b"},
	"an indirect call":              {"\x21\x00\x41\x00\x20\x00\x11\x00\x00" + jumpToLast, "\x21\x00\x41\x00\x20\x00\x11\x00\x00\x0c\x01"},
	"a read of the counter":         {jumpToLast + "\x20\x00", ""},
	"a jump that keeps the counter": {jumpToLast + "\x0c\x02", ""},
	"a float like a jump":           {"\x44" + jumpToLast + "\x00\x00", ""},
	"an unknown instruction":        {"\xfd" + jumpToLast, ""},
}

// moduleOf returns a module of one short function.
func moduleOf(code string) []byte {
	body := "\x00" + dispatch + code + rest
	return append([]byte{0, 'a', 's', 'm', 1, 0, 0, 0, codeSection, byte(len(body) + 2), 1, byte(len(body))}, body...)
}

func TestJumpsAndReturnsAreMadeDirectWhereThatIsSafe(t *testing.T) {
	for name, tc := range rewrites {
		got, err := compact(moduleOf(tc.before))
		if want := moduleOf(cmp.Or(tc.after, tc.before)); !bytes.Equal(got, want) {
			t.Errorf("%s: got %x and %v, want %x", name, got, err, want)
		}
	}
}

// The program suspends goroutines, grows stacks, collects garbage, recovers and then panics.
func TestACompactedProgramRunsAndPanicsAsBefore(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	program, err := Build(t.Context(), "testdata/branches", nil)
	check(t, err)
	wasm := filepath.Join(t.TempDir(), "branches.wasm")
	check(t, os.WriteFile(wasm, program.Wasm, 0o600))
	root, err := exec.Command("go", "env", "GOROOT").Output()
	check(t, err)
	runner := exec.Command("node", filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec_node.js"), wasm)
	runner.Env = []string{} // The runner has room for only a small environment.

	output, _ := runner.CombinedOutput()
	for _, want := range []string{"steps 849666 recovered 333\n", "index out of range [3]", "main.fail(", "branches/main.go:8"} {
		if !bytes.Contains(output, []byte(want)) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
