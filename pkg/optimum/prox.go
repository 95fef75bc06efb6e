package optimum

import (
	"math"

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
	if newRegion(p).open {
		return g
	}
	return x.Sub(Prox(p, x.Sub(g.Scale(eta)), eta)).Scale(1 / eta)
}

// Prox is the feasible x that minimises η·l1·‖x‖₁ + ½‖x − v‖².
func Prox(p *problem.Problem, v graph.Value, eta float64) graph.Value {
	return ProxBy(p, v, graph.Const(eta))
}

// ProxBy is Prox with a step size that is an expression.
func ProxBy(p *problem.Problem, v, eta graph.Value) graph.Value {
	if l1 := newRegion(p).l1; l1 > 0 {
		shrink := eta.Scale(l1)
		v = v.Sub(v.Max(shrink.Neg()).Min(shrink))
	}
	return Project(p, v)
}

// Project is the feasible point nearest to v.
func Project(p *problem.Problem, v graph.Value) graph.Value {
	r := newRegion(p)
	lower, upper := graph.Const(r.lower...), graph.Const(r.upper...)
	if r.simplex {
		// x = clip(v − τ). The sum stays 1, so τ moves as the mean of the unclipped elements.
		v = v.Sub(v.Largest().StopGradient())
		v = v.Sub(graph.Opaque(v, 1, func(tau, v []float64) { tau[0] = r.threshold(v) }))
		free := lower.Less(v).Mul(v.Less(upper))
		mean := free.Dot(v).Div(free.Sum().Max(graph.Const(1)))
		v = v.Sub(mean.Sub(mean.StopGradient()))
		return graph.Select(free, v, v.Max(lower).Min(upper).StopGradient())
	}
	if p.Lower != nil {
		v = v.Max(lower)
	}
	if p.Upper != nil {
		v = v.Min(upper)
	}
	return v
}

// A region is the part of a problem that is not smooth.
type region struct {
	lower, upper []float64 // ∓∞ where there is no bound
	simplex      bool      // Σx = 1
	l1           float64   // 0 on the simplex, where ‖x‖₁ is constant
	open         bool      // none of these
}

func newRegion(p *problem.Problem) *region {
	r := &region{lower: filled(p.D, math.Inf(-1)), upper: filled(p.D, math.Inf(1)), simplex: p.Simplex, l1: p.L1}
	r.open = p.Lower == nil && p.Upper == nil && !p.Simplex && p.L1 == 0
	copy(r.lower, p.Lower)
	copy(r.upper, p.Upper)
	if r.simplex {
		r.l1 = 0
		for i, lower := range r.lower {
			r.lower[i] = max(lower, 0)
		}
	}
	return r
}

// threshold returns the τ at which Σ clip(vᵢ − τ) = 1. The sum is piecewise
// linear, so Newton's method ends once it is on the right piece; bisection keeps it safe.
func (r *region) threshold(v []float64) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for i, x := range v {
		low, high = min(low, x-min(r.upper[i], 1)), max(high, x-r.lower[i])
	}
	tau := clip((floats.Sum(v)-1)/float64(len(v)), high-1, high) // right if no element is clipped
	for range 200 {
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

func filled(n int, x float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = x
	}
	return v
}
