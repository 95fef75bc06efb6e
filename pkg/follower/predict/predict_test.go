package predict

import (
	"math"
	"slices"
	"testing"

	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(objective string) *problem.Problem {
	return must(problemfile.Parse(`
		time = {horizon = 1, steps = 30}
		process = {kind = "ou", reversion = 1, mean = [0, 0], volatility = 1}
		`+objective, "test", ""))
}

// trader has a state, bounds, a kink that moves, and a curved constraint.
func trader() *problem.Problem {
	return parse(`
		decision = {size = 2, lower = -0.4}
		objective.f = "sum(exp(x - xi) - x) + 0.05*sum(abs(x - lag(x)))"
		constraints.ball = "sum((x - 0.1)^2) <= 0.6"`)
}

func paths(p *problem.Problem, first int64, lanes int) *process.Block {
	b := new(process.Block)
	must(0, p.Generator().Fill(b, process.Scenario, 1, first, lanes))
	return b
}

func fit(p *problem.Problem, design Design) []follower.Tensor {
	exact, samples := follower.Exact(p), NewSamples(p)
	loop := follower.Loop{Problem: p, Follower: exact, After: func(tick follower.Tick, _ int) error {
		solver, path := exact.Latest()
		samples.Add(tick, solver, path)
		return nil
	}}
	for n := range int64(40) {
		must(0, loop.Run(paths(p, 100+n, 1), nil))
	}
	return samples.Fit(design)
}

func predicting(p *problem.Problem, predictor follower.Predictor) *follower.Corrector {
	goal := optimum.Goal{Units: []float64{0.1, 0.1}, Tolerance: 0.2}
	return follower.NewCorrector(p, goal, nil).With(follower.Plan{Predictor: predictor, Goal: goal})
}

func decisions(p *problem.Problem, f follower.Follower, b *process.Block) []float64 {
	x, loop := make([]float64, b.Rows()*p.D*b.Lanes), follower.Loop{Problem: p, Follower: f}
	must(0, loop.Run(b, x))
	return x
}

// A witness keeps the guesses of a predictor.
type witness struct {
	*Predictor
	guesses []float64
}

func (w *witness) Predict(tick follower.Tick, lane int, solver *optimum.Solver, path *optimum.Path, x []float64) float64 {
	work := w.Predictor.Predict(tick, lane, solver, path, x)
	w.guesses = append(w.guesses, x...)
	return work
}

// miss is the root-mean-square error of the guesses on fresh paths, as a share of the optimum's moves.
func miss(p *problem.Problem, design Design) float64 {
	var missed, moved float64
	predictor := must(New(p, fit(p, design)))
	for n := range int64(5) {
		w := &witness{Predictor: predictor}
		x := decisions(p, follower.Exact(p).With(follower.Plan{Predictor: w}), paths(p, n, 1))
		for i, guess := range w.guesses {
			missed, moved = math.Hypot(missed, guess-x[i+p.D]), math.Hypot(moved, x[i]-x[i+p.D])
		}
	}
	return missed / moved
}

func TestALinearOptimumIsPredictedExactly(t *testing.T) {
	p := parse(`
		decision.size = 2
		objective.f = "(x[0] - 3*xi[1] - t)^2 + (x[1] + x[0] - xi[0])^2"`)
	if got := miss(p, Design{}); !(got < 1e-4) {
		t.Errorf("it misses by %g", got)
	}
}

func TestAHiddenLayerLearnsACurvedOptimum(t *testing.T) {
	p := parse(`
		decision.size = 2
		objective.f = "(x[0] - sin(2*xi[0]))^2 + (x[1] - xi[0]*xi[1])^2"`)
	if linear, hidden := miss(p, Design{}), miss(p, Design{Width: 32}); !(hidden < linear/5) {
		t.Errorf("it misses by %g, and by %g without the layer", hidden, linear)
	}
}

// The place is linear in ξ, though x stands still on a kink for about half the rows.
func TestBoundsAndKinksAreReachedAndLeft(t *testing.T) {
	p := parse(`
		decision = {size = 2, lower = [0, -inf]}
		objective.f = "sum((x - xi)^2) + 0.4*abs(x[1] - lag(x)[1])"`)
	if got := miss(p, Design{}); !(got < 0.2) {
		t.Errorf("it misses by %g", got)
	}
	if got := miss(p, Design{Switches: true}); got != 1 {
		t.Errorf("a prediction of the active set moved x: it misses by %g", got)
	}
}

func TestAPathHasTheSameBitsAloneInABlockAndResumed(t *testing.T) {
	const lanes, lane = 5, 3
	p := trader()
	f, one := predicting(p, must(New(p, fit(p, Design{Width: 8})))), paths(p, lane, 1)
	want := decisions(p, f, one)
	if !slices.Equal(process.PickLanes(nil, decisions(p, f, paths(p, 0, lanes)), lanes, lane), want) {
		t.Error("it differs in a block")
	}
	if slices.Equal(decisions(p, predicting(p, nil), one), want) {
		t.Error("the prediction changes nothing")
	}
	got, loop := make([]float64, len(want)), follower.Loop{Problem: p, Follower: f}
	loop.After = func(follower.Tick, int) error {
		carried := loop.Follower.(follower.Carrier).Carried(nil)
		loop.Follower = f.Clone()
		return loop.Follower.(follower.Carrier).Resume(carried)
	}
	if must(0, loop.Run(one, got)); !slices.Equal(got, want) {
		t.Error("it differs when resumed at each step")
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	p := trader()
	b, loop := paths(p, 0, 3), follower.Loop{Problem: p, Follower: predicting(p, must(New(p, fit(p, Design{Width: 8}))))}
	if n := testing.AllocsPerRun(3, func() { must(0, loop.Run(b, nil)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestDamagedTensorsAreRefused(t *testing.T) {
	p := trader()
	tensors := fit(p, Design{Width: 8})
	for i, tensor := range tensors {
		damaged := slices.Clone(tensors)
		damaged[i].Rows, damaged[i].Data = tensor.Rows-1, tensor.Data[tensor.Cols:]
		if _, err := New(p, damaged); err == nil {
			t.Errorf("%s is taken without a row", tensor.Name)
		}
	}
	follower.Find(tensors, outputsName).Data[0] = 1e6 // a node that the solver lacks
	if b := paths(p, 0, 1); !slices.Equal(decisions(p, predicting(p, must(New(p, tensors))), b), decisions(p, predicting(p, nil), b)) {
		t.Error("a prediction of other nodes was used")
	}
}
