package sde

import "github.com/spf-project/spf/pkg/graph"

// Milstein is Milstein's scheme for noise that commutes. With bₗ the columns of B:
//
//	x′ = x + a·h + B·Δw + ½·(∂ₓ(B·Δw)·B·Δw − h·Σₗ ∂ₓbₗ·bₗ)
type Milstein struct{}

// Order is 1.
func (Milstein) Order() float64 { return 1 }

// Step returns x′.
func (Milstein) Step(eq Equation, x, t, dw graph.Value, h float64) graph.Value {
	leaf := graph.Input(x.Len()) // x may be any expression, and derivatives need a leaf
	term := eq.bend(leaf, t, dw, dw)
	for l := range dw.Len() {
		unit := make([]float64, dw.Len())
		unit[l] = 1
		e := graph.Const(unit...)
		term = term.Sub(eq.bend(leaf, t, e, e).Scale(h))
	}
	term = graph.Substitute(term, []graph.Value{leaf}, []graph.Value{x})
	return Euler{}.Step(eq, x, t, dw, h).Add(term.Scale(0.5))
}

// bend is ∂ₓ(B·u)·B·v: how the noise along u changes as x moves with the noise along v.
func (eq Equation) bend(x, t, u, v graph.Value) graph.Value {
	return graph.Tangent(eq.Diffusion(x, t, u), x, eq.Diffusion(x, t, v))
}
