package parallel

import (
	"sync/atomic"
	"time"
)

const (
	patience  = 200 * time.Microsecond // of one spin
	preempted = 500 * time.Microsecond // between two looks at the clock: the core has run something else
	courtesy  = 100 * time.Millisecond // without spinning, after that; long beside a time slice
)

// A spinner waits without sleeping, but only while no other program wants the cores.
type spinner struct {
	now       func() time.Duration
	busyUntil atomic.Int64
}

var (
	launch = time.Now()
	cores  = spinner{now: func() time.Duration { return time.Since(launch) }}
)

// spinUntil keeps the core busy until done, for a short while at most, and reports whether done came.
func (s *spinner) spinUntil(done func() bool) bool {
	began := s.now()
	for last := began; !done(); {
		if last-began > patience || int64(last) < s.busyUntil.Load() {
			return false
		}
		now := s.now()
		if now-last > preempted {
			s.busyUntil.Store(int64(now + courtesy))
		}
		last = now
	}
	return true
}
