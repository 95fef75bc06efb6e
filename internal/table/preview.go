package table

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// A preview shows this many rows, and cells from both ends of each.
const previewRows, previewLeft, previewRight, previewCell = 10, 4, 5, 10

// A preview shows the first rows of a table to a person, and counts the rest.
type preview struct {
	out    io.Writer
	layout *layout
	all    bool
	rows   int
}

func (p *preview) Write(batch arrow.Record) error {
	n := int(batch.NumRows())
	for row := 0; row < n && (p.all || p.rows+row < previewRows); row++ {
		if p.rows+row == 0 {
			p.line(p.layout.header)
		}
		var cells []string
		p.layout.cells(batch.Columns(), row, func(column arrow.Array, i int) {
			switch a := column.(type) {
			case nil:
				cells = append(cells, "")
			case *array.Float64:
				cells = append(cells, strconv.FormatFloat(a.Value(i), 'g', 4, 64))
			default:
				cells = append(cells, Text(a, i))
			}
		})
		p.line(cells)
	}
	p.rows += n
	return nil
}

// line leaves errors to the Writer's flush.
func (p *preview) line(cells []string) {
	for i, cell := range cells {
		switch {
		case i < previewLeft || i >= len(cells)-previewRight:
			_, _ = fmt.Fprintf(p.out, "%*.40s ", max(previewCell, min(len(p.layout.header[i]), 40)), Printable(cell))
		case i == previewLeft:
			_, _ = fmt.Fprint(p.out, "… ")
		}
	}
	_, _ = fmt.Fprintln(p.out)
}

func (p *preview) Close() error {
	_, err := fmt.Fprintf(p.out, "%d rows of %d columns. To keep them, use -o FILE, --format csv or a pipe.\n", p.rows, len(p.layout.header))
	return err
}

// Printable replaces the control characters in text, which a terminal would obey.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
