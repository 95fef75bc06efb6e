package report

import (
	"fmt"
	"image/color"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A textTable has its heading in the first row. Its first column is set left, and the numbers right.
type textTable struct {
	Cells       [][]string
	EndsInWords bool // the last column is set left too
}

func (s textTable) left(j int) bool { return j == 0 || s.EndsInWords && j == len(s.Cells[0])-1 }

func widths[T int | vg.Length](s textTable, width func(string) T) []T {
	widths := make([]T, len(s.Cells[0]))
	for _, row := range s.Cells {
		for j, cell := range row {
			widths[j] = max(widths[j], width(cell))
		}
	}
	return widths
}

// text lays the table out for a terminal.
func (s textTable) text() string {
	var text strings.Builder
	widths := widths(s, utf8.RuneCountInString)
	for _, row := range s.Cells {
		line := ""
		for j, cell := range row {
			if s.left(j) {
				line += fmt.Sprintf("%-*s  ", widths[j], cell)
			} else {
				line += fmt.Sprintf("%*s  ", widths[j], cell)
			}
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// draw sets the table at the canvas's top left, in smaller type if it is too wide.
func (s textTable) draw(c draw.Canvas) {
	const size, gap = 9.5, 26
	widths, whole := widths(s, textStyle(size).Width), vg.Length(-gap)
	for _, width := range widths {
		whole += width + gap
	}
	shrink := min(c.Size().X/whole, 1)
	style := textStyle(size * shrink)
	for i, row := range s.Cells {
		x, y := c.Min.X, c.Max.Y-vg.Length(i)*lineHeight
		for j, cell := range row {
			indent := shrink*widths[j] - style.Width(cell)
			if s.left(j) {
				indent = 0
			}
			c.FillText(style, vg.Point{X: x + indent, Y: y}, cell)
			x += shrink * (widths[j] + gap)
		}
	}
	rule := c.Max.Y - lineHeight + 1.5
	c.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 120}, Width: 0.5}, c.Min.X, rule, c.Min.X+shrink*whole, rule)
}
