//go:build !linux && !darwin

package eval

import "time"

var launch = time.Now()

// threadTime is elapsed time, as these systems count a thread's own too coarsely.
func threadTime() time.Duration { return time.Since(launch) }
