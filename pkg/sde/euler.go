package sde

import "github.com/spf-project/spf/pkg/graph"

// Euler is the Euler–Maruyama scheme:
//
//	x′ = x + a·h + B·Δw
type Euler struct{}

// Order is ½.
func (Euler) Order() float64 { return 0.5 }

// Step returns x′.
func (Euler) Step(eq Equation, x, t, dw graph.Value, h float64) graph.Value {
	return x.Add(eq.Drift(x, t).Scale(h)).Add(eq.Diffusion(x, t, dw))
}
