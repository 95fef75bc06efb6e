// Package report presents scores and energies: as text, JSON and tables, as
// figures in PNG, SVG and PDF, and as one self-contained HTML page.
package report

import (
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes, in points.
const (
	figureWidth = 780
	panelHeight = 220
	lineHeight  = 14
	margin      = 10
)

// A Figure is, from top to bottom, a title, rows of panels, a table and notes.
// Any of them may be left out.
type Figure struct {
	Title string
	Rows  []Row
	Table [][]string // the first row is the heading
	Notes []string
}

// A Row is panels side by side, above one legend for their named curves.
type Row []Panel

// A Panel is one plot of a figure: a [Chart] or a heat map.
type Panel interface {
	draw(c draw.Canvas)
	curves() []Curve
}

// FigureFormat returns the format that a file's name asks for: png, svg or pdf.
func FigureFormat(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"png", "svg", "pdf"}, format) {
		return "", fmt.Errorf("%s: a plot's name must end in .png, .svg or .pdf", path)
	}
	return format, nil
}

// Write draws the figure in a format that [FigureFormat] returns.
func (f Figure) Write(w io.Writer, format string) error {
	var canvas vg.CanvasWriterTo
	switch height := f.layout(nil); format {
	case "png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(figureWidth, height), vgimg.UseDPI(128))}
	case "svg":
		canvas = svgCanvas{vgsvg.New(figureWidth, height)}
	case "pdf":
		// An output records no clock time, and the same figure gives the same bytes.
		fpdf.SetDefaultCreationDate(time.Unix(0, 0).UTC())
		fpdf.SetDefaultModificationDate(time.Unix(0, 0).UTC())
		fpdf.SetDefaultCatalogSort(true)
		canvas = pdfCanvas{vgpdf.New(figureWidth, height)}
	default:
		return fmt.Errorf("unknown figure format %q", format)
	}
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	f.layout(&c)
	_, err := canvas.WriteTo(w)
	return err
}

// An svgCanvas names fonts of the same metrics, for readers who lack the one it is laid out in.
type svgCanvas struct{ *vgsvg.Canvas }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	const family = "font-family:Liberation Sans"
	var svg strings.Builder
	_, _ = c.Canvas.WriteTo(&svg) // a Builder does not fail
	n, err := io.WriteString(w, strings.ReplaceAll(svg.String(), family, family+",Arial,Helvetica,sans-serif"))
	return int64(n), err
}

// A pdfCanvas writes text in the code page that vgpdf's fonts are in.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	text, _ = encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).String(text) // can't fail, as it replaces
	c.Canvas.FillString(face, at, strings.ReplaceAll(text, "\x1a", "?"))
}

// layout stacks the figure's parts, draws them unless c is nil, and returns their height.
func (f Figure) layout(c *draw.Canvas) vg.Length {
	top := vg.Length(margin)
	place := func(height vg.Length, paint func(draw.Canvas)) {
		if c != nil {
			paint(draw.Crop(*c, margin, -margin, c.Size().Y-top-height, -top))
		}
		top += height
	}
	if f.Title != "" {
		place(1.8*lineHeight, func(c draw.Canvas) { writeLine(c, 13, f.Title) })
	}
	for _, row := range f.Rows {
		place(panelHeight, row.draw)
		if legend := row.legend(); len(legend) > 0 {
			place(1.4*lineHeight, func(c draw.Canvas) { drawLegend(c, legend) })
		}
		top += margin
	}
	if f.Table != nil {
		place(vg.Length(len(f.Table))*lineHeight+margin, func(c draw.Canvas) { drawTable(c, f.Table) })
	}
	for _, note := range f.Notes {
		for _, line := range wrap(note, 175) {
			place(lineHeight, func(c draw.Canvas) { writeLine(c, 9, line) })
		}
	}
	return top + margin
}

func (r Row) draw(c draw.Canvas) {
	tiles := draw.Tiles{Rows: 1, Cols: len(r), PadX: 2 * margin}
	for i, panel := range r {
		panel.draw(tiles.At(c, i, 0))
	}
}

// legend returns the first curve of each name.
func (r Row) legend() (named []Curve) {
	for _, panel := range r {
		for _, curve := range panel.curves() {
			if curve.Name != "" && !slices.ContainsFunc(named, func(c Curve) bool { return c.Name == curve.Name }) {
				named = append(named, curve)
			}
		}
	}
	return named
}

func drawLegend(c draw.Canvas, curves []Curve) {
	const sample, gap = 22, 16
	style := textStyle(9.5)
	style.YAlign = draw.YCenter
	width := vg.Length(-gap)
	for _, curve := range curves {
		width += sample + 4 + style.Width(curve.Name) + gap
	}
	x, y := c.Center().X-width/2, c.Center().Y
	for _, curve := range curves {
		c.StrokeLine2(curve.Style.line(), x, y, x+sample, y)
		c.FillText(style, vg.Point{X: x + sample + 4, Y: y}, curve.Name)
		x += sample + 4 + style.Width(curve.Name) + gap
	}
}

// drawTable spreads the columns over the canvas, the first set left and the rest right.
func drawTable(c draw.Canvas, table [][]string) {
	style := textStyle(9)
	widths, spare := make([]vg.Length, len(table[0])), c.Size().X
	for j := range widths {
		for _, row := range table {
			widths[j] = max(widths[j], style.Width(row[j]))
		}
		spare -= widths[j]
	}
	for i, row := range table {
		at := vg.Point{X: c.Min.X, Y: c.Max.Y - vg.Length(i)*lineHeight}
		for j, cell := range row {
			c.FillText(style, at.Add(vg.Point{X: vg.Length(min(j, 1)) * (widths[j] - style.Width(cell))}), cell)
			at.X += widths[j] + spare/vg.Length(max(len(row)-1, 1))
		}
	}
	rule := c.Max.Y - lineHeight + 2
	c.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 120}, Width: 0.5}, c.Min.X, rule, c.Max.X, rule)
}

func writeLine(c draw.Canvas, size vg.Length, line string) {
	c.FillText(textStyle(size), vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func textStyle(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: sans(size), YAlign: draw.YTop, Handler: plot.DefaultTextHandler}
}

// wrap breaks text at spaces into lines of about the given length.
func wrap(text string, length int) (lines []string) {
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < length {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
