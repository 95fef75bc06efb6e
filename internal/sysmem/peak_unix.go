//go:build unix

package sysmem

import (
	"os"
	"runtime"
	"syscall"
)

// Peak returns the most bytes of memory that a finished process held at once.
func Peak(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return 1024 * peak
}
