package series

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf-project/spf/internal/table"
)

// maxMetadata is how many rows of units and metadata may follow the header.
const maxMetadata = 50

// A sheet is a table below its header, read row by row. Whole files and live
// feeds share it, and differ in how many rows they see before deciding a form.
type sheet struct {
	name    string
	format  Format
	header  header
	cells   func() (line int, cells []string, err error)
	close   func()
	time    int  // the date column, or -1
	trusted bool // its name says that it holds dates
	started bool // the first row of data has been seen
	skipped int  // rows that were not data
}

// A record is a row of data as text.
type record struct {
	line  int
	date  date
	stamp string   // the date as written
	cells []string // the chosen columns
}

// open reads the header of a CSV or Arrow table.
func open(r io.Reader, name string, f Format) (*sheet, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	if len(f.Columns) == 0 {
		return nil, fmt.Errorf("%s: the problem does not say which columns to read; set process.columns", name)
	}
	buffered := bufio.NewReader(r)
	_, _ = buffered.Peek(1) // one read may be all that a live feed has for now
	switch start, _ := buffered.Peek(buffered.Buffered()); {
	case table.IsArrow(start):
		return openArrow(buffered, name, f)
	case slices.ContainsFunc(otherFormats, func(magic string) bool { return strings.HasPrefix(string(start), magic) }):
		return nil, fmt.Errorf("%s: this is neither CSV text nor an Arrow file; unpack it, or save it as CSV", name)
	}
	return openText(buffered, name, f)
}

// otherFormats are the first bytes of zip and xlsx, xls, gzip and Parquet files.
var otherFormats = []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b", "PAR1\x15"}

func newSheet(name string, f Format, h header, cells func() (int, []string, error)) (*sheet, error) {
	if h.repeated != "" {
		return nil, errorAt(name, h.line, "two columns are named %q; rename one", h.repeated)
	}
	if f.Separator != "" && f.Separator != h.separator {
		f.Decimal = "" // it described a file of another kind
	}
	f.Separator = h.separator
	return &sheet{name: name, format: f, header: h, cells: cells, close: func() {}, time: h.time, trusted: h.time >= 0}, nil
}

// next returns the next row of data, passing over units, metadata and notes.
func (s *sheet) next() (record, error) {
	for {
		line, cells, err := s.cells()
		if err != nil {
			return record{}, err
		}
		r := record{line: line, cells: make([]string, len(s.header.columns))}
		for i, at := range s.header.columns {
			r.cells[i] = cellAt(cells, at)
		}
		if !s.started && s.header.time < 0 && s.format.Dates != noDates {
			s.findDates(cells)
		}
		isData, err := s.classify(&r, cells)
		if err != nil {
			return r, errorAt(s.name, line, "%w", err)
		}
		if isData {
			s.started = true
			return r, nil
		}
	}
}

func cellAt(cells []string, at int) string {
	if at < len(cells) {
		return cells[at]
	}
	return ""
}

var (
	dateName = regexp.MustCompile(`(?i)(^|[^\pL])(date|datum|datetime|fecha)($|[^\pL])`)
	timeName = regexp.MustCompile(`(?i)^(time ?stamp|unix.*|epoch)$`)
)

// findDates chooses the date column from the row that may be the first of
// data: the first column, not itself chosen, that holds a date. Failing that, a
// first column that is named or expected to hold dates is held to it.
func (s *sheet) findDates(cells []string) {
	for at, name := range s.header.names {
		s.time, s.trusted = at, dateName.MatchString(name) || timeName.MatchString(name)
		cell := cellAt(cells, at)
		if slices.Contains(s.header.columns, at) || at > 0 && !s.trusted && isNumber(cell) {
			continue
		}
		if _, ok := scanDate(cell, s.trusted); ok {
			return
		}
	}
	s.time, s.trusted = -1, false
	isLabel := strings.HasSuffix(strings.TrimSpace(cells[0]), ":") || s.format.Dates != "" && !isNumber(cells[0])
	if !slices.Contains(s.header.columns, 0) && (isLabel || dateName.MatchString(s.header.names[0]) || looksDated.MatchString(cells[0])) {
		s.time = 0
	}
}

// looksDated matches a cell that was meant as a date, though it may be none.
var looksDated = regexp.MustCompile(`^\d+[-/]\d+[-/]\d+|^\d\d?\.\d\d?\.\d+`)

// classify reads the record's date, and reports whether it is a row of data.
func (s *sheet) classify(r *record, cells []string) (isData bool, err error) {
	if s.time >= 0 {
		r.stamp = cellAt(cells, s.time)
		r.date, isData = scanDate(r.stamp, s.trusted)
		isMetadata := !s.started && s.skipped < maxMetadata && r.stamp != "" && !strings.ContainsAny(r.stamp, "0123456789")
		if !isData && !isMetadata && slices.ContainsFunc(r.cells, isNumber) {
			return false, s.notADate(r.stamp)
		}
	} else {
		isData = s.started && !strings.HasPrefix(cells[0], "```") ||
			slices.ContainsFunc(r.cells, isNumber) || slices.ContainsFunc(cells, isNumber)
	}
	if !isData {
		s.skipped++
		return false, nil
	}
	if width := len(s.header.names); len(cells) > width && slices.ContainsFunc(cells[width:], isFilled) {
		return false, fmt.Errorf("the row has %d cells but the header has %d; quote any cell that holds %q", len(cells), width, s.header.separator)
	}
	return true, nil
}

func (s *sheet) notADate(stamp string) error {
	remedy := "mend or remove the line"
	if !s.started {
		remedy = `write dates as 2013-01-31, name their column in process.time, or set process.dates = "none" for file order`
	}
	return fmt.Errorf("column %q: %.60q is not a date; %s", s.header.names[s.time], stamp, remedy)
}

// settleDecimal fixes the decimal mark from the cells' vote and the format's key.
func (s *sheet) settleDecimal(vote *decimalVote) error {
	mark, ok := vote.settle(s.format.Decimal, s.header.separator)
	if !ok {
		return errorAt(s.name, vote.openLine, `%q may have decimals or thousands, and no other cell tells; set process.decimal = "." or ","`, vote.open)
	}
	s.format.Decimal = mark
	return nil
}

// values reads a record's numbers, or returns nil if one is missing.
func (s *sheet) values(r record) ([]float64, error) {
	values := make([]float64, len(r.cells))
	complete := true
	for i, cell := range r.cells {
		if isMissing(cell) {
			complete = false
			continue
		}
		var err error
		if values[i], err = readNumber(cell, s.format.Decimal); err != nil {
			return nil, errorAt(s.name, r.line, "column %q: %w", s.format.Columns[i], err)
		}
	}
	if !complete {
		return nil, nil
	}
	return values, nil
}

// readNumber reads a cell whose column has the given decimal mark; "" is a point.
func readNumber(cell, decimal string) (float64, error) {
	mark := (decimal + ".")[0]
	value, ok := parseNumber(cell, mark)
	switch {
	case ok:
		return value, nil
	case isNumber(cell):
		return 0, fmt.Errorf("%.60q is not a number with %q as its decimal mark; write all numbers one way", cell, string(mark))
	}
	return 0, fmt.Errorf("%.60q is not a number; mend the cell", cell)
}

// transform applies the format's transform to a row, in place.
func (s *sheet) transform(row Row) error {
	if s.format.Transform != "log" {
		return nil
	}
	for i, value := range row.Values {
		if value <= 0 {
			return errorAt(s.name, row.Line, "column %q: %v has no logarithm; empty the cell or remove process.transform", s.format.Columns[i], value)
		}
		row.Values[i] = math.Log(value)
	}
	return nil
}

// checkWindow refuses to choose rows by date where there are no dates.
func (s *sheet) checkWindow(w Window) error {
	if s.time < 0 && w != (Window{}) {
		return fmt.Errorf("%s: no column holds dates, so rows can't be chosen %s; name the date column in process.time", s.name, w)
	}
	return nil
}

func (s *sheet) repeatedDate(row, earlier Row) error {
	return errorAt(s.name, row.Line, "the date %s repeats line %d; keep one row for each date", row.Date, earlier.Line)
}

// all reads the remaining records.
func (s *sheet) all() (records []record, err error) {
	for {
		r, err := s.next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
}
