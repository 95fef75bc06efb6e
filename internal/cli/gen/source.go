package gen

import (
	"errors"
	"io"

	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/series"
)

// A source hands out the rows of a data file, then io.EOF.
type source interface {
	// Next may also return errLeftOut, and go on after it.
	Next() (series.Row, error)
	// Ready reports whether Next would return at once.
	Ready() bool
}

var errLeftOut = errors.New("the row is left out")

// recorded is the source of a file that has been read whole.
type recorded struct {
	*series.Series
	next int
}

func (r *recorded) Ready() bool { return true }

func (r *recorded) Next() (series.Row, error) {
	if r.next == r.Len() {
		return series.Row{}, io.EOF
	}
	r.next++
	return r.Row(r.next - 1), nil
}

// A feed reads ahead of the writer, so that rows which arrive together leave in one batch.
type feed struct {
	arrivals chan arrival
	stop     <-chan struct{}
	facts    series.Facts // as of the latest row that was handed out
}

type arrival struct {
	row   series.Row
	facts series.Facts
	err   error
}

func follow(rows *series.Feed, stop <-chan struct{}) *feed {
	f := &feed{arrivals: make(chan arrival, 256), stop: stop, facts: rows.Facts}
	send := func(row series.Row, err error) bool {
		select {
		case f.arrivals <- arrival{row, rows.Facts, err}:
			return err == nil
		case <-stop:
			return false
		}
	}
	rows.Repeat = func() { send(series.Row{}, errLeftOut) }
	go func() {
		for going := true; going; {
			var row series.Row
			err := parallel.Safely(func() (err error) { row, err = rows.Next(); return err })
			going = send(row, err)
		}
	}()
	return f
}

func (f *feed) Ready() bool { return len(f.arrivals) > 0 }

// Next hands out the rows that have arrived, even after a signal.
func (f *feed) Next() (series.Row, error) {
	var a arrival
	select {
	case a = <-f.arrivals:
	case <-f.stop:
		if !f.Ready() {
			return series.Row{}, io.EOF
		}
		a = <-f.arrivals
	}
	f.facts = a.facts
	return a.row, a.err
}
