package optimum

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// Each problem is in u = x/units, so its least f is the same in any units.
func TestTheOptimumDoesNotDependOnTheUnits(t *testing.T) {
	for _, c := range []struct{ f, constraint string }{
		{"sum(abs(A*u - [xi, 1, 2]))", "sum(u) <= 9"},
		{"sum(max(0, 1 - A*(u*xi))) + 0.1*sum(u^2)", "sum(u) <= 9"},
		{"sum((u - xi)^2) + 3*sum(abs(u[1:] - u[0:2])) + 2*sum(abs(u))", "sum(u) <= 9"},
		{"dot(xi, u)", "sum(abs(u - 0.3)) <= 0.5"},
		{"-sum(exp(xi)*sqrt(u))", "sum(u) == 1"},
		{"-dot(exp(xi), u)", "sum((A*u)^2) <= 1"},
		{"sum(u) + 3*sum(max([xi, 1] - [u, 1e-15*u[1] + 1e-90*u[0]], 0))", "sum(u) <= 9"},
	} {
		var want []float64
		for _, units := range []string{"1, 1, 1", "1e6, 1, 1e-6", "1e-6, 1e-6, 1e4", "1e3, 1, 1e3", "1e-10, 1e-10, 1e-10"} {
			p := drifting(t, c.f, fmt.Sprintf("lower = 0\n[define]\nu = 'x/[%s]'\n[constraints]\nc = %q", units, c.constraint), "0.5, -0.5, 1", 2)
			value, got := valueOf(p), []float64{}
			eachOptimum(t, p, 3, func(x, xi []float64, _ float64) { got = append(got, value(x, xi)) })
			if want == nil {
				want = got
			}
			if !floats.EqualApprox(got, want, 1e-8) {
				t.Fatalf("%s in units of %s: f is off by %g", c.f, units, floats.Distance(got, want, math.Inf(1)))
			}
		}
	}
}

func TestARowWhoseCoefficientsDifferVastly(t *testing.T) {
	for _, a := range [][]float64{{1e8, 1e-7, 1}, {1e15, 1, 1}, {1e15, 1e15, 1}, {1, 1e-8, 1e-8}, {1, 1e-15, 1e-15}} {
		for _, relation := range []string{"==", "<="} {
			row := fmt.Sprintf("dot([%g, %g, %g], x) %s 1", a[0], a[1], a[2], relation)
			eachOptimum(t, drifting(t, "sum((x - xi)^2)", fmt.Sprintf("lower = 0\n[constraints]\nc = %q", row), "0, 0.5, 0.5", 1), 6, func(x, xi []float64, _ float64) {
				want, y := make([]float64, 3), interval{pickIf(relation == "==", -1e20), 1e20}
				for range 300 { // by bisection on the multiplier
					middle := (y.low + y.high) / 2
					for j := range want {
						want[j] = max(xi[j]-middle*a[j], 0)
					}
					if floats.Dot(a, want) > 1 {
						y.low = middle
					} else {
						y.high = middle
					}
				}
				if miss := floats.Dot(a, x) - 1; !floats.EqualApprox(x, want, 1e-7) || miss > 1e-8 || relation == "==" && miss < -1e-8 {
					t.Errorf("%s at %v: x is %v, want %v", row, xi, x, want)
				}
			})
		}
	}
}

// Far from its data the loss is linear, so a step is bounded only by ρ.
func TestAHuberLossUnderAConstraint(t *testing.T) {
	p := drifting(t, "let r = abs(A*x - [xi, xi[0:2]]); sum(min(r, 0.1)*(r - 0.5*min(r, 0.1)))", "[constraints]\nc = 'sum(x) == 1'", "1, -1, 2", 5)
	value := valueOf(p)
	eachOptimum(t, p, 20, func(x, xi []float64, _ float64) {
		for _, by := range []float64{-1e-3, 1e-3} {
			if least := value(x, xi) - 1e-12; value([]float64{x[0] + by, x[1] - by, x[2]}, xi) < least || value([]float64{x[0], x[1] - by, x[2] + by}, xi) < least {
				t.Errorf("%v is no minimum", x)
			}
		}
	})
}

func valueOf(p *problem.Problem) func(x, xi []float64) float64 {
	machine := graph.Compile[float64]([]graph.Value{p.Leaves.X, p.Leaves.Xi}, []graph.Value{p.Objective}).NewMachine()
	return func(x, xi []float64) float64 {
		var f [1]float64
		machine.Run(1, [][]float64{x, xi}, [][]float64{f[:]})
		return f[0]
	}
}

// Both residuals are in the linear part, and their slopes cancel but for rounding. f rises just below the start.
func TestAStartAtTheEdgeOfAPlateauIsAMinimum(t *testing.T) {
	for k := range 40 {
		p := parse(t, fmt.Sprintf(`
time = {horizon = 1, steps = 1}
decision = {size = 1, lower = 0, start = %v}
objective.f = "let r = abs([0.1, 0.2, 0.3]*x - [0.1, -5, 9]); sum(min(r, 0.5)*(r - 0.5*min(r, 0.5)))"`, 6+1e-15*float64(k*k*k)))
		if x, err := cold(p); err != nil || x[0] < 6-1e-6 {
			t.Fatalf("x is %v: %v", x, err)
		}
	}
}

func TestRowsOfTinyCoefficientsDoNotSetTheScale(t *testing.T) {
	const f = "sum(x) + 3*sum(max([xi, 1 + 0*xi, 2 + 0*xi] - [x + 1e-90*sum(x), 1e-9*x + 1e-70*sum(x), 1e-9*x + 1e-33*sum(x)], 0))"
	eachOptimum(t, drifting(t, f, "lower = 0", "1, 0.1, -0.1", 1), 10, func(x, xi []float64, _ float64) {
		for j := range x {
			if !(math.Abs(x[j]-max(xi[j], 0)) < 1e-9) {
				t.Errorf("x is %v at %v", x, xi)
			}
		}
	})
}
