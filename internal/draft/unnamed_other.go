//go:build !linux

package draft

import (
	"errors"
	"os"
)

// Only Linux has files without a name.

func openUnnamed(string) (*os.File, error) { return nil, errors.ErrUnsupported }
func nameFile(*os.File, string) error      { return errors.ErrUnsupported }
