package parallel

import (
	"fmt"
	"io"
	"sync"
)

// A Worker takes pieces of a sequence through three steps, in buffers of its own.
type Worker struct {
	// Take gets the next piece, or returns io.EOF. No two calls run at once.
	Take func() error
	// Work runs beside the other workers' steps. The function that it returns, if
	// any, runs alone and in the order of Take, also when Work fails.
	Work func() (finish func() error, err error)
}

// Ordered runs n workers until the sequence ends, so that reading, computing and
// writing overlap. It returns the first error in the order of the pieces.
func Ordered(n int, newWorker func(worker int) Worker) error {
	var (
		group   sync.WaitGroup
		taking  sync.Mutex
		stopped bool
		latest  = make(chan error, 1) // gets the outcome of all pieces taken so far
	)
	latest <- nil
	run := func(w Worker) {
		for {
			taking.Lock()
			if stopped {
				taking.Unlock()
				return
			}
			before, after := latest, make(chan error, 1)
			err := Safely(w.Take)
			latest, stopped = after, err != nil
			taking.Unlock()

			var finish func() error
			if err == nil {
				err = Safely(func() (err error) { finish, err = w.Work(); return err })
			}
			failure := <-before
			if failure == nil && finish != nil {
				failure = Safely(finish)
			}
			if failure == nil {
				failure = err
			}
			if after <- failure; failure != nil {
				return
			}
		}
	}
	for worker := range n {
		w := newWorker(worker)
		group.Go(func() { run(w) })
	}
	group.Wait()
	if err := <-latest; err != io.EOF { // a failure may wrap io.EOF
		return err
	}
	return nil
}

// Safely calls f, and turns a panic into an error.
func Safely(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v; please report this, with the command and its input", cause)
		}
	}()
	return f()
}
