package process

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/sde"
)

type model interface {
	On(Grid) (Process, error)
}

func build(t testing.TB, m model, grid Grid) Process {
	t.Helper()
	p, err := m.On(grid)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func simulate(t testing.TB, m model, grid Grid, paths int) *Block {
	t.Helper()
	var b Block
	if err := NewGenerator(build(t, m, grid), grid, nil).Fill(&b, Scenario, 1, 0, paths); err != nil {
		t.Fatal(err)
	}
	return &b
}

func scalarOU(reversion, volatility, start float64) OU {
	return OU{mat.NewDense(1, 1, []float64{reversion}), mat.NewDense(1, 1, []float64{volatility}), []float64{0}, []float64{start}}
}

// scalarSDE is dξ = (a + b·ξ)·dt + noise(ξ)·dW.
func scalarSDE(solver sde.Solver, a, b, start float64, noise func(xi graph.Value) graph.Value) SDE {
	return SDE{sde.Equation{
		Drift:     func(xi, _ graph.Value) graph.Value { return xi.Scale(b).Shift(a) },
		Diffusion: func(xi, _, dw graph.Value) graph.Value { return noise(xi).Mul(dw) },
	}, solver, 1, []float64{start}}
}

func gbm(solver sde.Solver) SDE {
	return scalarSDE(solver, 0, 1.2, 1, func(xi graph.Value) graph.Value { return xi.Scale(1.1) })
}

func cir(solver sde.Solver) SDE {
	return scalarSDE(solver, 0.5*0.04, -0.5, 0.04, func(xi graph.Value) graph.Value { return xi.Max(graph.Const(0)).Sqrt() })
}

var coupled = OU{
	Reversion:  mat.NewDense(3, 3, []float64{1, 2, 0, -2, 1, 0.5, 0, 0.3, 0}),
	Volatility: mat.NewDense(3, 2, []float64{1e6, 2e6, 0.5, -1, 1e-3, 0}),
	Mean:       []float64{1, 2, 3},
	Start:      []float64{0, 1, 0},
}

func checkMean(t *testing.T, name string, sample []float64, want float64) {
	t.Helper()
	mean, deviation := stat.MeanStdDev(sample, nil)
	if stdErr := deviation / math.Sqrt(float64(len(sample))); !(math.Abs(mean-want) < 4*stdErr && stdErr < want/10) {
		t.Errorf("%s: %.5g ± %.2g, want %.5g", name, mean, stdErr, want)
	}
}

func TestGridIsExact(t *testing.T) {
	if got := (Grid{0.07, 7}).Time(7); got != 0.07 {
		t.Errorf("the last time is %v", got)
	}
	for j := range 200 {
		if got := (Grid{49, 49}).Time(j); got != float64(j) {
			t.Errorf("with h = 1, step %d is at %v", j, got)
		}
	}
}

func TestOUVariance(t *testing.T) {
	end := simulate(t, scalarOU(2, 0.5, 0), Grid{0.5, 100}, 40000).XiAt(100)
	floats.Mul(end, end)
	checkMean(t, "variance", end, 0.05404)
}

func TestOUMeanIsExactOnAnyGrid(t *testing.T) {
	// A pure rotation, whose matrix has no real eigenvalue, and a reversion of zero.
	rotation := OU{mat.NewDense(2, 2, []float64{0, 1, -1, 0}), mat.NewDense(2, 1, nil), []float64{5, 0}, []float64{6, 0}}
	for _, steps := range []int{2, 50} {
		got := simulate(t, rotation, Grid{1, steps}, 1).XiAt(steps)
		if want := []float64{5 + math.Cos(1), math.Sin(1)}; !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("%d steps: %v, want %v", steps, got, want)
		}
	}
	walk := simulate(t, scalarOU(0, 2, 0), Grid{1, 10}, 1)
	if got, want := walk.Xi[10], 2*floats.Sum(walk.DW); math.Abs(got-want) > 1e-14 {
		t.Errorf("with no reversion: %v, want %v", got, want)
	}
}

func TestOUNoiseIsPhi1(t *testing.T) {
	const h = 0.1
	_, g := coupled.discretise(h)
	want, term := mat.DenseCopyOf(coupled.Volatility), mat.DenseCopyOf(coupled.Volatility)
	for n := 2; n < 30; n++ {
		term.Mul(coupled.Reversion, mat.DenseCopyOf(term))
		term.Scale(-h/float64(n), term)
		want.Add(want, term)
	}
	if !mat.EqualApprox(g, want, 1e-12) {
		t.Errorf("G is\n%v\nwant\n%v", mat.Formatted(g), mat.Formatted(want))
	}
}

func TestUnitOfTimeDoesNotMatter(t *testing.T) {
	const unit = 1e-11
	for _, p := range []OU{scalarOU(2, 0.5, 1), coupled} {
		fast := OU{new(mat.Dense), new(mat.Dense), p.Mean, p.Start}
		fast.Reversion.Scale(1/unit, p.Reversion)
		fast.Volatility.Scale(1/math.Sqrt(unit), p.Volatility)
		if a, b := simulate(t, p, Grid{1, 20}, 2), simulate(t, fast, Grid{unit, 20}, 2); !floats.EqualApprox(a.Xi, b.Xi, 1e-10) {
			t.Errorf("the paths differ:\n%v\n%v", a.Xi, b.Xi)
		}
	}
}

func TestStiffSDENamesPathAndStep(t *testing.T) {
	grid := Grid{10, 1000}
	p := build(t, scalarSDE(sde.Euler{}, 0, -1000, 1, func(graph.Value) graph.Value { return graph.Const(1) }), grid)
	err := NewGenerator(p, grid, nil).Fill(new(Block), Scenario, 1, 17, 1)
	if err == nil || !strings.Contains(err.Error(), "path 17, step 32") { // 9ʲ overflows near j = 323
		t.Errorf("got %v", err)
	}
}

func TestMeansAreIto(t *testing.T) {
	for _, solver := range []sde.Solver{sde.Euler{}, sde.Milstein{}} {
		checkMean(t, "GBM", simulate(t, gbm(solver), Grid{1, 200}, 10000).XiAt(200), math.Exp(1.2))
		b := simulate(t, cir(solver), Grid{1, 400}, 8000)
		checkMean(t, "CIR", b.XiAt(400), 0.04)
		if floats.Min(b.Xi) > 0 {
			t.Error("CIR never touched zero")
		}
	}
}

func TestCIRHasDerivativesAtZero(t *testing.T) {
	for _, solver := range []sde.Solver{sde.Euler{}, sde.Milstein{}} {
		xi, now, dw := graph.Input(1), graph.Shared(1), graph.Input(1)
		step := build(t, cir(solver), Grid{1, 10}).Step(xi, now, dw)
		forward := graph.Jacobian(step, xi).Flat()
		all := graph.Concat(step, forward, graph.Gradient(step, xi), graph.Gradient(step, dw), graph.Gradient(forward, xi))
		for _, at := range []float64{-0.01, 0} {
			got := graph.Eval(all, []graph.Value{xi, now, dw}, []float64{at}, []float64{0}, []float64{0.3})
			if want := []float64{0.95*at + 0.002, 0.95, 0.95, 0, 0}; !floats.EqualApprox(got, want, 1e-14) {
				t.Errorf("%T at %v: %v, want %v", solver, at, got, want)
			}
		}
	}
}

func TestImpliedIncrementsAreTheTrueOnes(t *testing.T) {
	grid := Grid{1, 100}
	for name, m := range map[string]model{
		"ou": coupled, "diagonal": scalarOU(1, -2, 0), "euler": gbm(sde.Euler{}), "milstein": gbm(sde.Milstein{}),
		"var of rank 1": VAR{mat.NewDense(2, 2, []float64{1, 0, 0.1, 0.9}), mat.NewDense(2, 2, []float64{1, 2, 2, 4}), []float64{0, 1}, []float64{0, 0}},
	} {
		p, b := build(t, m, grid), simulate(t, m, grid, 3)
		implier, dw := NewImplier(p), make([]float64, len(b.DWAt(0)))
		for j := 1; j <= grid.Steps; j++ {
			if implier.Imply(3, dw, b.XiAt(j-1), b.XiAt(j), grid.Time(j-1)); !floats.EqualApprox(dw, b.DWAt(j), 1e-8) || !p.Determined() {
				t.Fatalf("%s, step %d: %v, want %v", name, j, dw, b.DWAt(j))
			}
		}
	}
	wide := OU{mat.NewDense(1, 1, nil), mat.NewDense(1, 2, []float64{3, 4}), []float64{0}, []float64{0}}
	p, dw := build(t, wide, grid), make([]float64, 2)
	if NewImplier(p).Imply(1, dw, []float64{0}, []float64{25}, 0); p.Determined() || !floats.EqualApprox(dw, []float64{3, 4}, 1e-14) {
		t.Errorf("with two noises on one element: %v, determined: %v", dw, p.Determined())
	}
}

func TestPathDependsOnSeedAndNumberAlone(t *testing.T) {
	grid := Grid{1, 11}
	g := NewGenerator(build(t, coupled, grid), grid, nil)
	path := func(domain Domain, seed uint64, first int64, lanes, piece int) (xi []float64) {
		var b Block
		g.Begin(domain, seed, first, lanes)
		for range (grid.Steps + 1) / piece {
			if err := g.Next(&b, piece); err != nil {
				t.Fatal(err)
			}
			for i := int(3 - first); i < len(b.Xi); i += lanes {
				xi = append(xi, b.Xi[i])
			}
		}
		return xi
	}
	want := path(Scenario, 7, 3, 1, 12)
	if !slices.Equal(path(Scenario, 7, 0, 37, 12), want) || !slices.Equal(path(Scenario, 7, 2, 16, 4), want) {
		t.Error("path 3 depends on its block")
	}
	if path(Scenario, 8, 3, 1, 12)[3] == want[3] || path(Training, 7, 3, 1, 12)[3] == want[3] {
		t.Error("another seed or domain gives the same path")
	}
	var b Block
	if n := testing.AllocsPerRun(5, func() { _ = g.Fill(&b, Training, 1, 0, 32) }); n > 0 {
		t.Errorf("a warm generator makes %v allocations", n)
	}
}

func TestNeighbouringPathsAndStepsAreIndependent(t *testing.T) {
	const n = 20000
	paths := make([]int64, n)
	for i := range paths {
		paths[i] = int64(i)
	}
	var noise Noise
	a, b := make([]float64, n), make([]float64, n)
	noise.Eps(a, 1, paths, 1)
	noise.Eps(b, 1, paths, 2)
	for name, z := range map[string]float64{
		"mean": stat.Mean(a, nil), "variance": (stat.Variance(a, nil) - 1) / math.Sqrt2,
		"across paths": stat.Correlation(a[1:], a[:n-1], nil), "across steps": stat.Correlation(a, b, nil),
	} {
		if math.Abs(z) > 4/math.Sqrt(n) {
			t.Errorf("%s is off by %v", name, z)
		}
	}
}

func TestOnlyScenariosIgnoreStarts(t *testing.T) {
	grid := Grid{1, 2}
	g := NewGenerator(build(t, scalarOU(0, 1, 5), grid), grid, &Rows{Width: 1, Values: []float64{1, 2, 3}})
	for domain, want := range map[Domain][]float64{Scenario: {5}, Training: {1, 2, 3}} {
		var b Block
		err := g.Fill(&b, domain, 1, 0, 64)
		if got := slices.Compact(slices.Sorted(slices.Values(b.XiAt(0)))); err != nil || !slices.Equal(got, want) {
			t.Errorf("domain %d starts at %v (%v), want %v", domain, got, err, want)
		}
	}
}

func BenchmarkFill(b *testing.B) {
	grid, block := Grid{1, 40}, new(Block)
	g := NewGenerator(build(b, coupled, grid), grid, nil)
	for b.Loop() {
		_ = g.Fill(block, Training, 1, 0, 128)
	}
}
