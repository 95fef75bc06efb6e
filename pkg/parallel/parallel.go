// Package parallel spreads numbered pieces of work over the processor's cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of goroutines that For may use.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls work for i = 0..n−1. No two calls with the same worker, which is
// below Workers(), run at once. It returns the error of the lowest i that
// failed, so the outcome does not depend on the number of workers.
func For(n int, work func(worker, i int) error) error {
	var (
		next    atomic.Int64
		group   sync.WaitGroup
		mutex   sync.Mutex
		failed  = n
		failure error
	)
	run := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := Safely(func() error { return work(worker, i) }); err != nil {
				next.Store(int64(n))
				mutex.Lock()
				if i < failed {
					failed, failure = i, err
				}
				mutex.Unlock()
			}
		}
	}
	for worker := 1; worker < min(n, Workers()); worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
	return failure
}
