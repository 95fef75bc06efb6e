package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/eval"
	"github.com/spf-project/spf/pkg/process"
)

const (
	usualDecisions = 12 // are drawn unless others are chosen
	mostNamed      = 20 // items of a list in a sentence
	mostBinding    = 5  // elements of a constraint that are named
)

// clip makes a user's name fit for a label.
func clip(name string) string { return table.Printable(fmt.Sprintf("%.36s", name)) }

func (c Comparison) element(i int) string {
	if c.Names != nil {
		return clip(c.Names[i])
	}
	return fmt.Sprintf("x[%d]", i)
}

// decisionSection draws the first follower's decisions over the optimum, and says which it leaves out.
func (c Comparison) decisionSection() section {
	if len(c.Sample.X) == 0 {
		return section{}
	}
	axis, x := c.timeline().axis()
	d := len(c.Sample.X) / len(x)
	drawn := c.Decisions
	if drawn == nil {
		drawn = mostMoving(c.Sample.X, d)
	}
	var panels []Panel
	for _, i := range drawn {
		chart := Chart{Title: c.element(i), X: axis}
		for _, curve := range []Curve{{Name: c.Followers[0].Label, Style: max(c.style(0), 0), Y: c.Sample.X}, {Name: "optimum", Style: reference, Y: c.Sample.Optimum}} {
			if curve.Y != nil {
				curve.X, curve.Y = extremes(x, process.PickLanes(nil, curve.Y, d, i))
				chart.Curves = append(chart.Curves, curve)
			}
		}
		panels = append(panels, chart)
	}
	across := 3
	if len(panels) == 4 {
		across = 2
	}
	s := section{Heading: "Decisions", Rows: arrange(panels, across)}
	if c.Paths > 1 {
		s.Heading += fmt.Sprintf(" on the first of %d paths", c.Paths)
	}
	if len(drawn) < d {
		which := "were chosen"
		if c.Decisions == nil {
			which = "move most"
		}
		s.Text = []string{fmt.Sprintf("Of %d elements, these %d %s. Left out: %s.", d, len(drawn), which, list(c.others(drawn, d), mostNamed))}
	}
	return s
}

// mostMoving returns the elements of a path, [step][element], with the largest variance, in their order.
func mostMoving(path []float64, d int) []int {
	elements, variance := make([]int, d), make([]float64, d)
	for i := range elements {
		elements[i], variance[i] = i, stat.Variance(process.PickLanes(nil, path, d, i), nil)
	}
	slices.SortStableFunc(elements, func(a, b int) int { return cmp.Compare(variance[b], variance[a]) })
	return slices.Sorted(slices.Values(elements[:min(d, usualDecisions)]))
}

// others names the elements that are not drawn, as slices of x if they have no names.
func (c Comparison) others(drawn []int, d int) (names []string) {
	from := 0
	for _, to := range append(slices.Sorted(slices.Values(drawn)), d) {
		if c.Names == nil && to-from > 1 {
			names, from = append(names, fmt.Sprintf("x[%d:%d]", from, to)), to
		}
		for ; from < to; from++ {
			names = append(names, c.element(from))
		}
		from++
	}
	return names
}

// bindingSection lists the bounds and inequalities that bind, the most frequent first.
func (c Comparison) bindingSection() section {
	if len(c.Limits) == 0 {
		return section{}
	}
	limits := slices.Clone(c.Limits)
	slices.SortStableFunc(limits, func(a, b eval.Binding) int { return cmp.Compare(b.Share, a.Share) })
	var idle []string
	rows := [][]string{{"constraint", "rows on which it binds", "by element"}}
	for _, limit := range limits {
		if limit.Share == 0 {
			idle = append(idle, clip(limit.Name))
			continue
		}
		rows = append(rows, []string{clip(limit.Name), percent(limit.Share), c.bindingElements(limit)})
	}
	whose := "the optimum"
	if c.Online {
		whose = "the decisions of " + c.Followers[0].Label
	}
	s := section{Heading: "Constraints that bind"}
	if len(rows) == 1 {
		s.Text = []string{"No bound or inequality ever binds at " + whose + "."}
		return s
	}
	if s.Table = (textTable{Cells: rows, EndsInWords: true}); !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[2] != "" }) {
		for i := range rows {
			rows[i] = rows[i][:2]
		}
		s.Table.EndsInWords = false
	}
	s.Notes = []string{"Counted at " + whose + "; an equality always binds, and is not listed."}
	if idle != nil {
		s.Notes[0] += " Never binding: " + list(idle, mostNamed) + "."
	}
	return s
}

func (c Comparison) bindingElements(limit eval.Binding) string {
	if len(limit.Elements) == 1 {
		return ""
	}
	var elements []int
	for i, share := range limit.Elements {
		if share > 0 {
			elements = append(elements, i)
		}
	}
	slices.SortStableFunc(elements, func(a, b int) int { return cmp.Compare(limit.Elements[b], limit.Elements[a]) })
	items := make([]string, len(elements))
	for k, i := range elements {
		name := fmt.Sprintf("[%d]", i)
		if limit.Bound {
			name = c.element(i)
		}
		items[k] = name + " " + percent(limit.Elements[i])
	}
	return list(items, mostBinding)
}
