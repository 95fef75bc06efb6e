package optimum

import (
	"slices"
	"sync"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// derivatives are a problem's compiled programs, each of (x, ξ, t).
type derivatives struct {
	gradient *program   // f, ∇f
	constant *curvature // H, if it is the same everywhere
	price    float64    // of computing and factoring H, in steps that reuse it

	hessianLanes int // as many as keep the Hessian's scratch space small

	// These are compiled when first needed. The last three are shortcuts, nil where they do not apply.
	hessian   func() *program // H
	quadratic func() *program // the minimiser and its misfit
	newton    func() *program // a Newton step and its report
	predict   func() *program // x − H⁻¹·b, with b as a fourth input
}

type program = graph.Program[float64]

// A curvature is a Hessian that many searches share.
type curvature struct {
	h      []float64
	factor *factor // nil if there are constraints, or H is not positive definite
}

func newCurvature(r *region, h []float64) *curvature {
	c, d := &curvature{h: h}, len(r.lower)
	if f := new(factor); r.open && f.decompose(h, make([]float64, d), make([]bool, d), false) {
		c.factor = f
	}
	return c
}

func derive(p *problem.Problem, r *region) *derivatives {
	x, xi, t := graph.Input(p.D), graph.Input(p.M), graph.Shared(1)
	inputs := []graph.Value{x, xi, t}
	f, g := p.F(x, xi, t), p.Gradient(x, xi, t)
	h := graph.Jacobian(g, x).Flat()

	// Work done path by path runs about ten times slower than a program's.
	d := float64(p.D)
	result := &derivatives{
		gradient: graph.Compile[float64](inputs, []graph.Value{f, g}),
		price:    (float64(graph.Cost(h)) + 10*(d*d*d/6+2*d*d)) / (2*float64(graph.Cost(f, g)) + 10*(d*d+100*d)),
	}
	result.hessianLanes = max(1, int(1e5*d/(1+graph.Cost(h))))
	b := graph.Input(p.D)
	lazily := func(inputs []graph.Value, outputs func() []graph.Value) func() *program {
		return sync.OnceValue(func() *program { return graph.Compile[float64](inputs, outputs()) })
	}
	result.hessian = lazily(inputs, func() []graph.Value { return []graph.Value{h} })
	if !slices.ContainsFunc(inputs, h.DependsOn) {
		result.constant = newCurvature(r, graph.Eval(h, nil))
	}
	switch c := result.constant; {
	case c != nil && c.factor != nil:
		result.quadratic = lazily(inputs, func() []graph.Value { return quadraticSolution(p, c, x, xi, t) })
		result.predict = lazily(append(inputs, b), func() []graph.Value { return []graph.Value{x.Sub(c.inverse(p.D).Apply(b))} })
	case c == nil && r.open && !result.costly() && p.D <= 12: // beyond that, elimination leaves the cache
		result.newton = lazily(inputs, func() []graph.Value { return newtonStep(x, f, g, h) })
		result.predict = lazily(append(inputs, b), func() []graph.Value { return []graph.Value{x.Sub(eliminate(h, b))} })
	}
	return result
}

// costly reports whether Hessians are worth saving by quasi-Newton steps.
func (d *derivatives) costly() bool { return d.constant == nil && d.price > 3 }
