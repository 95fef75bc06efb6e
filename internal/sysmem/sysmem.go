// Package sysmem tells how much memory the process may use, so that a job too
// large for it is refused with a message. The Go runtime would abort.
package sysmem

import (
	"fmt"
	"runtime/debug"
)

// small is a number of bytes that any machine has to spare.
const small = 64 << 20

// Check returns an error if the given number of bytes is plainly more than
// there is. The message reads on from its subject: "… needs 3.0 GB of memory, …".
func Check(bytes float64) error {
	if bytes <= small {
		return nil
	}
	if limit := min(systemLimit(), float64(debug.SetMemoryLimit(-1))); bytes > limit {
		return fmt.Errorf("needs %s of memory, and %s is available", Size(bytes), Size(limit))
	}
	return nil
}

// Size writes a number of bytes as people read it.
func Size(bytes float64) string {
	units := []string{"MB", "GB", "TB", "PB"}
	for bytes /= 1e6; bytes >= 1000 && len(units) > 1; units = units[1:] {
		bytes /= 1000
	}
	return fmt.Sprintf("%.1f %s", bytes, units[0])
}
