package series

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const (
	maxPreamble = 1000 // lines above the header
	maxStack    = 3    // lines of a stacked header
	maxHeadless = 3    // rows in a run, after which no header is to come
)

// separators has the comma last, because it may be a decimal mark.
var separators = []string{";", "\t", "|", ","}

// A preamble is the search for the header of a CSV file.
type preamble struct {
	*textTable
	format     Format
	separators []string
	recent     []string // the lines that a stacked header may span, latest last
}

// openText passes over the titles and metadata above a table, and its header.
func openText(r io.Reader, name string, f Format) (source, header, error) {
	p := preamble{textTable: &textTable{name: name, lines: newLineReader(r)}, format: f, separators: separators}
	if f.Separator != "" {
		p.separators = append([]string{f.Separator}, separators...)
	}
	find := p.findNames
	if !slices.ContainsFunc(slices.Concat(f.Columns, f.Time), func(name string) bool { _, ok := position(name); return !ok }) {
		find = p.findFirstRow
	}
	h, err := find()
	if err != nil {
		return nil, h, err
	}
	if p.separator = h.separator; h.repeated != "" {
		below, _ := p.next()
		return nil, h, h.ambiguity(name, below.cells)
	}
	return p.textTable, h, nil
}

// advance reads the next line that is not blank, or returns io.EOF where no header is to come.
func (p *preamble) advance() (string, error) {
	for first, _ := lineRange(p.format); p.lines.number < first+maxPreamble-1; {
		line, err := p.lines.nextJoined()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", errorAt(p.name, p.lines.number+1, "%w", err)
		}
		if strings.TrimSpace(line) != "" {
			p.recent = append(p.recent[max(0, len(p.recent)-maxStack+1):], line)
			return line, nil
		}
	}
	return "", io.EOF
}

// match reads the latest line as a header, together with those above it that are as wide.
func (p *preamble) match(separator string) header {
	var stack [][]string
	for _, line := range slices.Backward(p.recent) {
		cells := splitLine(line, separator)
		if stack != nil && len(cells) != len(stack[0]) {
			break
		}
		stack = slices.Insert(stack, 0, cells)
	}
	if h := matchHeader(stack[len(stack)-1:], p.format, p.lines.number, separator); h.complete() || len(stack) == 1 {
		return h
	}
	return matchHeader(stack, p.format, p.lines.number, separator)
}

// keepRow leaves the latest line for the table's reader, and reports whether it
// lies within the format's lines. Of the rows above those, only the last is kept.
func (p *preamble) keepRow(cells []string) (within bool) {
	first, _ := lineRange(p.format)
	if within = p.lines.number >= first; !within {
		p.unread = p.unread[:0]
	}
	p.unread = append(p.unread, record{line: p.lines.number, cells: cells, unended: p.lines.unended})
	return within
}

// findNames returns the first line that, under some separator, holds every
// chosen column; or, if the format has lines, the last such line above their rows.
func (p *preamble) findNames() (header, error) {
	var best header
	first, _ := lineRange(p.format)
	for rows := 0; rows < maxHeadless || p.lines.number < first; {
		line, err := p.advance()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return best, err
		}
		anotherTable := false
		if best.complete() {
			r := record{cells: splitLine(line, best.separator)}
			if isRow(r.cells) || slices.ContainsFunc(best.columns, func(at int) bool { return isNumber(r.text(at)) }) {
				if p.keepRow(r.cells) {
					break
				}
				continue
			}
			anotherTable = len(p.unread) > 0 && slices.ContainsFunc(best.columns, func(at int) bool { return !isMissing(r.text(at)) })
		}
		var here header
		for _, separator := range p.separators {
			if h := p.match(separator); h.beats(here) {
				here = h
			}
		}
		switch {
		case here.complete():
			if len(here.names) == 1 && p.format.Separator == "" {
				here.separator = ";" // one column, in which a comma is part of the number
			}
			if best, rows, p.unread = here, 0, nil; p.format.Lines == nil {
				return best, nil
			}
		case isRow(here.names):
			rows++
		case anotherTable || !best.beats(here):
			best, p.unread = here, nil
			fallthrough
		default:
			rows = 0
		}
	}
	if !best.complete() {
		return best, best.mismatch(p.name, p.format)
	}
	return best, nil
}

// findFirstRow serves a format that gives only positions, and so needs no
// header. The line above the first row names the columns if it is as wide.
func (p *preamble) findFirstRow() (header, error) {
	var above []string
	for {
		line, err := p.advance()
		if errors.Is(err, io.EOF) {
			return header{}, fmt.Errorf("%s: no line has numbers in the columns %s; change process.columns, or set process.separator", p.name, quoteAll(p.format.Columns))
		} else if err != nil {
			return header{}, err
		}
		separator := p.separatorOfRow(line)
		cells := splitLine(line, separator)
		h := matchHeader([][]string{make([]string, len(cells))}, p.format, 0, separator)
		switch {
		case len(cells) > 1 && countsFromZero(cells) && p.format.Lines == nil:
			return h, errorAt(p.name, p.lines.number, "this line may be a header or a row; set process.lines to the first row, as in [%d]", p.lines.number+1)
		case !h.complete(), len(cells) > 1 && cells[0] == "" && countsFromZero(cells[1:]),
			!isRow(cells) && !slices.ContainsFunc(h.columns, func(at int) bool { return isNumber(cells[at]) || isNamedValue(p.format, cells[at]) }):
			above = cells
		case p.keepRow(cells):
			if len(above) == len(cells) {
				h.names = above
			}
			return h, nil
		}
	}
}

// separatorOfRow is the format's if the line has it, and else the one that yields the most numbers.
func (p *preamble) separatorOfRow(line string) (best string) {
	most := -1
	for _, separator := range p.separators {
		cells := splitLine(line, separator)
		if separator == p.format.Separator && len(cells) > 1 {
			return separator
		}
		score := min(len(cells)-1, 1) // of two that yield as many, one that the line has
		for _, cell := range cells {
			if isNumber(cell) {
				score += 2
			}
		}
		if score > most {
			best, most = separator, score
		}
	}
	return best
}

// isRow reports whether a line belongs to the body of a table: it starts with a
// number, or with a date that a number follows.
func isRow(cells []string) bool {
	_, dated := scanDate(cells[0])
	return isNumber(cells[0]) || dated && slices.ContainsFunc(cells[1:], isNumber)
}

// countsFromZero reports whether cells are the numbers that pandas gives to columns without names.
func countsFromZero(cells []string) bool {
	for j, cell := range cells {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return true
}
