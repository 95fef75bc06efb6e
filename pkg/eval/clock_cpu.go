//go:build linux || darwin

package eval

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime is the processor time that this thread has used, to which waiting on a busy machine adds nothing.
func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}
