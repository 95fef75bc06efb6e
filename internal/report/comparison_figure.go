package report

import (
	"fmt"
	"slices"

	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/eval"
)

// shownElements is how many of the decision's elements get a panel.
const shownElements = 3

// Figure shows the scores over time, a few paths beside their optimum, and the table.
func (c Comparison) Figure() Figure {
	rows := c.scores()
	for i, more := range c.details() {
		rows[i] = append(rows[i], more[1:]...)
	}
	return Figure{Title: c.title(), Rows: slices.DeleteFunc([]Row{c.overTime(), c.paths()}, func(r Row) bool { return r == nil }), Table: rows, Notes: c.notes()}
}

func (c Comparison) overTime() Row {
	row := Row{
		c.scoreChart("Distance", "|x - optimum|²", func(f eval.Scores) []eval.Estimate { return f.DistanceByStep }),
		c.scoreChart("Suboptimality", "f(x) - f(optimum)", func(f eval.Scores) []eval.Estimate { return f.SuboptimalityByStep }),
	}
	axis, x := c.timeline().axis()
	size := binSize(len(x) - 1)
	repairs := Chart{Title: binned("Repaired", size), X: axis, Y: Axis{Label: "share of decisions"}}
	for i, f := range c.Followers {
		if f.Repaired > 0 {
			repairs.Curves = append(repairs.Curves, Curve{Name: f.Name, Style: Style(i), X: binMeans(x[1:], size), Y: binMeans(f.RepairedByStep[1:], size)})
		}
	}
	if repairs.Curves != nil {
		row = append(row, repairs)
	}
	return row
}

// scoreChart draws one score at steps 1..N; at step 0 all followers are alike.
func (c Comparison) scoreChart(title, label string, score func(eval.Scores) []eval.Estimate) Chart {
	axis, x := c.timeline().axis()
	size := binSize(len(x) - 1)
	if c.Paths > 1 {
		title += " ± 2 standard errors"
	}
	chart := Chart{Title: binned(title, size), X: axis, Y: Axis{label, Log}}
	for i, f := range c.Followers {
		var mean, low, high []float64
		for _, e := range score(f)[1:] {
			mean, low, high = append(mean, e.Mean), append(low, e.Mean-2*e.StdErr), append(high, e.Mean+2*e.StdErr)
		}
		curve := Curve{Name: f.Name, Style: Style(i), X: binMeans(x[1:], size), Y: binMeans(mean, size), Low: binMeans(low, size), High: binMeans(high, size)}
		if f.Distance.Mean == 0 {
			curve.Name += " (exact, not drawn)"
			curve.Style, curve.X, curve.Y, curve.High = reference, nil, nil, nil
		}
		chart.Curves = append(chart.Curves, curve)
	}
	return chart
}

// paths draws the first follower's decisions over the optimum.
func (c Comparison) paths() (row Row) {
	if len(c.Samples) == 0 || len(c.Followers) == 0 {
		return nil
	}
	axis, x := c.timeline().axis()
	samples := c.Samples[:min(len(c.Samples), 3)]
	d := len(samples[0].Optimum) / len(x)
	element := func(name string, style Style, path []float64, i int) Curve {
		y := make([]float64, len(x))
		for j := range y {
			y[j] = path[j*d+i]
		}
		curve := Curve{Name: name, Style: style}
		curve.X, curve.Y = extremes(x, y)
		return curve
	}
	for i := range min(d, shownElements) {
		name := fmt.Sprintf("x[%d]", i)
		if c.Names != nil {
			name = table.Printable(fmt.Sprintf("%.36s", c.Names[i]))
		}
		chart := Chart{Title: name, X: axis, Y: Axis{Label: "decision"}}
		for _, sample := range samples {
			chart.Curves = append(chart.Curves, element("optimum", reference, sample.Optimum, i))
		}
		for k, sample := range samples {
			chart.Curves = append(chart.Curves, element(fmt.Sprintf("%s, path %d", c.Followers[0].Name, sample.Path), Style(k), sample.X[0], i))
		}
		row = append(row, chart)
	}
	return row
}
