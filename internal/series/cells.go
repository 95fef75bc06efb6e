package series

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf-project/spf/pkg/problem"
)

// Cells read the values of single rows that come from a program, as those of a file are read.
type Cells struct{ values *valueReader }

// NewCells returns the reader of a format's columns.
func NewCells(f Format) *Cells { return &Cells{newValueReader("", f, header{})} }

// Columns are the format's.
func (c *Cells) Columns() []string { return c.values.format.Columns }

// Number reads a cell of a column, or of none if that is negative. A gap is NaN.
func (c *Cells) Number(column int, cell string) (float64, error) {
	v, mark := c.values, byte('.')
	cell = strings.TrimSpace(cell)
	if value, settled, err := v.readWord(column, cell); settled {
		return value, err
	}
	if v.format.Decimal != "" {
		mark = v.format.Decimal[0]
	}
	value, ok := parseNumber(cell, mark)
	if !ok {
		return 0, fmt.Errorf("%.60q is not a number with the decimal mark %q; mend it, or list it in process.missing or process.values", cell, mark)
	}
	return value, nil
}

// Finish turns a row's codes for gaps into NaN, and applies the transform.
func (c *Cells) Finish(row []float64) error {
	v := c.values
	for i, value := range row {
		if math.IsInf(value, 0) {
			return fmt.Errorf("column %q: %v is not a finite number; mend it", v.format.Columns[i], value)
		}
		if v.named[i] == nil && slices.Contains(v.codes, value) {
			row[i] = math.NaN()
		}
	}
	return v.applyTransform(row)
}

// Index finds a name in a list: as it is spelled, or else by [SameName]. It is −1 if there is none.
func Index(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return SameName(name, other) })
}

// Measures finds the state that a column measures, and its element: NAME for one number, or else NAME_0, NAME_1, …
func Measures(p *problem.Problem, column string) (s problem.State, element int, ok bool) {
	named, _ := p.Named()
	names := make([]string, len(named))
	for i, s := range named {
		names[i] = s.Name
	}
	if i := Index(names, column); i >= 0 && named[i].Size == 1 {
		return named[i], 0, true
	}
	cut := max(strings.LastIndex(column, "_"), 0)
	n, err := strconv.ParseUint(strings.TrimPrefix(column[cut:], "_"), 10, 31)
	if i := Index(names, column[:cut]); err == nil && i >= 0 && int(n) < named[i].Size {
		return named[i], int(n), true
	}
	return s, 0, false
}
