//go:build !linux

package bench

import "runtime"

// residentBytes returns what Go holds of the system's memory, which lacks the
// program's own code.
func residentBytes() int {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int(memory.Sys - memory.HeapReleased)
}
