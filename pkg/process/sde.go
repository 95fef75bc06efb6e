package process

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/sde"
)

// SDE is an Itô equation with the scheme that steps it.
type SDE struct {
	Equation sde.Equation
	Solver   sde.Solver
	Noises   int
	Start    []float64
}

// On returns the process on a grid, or the fault that sde.Check finds.
func (p SDE) On(grid Grid) (Process, error) {
	if err := sde.Check(p.Solver, p.Equation, p.Start, p.Noises, grid.Horizon); err != nil {
		return nil, err
	}
	return stepped{p, grid.H()}, nil
}

// stepped is an SDE with its step length.
type stepped struct {
	of SDE
	h  float64
}

func (p stepped) Size() (m, k int) { return len(p.of.Start), p.of.Noises }

func (p stepped) Start() []float64 { return p.of.Start }

func (p stepped) Step(xi, t, dw graph.Value) graph.Value {
	return p.of.Solver.Step(p.of.Equation, xi, t, dw, p.h)
}

// fault halves the step. A long grid passes if a short one does, and is otherwise tried on its first steps.
func (p stepped) fault(grid Grid) fault {
	const (
		limit, aim   = 0.1, 0.08
		short, first = 251, 4096 // a prime, so that the steps do not keep time with a season
	)
	if grid.Steps > short {
		if f := p.fault(Grid{grid.Horizon, short}); f.share <= aim {
			return f
		}
	}
	worst := fault{limit: limit, aim: aim}
	for i, e := range sde.Halve(p.of.Solver, p.of.Equation, p.of.Start, p.of.Noises, grid.H(), min(grid.Steps, first)) {
		for j, share := range []float64{e.Mean, e.Variance, e.Noise} {
			if share > worst.share {
				worst.share, worst.of = share, fmt.Sprintf("%s of xi[%d]", []string{"the mean", "the variance", "the noise in a step"}[j], i)
			}
		}
	}
	return worst
}

func (p stepped) Determined() bool { return p.of.Noises <= len(p.of.Start) }

// Implied solves Step(xi, t, Δw) = next by Gauss–Newton from Δw = 0. Where the
// step is linear in Δw the first round is exact; a later round counts only if it comes closer.
func (p stepped) Implied(xi, t, next graph.Value) graph.Value {
	const rounds = 7
	m, k := p.Size()
	leaf := graph.Input(k)
	step := p.Step(xi, t, leaf)
	miss, slope := next.Sub(step), graph.Jacobian(step, leaf).Flat() // m, m × k
	improved := leaf.Add(graph.Opaque(graph.Concat(miss, slope), k, func(out, in []float64) {
		inverse, _ := leftInverse(mat.NewDense(m, k, in[m:]))
		mat.NewVecDense(k, out).MulVec(inverse, mat.NewVecDense(m, in[:m]))
	}))
	at := func(v, dw graph.Value) graph.Value {
		return graph.Substitute(v, []graph.Value{leaf}, []graph.Value{dw})
	}
	dw := at(improved, graph.Const(make([]float64, k)...))
	if slope.DependsOn(leaf) {
		distance := miss.Dot(miss)
		for range rounds {
			candidate := at(improved, dw)
			dw = graph.Select(at(distance, candidate).Less(at(distance, dw)), candidate, dw)
		}
	}
	return dw
}
