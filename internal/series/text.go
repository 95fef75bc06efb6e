package series

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine     = 4 << 20 // bytes in one row
	maxPreamble = 1000    // lines above the header
)

var (
	separators  = []string{",", ";", "\t", "|"}
	errLongLine = fmt.Errorf("the row is longer than %d MB; check that this is a CSV file and that its quotes are closed", maxLine>>20)
)

// A lineReader decodes text, ends every line with \n, and bounds a row's
// length. It never waits for more input than it hands on.
type lineReader struct {
	text    io.Reader
	afterCR bool
	pending int // bytes since the last whole row; its reader resets this
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{text: transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))}
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.pending > maxLine {
		return 0, errLongLine
	}
	n, err := l.text.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !l.afterCR {
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	l.pending += len(kept)
	return len(kept), err
}

func newCSVReader(r io.Reader, separator string) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = []rune(separator)[0]
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != "\t"
	reader.ReuseRecord = true
	return reader
}

func trimAll(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// splitLine returns the trimmed cells of one line, forgiving stray quotes.
func splitLine(line, separator string) []string {
	reader := newCSVReader(strings.NewReader(strings.TrimRight(line, " \n")), separator)
	reader.LazyQuotes = true
	cells, _ := reader.Read() // the only error left is an empty line, which has no cells
	return trimAll(cells)
}

// A textTable is a CSV file, positioned below its header.
type textTable struct {
	name   string
	lines  *lineReader
	rows   *csv.Reader
	above  int // lines up to and including the header
	latest int // the line of the latest row
}

// openText finds the header: the first line that, under some separator, holds
// every chosen column. Titles and metadata above it are passed over.
func openText(r io.Reader, name string, f Format) (*sheet, error) {
	t := &textTable{name: name, lines: newLineReader(r)}
	text := bufio.NewReader(t.lines)
	candidates := separators
	if f.Separator != "" {
		candidates = append([]string{f.Separator}, separators...)
	}
	var best header
	for dataLines := 0; t.above < maxPreamble && dataLines < 3; {
		line, err := t.readLine(text)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errorAt(name, t.above+1, "%w", err)
		}
		var here header
		for _, separator := range candidates {
			if h := matchHeader(splitLine(line, separator), f, t.above, separator); h.beats(here) {
				here = h
			}
		}
		if here.complete(f) {
			if len(here.names) == 1 && f.Separator == "" {
				here.separator = ";" // one column, in which a comma is part of the number
			}
			t.rows = newCSVReader(text, here.separator)
			return newSheet(name, f, here, t.next)
		}
		if here.isData() {
			dataLines++
		} else if dataLines = 0; !best.beats(here) {
			best = here
		}
	}
	return nil, best.mismatch(name, f)
}

// openQuote matches a line that ends inside a quoted cell.
var openQuote = regexp.MustCompile(`(^|[,;\t|]) *"[^"]*$`)

// readLine reads a line, and the following ones while a quoted cell goes on.
func (t *textTable) readLine(text *bufio.Reader) (string, error) {
	t.lines.pending = 0
	var line string
	for range 100 {
		more, err := text.ReadString('\n')
		if line += more; err != nil && (line == "" || !errors.Is(err, io.EOF)) {
			return "", err
		}
		if t.above++; err != nil || strings.Count(line, `"`)%2 == 0 || !openQuote.MatchString(line) {
			break
		}
	}
	return line, nil
}

// next returns the next row that is not blank. Its cells last until the next call.
func (t *textTable) next() (line int, cells []string, err error) {
	for {
		t.lines.pending = 0
		cells, err = t.rows.Read()
		var syntax *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return 0, nil, io.EOF
		case errors.As(err, &syntax):
			return 0, nil, errorAt(t.name, t.above+syntax.StartLine, "%w; put the whole cell in quotes, and double any quote inside it", syntax.Err)
		case err != nil:
			return 0, nil, errorAt(t.name, t.above+t.latest+1, "%w", err)
		}
		t.latest, _ = t.rows.FieldPos(0)
		if slices.ContainsFunc(trimAll(cells), isFilled) {
			return t.above + t.latest, cells, nil
		}
	}
}

func isFilled(cell string) bool { return cell != "" }
