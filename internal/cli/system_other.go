//go:build !linux

package cli

import (
	"errors"
	"os"
)

// Only Linux has wider pipes and files without a name.

func widenPipe(*os.File)                   {}
func openUnnamed(string) (*os.File, error) { return nil, errors.ErrUnsupported }
func nameFile(*os.File, string) error      { return errors.ErrUnsupported }
