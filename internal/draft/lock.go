package draft

import (
	"errors"
	"path/filepath"
)

// ErrLocked is the failure to lock a file that another holds.
var ErrLocked = errors.New("locked")

// Lock keeps others from locking the same file until unlock is called, or the process ends. The lock is on a
// file beside path, since path itself gets replaced. A file system without locks gives errors.ErrUnsupported.
func Lock(path string) (unlock func(), err error) {
	dir, name := filepath.Split(FollowLinks(path))
	return lock(filepath.Join(dir, "."+name+".spf-lock"))
}
