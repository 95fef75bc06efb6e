package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf-project/spf/internal/parallel"
)

// ErrInterrupted is the failure of a stage that a signal stops.
var ErrInterrupted = errors.New("interrupted; no output file was written or changed")

// patience is how long a stage that is winding down ignores more signals: one
// keystroke or timeout(1) can send two.
const patience = 2 * time.Second

func watchSignals() <-chan os.Signal {
	signal.Ignore(syscall.SIGPIPE) // a write to a closed pipe then returns an error
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

// Graceful makes the command answer for signals itself: from now on one cancels
// the returned context. Otherwise a signal ends the call at once.
func (c *Call) Graceful() context.Context {
	c.graceful.Store(true)
	return c.signalled
}

// supervise waits for run or for a signal, then drops the unfinished outputs.
func (c *Call) supervise(run func() error) error {
	var cancel context.CancelFunc
	c.signalled, cancel = context.WithCancel(context.Background())
	defer cancel()
	defer c.end()
	done := make(chan error, 1)
	go func() { done <- run() }()
	var first time.Time
	for {
		select {
		case err := <-done:
			return err
		case <-c.Signals:
			if first.IsZero() {
				first = time.Now()
			}
			if !c.graceful.Load() || time.Since(first) > patience {
				return ErrInterrupted
			}
			cancel()
		}
	}
}

// atEnd has cleanup called when the call ends, however it does, unless forget is called first.
func (c *Call) atEnd(cleanup func()) (forget func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ended {
		cleanup()
	}
	c.cleanups[&cleanup] = true
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.cleanups, &cleanup)
	}
}

func (c *Call) end() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.ended = true
	for cleanup := range c.cleanups {
		(*cleanup)()
	}
}

// Until returns what next does, or io.EOF once stop is closed. It makes a read
// that may wait for ever stoppable. After io.EOF, next may still be running.
func Until[T any](stop <-chan struct{}, next func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() { done <- parallel.Safely(func() (err error) { value, err = next(); return err }) }()
	select {
	case err := <-done:
		return value, err
	case <-stop:
		return zero, io.EOF
	}
}

// isClosedPipe reports whether the reader of the output has gone, as head(1) does.
func isClosedPipe(err error) bool {
	const errorNoData, errorBrokenPipe = syscall.Errno(232), syscall.Errno(109)
	return errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, errorNoData) || errors.Is(err, errorBrokenPipe))
}
