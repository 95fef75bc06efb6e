package process

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// observed returns rows made by columns from two coupled autoregressions, a and b.
func observed(n int, columns func(i, a, b float64) []float64) *Rows {
	random, rows := rand.New(rand.NewPCG(5, 6)), &Rows{}
	var a, b float64
	for i := range n {
		a, b = 0.2+0.9*a+0.1*b+random.NormFloat64(), 0.5*b+2*random.NormFloat64()
		row := columns(float64(i), a, b)
		rows.Width, rows.Values = len(row), append(rows.Values, row...)
	}
	return rows
}

func plain(_, a, b float64) []float64 { return []float64{a, b} }

func fit(t *testing.T, rows *Rows) VAR {
	t.Helper()
	v, err := Fit(rows)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestFitFindsTheTruth(t *testing.T) {
	v := fit(t, observed(50000, plain))
	got := slices.Concat(v.Intercept, v.Transition.RawMatrix().Data, v.Covariance.RawMatrix().Data, []float64{v.SpectralRadius()})
	if want := []float64{0.2, 0, 0.9, 0.1, 0, 0.5, 1, 0, 0, 4, 0.9}; !floats.EqualApprox(got, want, 0.04) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFitDoesNotDependOnUnits(t *testing.T) {
	want := fit(t, observed(500, plain))
	units := []float64{1e6, 1e-3}
	got := fit(t, observed(500, func(_, a, b float64) []float64 { return []float64{1e6*a + 1e8, 1e-3 * b} }))
	got.Transition.Apply(func(i, j int, v float64) float64 { return v / units[i] * units[j] }, got.Transition)
	got.Covariance.Apply(func(i, j int, v float64) float64 { return v / units[i] / units[j] }, got.Covariance)
	if !mat.EqualApprox(got.Transition, want.Transition, 1e-12) || !mat.EqualApprox(got.Covariance, want.Covariance, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFitAtReducedRank(t *testing.T) {
	columns := func(i, a, b float64) []float64 { return []float64{math.Log(1.95583), a, 2*a + 3, b, 0.1 * i} }
	grid, v := Grid{100, 100}, fit(t, observed(500, columns))
	if _, k := build(t, v, grid).Size(); k != 2 {
		t.Fatalf("k = %d, want 2", k)
	}
	end := simulate(t, v, grid, 1).XiAt(100)
	if want := columns(599, end[1], end[3]); !floats.EqualApprox(end, want, 1e-9) {
		t.Errorf("after 100 steps %v, want %v", end, want)
	}
	still := fit(t, observed(10, func(_, _, _ float64) []float64 { return []float64{7.1} }))
	if b := simulate(t, still, grid, 1); len(b.DW) != 0 || b.Xi[100] != 7.1 {
		t.Errorf("a constant became %v, with %d increments", b.Xi[100], len(b.DW))
	}
}

func TestFitPairsNoRowsAcrossABreak(t *testing.T) {
	v := fit(t, &Rows{Width: 1, Values: []float64{1, 2, 4, 100, 200, 400}, Breaks: []int{3}})
	if got := v.Transition.At(0, 0); math.Abs(got-2) > 1e-13 || v.Start[0] != 400 {
		t.Errorf("transition %v and start %v, want 2 and 400", got, v.Start)
	}
}

func TestFitSaysHowManyRowsItNeeds(t *testing.T) {
	five := func(i, a, b float64) []float64 { return []float64{a, b, a * b, a * a, math.Sin(i * i)} }
	for _, n := range []int{1, 3, 7} {
		if _, err := Fit(observed(n, five)); err == nil || !strings.Contains(err.Error(), "at least 8") {
			t.Errorf("%d rows: %v", n, err)
		}
	}
	if _, k := build(t, fit(t, observed(8, five)), Grid{1, 1}).Size(); k != 1 {
		t.Errorf("8 rows leave noise of rank %d", k)
	}
}

func TestCovarianceIsPerStep(t *testing.T) {
	covariance := mat.NewDense(3, 3, []float64{4e12, 1e3, 0, 1e3, 1e-6, 0, 0, 0, 0})
	g := build(t, VAR{Covariance: covariance, Start: make([]float64, 3)}, Grid{1, 4}).(*linear).g
	var got mat.Dense
	got.Mul(g, g.T())
	got.Apply(func(i, j int, v float64) float64 {
		return math.Abs(v/4-covariance.At(i, j)) - 1e-14*covariance.At(i, j)
	}, &got)
	if _, k := g.Dims(); k != 2 || mat.Max(&got) > 0 {
		t.Errorf("G is\n%v", mat.Formatted(g))
	}
	for _, bad := range [][]float64{{1, 2, 2, 1}, {1, 0.5, 0, 1}, {-1, 0, 0, 1}, {0, 1, 1, 1}} {
		if _, err := factor(mat.NewDense(2, 2, bad)); err == nil {
			t.Errorf("%v was taken for a covariance", bad)
		}
	}
}

func TestThinKeepsNeighboursTogether(t *testing.T) {
	rows := observed(5000, func(i, _, _ float64) []float64 { return []float64{i} })
	rows.Breaks = []int{50}
	thin := rows.Thin(1000)
	if n := thin.Len(); n > 1000 || n < 800 || thin.Values[0] != 0 || thin.Values[n-1] != 4999 || thin.Breaks[0] != 50 {
		t.Fatalf("%d rows, with breaks at %v", n, thin.Breaks)
	}
	for _, run := range thin.Runs() {
		if span := thin.Values[run[1]-1] - thin.Values[run[0]]; int(span) != run[1]-run[0]-1 {
			t.Errorf("the run %v spans %v rows", run, span)
		}
	}
}
