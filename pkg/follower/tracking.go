package follower

import (
	"math"
	"os"
	"strings"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/sde"
)

func knob(s string) bool { return strings.Contains(os.Getenv("KNOBS"), s) }

// trackingStep is the default follower. It predicts with an SDE step, and corrects with a gradient:
//
//	y  = x + S·Δξ + a·h + B·Δw
//	x′ = y − K·∇f(y, ξ′, t′)
//
// Before training a = B = 0, S = −H⁻¹C and K = H⁻¹, shrunk, at the pilot's mean
// H and C, which is exact for a quadratic. The networks work in whitened units.
func trackingStep(n *network) graph.Value {
	s := n.step
	x := n.inDomain(s.X, optimum.Project(n.p, s.X.Add(onFace(n.p, s.X, n.predict()))))
	for range n.Settings.Corrections {
		x = n.inDomain(x, n.correct(x))
	}
	return x
}

// predict is S·Δξ + a·h + B·Δw, with B·Δw = W·(hidden ∘ U·Δw) + B₀·Δw.
func (n *network) predict() graph.Value {
	const clip = 6 // standard deviations; a real row may imply hundreds
	p, s, root := n.p, n.step, math.Sqrt(n.p.H)
	slope := n.constant("slope").Matrix(p.D, p.M)

	// The equation is in the offsets from step j−1: of x, whitened and less S·Δξ,
	// and, for a solver that differentiates B, of ξ.
	offsets := p.D
	if n.solver.Order() > 0.5 {
		offsets += p.M
	}
	hidden := func(offset, t graph.Value) graph.Value {
		shift := graph.Concat(offset.Slice(p.D, offsets), graph.Const(0).Repeat(p.D+p.M-offsets))
		x := s.X.Add(n.Whitening().Apply(offset.Slice(0, p.D))).Add(slope.Apply(shift))
		return n.trunk("move", n.features(x, s.LastXi.Add(shift), t), silu)
	}
	equation := sde.Equation{
		Drift: func(offset, t graph.Value) graph.Value {
			a := n.affine("drift", hidden(offset, t), p.D, silent).Scale(1 / p.H)
			return graph.Concat(a, graph.Const(0).Repeat(offsets-p.D))
		},
		Diffusion: func(offset, t, dw graph.Value) graph.Value {
			z := dw.Scale(1 / root)
			gated := hidden(offset, t).Mul(n.linear("diffusion.in", z, n.Settings.Width, active))
			b := n.linear("diffusion.out", gated, p.D, silent).Add(n.linear("diffusion.mean", z, p.D, silent))
			noise := graph.Tangent(p.Process.Step(s.LastXi, s.LastT, s.DW), s.DW, dw)
			return graph.Concat(b, noise.Slice(0, offsets-p.D))
		},
	}
	dw := s.DW.Min(graph.Const(clip * root)).Max(graph.Const(-clip * root))
	move := n.solver.Step(equation, graph.Const(0).Repeat(offsets), s.LastT, dw, p.H).Slice(0, p.D)
	return slope.Apply(s.Xi.Sub(s.LastXi)).Add(n.Whitening().Apply(move))
}

// correct is y − K·∇f. Under constraints it is a proximal gradient step to z,
// and then the gain on the gradient mapping within z's face, where a matrix gain
// cannot walk away from the optimum.
func (n *network) correct(y graph.Value) graph.Value {
	p, s := n.p, n.step
	eta := n.Tensor("eta")[0]
	z, g := y, optimum.Mapping(p, y, s.Xi, s.T, eta)
	if p.Constrained() {
		z = optimum.Prox(p, y.Sub(p.Gradient(y, s.Xi, s.T).Scale(eta)), eta)
		g = onFace(p, z, g)
		z = z.Add(g.Scale(eta))
	}
	white := n.limit(n.Whitening().T().Apply(g).Scale(1 / n.Tensor("unit")[0]))

	inputs := n.features(y, s.Xi, s.T)
	if knob("ging") {
		inputs = graph.Concat(inputs, white)
	}
	hidden := n.trunk("gain", inputs, silu)
	gated := hidden.Mul(n.linear("gain.in", white, n.Settings.Width, active))
	step := white.Scale(n.Tensor("gain")[0]).Add(n.linear("gain.mean", white, p.D, silent)).Add(n.linear("gain.out", gated, p.D, silent))
	if !knob("nogate") {
		step = step.Mul(bounded(n.affine("gain.size", hidden, 1, silent)).Exp())
	}
	if knob("outlim") {
		step = n.limit(step)
	}
	return optimum.Project(p, z.Sub(onFace(p, optimum.Prox(p, y.Sub(p.Gradient(y, s.Xi, s.T).Scale(eta)), eta), n.Whitening().Apply(step))))
}

// Whitening is the R with which x = R·u makes the pilot's mean Hessian a
// multiple of the identity, and the optimum's typical move about 1 in each uᵢ.
func (m *Model) Whitening() graph.Matrix {
	return graph.Const(m.Tensor("whitening")...).Matrix(m.Problem.D, m.Problem.D)
}

// features are a network's inputs: standardised, and bounded so that rows far from the training data stay tame.
func (n *network) features(x, xi, t graph.Value) graph.Value {
	parts := []graph.Value{bounded(n.standard("x", x)), bounded(n.standard("xi", xi))}
	if n.p.UsesTime {
		parts = append(parts, bounded(n.standard("t", t)))
	}
	return graph.Concat(parts...)
}

func bounded(v graph.Value) graph.Value {
	const bound = 5
	return v.Scale(1.0 / bound).Tanh().Scale(bound)
}

// limit shortens v smoothly to the pilot's reach: v / (1 + |v|⁴/reach⁴)^¼. A reach of 0 is no limit.
func (n *network) limit(v graph.Value) graph.Value {
	reach := n.Tensor("reach")[0]
	if reach == 0 {
		return v
	}
	excess := v.Square().Sum().Scale(1 / (reach * reach)).Square()
	return v.Mul(graph.Const(1).Div(excess.Shift(1).Sqrt().Sqrt()))
}

func silu(v graph.Value) graph.Value { return v.Mul(v.Sigmoid()) }

// inDomain returns to if the objective is finite there, else the first such
// point of a quarter and none of the way from from.
func (n *network) inDomain(from, to graph.Value) graph.Value {
	s := n.step
	if !n.p.F(s.X, s.Xi, s.T).HasDomain(s.X) {
		return to
	}
	finite := func(x graph.Value) graph.Value { return n.p.F(x, s.Xi, s.T).Abs().Less(graph.Const(math.Inf(1))) }
	near := from.Add(to.Sub(from).Scale(0.25))
	return graph.Select(finite(to), to, graph.Select(finite(near), near, from))
}

// onFace projects a move v onto the face of the feasible set that x is in: it
// keeps the elements at a bound, or at the kink of ℓ₁, still, and the simplex's sum.
func onFace(p *problem.Problem, x, v graph.Value) graph.Value {
	free := graph.Const(1).Repeat(p.D)
	if p.Lower != nil {
		free = free.Mul(graph.Const(p.Lower...).Less(x))
	}
	if p.Upper != nil {
		free = free.Mul(x.Less(graph.Const(p.Upper...)))
	}
	if p.L1 > 0 || p.Simplex {
		free = free.Mul(graph.Const(0).Less(x.Abs()))
	}
	if p.Simplex {
		v = v.Sub(free.Dot(v).Div(free.Sum().Max(graph.Const(1))))
	}
	return v.Mul(free)
}
