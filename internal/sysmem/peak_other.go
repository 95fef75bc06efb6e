//go:build !unix

package sysmem

import "os"

// Peak returns 0, as this system does not report the memory of a finished process.
func Peak(*os.ProcessState) float64 { return 0 }
