package sde

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/spf-project/spf/pkg/graph"
)

// The faults that Check finds.
var (
	ErrNotLinear    = errors.New(`the diffusion must be linear in dw, as "vol * xi * dw" is`)
	ErrNotCommuting = errors.New("milstein gains no order where the noises do not commute, as the step would need their Lévy areas; use euler")
)

// Check reports whether the solver has its order on an equation with k noises.
// It tests the diffusion at states scattered around at, and times up to horizon.
func Check(solver Solver, eq Equation, at []float64, k int, horizon float64) error {
	x, t, u, v := graph.Input(len(at)), graph.Shared(1), graph.Input(k), graph.Input(k)
	agree := func(a, b graph.Value) bool { return agreeNear(a, b, []graph.Value{x, t, u, v}, at, horizon) }
	noise := eq.Diffusion(x, t, u)
	slope := graph.Tangent(noise, u, v)
	if !agree(slope, eq.Diffusion(x, t, v)) {
		return ErrNotLinear
	}
	if solver.Order() > 0.5 && k > 1 && !agree(eq.bend(x, t, u, v), eq.bend(x, t, v, u)) {
		return ErrNotCommuting
	}
	return nil
}

// agreeNear compares two expressions in the leaves x, t, u and v at random
// points. A point outside their domain proves nothing.
func agreeNear(a, b graph.Value, leaves []graph.Value, at []float64, horizon float64) bool {
	const lanes, tolerance = 16, 1e-7
	random := rand.New(rand.NewPCG(1, 2))
	in := make([][]float64, len(leaves))
	for i, leaf := range leaves {
		in[i] = make([]float64, leaf.Len()*lanes)
		for j := range in[i] {
			in[i][j] = random.NormFloat64()
		}
	}
	for j, z := range in[0] {
		if centre := at[j/lanes]; centre != 0 {
			in[0][j] = centre * math.Exp(z/2)
		}
	}
	in[1] = []float64{horizon * random.Float64()}
	out := [][]float64{make([]float64, a.Len()*lanes), make([]float64, b.Len()*lanes)}
	graph.Compile[float64](leaves, []graph.Value{a, b}).NewMachine().Run(lanes, in, out)
	for j, p := range out[0] {
		if q := out[1][j]; math.Abs(p-q) > tolerance*(math.Abs(p)+math.Abs(q)) {
			return false
		}
	}
	return true
}
