// Package matpower turns a MATPOWER case of version 2 into a problem: AC optimal power flow under drifting loads.
package matpower

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A row is one row of a matrix in a case file.
type row struct {
	cells []float64
	place string // file and line
}

func (r row) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", r.place, fmt.Sprintf(format, args...))
}

// at is a cell, or 0 for one of the later columns that a file may leave out.
func (r row) at(column int) float64 {
	if column >= len(r.cells) {
		return 0
	}
	return r.cells[column]
}

var (
	// Outside a string, % or # begins a comment, and ... joins the next line.
	lexeme     = regexp.MustCompile(`(?m)^[ \t]*[%#]\{[ \t]*\n(?s:.*?)^[ \t]*[%#]\}|[%#].*|\.\.\..*\n?|'[^'\n]*'|"[^"\n]*"`)
	framing    = regexp.MustCompile(`^(function\b.*|endfunction\b|end\b|return\b)`)
	assignment = regexp.MustCompile(`^\w+\.([\w.]+)[\s\v]*=[\s\v]*(\[[^\]]*\]|\{[^}]*\}|[^\[{;,\n]+)[ \t]*([;,\n]|$)`)
	rowText    = regexp.MustCompile(`[^;\n]+`)
)

// joined stands for the end of a line that goes on in the next.
const joined = "\v"

// A field is the text that is assigned to a part of the case.
type field struct {
	text, file string
	line       int
}

func lines(text string) int { return strings.Count(text, "\n") + strings.Count(text, joined) }

// parse reads the assignments of a case file. It runs no MATLAB, so it refuses any other statement.
func parse(file, text string) (map[string]field, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = lexeme.ReplaceAllStringFunc(text, func(found string) string {
		switch found[0] {
		case '.':
			return joined
		case '\'', '"':
			return "''"
		}
		return strings.Repeat("\n", lines(found))
	})
	fields, line := map[string]field{}, 1
	skip := func(n int) { line, text = line+lines(text[:n]), text[n:] }
	for {
		if skip(len(text) - len(strings.TrimLeft(text, " \t\n;,"+joined))); text == "" {
			return fields, nil
		}
		if found := framing.FindString(text); found != "" {
			skip(len(found))
		} else if at := assignment.FindStringSubmatchIndex(text); at != nil {
			fields[text[at[2]:at[3]]] = field{text[at[4]:at[5]], file, line + lines(text[:at[4]])}
			skip(at[1])
		} else {
			statement, _, _ := strings.Cut(text, "\n")
			return nil, fmt.Errorf("%s:%d: %.60q is not a whole assignment such as mpc.bus = [...]; if the file is complete, "+
				"load it in MATPOWER and write it again with savecase, which leaves only numbers", file, line, strings.TrimSpace(statement))
		}
	}
}

// rows reads a field as a matrix of at least so many columns, of which only limits may be infinite.
func (f field) rows(name string, columns int, limits []int) (rows []row, err error) {
	text, line, read := strings.Trim(f.text, "[]"), f.line, 0
	for _, at := range rowText.FindAllStringIndex(text, -1) {
		line, read = line+lines(text[read:at[0]]), at[0]
		r := row{place: fmt.Sprintf("%s:%d", f.file, line)}
		for _, cell := range strings.Fields(strings.ReplaceAll(text[at[0]:at[1]], ",", " ")) {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil || math.IsNaN(v) {
				return nil, r.errorf("mpc.%s: %q is not a number; write its value", name, cell)
			}
			if math.IsInf(v, 0) && len(r.cells) < columns && !slices.Contains(limits, len(r.cells)) {
				return nil, r.errorf("mpc.%s: column %d is infinite, which only a limit may be", name, len(r.cells)+1)
			}
			r.cells = append(r.cells, v)
		}
		switch n := len(r.cells); {
		case n == 0:
			continue
		case n < columns:
			return nil, r.errorf("mpc.%s needs %d columns, and this row has %d", name, columns, n)
		case name != "gencost" && len(rows) > 0 && n != len(rows[0].cells): // a cost says its own length
			return nil, r.errorf("this row of mpc.%s has %d columns, and the first has %d; make them alike", name, n, len(rows[0].cells))
		}
		rows = append(rows, r)
	}
	return rows, nil
}
