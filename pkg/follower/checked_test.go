package follower_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// sloppy misses the optimum by amounts of many sizes, and now and then gives NaN.
type sloppy struct {
	follower.Follower
	random *rand.Rand
	least  float64
}

func (s sloppy) Step(tick follower.Tick, x []float64) error {
	err := s.Follower.Step(tick, x)
	size := math.Exp(2*s.random.NormFloat64() - 4)
	if tick.Step%17 == 0 {
		size, err = math.NaN(), follower.ErrNotFinite
	}
	for i := range x {
		x[i] = max(x[i]+size*s.random.NormFloat64(), s.least)
	}
	return err
}

// robustFit is a Huber regression, whose curvature is anything from 0 to the typical one, and more.
func robustFit(d int, decision problem.Decision) *problem.Problem {
	random, a := rand.New(rand.NewPCG(5, 6)), problem.Array{Shape: []int{6 * d, d}}
	for range 6 * d * d {
		a.Data = append(a.Data, random.NormFloat64())
	}
	decision.Size = d
	return orFail(problem.New(problem.Spec{
		Time: problem.Time{Horizon: 1, Steps: 200}, Decision: decision, Constants: map[string]problem.Array{"A": a},
		Objective: problem.Objective{F: "sum(sqrt(0.01 + (A*x - xi)^2))"},
		Process: problem.Process{
			Kind: "ou", Reversion: problem.Number(1), Mean: problem.Vector(make([]float64, 6*d)...), Volatility: problem.Number(10),
		},
	}))
}

func TestCheckedDecisionsStayWithinTheTolerance(t *testing.T) {
	const tolerance = 0.2
	for _, d := range []int{3, 40} { // with a fresh Hessian, and with one that is carried
		for name, decision := range map[string]problem.Decision{"free": {}, "l1": {L1: 5}, "bounded": {Lower: problem.Number(0)}} {
			t.Run(fmt.Sprint(name, d), func(t *testing.T) {
				p := robustFit(d, decision)
				var b process.Block
				orFail(0, p.Generator().Fill(&b, process.Scenario, 1, 0, 1))
				exact, move := orFail(baseline.New(baseline.Optimum, p)), slices.Repeat([]float64{0.1}, d)
				best := decisions(p, &b, always(exact))[0]
				guide := sloppy{exact, rand.New(rand.NewPCG(7, 8)), append(p.Lower, math.Inf(-1))[0]}
				checker := follower.NewCorrector(p, optimum.Goal{Units: move, Tolerance: tolerance, Keep: true}, guide).Reporting(0)

				x, repairs := make([]float64, d), 0
				orFail(0, checker.Start(follower.TickAt(p, &b, 0), x))
				for j := 1; j <= p.Steps; j++ {
					orFail(0, checker.Step(follower.TickAt(p, &b, j), x))
					truth, estimate := rmsError(x, best[j*d:], move)[0], checker.Errors()[0]
					if !(estimate <= tolerance && truth <= 1.5*tolerance && (checker.Repaired()[0] || math.Abs(estimate-truth) <= 0.35*truth+0.15*tolerance)) {
						t.Errorf("step %d: the error is %g, and its estimate %g", j, truth, estimate)
					}
					if checker.Repaired()[0] {
						repairs++
					}
				}
				if repairs < p.Steps/4 || repairs > 3*p.Steps/4 {
					t.Errorf("%d of %d steps were repaired; about half are out", repairs, p.Steps)
				}
			})
		}
	}
}
