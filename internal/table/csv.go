package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// maxSpread is the widest list without labels that gets a cell for each element.
const maxSpread = 1 << 14

// numberBytes is about the length of a float64 as text.
const numberBytes = 22

// A layout spreads a table's columns over cells of text.
type layout struct {
	header, columns []string
	widths          []int // the cells of each list column; 0 for a column that is one cell
}

func newLayout(schema *arrow.Schema, labels map[string][]string) *layout {
	l := &layout{widths: make([]int, schema.NumFields())}
	taken := map[string]bool{}
	for _, field := range schema.Fields() {
		l.columns = append(l.columns, field.Name)
		taken[field.Name] = len(labels[field.Name]) == 0 && Width(field.Type) == 0
	}
	// Where labels clash the later column, the result, keeps its own.
	for i, field := range slices.Backward(schema.Fields()) {
		names := slices.Clone(labels[field.Name])
		for j := len(names); j < Width(field.Type) && Width(field.Type) <= maxSpread; j++ {
			names = append(names, fmt.Sprintf("%s_%d", field.Name, j))
		}
		for j := range names {
			for taken[names[j]] {
				names[j] = field.Name + "_" + names[j]
			}
			taken[names[j]] = true
		}
		if l.widths[i] = len(names); len(names) == 0 {
			names = []string{field.Name}
		}
		slices.Reverse(names)
		l.header = append(l.header, names...)
	}
	slices.Reverse(l.header)
	return l
}

// cells calls visit with the array and index of each cell in a row, or with nil for an empty cell.
func (l *layout) cells(columns []arrow.Array, row int, visit func(arrow.Array, int)) {
	for i, column := range columns {
		lo, hi, width := row, row+1, max(l.widths[i], 1)
		if IsNull(column, row) {
			hi = lo
		}
		for list, ok := column.(array.ListLike); ok && l.widths[i] > 0 && lo < hi; list, ok = column.(array.ListLike) {
			lo, hi = Entries(list, lo, hi)
			if column = list.ListValues(); Width(list.DataType()) == width {
				break
			}
		}
		for j := lo; j < lo+width; j++ {
			if j < hi && !IsNull(column, j) {
				visit(column, j)
			} else {
				visit(nil, 0)
			}
		}
	}
}

// CSVHeader is the first line of a table that is written as CSV.
func (w *Writer) CSVHeader() (line []byte) {
	for _, name := range w.text.header {
		line = append(appendText(line, name), ',')
	}
	return endLine(line)
}

func (l *layout) appendRows(dst []byte, batch arrow.Record) []byte {
	dst = slices.Grow(dst, min(int(batch.NumRows())*len(l.header)*numberBytes, 32<<20))
	cell := func(column arrow.Array, i int) { dst = append(appendCell(dst, column, i), ',') }
	for row := range int(batch.NumRows()) {
		l.cells(batch.Columns(), row, cell)
		dst = endLine(dst)
	}
	return dst
}

// endLine replaces the comma after a line's last cell.
func endLine(line []byte) []byte { return append(line[:max(len(line)-1, 0)], '\n') }

func appendCell(dst []byte, column arrow.Array, i int) []byte {
	switch a := column.(type) {
	case nil:
		return dst
	case *array.Float64:
		// The shortest text that reads back as the same number.
		v := a.Value(i)
		if size := math.Abs(v); size >= 1e-4 && size < 1e15 {
			return strconv.AppendFloat(dst, v, 'f', -1, 64)
		}
		return strconv.AppendFloat(dst, v, 'g', -1, 64)
	case *array.Int64:
		return strconv.AppendInt(dst, a.Value(i), 10)
	case *array.Dictionary:
		return appendCell(dst, a.Dictionary(), a.GetValueIndex(i))
	}
	if id := column.DataType().ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
		return append(dst, column.ValueStr(i)...)
	}
	return appendText(dst, Text(column, i))
}

// appendText quotes text as RFC 4180 says. Text that a spreadsheet would run as
// a formula gets a leading apostrophe.
func appendText(dst []byte, text string) []byte {
	if start := strings.TrimLeft(text, " \t\r\n"); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\"\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(dst, text...)
}
