package series

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ReadMatrix reads a rectangle of numbers from a CSV file. It passes over
// titles, a header, comments and a first column of labels. No cell may be missing.
func ReadMatrix(path string) ([][]float64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readMatrix(file, path)
}

func readMatrix(r io.Reader, name string) ([][]float64, error) {
	lines, err := readLines(r, name)
	if err != nil {
		return nil, err
	}
	records, separator := matrixRecords(lines)
	if len(records) == 0 {
		return nil, fmt.Errorf("%s: no numbers found; save the matrix as CSV, a line for each row", name)
	}
	var vote decimalVote
	for _, r := range records {
		vote.add(r.line, r.cells)
	}
	decimal, ok := vote.settle("", separator)
	if !ok {
		return nil, errorAt(name, vote.openLine, "%q may have decimals or thousands, and no other cell tells; save the file with commas between cells and a decimal point", vote.open)
	}
	matrix := make([][]float64, len(records))
	for i, r := range records {
		if first := records[0]; len(r.cells) != len(first.cells) {
			return nil, errorAt(name, r.line, "the row has %d cells but line %d has %d; give every row the same length", len(r.cells), first.line, len(first.cells))
		}
		matrix[i] = make([]float64, len(r.cells))
		for j, cell := range r.cells {
			if matrix[i][j], err = readNumber(cell, decimal); err != nil {
				return nil, errorAt(name, r.line, "number %d: %w", j+1, err)
			}
		}
	}
	return matrix, nil
}

// readLines returns a file's lines, with comments and code fences made blank.
func readLines(r io.Reader, name string) (lines []string, err error) {
	table := textTable{lines: newLineReader(r)}
	text := bufio.NewReader(table.lines)
	for {
		line, err := table.readLine(text)
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, errorAt(name, table.above+1, "%w", err)
		}
		if strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "```") {
			line = ""
		}
		lines = append(lines, line)
	}
}

// matrixSeparator is the separator of the last line that has a digit. A comma
// comes after the others because it may be a decimal mark.
func matrixSeparator(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if !strings.ContainsAny(line, "0123456789") {
			continue
		}
		for _, separator := range []string{";", "\t", "|", ",", " "} {
			if strings.Contains(strings.TrimSpace(line), separator) {
				return separator
			}
		}
		break
	}
	return ","
}

// matrixRecords returns the cells that should be numbers.
func matrixRecords(lines []string) (records []record, separator string) {
	separator = matrixSeparator(lines)
	for i, line := range lines {
		cells := splitLine(line, separator)
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			records = append(records, record{line: i + 1, cells: cells})
		}
	}
	if len(records) == 0 {
		return nil, separator
	}
	width := len(records[len(records)-1].cells)
	indexed := false // the header's corner is empty, as pandas and R write it
	for len(records) > 0 && isHeading(records[0].cells, width) {
		indexed = records[0].cells[0] == "" && len(records[0].cells) == width
		records = records[1:]
	}
	if width > 1 && (indexed || !slices.ContainsFunc(records, func(r record) bool { return isNumber(r.cells[0]) || isMissing(r.cells[0]) })) {
		for i := range records {
			records[i].cells = records[i].cells[1:]
		}
	}
	return records, separator
}

// isHeading reports whether a line above the numbers is a title or a header:
// it has no number, or is short and starts with a word, or numbers the columns
// from 0 after an empty corner.
func isHeading(cells []string, width int) bool {
	if !slices.ContainsFunc(cells, isNumber) {
		return !slices.ContainsFunc(cells, looksNumeric)
	}
	if cells[0] != "" {
		return len(cells) < width && !looksNumeric(cells[0])
	}
	for j, cell := range cells[1:] {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return true
}

// looksNumeric reports whether a cell is a number, or a slip for one such as 4..1 or NaN.
func looksNumeric(cell string) bool {
	return cell != "" && (isMissing(cell) || strings.Trim(cell, "0123456789+-.,eE") == "" && strings.ContainsAny(cell, "0123456789"))
}
