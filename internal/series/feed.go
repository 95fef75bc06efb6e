package series

import "io"

// A Feed reads rows as they arrive, in constant memory. It can't look ahead,
// so its forms come from the format, or else from the first cell that shows them.
type Feed struct {
	open    func() (*sheet, error)
	sheet   *sheet
	window  Window
	latest  Row
	leftOut int
}

// NewFeed returns a feed of the table in r, which messages call name. Nothing
// is read before the first call of Next.
func NewFeed(r io.Reader, name string, f Format, w Window) *Feed {
	return &Feed{open: func() (*sheet, error) { return open(r, name, f) }, window: w}
}

// LeftOut counts the rows so far that were in the window but lacked a chosen column.
func (f *Feed) LeftOut() int { return f.leftOut }

// Next waits for the next complete row in the window. It returns io.EOF at the
// end of the input or of the window.
func (f *Feed) Next() (row Row, err error) {
	if f.sheet == nil {
		if f.sheet, err = f.open(); err != nil {
			return Row{}, err
		}
	}
	for {
		switch row, err = f.read(); {
		case err != nil:
			return Row{}, err
		case f.window.endsBefore(row.Time):
			return Row{}, io.EOF
		case f.window.startsAfter(row.Time):
		case row.Values == nil:
			f.leftOut++
		default:
			return row, f.sheet.transform(row)
		}
	}
}

func (f *Feed) read() (Row, error) {
	s := f.sheet
	r, err := s.next()
	if err != nil {
		return Row{}, err
	}
	if err := s.checkWindow(f.window); err != nil {
		return Row{}, err
	}
	if s.format.Decimal == "" {
		var vote decimalVote
		vote.add(r.line, r.cells)
		if err := s.settleDecimal(&vote); err != nil {
			return Row{}, err
		}
	}
	row := Row{Line: r.line}
	if row.Values, err = s.values(r); err != nil || s.time < 0 {
		return row, err
	}
	err = f.date(&row, r)
	return row, err
}

// date gives a row its time, which must follow the latest row's.
func (f *Feed) date(row *Row, r record) (err error) {
	s := f.sheet
	if s.format.Dates == "" || s.format.Dates == isoDates {
		if err := s.settleOrder([]record{r}); err != nil {
			return err
		}
	}
	first, near := f.latest.Line == 0, f.latest.Time.Year()
	if first {
		near = pivotYear
	}
	if row.Time, err = s.timeOf(r, near); err != nil {
		return err
	}
	row.Date = r.date.label(row.Time, r.date.hasClock)
	switch {
	case first:
	case row.Time.Equal(f.latest.Time):
		return s.repeatedDate(*row, f.latest)
	case row.Time.Before(f.latest.Time):
		return errorAt(s.name, row.Line, "%s comes after %s, but live rows must ascend; sort them, or give the file by name", row.Date, f.latest.Date)
	}
	f.latest = *row
	return nil
}
