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
		helping sync.RWMutex // a helper that starts too late for any work is not waited for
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
		start(func() { helping.RLock(); run(worker); helping.RUnlock() })
	}
	run(0)
	if !cores.spinUntil(helping.TryLock) {
		helping.Lock()
	}
	defer helping.Unlock()
	return failure
}

// Waking a thread is slow beside a sweep of a small training episode. So a
// goroutine that has finished a task stays awake a moment, and offers to take the next.
var offers = make(chan *atomic.Pointer[func()], 256)

func start(task func()) {
	for {
		select {
		case slot := <-offers:
			if slot.CompareAndSwap(nil, &task) {
				return
			}
		default:
			go serve(task)
			return
		}
	}
}

func serve(task func()) {
	for task != nil {
		task()
		var (
			slot      atomic.Pointer[func()]
			withdrawn func()
		)
		select {
		case offers <- &slot:
			cores.spinUntil(func() bool { return slot.Load() != nil })
		default:
		}
		slot.CompareAndSwap(nil, &withdrawn)
		task = *slot.Load()
	}
}
