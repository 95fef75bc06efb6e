package sde

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/pkg/graph"
)

// An exact case is an equation from x₀ = 1 with its solution at t = 1, given W(1).
type exact struct {
	eq       Equation
	n, k     int
	solution func(w []float64) []float64
}

func geometric(growth float64, vol *mat.Dense) exact {
	n, k := vol.Dims()
	return exact{
		Equation{
			Drift:     func(x, _ graph.Value) graph.Value { return x.Scale(growth) },
			Diffusion: func(x, _, dw graph.Value) graph.Value { return x.Mul(graph.ConstMatrix(vol).Apply(dw)) },
		}, n, k,
		func(w []float64) []float64 {
			x := make([]float64, n)
			for i := range x {
				row := vol.RawRowView(i)
				x[i] = math.Exp(growth - floats.Dot(row, row)/2 + floats.Dot(row, w))
			}
			return x
		},
	}
}

var cases = map[string]exact{
	"one noise":          geometric(0.2, mat.NewDense(1, 1, []float64{0.8})),
	"three that commute": geometric(-0.1, mat.NewDense(2, 3, []float64{0.5, 0.3, -0.4, 0.1, 0.6, 0.3})),
	"nonlinear, with clock": {
		Equation{ // x = sinh(W + t² + asinh 1)
			Drift: func(x, t graph.Value) graph.Value {
				return x.Scale(0.5).Add(x.Square().Shift(1).Sqrt().Mul(t).Scale(2))
			},
			Diffusion: func(x, _, dw graph.Value) graph.Value { return x.Square().Shift(1).Sqrt().Mul(dw) },
		}, 1, 1,
		func(w []float64) []float64 { return []float64{math.Sinh(w[0] + 1 + math.Asinh(1))} },
	},
}

// meanError solves on the same Brownian paths whatever the steps: each increment is a sum of fine ones.
func meanError(solver Solver, c exact, steps int) float64 {
	const lanes, fine = 256, 4096
	h := 1 / float64(steps)
	x, t, dw := graph.Input(c.n), graph.Shared(1), graph.Input(c.k)
	machine := graph.Compile[float64]([]graph.Value{x, t, dw}, []graph.Value{solver.Step(c.eq, x, t, dw, h)}).NewMachine()
	random := rand.New(rand.NewPCG(3, 4))
	state, next := make([]float64, c.n*lanes), make([]float64, c.n*lanes)
	increment, w := make([]float64, c.k*lanes), make([]float64, c.k*lanes)
	floats.AddConst(1, state)
	for j := range steps {
		clear(increment)
		for range fine / steps {
			for i := range increment {
				increment[i] += random.NormFloat64() / math.Sqrt(fine)
			}
		}
		machine.Run(lanes, [][]float64{state, {float64(j) * h}, increment}, [][]float64{next})
		state, next = next, state
		floats.Add(w, increment)
	}
	sum := 0.0
	for lane := range lanes {
		want := c.solution(mat.Col(nil, lane, mat.NewDense(c.k, lanes, w)))
		sum += floats.Distance(mat.Col(nil, lane, mat.NewDense(c.n, lanes, state)), want, 2)
	}
	return sum / lanes
}

func TestStrongOrder(t *testing.T) {
	for name, solver := range solvers {
		for problem, c := range cases {
			var logH, logError []float64
			for steps := 256; steps <= 4096; steps *= 4 {
				logH = append(logH, -math.Log(float64(steps)))
				logError = append(logError, math.Log(meanError(solver, c, steps)))
			}
			if _, order := stat.LinearRegression(logH, logError, nil, false); !(math.Abs(order-solver.Order()) < 0.1) {
				t.Errorf("%s on %s: order %.2f, want %v", name, problem, order, solver.Order())
			}
			if err := Check(solver, c.eq, []float64{1, 1}[:c.n], c.k, 1); err != nil {
				t.Errorf("%s on %s: %v", name, problem, err)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	swapped := func(x, dw graph.Value) graph.Value { return graph.Concat(x.Slice(1, 2), x.Slice(0, 1)).Mul(dw) }
	for name, c := range map[string]struct {
		solver    Solver
		diffusion func(x, dw graph.Value) graph.Value
		want      error
	}{
		"crossed noise":       {Milstein{}, swapped, ErrNotCommuting},
		"crossed under Euler": {Euler{}, swapped, nil},
		"additive":            {Milstein{}, func(_, dw graph.Value) graph.Value { return dw }, nil},
		"diagonal with roots": {Milstein{}, func(x, dw graph.Value) graph.Value { return x.Sqrt().Mul(dw) }, nil},
		"no dw":               {Euler{}, func(x, _ graph.Value) graph.Value { return x }, ErrNotLinear},
		"affine":              {Euler{}, graph.Value.Add, ErrNotLinear},
		"square":              {Euler{}, func(_, dw graph.Value) graph.Value { return dw.Square() }, ErrNotLinear},
		"absolute":            {Euler{}, func(_, dw graph.Value) graph.Value { return dw.Abs() }, ErrNotLinear},
	} {
		eq := Equation{Diffusion: func(x, _, dw graph.Value) graph.Value { return c.diffusion(x, dw) }}
		if err := Check(c.solver, eq, []float64{0, 1e-3}, 2, 1); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestByName(t *testing.T) {
	if solver, err := ByName("milstein"); err != nil || solver != (Milstein{}) {
		t.Errorf("got %v, %v", solver, err)
	}
	if _, err := ByName("heun"); err == nil {
		t.Error("an unknown solver was taken")
	}
}
