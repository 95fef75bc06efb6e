package gen

import (
	"fmt"
	"io"
	"sync"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/series"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/stream"
)

// A source hands out the observed rows that are kept, then io.EOF.
type source interface {
	Next() (series.Row, error)
	// Ready reports whether Next would return at once.
	Ready() bool
	Tally() tally
}

// A tally tells of the rows that a source has passed over.
type tally struct {
	order      string // what put the rows in order
	leftOut    int
	unfinished int // as in [series.Series]
}

// observe writes real rows as one path.
func observe(c *cli.Call, p *problem.Problem) error {
	window, err := series.NewWindow(c.String("from"), c.String("until"))
	if err != nil {
		return cli.Usagef("--from or --until: %v", err)
	}
	if p.M == 0 || len(p.Reading.Columns) == 0 {
		return fmt.Errorf(`%s does not say which columns hold xi; --observed needs a [process] of kind "data", or "var" with columns`, c.Args[0])
	}
	in, name, err := c.Open(c.String("observed"))
	if err != nil {
		return err
	}
	live := c.String("observed") == "-"
	const keepIncomplete = false
	var rows source
	if format := series.Format(p.Reading); live {
		rows = follow(series.NewFeed(in, name, format, window), keepIncomplete, c.Graceful().Done())
	} else if rows, err = record(in, name, format, window, keepIncomplete); err != nil {
		return err
	}

	// Where the problem does not tell whether there are dates, the first row does.
	first, dated := sync.OnceValues(rows.Next), live && p.Reading.Dates != "" && p.Reading.Dates != "none"
	if !dated {
		row, _ := first()
		dated = row.Date != ""
	}
	h := stream.NewHeader(p, true, dated)
	h.Live = live
	out, err := c.CreateStream(h)
	if err != nil {
		return err
	}
	row, err := first()
	if err == nil && dated && row.Date == "" {
		err = fmt.Errorf("%s:%d: the row has no date, but the problem's rows have; add the column", name, row.Line)
	}
	if err == nil {
		err = writeRows(out, row, rows)
	}
	if err == io.EOF {
		err = nil
	}
	if err = out.End(err); err != nil {
		return err
	}
	t := rows.Tally()
	if t.leftOut > 0 || out.Rows() == 0 || !live && !dated && p.Reading.Dates != "none" {
		c.Notef("%s: %d rows written, %s; %d left out, which lack a chosen column", name, out.Rows(), t.order, t.leftOut)
	}
	if t.unfinished > 0 {
		c.Notef("%s:%d: the last line has too few cells, and is left out as half written", name, t.unfinished)
	}
	return nil
}

// writeRows writes row and those after it, and returns the error that ends them.
func writeRows(out *cli.StreamOutput, row series.Row, rows source) (ended error) {
	h, encoder, prompt := out.Header, out.NewEncoder(), out.Prompt()
	implier := stream.NewImplier(h, h.Problem.Process)
	_, most := h.Shape(0)
	for b := (&stream.Block{}); ; {
		b.Reset()
		b.Paths, b.First, b.Continues = append(b.Paths, 0), out.Rows(), out.Rows() > 0
		for ended == nil {
			b.Xi, b.Times, b.Len = append(b.Xi, row.Values...), append(b.Times, row.Date), b.Len+1
			if b.Len == most || prompt && !rows.Ready() {
				break
			}
			row, ended = rows.Next()
		}
		if err := implier.Fill(b); err != nil {
			return err
		}
		if err := encoder.Prepare(b)(); err != nil {
			return err
		}
		if ended == nil {
			row, ended = rows.Next()
		}
		if ended != nil {
			return ended
		}
	}
}

// recorded is the source of a file that has been read whole.
type recorded struct {
	*series.Series
	keepIncomplete bool
	next, leftOut  int
}

func record(in io.Reader, name string, format series.Format, window series.Window, keepIncomplete bool) (*recorded, error) {
	whole, err := series.Read(in, name, format, window)
	if err == nil {
		err = whole.CheckWhole()
	}
	if err == nil && !keepIncomplete {
		err = whole.CheckComplete()
	}
	return &recorded{Series: whole, keepIncomplete: keepIncomplete}, err
}

func (r *recorded) Ready() bool  { return true }
func (r *recorded) Tally() tally { return tally{r.Order, r.leftOut, r.Unfinished} }

func (r *recorded) Next() (series.Row, error) {
	for ; r.next < r.Len(); r.leftOut++ {
		if r.next++; r.keepIncomplete || series.Complete(r.Values(r.next-1)) {
			return r.Row(r.next - 1), nil
		}
	}
	return series.Row{}, io.EOF
}

// A feed reads ahead of the writer, so that rows which arrive together leave in one batch.
type feed struct {
	arrivals chan arrival
	stop     <-chan struct{}
	tally    tally
}

type arrival struct {
	row   series.Row
	tally tally
	err   error
}

func follow(rows *series.Feed, keepIncomplete bool, stop <-chan struct{}) *feed {
	f := &feed{arrivals: make(chan arrival, 256), stop: stop, tally: tally{order: "in the order of arrival"}}
	go func(a arrival) {
		for a.err == nil {
			a.err = parallel.Safely(func() (err error) { a.row, err = rows.Next(); return err })
			if a.err == nil && !keepIncomplete && !series.Complete(a.row.Values) {
				a.tally.leftOut++
				continue
			}
			a.tally.unfinished = rows.Unfinished()
			select {
			case f.arrivals <- a:
			case <-stop:
				return
			}
		}
	}(arrival{tally: f.tally})
	return f
}

func (f *feed) Ready() bool  { return len(f.arrivals) > 0 }
func (f *feed) Tally() tally { return f.tally }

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
	f.tally = a.tally
	return a.row, a.err
}
