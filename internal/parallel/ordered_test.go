package parallel

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// runOrdered works on the pieces 0..99, and returns those that were finished.
func runOrdered(workers int, work func(piece int) error) (finished []int, err error) {
	next := 0
	err = Ordered(workers, func(int) Worker {
		var piece int
		return Worker{
			Take: func() error {
				if piece, next = next, next+1; piece == 100 {
					return io.EOF
				}
				return nil
			},
			Work: func() (func() error, error) {
				for range piece % 7 {
					runtime.Gosched()
				}
				return func() error { finished = append(finished, piece); return nil }, work(piece)
			},
		}
	})
	return finished, err
}

func TestOrderedFinishesInOrder(t *testing.T) {
	finished, err := runOrdered(8, func(int) error { return nil })
	if err != nil || len(finished) != 100 || !slices.IsSorted(finished) {
		t.Errorf("finished %v, error %v", finished, err)
	}
}

func TestOrderedStopsAtTheFirstFailure(t *testing.T) {
	first, later := errors.New("first"), errors.New("later")
	for _, workers := range []int{1, 8} {
		finished, err := runOrdered(workers, func(piece int) error { return map[int]error{41: first, 42: later}[piece] })
		if !errors.Is(err, first) || len(finished) != 42 {
			t.Errorf("%d workers: finished %d pieces, error %v", workers, len(finished), err)
		}
	}
}

func TestOrderedTurnsAPanicIntoAnError(t *testing.T) {
	if _, err := runOrdered(4, func(int) error { panic("boom") }); err == nil || !strings.Contains(err.Error(), "internal error: boom") {
		t.Errorf("error %v", err)
	}
}
