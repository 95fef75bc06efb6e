package eval

import (
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// A limit binds where its slack is under so much of the size of its terms, or under rounding.
const slackOfTerms, slackOfRounding = 1e-7, 1e-12

// compileLimits takes X, Xi, T, Seen and State. For each limit it gives 1 or 0: whether any element binds, then whether each does.
func compileLimits(p *problem.Problem) *graph.Program[float64] {
	var all []graph.Value
	for _, limit := range p.Limits {
		slack, size := limit.Large.Sub(limit.Small), limit.Large.Terms().Add(limit.Small.Terms())
		binds := slack.Less(size.Scale(slackOfTerms).Shift(slackOfRounding)) // never at an infinite limit
		if limit.Bound && p.Lower != nil && p.Upper != nil {
			binds = binds.Mul(graph.Const(p.Lower...).Less(graph.Const(p.Upper...))) // an element that is fixed has no choice
		}
		all = append(all, binds.Largest(), binds)
	}
	l := p.Leaves
	return graph.Compile[float64]([]graph.Value{l.X, l.Xi, l.T, l.Seen, l.State}, []graph.Value{graph.Concat(all...)})
}

func elements(limit problem.Limit) int { return max(limit.Small.Len(), limit.Large.Len()) }

// countLimits is the length of what compileLimits gives.
func countLimits(p *problem.Problem) (n int) {
	for _, limit := range p.Limits {
		n += 1 + elements(limit)
	}
	return n
}

// bindings turns counts over so many rows into shares.
func bindings(p *problem.Problem, counts []int, rows float64) (all []Binding) {
	for _, limit := range p.Limits {
		b := Binding{Name: limit.Name, Bound: limit.Bound, Share: float64(counts[0]) / rows}
		for _, n := range counts[1:][:elements(limit)] {
			b.Elements = append(b.Elements, float64(n)/rows)
		}
		all, counts = append(all, b), counts[1+len(b.Elements):]
	}
	return all
}
