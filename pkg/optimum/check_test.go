package optimum

import (
	"math"
	"slices"
	"testing"

	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/internal/testenv"
	"github.com/spf-project/spf/pkg/problem"
)

// checkedRows follows paths to a tolerance, and returns the largest true error, in units of the optimum's moves.
func checkedRows(t *testing.T, p *problem.Problem, paths int, tolerance float64) (worst float64) {
	c, units := newCourse(p), make([]float64, p.D)
	c.start(t, 1)
	for j := 1; j <= p.Steps; j++ {
		last := slices.Clone(c.x)
		c.step(t, j, Goal{})
		for i, x := range c.x {
			units[i] = math.Hypot(units[i], (x-last[i])/math.Sqrt(float64(p.Steps)))
		}
	}
	judge, exact, best := c.Clone(), new(Path), make([]float64, p.D)
	for row := range paths * p.Steps {
		j := 1 + row%p.Steps
		if j == 1 {
			c.start(t, row/p.Steps+1)
			exact.Reset()
		}
		if o := c.step(t, j, Goal{Units: units, Tolerance: tolerance}); !(o.Error <= tolerance) {
			t.Errorf("step %d has the error %v", j, o.Error)
		}
		copy(best, c.x)
		if _, err := judge.Follow(exact, c.row, best, Goal{}); err != nil {
			t.Fatal(err)
		}
		sum := 0.0
		for i, unit := range units {
			if unit > 1e-9 {
				off := (c.x[i] - best[i]) / unit
				sum += off * off
			}
		}
		worst = max(worst, math.Sqrt(sum/float64(p.D)))
	}
	return worst
}

func TestTheCheckIsRight(t *testing.T) {
	testenv.Slow(t)
	problems := map[string]*problem.Problem{"matrix-free": tangle(t, 2500, "1", problem.Decision{}), "dense": regression(t, 50, problem.Decision{})}
	for _, name := range []string{"nelson-siegel", "controller", "fund", "rolling-fit"} {
		p, err := problemfile.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		problems[name] = p
	}
	for name, p := range problems {
		for _, tolerance := range []float64{0.2, 0.02} {
			if worst := checkedRows(t, p, 1, tolerance); worst > 2*tolerance {
				t.Errorf("%s: a row is off by %g at the tolerance %g", name, worst, tolerance)
			}
		}
	}
}

// In each of these the curvature changes many times over along a path, so that a kept matrix takes short steps far from the minimum.
func TestTheCheckIsRightWhereTheCurvatureChanges(t *testing.T) {
	testenv.Slow(t)
	problems := map[string]*problem.Problem{"a unicycle round a rock": parse(t, `
time = {horizon = 8, steps = 40}
decision = {size = 20, lower = -1.5, upper = 1.5}
process = {kind = "ou", reversion = 0.5, mean = [5, 0.2], volatility = 0.2}
state.pose = {start = [0, 0, 0], next = "[px[0], py[0], heading[0]]"}
objective.f = "sum((px - xi[0])^2 + (py - xi[1])^2) + 0.1*sum(x^2)"
constraints.rock = "(px - 2.5)^2 + py^2 >= 0.64"
[define]
heading = "pose[2] + 0.2*cumsum(x[10:])"
px = "pose[0] + 0.2*cumsum(x[:10]*cos(heading))"
py = "pose[1] + 0.2*cumsum(x[:10]*sin(heading))"`)}
	for name, f := range map[string]string{
		"labels that saturate": "sum(softplus(r) - sigmoid(12*y)*r) + 0.002*sum(x^2)",
		"counts":               "sum(exp(r) - exp(5*y)*r) + 0.01*sum(x^2)",
		"a robust fit":         "sum(sqrt(0.01 + (r - 3*y)^2)) + 0.01*sum(x^2)",
		"phase retrieval":      "sum((r^2 - (1 + y)^2)^2) + 0.05*sum(x^2)",
	} {
		spec := build(t, problem.Decision{Size: 30, Start: problem.Number(0.3)}, "let r = 0.3*(A*x); let y = B*xi; "+f,
			map[string]problem.Array{"A": normals(1, 80, 30), "B": normals(2, 80, 6)}, make([]float64, 6)...).Spec
		spec.Time = problem.Time{Horizon: 3, Steps: 60}
		p, err := problem.New(spec)
		if err != nil {
			t.Fatal(err)
		}
		problems[name] = p
	}
	for name, p := range problems {
		const tolerance = 0.2
		if worst := checkedRows(t, p, 8, tolerance); worst > tolerance {
			t.Errorf("%s: a row is off by %g", name, worst)
		}
	}
}
