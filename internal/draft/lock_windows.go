package draft

import (
	"errors"

	"golang.org/x/sys/windows"
)

// lock creates a file that nobody else can open, and that goes when it is closed.
func lock(path string) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, ErrLocked
	}
	return func() { _ = windows.CloseHandle(handle) }, err
}
