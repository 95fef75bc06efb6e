//go:build !linux

package cli

import "os"

// widenPipe does nothing: only Linux has wider pipes.
func widenPipe(*os.File) {}
