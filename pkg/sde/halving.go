package sde

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
)

// Errors are those that a step's length causes in one element of x. They are errors of the
// paths' distribution, as single paths of a chaotic equation part on any grid.
type Errors struct {
	Mean     float64 // as a share of the standard deviation over paths and time
	Variance float64 // across the paths, as a share of it
	Noise    float64 // of a step's noise, which holds B at its start, as a share of that noise
}

const (
	trialPaths     = 32
	standardErrors = 3     // of a difference that are put down to chance
	exploded       = 1e100 // the square of a square would overflow
	rounding       = 1e-12 // of the size of x
)

// Halve estimates each element's errors over some steps of length h. It runs a few paths with that
// step and with half of it, on the same noise. The errors are infinite if a path explodes.
// A path that leaves the equation's domain ends the trial early.
func Halve(solver Solver, eq Equation, start []float64, k int, h float64, steps int) []Errors {
	m := len(start)
	machine, random := halving(solver, eq, m, k, h).NewMachine(), rand.New(rand.NewPCG(1, 2))
	in := [][]float64{nil, nil, {0}, make([]float64, 2*k*trialPaths)}
	for _, v := range start {
		in[0] = append(in[0], slices.Repeat([]float64{v}, trialPaths)...)
	}
	in[1] = slices.Clone(in[0])
	out := [][]float64{slices.Clone(in[0]), slices.Clone(in[0]), slices.Clone(in[0]), slices.Clone(in[0])}
	tallies, largest, deviation := make([]tally, m), 0.0, math.Sqrt(h/2)
	for j := range steps {
		in[2][0] = float64(j) * h
		for i := range in[3] {
			in[3][i] = deviation * random.NormFloat64()
		}
		machine.Run(trialPaths, in, out)
		if slices.ContainsFunc(out, func(v []float64) bool { return !kernel.Finite(v) && floats.HasNaN(v) }) {
			break
		}
		if largest = max(largest, size(out[1])); max(largest, size(out[0])) > exploded {
			return slices.Repeat([]Errors{{Mean: math.Inf(1)}}, m)
		}
		for i := range tallies {
			paths := func(v []float64) []float64 { return v[i*trialPaths:][:trialPaths] }
			tallies[i].add(start[i], paths(out[0]), paths(out[1]), paths(out[2]), paths(out[3]))
		}
		in[0], in[1], out[0], out[1] = out[0], out[1], in[0], in[1]
	}
	errors := make([]Errors, m)
	for i := range errors {
		errors[i] = tallies[i].errors(solver.Order(), rounding*largest)
	}
	return errors
}

func size(v []float64) float64 { return max(floats.Max(v), -floats.Min(v)) }

// halving takes one step from a coarse state, and two half steps from a fine one.
// It also gives the moves of the fine state by the noise alone, in one step and in two.
func halving(solver Solver, eq Equation, m, k int, h float64) *graph.Program[float64] {
	coarse, fine, t, dw := graph.Input(m), graph.Input(m), graph.Shared(1), graph.Input(2*k)
	first, second := dw.Slice(0, k), dw.Slice(k, 2*k)
	once := func(eq Equation, x graph.Value) graph.Value { return solver.Step(eq, x, t, first.Add(second), h) }
	twice := func(eq Equation, x graph.Value) graph.Value {
		return solver.Step(eq, solver.Step(eq, x, t, first, h/2), t.Shift(h/2), second, h/2)
	}
	noise := Equation{func(_, _ graph.Value) graph.Value { return graph.Const(0) }, eq.Diffusion}
	return graph.Compile[float64]([]graph.Value{coarse, fine, t, dw},
		[]graph.Value{once(eq, coarse), twice(eq, fine), once(noise, fine).Sub(fine), twice(noise, fine).Sub(fine)})
}

// A tally holds one element's sums over the steps.
type tally struct {
	steps                  float64
	moved, movedSquared    float64             // of the fine mean, from the start
	biasSquared            float64             // of the coarse mean, beyond chance
	spread, extraSpread    [trialPaths]float64 // squared distances from the mean: fine, and coarse less fine
	noise, noiseDifference float64             // squares
}

func (s *tally) add(start float64, coarse, fine, noiseOnce, noiseTwice []float64) {
	coarseMean, fineMean, scatter := floats.Sum(coarse)/trialPaths, floats.Sum(fine)/trialPaths, 0.0
	for p := range trialPaths {
		c, f := coarse[p]-coarseMean, fine[p]-fineMean
		scatter += square(c - f)
		s.spread[p] += f * f
		s.extraSpread[p] += c*c - f*f
		s.noise += square(noiseTwice[p])
		s.noiseDifference += square(noiseOnce[p] - noiseTwice[p])
	}
	s.steps++
	s.moved += fineMean - start
	s.movedSquared += square(fineMean - start)
	s.biasSquared += square(beyondChance(coarseMean-fineMean, scatter))
}

// beyondChance is what is left of a mean over the paths, given their sum of squares around it.
func beyondChance(mean, scatter float64) float64 {
	return max(math.Abs(mean)-standardErrors*math.Sqrt(scatter/(trialPaths*(trialPaths-1))), 0)
}

// errors extrapolates to a step of 0. Halving the step removes half of a moment's error, and
// 1 − 4^−order of a path's squared error. A quantity no larger than floor is rounding, and has none.
func (s *tally) errors(order, floor float64) (e Errors) {
	spread, floor := stat.Mean(s.spread[:], nil), s.steps*floor*floor
	if all := spread + s.movedSquared - square(s.moved)/(s.steps+1); all > floor {
		e.Mean = 2 * math.Sqrt(s.biasSquared/all)
	}
	if spread > floor {
		extra, scatter := stat.Mean(s.extraSpread[:], nil), 0.0
		for p := range trialPaths {
			scatter += square(s.extraSpread[p]/spread - extra/spread*s.spread[p]/spread)
		}
		e.Variance = 2 * beyondChance(extra/spread, scatter)
	}
	if s.noise > trialPaths*floor {
		e.Noise = math.Sqrt(s.noiseDifference / s.noise / (1 - math.Pow(4, -order)))
	}
	return e
}

func square(v float64) float64 { return v * v }
