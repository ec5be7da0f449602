package bench

import (
	"fmt"
	"os"
)

// residentBytes returns the process's resident memory, or 0 if that is not known.
func residentBytes() int {
	var size, resident int
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), &size, &resident) // it leaves 0 on failure
	}
	return resident * os.Getpagesize()
}
