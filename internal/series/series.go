package series

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// A Row is one observation of the chosen columns.
type Row struct {
	Line   int       // in the file; for Arrow, the row's number from 1
	Time   time.Time // zero where the file has no dates
	Date   string    // Time in ISO 8601, or ""
	Values []float64 // transformed; nil if a chosen column is missing
}

// A Series is the rows of a file within a window, oldest first. Incomplete rows
// are kept, so that a fit can tell which rows are adjacent.
type Series struct {
	Format Format // the format given, with the forms that the file decided
	Dated  bool   // if not, the rows are in file order
	Rows   []Row
}

// LeftOut counts the rows that lack a chosen column.
func (s *Series) LeftOut() (n int) {
	for _, row := range s.Rows {
		if row.Values == nil {
			n++
		}
	}
	return n
}

// ReadFile is [Read] on the file at path.
func ReadFile(path string, f Format, w Window) (*Series, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, path, f, w)
}

// Read reads a whole CSV or Arrow table, which messages call name. It fails
// unless a complete row lies within the window.
func Read(r io.Reader, name string, f Format, w Window) (*Series, error) {
	s, err := open(r, name, f)
	if err != nil {
		return nil, err
	}
	defer s.close()
	records, err := s.all()
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("%s: no rows of data below the header; check that the file is whole", name)
	}
	if err := s.checkWindow(w); err != nil {
		return nil, err
	}
	rows, err := s.numbers(records)
	if err != nil {
		return nil, err
	}
	if s.time >= 0 {
		if err := s.sortByDate(rows, records); err != nil {
			return nil, err
		}
	}
	first, last := rows[0].Date, rows[len(rows)-1].Date
	rows = slices.DeleteFunc(rows, func(row Row) bool { return w.startsAfter(row.Time) || w.endsBefore(row.Time) })
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: no rows %s; its dates run from %s to %s", name, w, first, last)
	}
	for _, row := range rows {
		if err := s.transform(row); err != nil {
			return nil, err
		}
	}
	series := &Series{Format: s.format, Dated: s.time >= 0, Rows: rows}
	if series.LeftOut() == len(rows) {
		return nil, s.noCompleteRow(rows, records)
	}
	return series, nil
}

// numbers decides the decimal mark from all records, and reads their values.
func (s *sheet) numbers(records []record) (rows []Row, err error) {
	var vote decimalVote
	for _, r := range records {
		vote.add(r.line, r.cells)
	}
	if err := s.settleDecimal(&vote); err != nil {
		return nil, err
	}
	rows = make([]Row, len(records))
	for i, r := range records {
		rows[i].Line = r.line
		if rows[i].Values, err = s.values(r); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// sortByDate decides the form of dates from all records, dates their rows, and sorts those.
func (s *sheet) sortByDate(rows []Row, records []record) (err error) {
	if err := s.settleOrder(records); err != nil {
		return err
	}
	withClock := slices.ContainsFunc(records, func(r record) bool { return r.date.clock != 0 || r.date.zone != nil })
	for i, near := range nearYears(records, s.format.Dates) {
		if rows[i].Time, err = s.timeOf(records[i], near); err != nil {
			return err
		}
		rows[i].Date = records[i].date.label(rows[i].Time, withClock)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		if order := a.Time.Compare(b.Time); order != 0 {
			return order
		}
		return a.Line - b.Line
	})
	for i := 1; i < len(rows); i++ {
		if rows[i].Time.Equal(rows[i-1].Time) {
			return s.repeatedDate(rows[i], rows[i-1])
		}
	}
	return nil
}

// noCompleteRow names the column that the most of the rows lack.
func (s *sheet) noCompleteRow(rows []Row, records []record) error {
	lacking := make([]int, len(s.format.Columns))
	for _, row := range rows {
		at, _ := slices.BinarySearchFunc(records, row.Line, func(r record, line int) int { return r.line - line })
		for i, cell := range records[at].cells {
			if isMissing(cell) {
				lacking[i]++
			}
		}
	}
	most := slices.Max(lacking)
	return fmt.Errorf("%s: no row has every chosen column: %q is missing from %d of %d rows; take it out of process.columns, or choose other dates",
		s.name, s.format.Columns[slices.Index(lacking, most)], most, len(rows))
}
