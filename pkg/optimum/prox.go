package optimum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// Objective is f(x, ξ, t) + l1·‖x‖₁.
func Objective(p *problem.Problem, x, xi, t graph.Value) graph.Value {
	f := p.F(x, xi, t)
	if p.L1 == 0 {
		return f
	}
	return f.Add(x.Abs().Sum().Scale(p.L1))
}

// Mapping is the gradient mapping, which is zero just at a stationary point:
//
//	G = (x − prox(x − η·∇f)) / η
//
// With no constraint and no ℓ₁ term it is ∇f.
func Mapping(p *problem.Problem, x, xi, t graph.Value, eta float64) graph.Value {
	g := p.Gradient(x, xi, t)
	if !p.Constrained() {
		return g
	}
	return x.Sub(Prox(p, x.Sub(g.Scale(eta)), graph.Const(eta))).Scale(1 / eta)
}

// Prox is the feasible x that minimises η·l1·‖x‖₁ + ½‖x − v‖².
func Prox(p *problem.Problem, v, eta graph.Value) graph.Value {
	if p.L1 > 0 && !p.Simplex { // on the simplex ‖x‖₁ is constant
		v = Shrink(v, eta.Scale(p.L1))
	}
	return Project(p, v)
}

// Shrink moves each element of v toward 0, by at most so much.
func Shrink(v, by graph.Value) graph.Value { return v.Sub(v.Max(by.Neg()).Min(by)) }

// FeasibleStart is the feasible point nearest to decision.start, or else to 0.
func FeasibleStart(p *problem.Problem) []float64 {
	x := make([]float64, p.D)
	copy(x, p.Start)
	return graph.Eval(Project(p, p.Leaves.X), []graph.Value{p.Leaves.X}, x)
}

// Project is the feasible point nearest to v.
func Project(p *problem.Problem, v graph.Value) graph.Value {
	if p.Simplex {
		return newSimplex(p).project(v)
	}
	return Clip(p, v)
}

// Clip puts v within the problem's bounds.
func Clip(p *problem.Problem, v graph.Value) graph.Value {
	if p.Lower != nil {
		v = v.Max(graph.Const(p.Lower...))
	}
	if p.Upper != nil {
		v = v.Min(graph.Const(p.Upper...))
	}
	return v
}

// A simplex is the x between two bounds for which Σx = 1.
type simplex struct{ lower, upper []float64 }

func newSimplex(p *problem.Problem) simplex {
	r := simplex{make([]float64, p.D), slices.Repeat([]float64{math.Inf(1)}, p.D)}
	for i, lower := range p.Lower {
		r.lower[i] = max(lower, 0)
	}
	copy(r.upper, p.Upper)
	return r
}

// project is clip(v − τ). The sum stays 1, so τ moves as the mean of the unclipped elements.
func (r simplex) project(v graph.Value) graph.Value {
	lower, upper := graph.Const(r.lower...), graph.Const(r.upper...)
	v = v.Sub(v.Largest().StopGradient())
	v = v.Sub(graph.Opaque(v, 1, func(tau, v []float64) { tau[0] = r.threshold(v) }))
	free := lower.Less(v).Mul(v.Less(upper))
	mean := free.Dot(v).Div(free.Sum().Max(graph.Const(1)))
	v = v.Sub(mean.Sub(mean.StopGradient()))
	return graph.Select(free, v, v.Max(lower).Min(upper).StopGradient())
}

// threshold returns the τ at which Σ clip(vᵢ − τ) = 1. The sum is piecewise
// linear, so Newton's method ends once it is on the right piece; bisection keeps it safe.
func (r simplex) threshold(v []float64) float64 {
	const mostSteps = 200 // more than bisection needs to reach rounding
	low, high := math.Inf(1), math.Inf(-1)
	for i, x := range v {
		low, high = min(low, x-min(r.upper[i], 1)), max(high, x-r.lower[i])
	}
	tau := clip((floats.Sum(v)-1)/float64(len(v)), high-1, high) // right if no element is clipped
	for range mostSteps {
		excess, free := -1.0, 0.0
		for i, x := range v {
			x -= tau
			if r.lower[i] < x && x < r.upper[i] {
				free++
			}
			excess += clip(x, r.lower[i], r.upper[i])
		}
		if excess > 0 {
			low = min(tau, high)
		} else {
			high = tau
		}
		next := tau + excess/max(free, 1)
		if !(math.Abs(excess) > 0x1p-52*max(free, 1)*(1+math.Abs(tau))) {
			return next
		}
		if free == 0 || next <= low || next >= high {
			next = (low + high) / 2
		}
		tau = next
	}
	return tau
}

func clip(x, lower, upper float64) float64 {
	if x < lower {
		return lower
	}
	if x > upper {
		return upper
	}
	return x
}
