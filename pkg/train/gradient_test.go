package train

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/testmodel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/sde"
)

// prepare returns a method's float64 differentiator at random weights, on two blocks of unequal size.
func prepare(t *testing.T, c testmodel.Case, name, loss string, stepwise bool) (differentiator, *objective, []float64) {
	t.Helper()
	settings, _ := Defaults(name)
	settings.Paths, settings.Loss = 35, loss
	settings.Corrections = withFollower(c.Problem, settings).Corrections
	model := c.Model(t, settings)
	o := newObjective(model, methods[name].estimator)
	o.stepwise = stepwise
	from, err := newSource(newBudget(t.Context(), Options{}), c.Problem, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	d, err := newDifferentiator[float64](o, methods[name], from, settings.Paths)
	if err != nil {
		t.Fatal(err)
	}
	var weights []float64
	for _, w := range o.step.Weights {
		weights = append(weights, model.Weight(w.Name)...)
	}
	return d, o, weights
}

func lossAndGradient(t *testing.T, d differentiator, weights []float64) (float64, []float64) {
	t.Helper()
	gradient := make([]float64, len(weights))
	loss, err := d.differentiate(3, weights, gradient)
	if err != nil {
		t.Fatal(err)
	}
	return loss, gradient
}

// checkSlopes compares a gradient with finite differences, along a random direction in each tensor.
func checkSlopes(t *testing.T, o *objective, weights, gradient []float64, loss func(weights []float64) float64) {
	t.Helper()
	const step = 1e-6
	random, rounding := rand.New(rand.NewPCG(1, 1)), 1e-15*math.Abs(loss(weights))/step
	for i, w := range o.step.Weights {
		direction := make([]float64, len(weights))
		part := split(o, direction)[i]
		for n := range part {
			part[n] = random.NormFloat64()
		}
		at := func(by float64) float64 {
			return loss(floats.AddScaledTo(slices.Clone(weights), weights, by, direction))
		}
		got, want := floats.Dot(gradient, direction), (at(step)-at(-step))/(2*step)
		if want == 0 || !(math.Abs(got-want) <= 1e-6*math.Abs(want)+rounding) {
			t.Errorf("%s: slope %v, finite difference %v", w.Name, got, want)
		}
	}
}

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	for _, c := range testmodel.Cases(t) {
		for _, run := range [][2]string{
			{"spf", Both}, {"spf", Energy}, {"spf", Sufficient},
			{"paper", Energy}, {"paper", Sufficient}, {"adjoint", Objective}, {"adjoint", Both}, {"pdm", Objective},
		} {
			t.Run(c.Name+"/"+run[0]+"/"+run[1], func(t *testing.T) {
				d, o, weights := prepare(t, c, run[0], run[1], false)
				_, gradient := lossAndGradient(t, d, weights)
				checkSlopes(t, o, weights, gradient, func(weights []float64) float64 {
					loss, _ := lossAndGradient(t, d, weights)
					return loss
				})
			})
		}
	}
}

// The default method's loss starts each step from the decision that the unmoved weights made.
func TestStepwiseGradientEqualsFiniteDifferences(t *testing.T) {
	for _, c := range testmodel.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			d, o, weights := prepare(t, c, "spf", Both, true)
			_, gradient := lossAndGradient(t, d, weights)
			s := d.(*sweeps[float64])
			machine := s.record.NewMachine()
			checkSlopes(t, o, weights, gradient, func(weights []float64) float64 {
				copy(s.flat, weights)
				for i := range s.shares {
					b := &s.shares[i]
					for j := 1; j <= s.p.Steps; j++ {
						out := append(s.squaresAt(newTapes[float64](1, s.taped, b.Lanes, s.directions(j))[0][0], b.sums, b.weighed, j), b.sums[j-1:])
						machine.RunOpen(b.Lanes, s.directions(j), append(s.buffers(nil, b, j), s.tapes[i][j-1][0]), out)
					}
				}
				loss, _, err := s.loss()
				if err != nil {
					t.Fatal(err)
				}
				return loss
			})
		})
	}
}

func TestEnergiesGoBackThroughTheStates(t *testing.T) {
	for _, c := range testmodel.Programmes(t)[:2] {
		for _, name := range []string{Energy, Sufficient} {
			d, o, weights := prepare(t, c, "paper", name, false)
			_, gradient := lossAndGradient(t, d, weights)
			checkSlopes(t, o, weights, gradient, func(weights []float64) float64 {
				loss, _ := lossAndGradient(t, d, weights)
				return loss
			})
		}
	}
}

// The loss f is taken at the states to which the unmoved weights lead.
func TestTheMeanOfFTakesTheStatesAsGiven(t *testing.T) {
	for _, c := range testmodel.Programmes(t)[:2] {
		d, o, weights := prepare(t, c, "adjoint", Objective, false)
		loss, gradient := lossAndGradient(t, d, weights)
		p, l, s := c.Problem, c.Problem.Leaves, d.(*sweeps[float64])
		settings, _ := Defaults("adjoint")
		untrained := &trainer{objective: o, model: c.Model(t, settings)}
		var b process.Block
		if err := p.Generator().Fill(&b, process.Training, 1, int64(3*s.paths), s.paths); err != nil {
			t.Fatal(err)
		}
		decide := func(weights []float64, visit func(follower.Tick, []float64)) []float64 {
			f, err := untrained.modelWith(weights).Follower()
			if err != nil {
				t.Fatal(err)
			}
			return testmodel.Follow(t, f, p, &b, visit)
		}
		machine := graph.Compile[float64]([]graph.Value{l.X, l.Xi, l.T, l.State}, []graph.Value{p.Objective}).NewMachine()
		meanOfF := func(moved []float64) (sum float64) {
			x, f := decide(moved, nil), make([]float64, b.Lanes)
			decide(weights, func(tick follower.Tick, _ []float64) {
				machine.Run(b.Lanes, [][]float64{b.Row(x, tick.Step), tick.Xi, {tick.T}, tick.State}, [][]float64{f})
				sum += floats.Sum(f) * p.H / float64(b.Lanes)
			})
			return sum
		}
		if want := meanOfF(weights); !(math.Abs(loss-want) < 1e-9*math.Abs(want)) {
			t.Errorf("%s: the loss is %v, not %v", c.Name, loss, want)
		}
		checkSlopes(t, o, weights, gradient, meanOfF)
	}
}

func TestPDMGivesTheAdjointsGradient(t *testing.T) {
	for _, c := range append(testmodel.Cases(t), testmodel.Programmes(t)[:2]...) {
		reverse, _, weights := prepare(t, c, "adjoint", Objective, false)
		forward, _, _ := prepare(t, c, "pdm", Objective, false)
		_, want := lossAndGradient(t, reverse, weights)
		if _, got := lossAndGradient(t, forward, weights); !(floats.Distance(got, want, 2) < 1e-12*floats.Norm(want, 2)) {
			t.Errorf("%s: the gradients differ by %v", c.Name, floats.Distance(got, want, 2))
		}
	}
}

func TestRecomputedStatesGiveTheSameGradient(t *testing.T) {
	usual := maxTapeBytes
	defer func() { maxTapeBytes = usual }()
	for _, run := range [][2]string{{"paper", Energy}, {"spf", Both}, {"spf", Sufficient}} {
		var gradients [][]float64
		for _, maxTapeBytes = range []float64{usual, 0} {
			d, _, weights := prepare(t, testmodel.Cases(t)[0], run[0], run[1], run[0] == "spf")
			_, gradient := lossAndGradient(t, d, weights)
			if gradients = append(gradients, gradient); d.(*sweeps[float64]).kept != (maxTapeBytes > 0) {
				t.Fatalf("%v: the limit on tapes has no effect", run)
			}
		}
		if !floats.EqualApprox(gradients[0], gradients[1], 1e-12) {
			t.Errorf("%v: the gradients differ", run)
		}
	}
}

func TestMilsteinIsRefusedForSeveralNoises(t *testing.T) {
	settings, _ := Defaults("paper")
	settings.Solver = "milstein"
	if err := Check(testmodel.Cases(t)[0].Problem, settings); !errors.Is(err, sde.ErrNotCommuting) {
		t.Errorf("got %v", err)
	}
}
