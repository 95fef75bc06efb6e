package series

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine        = 4 << 20 // bytes in one row
	maxHeaderLines = 100     // lines that the quoted names of one header may span
)

var (
	errLongLine = fmt.Errorf("the row is longer than %d MB; check that this is a CSV file and that its quotes are closed", maxLine>>20)
	errQuote    = errors.New("a quote opens a cell and is not closed at its end; put the whole cell in quotes, and double any quote inside it")
)

// Decoded is the text in r as UTF-8, without the byte-order mark by which it may say that it is UTF-16.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// A lineReader decodes text and cuts it into lines. It never waits for more
// input than it hands on, not even for the LF after a CR.
type lineReader struct {
	lines   *bufio.Scanner
	number  int // of the latest line
	afterCR bool
	unended bool // the input stopped within the latest line
}

func newLineReader(r io.Reader) *lineReader {
	l := &lineReader{lines: bufio.NewScanner(Decoded(r))}
	l.lines.Buffer(nil, maxLine)
	l.lines.Split(l.cut)
	return l
}

func (l *lineReader) cut(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	line, _, ended := bytes.Cut(data[start:], []byte{'\n'})
	line, _, atCR := bytes.Cut(line, []byte{'\r'})
	switch {
	case ended || atCR:
		l.afterCR = atCR
		return start + len(line) + 1, line, nil
	case atEOF && len(line) > 0:
		l.unended = true
		return len(data), line, nil
	}
	return 0, nil, nil
}

func (l *lineReader) next() (string, error) {
	if l.lines.Scan() {
		l.number++
		return l.lines.Text(), nil
	}
	switch err := l.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", errLongLine
	case err != nil:
		return "", err
	}
	return "", io.EOF
}

// pattern compiles an expression when it is first used, since most stages read no data file.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// openQuote matches a line that ends inside a quoted cell, whatever the separator.
var openQuote = pattern(`(^|[,;\t|]) *"[^"]*$`)

// nextJoined reads a line, and the following ones while a quoted cell goes on.
func (l *lineReader) nextJoined() (string, error) {
	line, err := l.next()
	for n := 1; err == nil && n < maxHeaderLines && strings.Count(line, `"`)%2 == 1 && openQuote().MatchString(line); n++ {
		var more string
		if more, err = l.next(); errors.Is(err, io.EOF) {
			return line, nil
		}
		line += "\n" + more
	}
	return line, err
}

// splitLine returns the trimmed cells of one line.
func splitLine(line, separator string) []string {
	cells, _ := appendCells(make([]string, 0, strings.Count(line, separator)+1), line, separator, nil) // only further lines can fail
	return cells
}

// appendCells appends the trimmed cells of a row. A quoted cell goes on over
// the lines of more. A quote that does not enclose a whole cell is plain text:
// encoding/csv either refuses that, or lets an open quote swallow the file.
func appendCells(cells []string, line, separator string, more *lineReader) ([]string, error) {
	for line = strings.TrimRight(line, " "); ; {
		for line != "" && line[0] == ' ' {
			line = line[1:]
		}
		var quoted string
		if line != "" && line[0] == '"' {
			var err error
			if quoted, line, err = unquote(line, separator, more); err != nil {
				return nil, err
			}
		}
		end := strings.Index(line, separator)
		if end < 0 {
			return append(cells, strings.TrimSpace(quoted+line)), nil
		}
		if quoted == "" {
			quoted = line[:end]
		}
		cells, line = append(cells, strings.TrimSpace(quoted)), line[end+len(separator):]
	}
}

// unquote takes the quoted cell off the start of a line. If there is none, the whole line is the rest.
func unquote(line, separator string, more *lineReader) (cell, rest string, err error) {
	var above []byte // the cell's earlier lines
	for start, at := 1, 1; ; {
		quote := strings.IndexByte(line[at:], '"')
		if quote < 0 {
			if more == nil {
				return "", line, nil
			}
			if above = append(append(above, line[start:]...), '\n'); len(above) > maxLine {
				return "", "", errLongLine
			}
			if line, err = more.next(); errors.Is(err, io.EOF) {
				return "", "", errQuote
			} else if err != nil {
				return "", "", err
			}
			start, at = 0, 0
			continue
		}
		at += quote + 1
		if rest = line[at:]; strings.HasPrefix(rest, `"`) {
			at++
			continue
		}
		switch after, _, _ := strings.Cut(rest, separator); {
		case strings.TrimSpace(after) == "":
			return strings.ReplaceAll(string(above)+line[start:at-1], `""`, `"`), rest, nil
		case above == nil:
			return "", line, nil
		}
		return "", "", errQuote
	}
}

// A textTable is a CSV file, positioned below its header.
type textTable struct {
	name      string
	lines     *lineReader
	separator string
	unread    []record // rows that the search for the header went past
	cells     []string
}

// next returns the next row that is not blank. Its cells last until the next call.
func (t *textTable) next() (r record, err error) {
	if len(t.unread) > 0 {
		r, t.unread = t.unread[0], t.unread[1:]
		return r, nil
	}
	for {
		r.line = t.lines.number + 1
		line, err := t.lines.next()
		if errors.Is(err, io.EOF) {
			return r, io.EOF
		}
		if err == nil {
			t.cells, err = appendCells(t.cells[:0], line, t.separator, t.lines)
		}
		if err != nil {
			return r, errorAt(t.name, r.line, "%w", err)
		}
		if slices.ContainsFunc(t.cells, isFilled) {
			r.cells, r.unended = t.cells, t.lines.unended
			return r, nil
		}
	}
}

func (t *textTable) close() {}

func isFilled(cell string) bool { return cell != "" }
