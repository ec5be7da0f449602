package bench

import (
	"time"

	"golang.org/x/sys/windows"
)

// processCPU returns the user and system time of this process.
func processCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // a process may always ask of itself
	high, low := int64(kernel.HighDateTime)+int64(user.HighDateTime), int64(kernel.LowDateTime)+int64(user.LowDateTime)
	return time.Duration(high<<32+low) * 100
}
