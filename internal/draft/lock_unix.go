//go:build unix

package draft

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock creates and locks a file, which unlock removes.
func lock(path string) (unlock func(), err error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		unlock = func() { _, _ = os.Remove(path), file.Close() }
		switch err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
		case errors.Is(err, unix.EWOULDBLOCK):
			_ = file.Close()
			return nil, ErrLocked
		case err != nil:
			unlock()
			return nil, errors.ErrUnsupported
		}
		held, err := file.Stat()
		if named, _ := os.Stat(path); err == nil && os.SameFile(held, named) {
			return unlock, nil
		}
		if _ = file.Close(); err != nil { // otherwise its last holder removed it after we opened it
			return nil, err
		}
	}
}
