package series

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A labelling is the labels that a matrix file gives.
type labelling struct {
	file          string
	rows, columns []string // nil where there are none
}

// ReadMatrix reads a matrix from CSV text, which messages call name. It passes
// over titles and comments. No cell may be missing. Wherever the labels of the rows or
// of the columns are one of the lists of names in another order, they are put in its order.
func ReadMatrix(r io.Reader, name string, lists ...[]string) ([][]float64, error) {
	lines, err := readLines(r, name)
	if err != nil {
		return nil, err
	}
	labels, separator := &labelling{file: name}, matrixSeparator(lines)
	records := labels.take(matrixRecords(lines, separator))
	if len(records) == 0 {
		return nil, fmt.Errorf("%s: no numbers found; save the matrix as CSV, a line for each row", name)
	}
	var decimal decimalMark
	first := records[0]
	cells := 0
	for _, r := range records {
		cells += len(r.cells)
	}
	numbers := make([]float64, 0, cells)
	for _, r := range records {
		if len(r.cells) != len(first.cells) {
			return nil, errorAt(name, r.line, "the row has %d cells but line %d has %d; give every row the same length", len(r.cells), first.line, len(first.cells))
		}
		for j, cell := range r.cells {
			if value, ok := infinite(cell); ok {
				numbers = append(numbers, value)
				continue
			}
			value, err := decimal.read(cell, r.line, len(numbers))
			if err != nil {
				return nil, errorAt(name, r.line, "number %d: %w", j+1, err)
			}
			numbers = append(numbers, value)
		}
	}
	if !decimal.settle(numbers, "", separator) {
		return nil, errorAt(name, decimal.firstOpen.line, "%q may have decimals or thousands, and no other cell tells; save the file with commas between cells and a decimal point", decimal.firstOpen.text)
	}
	return labels.arrange(slices.Collect(slices.Chunk(numbers, len(first.cells))), lists)
}

// infinite reads inf and -inf, which bounds may hold.
func infinite(cell string) (float64, bool) {
	if !strings.ContainsAny(cell, "iI") {
		return 0, false
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil && math.IsInf(value, 0)
}

func isEntry(cell string) bool {
	_, ok := infinite(cell)
	return ok || isNumber(cell)
}

// readLines returns a file's lines, with comments and code fences made blank.
func readLines(r io.Reader, name string) (lines []string, err error) {
	for text := newLineReader(r); ; {
		line, err := text.nextJoined()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, errorAt(name, text.number+1, "%w", err)
		}
		if strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "```") {
			line = ""
		}
		lines = append(lines, line)
	}
}

// matrixSeparator is the separator of the last line that has a digit.
func matrixSeparator(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if !strings.ContainsAny(line, "0123456789") {
			continue
		}
		for _, separator := range append(slices.Clip(separators), " ") {
			if strings.Contains(strings.TrimSpace(line), separator) {
				return separator
			}
		}
		break
	}
	return ","
}

// matrixRecords returns the lines that are not blank, without the empty cells at their ends.
func matrixRecords(lines []string, separator string) (records []record) {
	for i, line := range lines {
		cells := splitLine(line, separator)
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			records = append(records, record{line: i + 1, cells: cells})
		}
	}
	return records
}

// take keeps the header and a first column of labels, and returns the cells that should be numbers.
func (l *labelling) take(records []record) []record {
	if len(records) == 0 {
		return nil
	}
	width := len(records[len(records)-1].cells)
	var heading []string
	for len(records) > 0 && isHeading(records[0].cells, width) {
		heading, records = records[0].cells, records[1:]
	}
	indexed := len(heading) == width && heading[0] == "" // the corner is empty, as pandas and R write it
	if width > 1 && (indexed || !slices.ContainsFunc(records, func(r record) bool { return isEntry(r.cells[0]) || isMissing(r.cells[0]) })) {
		width--
		for i, r := range records {
			l.rows, records[i].cells = append(l.rows, r.cells[0]), r.cells[1:]
		}
	}
	if len(heading) >= width {
		l.columns = heading[len(heading)-width:]
	}
	return records
}

// isHeading reports whether a line above the numbers is a title or a header:
// it has no number, or is short and starts with a word, or numbers the columns
// from 0 after an empty corner.
func isHeading(cells []string, width int) bool {
	if !slices.ContainsFunc(cells, isEntry) {
		return !slices.ContainsFunc(cells, looksNumeric)
	}
	if cells[0] != "" {
		return len(cells) < width && !looksNumeric(cells[0])
	}
	return countsFromZero(cells[1:])
}

// looksNumeric reports whether a cell is a number, or a slip for one such as 4..1 or NaN.
func looksNumeric(cell string) bool {
	return cell != "" && (isMissing(cell) || strings.Trim(cell, "0123456789+-.,eE") == "" && strings.ContainsAny(cell, "0123456789"))
}
