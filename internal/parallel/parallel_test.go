package parallel

import (
	"fmt"
	"runtime"
	"testing"
	"time"
)

func TestForFinishesItsWorkAndReturnsTheFirstError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for round := range 2000 {
		n, failing := 1+round%7, round%11
		calls, inUse := make([]int, n), make([]bool, Workers())
		err := For(n, func(worker, i int) error {
			if inUse[worker] {
				t.Errorf("worker %d runs twice at once", worker)
			}
			inUse[worker] = true
			runtime.Gosched()
			inUse[worker] = false
			if calls[i]++; i >= failing {
				return fmt.Errorf("%d", i)
			}
			return nil
		})
		if (err != nil) != (failing < n) || err != nil && err.Error() != fmt.Sprint(failing) {
			t.Fatalf("%d pieces that fail from %d: %v", n, failing, err)
		}
		for i, count := range calls[:min(failing, n)] {
			if count != 1 {
				t.Fatalf("piece %d of %d ran %d times", i, n, count)
			}
		}
	}
}

func TestNoSpinningForAWhileAfterLosingTheCore(t *testing.T) {
	var clock time.Duration
	s := spinner{now: func() time.Duration { return clock }}
	looks := func(each time.Duration) (n int) {
		s.spinUntil(func() bool { clock += each; n++; return false })
		return n
	}
	idle := looks(time.Microsecond)
	looks(2 * preempted)
	busy := looks(time.Microsecond)
	clock += courtesy
	if again := looks(time.Microsecond); idle < 100 || busy != 1 || again != idle {
		t.Errorf("%d looks on an idle machine, %d on a busy one, then %d", idle, busy, again)
	}
}
