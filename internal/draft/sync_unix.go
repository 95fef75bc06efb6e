//go:build unix

package draft

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncFolder puts a folder's names on the disk. Some folders may not be read, and some file systems cannot do it.
func syncFolder(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		defer dir.Close()
		err = dir.Sync()
	}
	if errors.Is(err, os.ErrPermission) || errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
