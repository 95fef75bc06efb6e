package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/table"
)

const (
	// grace is how long a stage may wind down before it is ended wherever it is.
	grace = 1500 * time.Millisecond
	// patience is how long a live run ignores more signals: one keystroke or timeout(1) can send two.
	patience = 2 * time.Second
	// skew is how much later than the stage before it a stage may hear of a signal to both.
	skew = 50 * time.Millisecond
)

// An interruption is the end of a stage that a signal stops.
type interruption struct {
	signal syscall.Signal
	remark string // what became of the work
}

func (i interruption) Error() string { return "interrupted; " + i.remark }

// signalBase plus a signal's number is what a shell reports of a process that the signal killed.
const signalBase = 128

func watchSignals() <-chan os.Signal {
	signal.Ignore(syscall.SIGPIPE) // a write to a closed pipe then returns an error
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

// exit ends the process. A shell breaks off a loop only if its child died by
// the signal, so a code that stands for one raises it, where the system can.
func exit(code int) {
	if self, err := os.FindProcess(os.Getpid()); code > signalBase && err == nil {
		fatal := syscall.Signal(code - signalBase)
		if signal.Reset(fatal); self.Signal(fatal) == nil {
			time.Sleep(skew) // another thread may take it; one that was ignored at the start does nothing
		}
	}
	os.Exit(code)
}

// A manner is what a signal does to a call.
type manner int

const (
	abruptly  manner = iota // it ends at once
	shortly                 // it is told, and ends within grace
	naturally               // it is told, and its end is a success
)

// A supervisor ends a call, and undoes what the call left unfinished. It runs
// beside the work, so that no loop has to look for signals.
type supervisor struct {
	signalled context.Context // done after a signal

	mutex    sync.Mutex
	manner   manner
	remark   func() string
	cleanups []*func()
	ended    bool
}

// WindDown gives the command a moment to save its work: a signal cancels the
// returned context, and ends the call when the command returns or the moment has passed.
func (s *supervisor) WindDown() context.Context { return s.answer(shortly) }

// Graceful makes a signal the normal end of a live run: it only cancels the returned context.
func (s *supervisor) Graceful() context.Context { return s.answer(naturally) }

func (s *supervisor) answer(m manner) context.Context {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.manner = max(s.manner, m)
	return s.signalled
}

func (s *supervisor) answers() manner {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.manner
}

// OnInterrupt sets what the message of an interruption says of the work. "" leaves the usual words.
func (s *supervisor) OnInterrupt(remark func() string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.remark = remark
}

// supervise waits for run or for a signal, then drops the unfinished outputs.
func (s *supervisor) supervise(signals <-chan os.Signal, run func() error) error {
	var cancel context.CancelFunc
	s.signalled, cancel = context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- run() }()
	fatal, err := s.wait(signals, done, cancel)
	s.end()
	if fatal == nil {
		return err
	}
	stopped := interruption{fatal.(syscall.Signal), "no unfinished file was left"}
	if s.remark != nil && s.remark() != "" {
		stopped.remark = s.remark()
	}
	return stopped
}

// wait returns the signal that the call dies by, or else its result.
func (s *supervisor) wait(signals <-chan os.Signal, done <-chan error, tell func()) (first os.Signal, err error) {
	select {
	case first = <-signals:
	case err = <-done:
		if errors.Is(err, table.ErrCut) || errors.Is(err, table.ErrEmpty) {
			select {
			case first = <-signals:
			case <-time.After(skew):
			}
		}
		return first, err
	}
	if s.answers() == abruptly {
		return first, nil
	}
	tell()
	for since, late := time.Now(), time.After(grace); ; {
		select {
		case err = <-done:
			if s.answers() == naturally || err != nil && !errors.Is(err, context.Canceled) {
				return nil, err
			}
			return first, nil
		case <-late:
			if s.answers() != naturally {
				return first, nil
			}
		case again := <-signals:
			if time.Since(since) > patience {
				return again, nil
			}
		}
	}
}

// atEnd has cleanup called when the call ends, however it does, unless forget is called first.
func (s *supervisor) atEnd(cleanup func()) (forget func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ended {
		cleanup()
	}
	s.cleanups = append(s.cleanups, &cleanup)
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.cleanups = slices.DeleteFunc(s.cleanups, func(other *func()) bool { return other == &cleanup })
	}
}

// end cleans up, the latest first, so that a lock outlasts the files that it guards.
func (s *supervisor) end() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = true
	for _, cleanup := range slices.Backward(s.cleanups) {
		(*cleanup)()
	}
}

// until returns what next does, or io.EOF once stop is closed. It makes a read
// that may wait for ever stoppable. After io.EOF, next may still be running.
func until[T any](stop <-chan struct{}, next func() (T, error)) (T, error) {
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
