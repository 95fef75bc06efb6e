//go:build unix

package main

import (
	"math"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

const (
	pathSeed = 2 // training uses 1, and another domain
	passes   = 3 // a row's time is the least of so many, ours and a peer's alike
)

// simulate returns blocks of the paths that spf-gen writes.
func simulate(p *problem.Problem, count, lanes int) []*process.Block {
	blocks, generator := make([]*process.Block, count), p.Generator()
	for i := range blocks {
		blocks[i] = new(process.Block)
		check(generator.Fill(blocks[i], process.Scenario, pathSeed, int64(i*lanes), lanes))
	}
	return blocks
}

// rowTimes are the microseconds of a decision, for each row after step 0.
type rowTimes []float64

func (t rowTimes) mean() float64 { return stat.Mean(t, nil) }

func (t rowTimes) quantile(q float64) float64 {
	return stat.Quantile(q, stat.Empirical, slices.Sorted(slices.Values(t)), nil)
}

// clock times a follower on one thread, in the loop that spf-sim runs, which also moves the states.
func clock(p *problem.Problem, f follower.Follower, blocks []*process.Block, passes int) rowTimes {
	least := slices.Repeat(rowTimes{math.Inf(1)}, len(blocks)*blocks[0].Steps)
	x, at, began := make([]float64, blocks[0].Rows()*blocks[0].Lanes*p.D), 0, time.Now()
	loop := follower.Loop{Problem: p, Follower: f, After: func(tick follower.Tick, row int) error {
		now := time.Now()
		if row > 0 {
			least[at], at = min(least[at], now.Sub(began).Seconds()*1e6/float64(tick.Lanes())), at+1
		}
		began = now
		return nil
	}}
	runtime.GC()
	for range passes {
		at = 0
		for _, b := range blocks {
			check(loop.Run(b, x))
		}
	}
	return least
}

// A trace is a follower's run along single paths: a value for each row after step 0.
type trace struct {
	x, best      [][]float64 // the decision, and the minimiser that is reached from it at the same states
	f, violation []float64
	moves        []float64 // the sum of the squares of the minimiser's steps, by element
}

func compileValues(p *problem.Problem) *graph.Machine[float64] {
	l := p.Leaves
	return graph.Compile[float64]([]graph.Value{l.X, l.Xi, l.T, l.Seen, l.State}, []graph.Value{p.Objective, p.Violation}).NewMachine()
}

func (t *trace) add(values *graph.Machine[float64], tick follower.Tick, x []float64) {
	var f, violation [1]float64
	values.Run(1, [][]float64{x, tick.Xi, {tick.T}, tick.Seen, tick.State}, [][]float64{f[:], violation[:]})
	t.x, t.f, t.violation = append(t.x, x), append(t.f, f[0]), append(t.violation, violation[0])
}

// replay traces given decisions, at the states to which they lead. It solves nothing.
func replay(p *problem.Problem, x [][]float64, paths []*process.Block) *trace {
	t, values, states := new(trace), compileValues(p), new(follower.States)
	for i, path := range paths {
		check(states.Replay(p, path, x[i], func(tick follower.Tick, row int) error {
			if row > 0 {
				t.add(values, tick, path.Row(x[i], row))
			}
			return nil
		}))
	}
	return t
}

// follow runs a follower, and solves each of its rows exactly.
func follow(p *problem.Problem, f follower.Follower, paths []*process.Block) *trace {
	t, exact, values := &trace{moves: make([]float64, p.D)}, follower.Exact(p), compileValues(p)
	var last []float64
	loop := follower.Loop{Problem: p, Follower: f}
	loop.After = func(tick follower.Tick, row int) error {
		x, best := slices.Clone(loop.State[:p.D]), slices.Clone(loop.State[:p.D])
		if row == 0 {
			last = best
			return exact.Start(tick, best)
		}
		err := exact.Step(tick, best)
		for i := range best {
			t.moves[i] += (best[i] - last[i]) * (best[i] - last[i])
		}
		t.add(values, tick, x)
		t.best, last = append(t.best, best), best
		return err
	}
	for _, path := range paths {
		check(loop.Run(path, make([]float64, path.Rows()*p.D)))
	}
	return t
}

// relativeDistance is Σ‖x − best‖² over Σ‖x* − its mean‖², where x* is the optimum in its own loop.
func relativeDistance(x, best, optimum [][]float64) float64 {
	mean, distance, spread := make([]float64, len(best[0])), 0.0, 0.0
	for _, row := range optimum {
		floats.AddScaled(mean, 1/float64(len(best)), row)
	}
	for j, row := range optimum {
		distance, spread = distance+math.Pow(floats.Distance(x[j], best[j], 2), 2), spread+math.Pow(floats.Distance(row, mean, 2), 2)
	}
	return distance / spread
}

// errors are the true values of what a check estimates. An element without a unit takes its move on these rows.
func (t *trace) errors(units []float64) (errors []float64) {
	for j, x := range t.x {
		sum := 0.0
		for i, unit := range units {
			if unit == 0 {
				unit = math.Sqrt(t.moves[i] / float64(len(t.x)))
			}
			if miss := x[i] - t.best[j][i]; miss != 0 {
				sum += miss * miss / (unit * unit)
			}
		}
		errors = append(errors, math.Sqrt(sum/float64(len(x))))
	}
	return errors
}
