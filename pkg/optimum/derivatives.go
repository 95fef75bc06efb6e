package optimum

import (
	"math"
	"slices"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"gonum.org/v1/gonum/mat"
)

// derivatives are a problem's compiled programs, each of (x, ξ, t).
type derivatives struct {
	gradient *graph.Program[float64] // f, ∇f
	hessian  *graph.Program[float64] // H
	direct   *graph.Program[float64] // a quadratic's minimiser and its misfit; nil for other problems
	constant *curvature              // H, if it is the same everywhere
	price    float64                 // of computing and factoring H, in steps that reuse it
}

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
	if slices.ContainsFunc(inputs, h.DependsOn) {
		result.hessian = graph.Compile[float64](inputs, []graph.Value{h})
		return result
	}
	result.constant = newCurvature(r, graph.Eval(h, nil))
	if result.constant.factor != nil {
		result.direct = graph.Compile[float64](inputs, directSolution(p, result.constant, x, xi, t))
	}
	return result
}

// costly reports whether Hessians are worth saving by quasi-Newton steps.
func (d *derivatives) costly() bool { return d.constant == nil && d.price > 3 }

// directSolution is a Newton step and one more to refine it. The misfit is
// positive or NaN if the second was not small, as when H is ill-conditioned or f has a kink.
func directSolution(p *problem.Problem, c *curvature, x, xi, t graph.Value) []graph.Value {
	inverse, scale, scratch := mat.NewDense(p.D, p.D, nil), make([]float64, p.D), make([]float64, p.D)
	for i := range p.D {
		inverse.Set(i, i, 1)
		c.factor.solve(inverse.RawRowView(i), scratch)
		scale[i] = math.Sqrt(c.h[i*p.D+i])
	}
	newton := func(x graph.Value) graph.Value { return graph.ConstMatrix(inverse).Apply(p.Gradient(x, xi, t)) }
	size := func(v graph.Value) graph.Value { return v.Mul(graph.Const(scale...)).Square().Sum() }
	first := x.Sub(newton(x))
	refinement := newton(first)
	return []graph.Value{first.Sub(refinement), size(refinement).Sub(size(first).Add(size(x)).Scale(1e-18))}
}
