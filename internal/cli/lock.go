package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf-project/spf/internal/draft"
)

var errLocked = errors.New("locked")

// Lock keeps other stages from locking the same file until the call ends. The
// system drops the lock of a process that is killed. The lock is on a file
// beside path, since path itself gets replaced.
func (c *Call) Lock(path string) error {
	dir, name := filepath.Split(draft.FollowLinks(path))
	unlock, err := lock(filepath.Join(dir, "."+name+".spf-lock"))
	switch {
	case errors.Is(err, errLocked):
		return fmt.Errorf("another job is using %s; run this one again when that has ended", path)
	case errors.Is(err, errors.ErrUnsupported):
		c.Notef("the file system of %s has no locks, so see that no two jobs use it at once", path)
	case errors.Is(err, fs.ErrNotExist):
		return fileError("write", path, err)
	case err != nil:
		return fileError("lock", path, err)
	default:
		c.atEnd(unlock)
	}
	return nil
}
