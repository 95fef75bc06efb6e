package process

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/sde"
)

type continuous interface {
	On(Grid) (Process, error)
}

// advice returns the steps that CheckGrid asks for, which it must then accept, or 0 if it accepts the grid.
func advice(t *testing.T, p continuous, grid Grid) int {
	t.Helper()
	err := CheckGrid(build(t, p, grid), grid, 1e8)
	if err == nil {
		return 0
	}
	_, number, _ := strings.Cut(err.Error(), "at least ")
	if grid.Steps, _ = strconv.Atoi(number); grid.Steps == 0 {
		t.Fatal(err)
	}
	if again := CheckGrid(build(t, p, grid), grid, 1e8); again != nil {
		t.Fatalf("%v\nbut then: %v", err, again)
	}
	return grid.Steps
}

func pairOU(reversion []float64, volatility ...float64) OU {
	return OU{mat.NewDense(2, 2, reversion), mat.NewDense(2, 1, volatility), []float64{0, 0}, []float64{0, 0}}
}

func TestStiffOUNamesTheStepsNeeded(t *testing.T) {
	for _, p := range []OU{scalarOU(1000, 1, 0), pairOU([]float64{500, 500, 500, 500}, 1, 0)} {
		// tanh(z/2)/(z/2) = 0.95 at z = 0.79892, and 1000/z = 1251.7.
		for steps, want := range map[int]int{100: 1260, 1251: 1300, 1252: 0} {
			if got := advice(t, p, Grid{1, steps}); got != want {
				t.Errorf("%d steps: %d advised, not %d", steps, got, want)
			}
		}
	}
	if err := CheckGrid(build(t, scalarOU(1e12, 1, 0), Grid{1, 4}), Grid{1, 4}, 1e8); err == nil || !strings.Contains(err.Error(), "for any time.steps") {
		t.Errorf("a reversion of 1e12: %v", err)
	}
}

func TestAnOUThatLosesNoVariancePasses(t *testing.T) {
	twins := OU{mat.NewDense(3, 3, []float64{1, 0, 0, 0, 1, 0, 0.3, -0.1, 0}), mat.NewDense(3, 1, []float64{0.1, 0.3, 0}), make([]float64, 3), make([]float64, 3)}
	for name, p := range map[string]OU{"no noise": scalarOU(1000, 0, 1), "noises that cancel": twins, "coupled": coupled} {
		if got := advice(t, p, Grid{1, 20}); got != 0 {
			t.Errorf("%s: %d steps advised", name, got)
		}
	}
}

func TestNonNormalOU(t *testing.T) {
	// A damped spring, whose stationary variances are 1/(2·5.5·8) and 1/(2·5.5). Both its modes pass at h = ¼.
	spring, want := pairOU([]float64{0, -1, 8, 5.5}, 0, 1), []float64{1.0 / 88, 1.0 / 11}
	if got := spring.exactVariances(10); !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("the variances are %v, not %v", got, want)
	}
	loss := func(steps int) float64 {
		f, g := spring.discretise(10 / float64(steps))
		kept := 0.0
		for range steps {
			kept += 10 / float64(steps) * g.At(1, 0) * g.At(1, 0)
			g.Mul(f, mat.DenseCopyOf(g))
		}
		return 1 - kept/want[1]
	}
	if got := build(t, spring, Grid{10, 40}).(gridded).fault(Grid{10, 40}).share; math.Abs(got-loss(40)) > 1e-6 || got < 0.17 {
		t.Errorf("the loss is given as %v, but is %v", got, loss(40))
	}
	if steps := advice(t, spring, Grid{10, 40}); loss(steps) > 0.05 || loss(steps-1) <= 0.05 {
		t.Errorf("%d steps advised, which lose %v", steps, loss(steps))
	}
}

func equation(solver sde.Solver, drift, scale func(x graph.Value) graph.Value, start ...float64) SDE {
	return SDE{sde.Equation{
		Drift:     func(x, _ graph.Value) graph.Value { return drift(x) },
		Diffusion: func(x, _, dw graph.Value) graph.Value { return scale(x).Mul(dw) },
	}, solver, len(start), start}
}

func affine(slope, at0 float64) func(graph.Value) graph.Value {
	return func(x graph.Value) graph.Value { return x.Scale(slope).Shift(at0) }
}

func TestTheAdvisedStepsGiveTheRightSpread(t *testing.T) {
	for _, rate := range []float64{7, 10} {
		p, grid := equation(sde.Euler{}, affine(-rate, 0.04*rate), affine(0, 0.01), 0.04), Grid{10, 40}
		if grid.Steps = advice(t, p, grid); grid.Steps == 0 || grid.Steps > int(100*rate) {
			t.Fatalf("rate %v: %d steps advised", rate, grid.Steps)
		}
		if ratio := stat.StdDev(simulate(t, p, grid, 2000).XiAt(grid.Steps), nil) / (0.01 / math.Sqrt(2*rate)); math.Abs(ratio-1) > 0.1 {
			t.Errorf("rate %v: with %d steps the spread is %v times the truth", rate, grid.Steps, ratio)
		}
	}
}

func TestTheAdvisedStepsKeepAPricePositive(t *testing.T) {
	p, grid := equation(sde.Euler{}, affine(0.05, 0), affine(0.8, 0), 1), Grid{10, 40}
	if grid.Steps = advice(t, p, grid); grid.Steps == 0 || floats.Min(simulate(t, p, grid, 1000).Xi) <= 0 {
		t.Errorf("%d steps advised", grid.Steps)
	}
}

func TestWhichSDEGridsAreRefused(t *testing.T) {
	element := func(x graph.Value, i int) graph.Value { return x.Slice(i, i+1) }
	spring := func(x graph.Value) graph.Value { return graph.Concat(element(x, 1), element(x, 0).Neg()) }
	lorenz := func(v graph.Value) graph.Value {
		x, y, z := element(v, 0), element(v, 1), element(v, 2)
		return graph.Concat(y.Sub(x).Scale(10), x.Mul(z.Neg().Shift(28)).Sub(y), x.Mul(y).Sub(z.Scale(8.0/3)))
	}
	wells := func(x graph.Value) graph.Value { return x.Sub(x.Square().Mul(x)) }
	for name, c := range map[string]struct {
		p       SDE
		grid    Grid
		refused bool
	}{
		"a random walk, in one step":   {equation(sde.Euler{}, affine(0, 1), affine(0, 1), 0), Grid{100, 1}, false},
		"a constant":                   {equation(sde.Euler{}, affine(0, 0), affine(0, 0), 3), Grid{1, 4}, false},
		"a price":                      {equation(sde.Euler{}, affine(0.1, 0), affine(0.5, 0), 1), Grid{1, 40}, false},
		"a tiny wild price":            {equation(sde.Euler{}, affine(0, 0), affine(0.8, 0), 1e-30), Grid{1, 4}, true},
		"a wild price, by Milstein":    {equation(sde.Milstein{}, affine(0, 0), affine(0.8, 0), 1), Grid{1, 20}, false},
		"stiff, with no noise":         {equation(sde.Euler{}, affine(-10, 0), affine(0, 0), 1), Grid{1, 8}, true},
		"stiff, to overflow":           {equation(sde.Euler{}, affine(-1e5, 0), affine(0, 1), 1), Grid{1, 100}, true},
		"stiff, on a long grid":        {equation(sde.Euler{}, affine(-1, 0), affine(0, 1), 0), Grid{1e6, 1e6}, true},
		"mild, on a long grid":         {equation(sde.Euler{}, affine(-1, 0), affine(0, 1), 0), Grid{1e6, 1e8}, false},
		"a spring that gains energy":   {equation(sde.Euler{}, spring, affine(0, 0.01), 1, 0), Grid{50, 1000}, true},
		"two wells, for a long time":   {equation(sde.Euler{}, wells, affine(0, 0.7), 1), Grid{100, 3000}, false},
		"chaos, whose paths must part": {equation(sde.Euler{}, lorenz, affine(0, 1), 1, 5, 20), Grid{8, 4000}, false},
	} {
		if got := advice(t, c.p, c.grid); got > 0 != c.refused {
			t.Errorf("%s: %d steps advised", name, got)
		}
	}
}
