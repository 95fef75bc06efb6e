package report

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// mostCells is how many cells a side of a heat map may have.
const mostCells = 80

// A triangle is a heat map over s ≤ t, on a log scale of colour.
type triangle struct {
	title  string
	axis   Axis
	edges  []float64   // step j spans edges[j−1] to edges[j]
	values [][]float64 // [j][i−1], for 1 ≤ i ≤ j
}

// A patch is a rectangle of one value.
type patch struct{ x0, x1, y0, y1, value float64 }

// A heat is patches coloured over a range of values. It is a [plot.Plotter].
type heat struct {
	patches   []patch
	low, high float64
}

func (triangle) curves() []Curve { return nil }

// patches returns the means over squares of steps.
func (t triangle) patches() (patches []patch) {
	n := len(t.edges) - 1
	size := (n + mostCells - 1) / mostCells
	for j0 := 0; j0 < n; j0 += size {
		for i0 := 0; i0 <= j0; i0 += size {
			j1, i1 := min(j0+size, n), min(i0+size, n)
			sum, cells := 0.0, 0.0
			for _, row := range t.values[j0+1 : j1+1] {
				for _, v := range row[i0:min(i1, len(row))] {
					sum, cells = sum+v, cells+1
				}
			}
			patches = append(patches, patch{t.edges[j0], t.edges[j1], t.edges[i0], t.edges[i1], sum / cells})
		}
	}
	return patches
}

func (t triangle) draw(c draw.Canvas) {
	const barWidth, shades = 56, 64
	var times, values span
	times.add(t.edges[0])
	times.add(t.edges[len(t.edges)-1])
	scale, patches := Axis{Scale: Log}, t.patches()
	for i, p := range patches {
		if patches[i].value = scale.place(p.value); scale.shows(p.value) {
			values.add(patches[i].value)
		}
	}

	bar := newPlot(" ")
	scale.apply(&bar.Y, values, 0, 7)
	bar.HideX()
	bar.X.Min, bar.X.Max = 0, 1
	colours := heat{low: bar.Y.Min, high: bar.Y.Max}
	level := func(shade float64) float64 { return colours.low + (colours.high-colours.low)*shade/shades }
	for shade := 0.0; shade < shades; shade++ {
		colours.patches = append(colours.patches, patch{0, 1, level(shade), level(shade + 1), level(shade + 0.5)})
	}
	bar.Add(colours)

	p := newPlot(t.title)
	t.axis.apply(&p.X, times, 0, 5)
	t.axis.apply(&p.Y, times, 0, 5)
	p.X.Label.Text, p.Y.Label.Text = "t, the time of the decision", "s, the time of the noise"
	p.Add(heat{patches, colours.low, colours.high})
	p.Draw(draw.Crop(c, 0, -barWidth-margin, 0, 0))
	if values.filled {
		bar.Draw(draw.Crop(c, c.Size().X-barWidth, -margin, 2*lineHeight, 0))
	}
}

// Plot fills the patches. One whose value is out of range is grey.
func (h heat) Plot(c draw.Canvas, p *plot.Plot) {
	const overlap = 0.3 // hides the seams that anti-aliasing leaves
	toX, toY := p.Transforms(&c)
	colours := moreland.ExtendedBlackBody()
	colours.SetMin(-0.1) // its ends are black and white
	colours.SetMax(1.1)
	for _, patch := range h.patches {
		fill, err := colours.At((patch.value - h.low) / (h.high - h.low))
		if err != nil {
			fill = color.Gray{Y: 215}
		}
		c.SetColor(fill)
		c.Fill(vg.Rectangle{
			Min: vg.Point{X: toX(patch.x0), Y: toY(patch.y0)},
			Max: vg.Point{X: toX(patch.x1) + overlap, Y: toY(patch.y1) + overlap},
		}.Path())
	}
}
