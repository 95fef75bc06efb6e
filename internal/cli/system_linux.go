package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets a pipe hold a batch or two, so that stages seldom wait for each other.
func widenPipe(file *os.File) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
