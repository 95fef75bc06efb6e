package eval

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// An entrant is one source of decisions.
type entrant struct {
	name     string
	follower follower.Follower // nil if the decisions come with the rows
	err      error             // why it cannot run
}

// A judge runs the entrants over a block and marks their decisions. It serves one goroutine.
type judge struct {
	p         *problem.Problem
	entrants  []entrant
	exact     follower.Loop
	objective *graph.Machine[float64]
	marker    *graph.Machine[float64]

	loop                         follower.Loop
	times, least, outside, terms []float64
}

// A trial is a block, whose X is the optimum, with each entrant's marks on it.
type trial struct {
	process.Block
	given []float64 // the input's decisions, laid out like X
	lost  int
	marks []marks // for each entrant
}

// marks are one entrant's results on a block.
type marks struct {
	x                       []float64 // [step][element][lane]
	distance, suboptimality []float64 // [step][lane]
	sums                    []float64 // of the terms over steps 1..N, [term][lane]
	repairs                 []int     // by step, if the follower checks
	infeasible              bool
	elapsed                 time.Duration
	err                     error
}

// The terms of which only a mean is kept. The outputs follow the first two.
const (
	objectiveTerm = iota
	nextLossTerm
	outputTerms
)

// numbers returns the problem's outputs that are one number, and need no multiplier.
func numbers(p *problem.Problem) []problem.Output {
	return slices.DeleteFunc(slices.Clone(p.Outputs), func(o problem.Output) bool { return o.Size != 1 || o.Value.DependsOn(p.Leaves.Y) })
}

func newJudge(p *problem.Problem, exact follower.Follower, entrants []entrant, skipNextLoss bool) *judge {
	x, best, least, xi, t := p.Leaves.X, graph.Input(p.D), graph.Input(1), p.Leaves.Xi, p.Leaves.T
	f, last := p.Objective, graph.Input(p.D)
	terms := []graph.Value{f, graph.Substitute(f, []graph.Value{x}, []graph.Value{last})}
	if skipNextLoss {
		terms[nextLossTerm] = graph.Const(math.NaN())
	}
	for _, output := range numbers(p) {
		terms = append(terms, output.Value)
	}
	outside := x.Sub(optimum.Project(p, x)).Abs().Sub(x.Abs().Shift(1).Scale(1e-6)).Largest()
	marks := []graph.Value{x.Sub(best).Square().Sum(), f.Sub(least), outside, graph.Concat(terms...)}
	return &judge{
		p: p, entrants: entrants, exact: follower.Loop{Problem: p, Follower: exact},
		objective: graph.Compile[float64]([]graph.Value{x, xi, t}, []graph.Value{f}).NewMachine(),
		marker:    graph.Compile[float64]([]graph.Value{x, xi, t, best, least, last}, marks).NewMachine(),
	}
}

func (j *judge) clone() *judge {
	c := &judge{p: j.p, objective: j.objective.Program().NewMachine(), marker: j.marker.Program().NewMachine()}
	c.exact = follower.Loop{Problem: j.p, Follower: j.exact.Follower.Clone()}
	for _, e := range j.entrants {
		if e.follower != nil {
			e.follower = e.follower.Clone()
		}
		c.entrants = append(c.entrants, e)
	}
	return c
}

// mark fills in a trial. It fails only if the optimum cannot be found.
func (j *judge) mark(t *trial) error {
	size := t.Rows() * t.Lanes
	j.times = j.p.Grid().Times(t.First, t.Steps)
	t.X, j.least = kernel.Resize(t.X, j.p.D*size), kernel.Resize(j.least, size)
	lost, began := follower.Lost(j.exact.Follower), time.Now()
	if err := j.exact.Run(&t.Block, t.X); err != nil {
		return err
	}
	solving := time.Since(began)
	t.lost = follower.Lost(j.exact.Follower) - lost
	for step := range j.times {
		j.objective.Run(t.Lanes, [][]float64{t.XAt(step), t.XiAt(step), j.times[step:]}, [][]float64{t.Row(j.least, step)})
	}
	if t.marks == nil {
		t.marks = make([]marks, len(j.entrants))
	}
	for i, e := range j.entrants {
		m := &t.marks[i]
		m.x, m.elapsed = kernel.Resize(m.x, j.p.D*size), solving
		if m.err = j.decide(e, t, m); m.err != nil {
			for i := range m.x {
				m.x[i] = math.NaN()
			}
		}
		j.measure(t, m)
	}
	return nil
}

// decide writes an entrant's decisions.
func (j *judge) decide(e entrant, t *trial, m *marks) error {
	first := t.Row(m.x, 0)
	switch {
	case e.err != nil:
		return e.err
	case e.follower == nil:
		copy(m.x, t.given)
		return nil
	case e.name == baseline.Previous:
		copy(m.x[len(first):], t.X)
	case e.name == baseline.Optimum:
		copy(m.x, t.X)
	default:
		return j.follow(e.follower, t, m)
	}
	start := t.Slice(0, 1)
	j.loop.Problem, j.loop.Follower, j.loop.After = j.p, e.follower, nil
	return j.loop.Run(&start, first)
}

// follow runs a follower, counts its repairs, and times it from its first step on.
func (j *judge) follow(f follower.Follower, t *trial, m *marks) error {
	began := time.Now()
	checker, checks := f.(interface{ Repaired() []bool })
	m.repairs = m.repairs[:0]
	j.loop.Problem, j.loop.Follower = j.p, f
	j.loop.After = func(_ follower.Tick, row int) error {
		if row == 0 {
			began = time.Now()
		}
		if checks {
			m.repairs = append(m.repairs, 0)
			for _, repaired := range checker.Repaired() {
				if repaired {
					m.repairs[row]++
				}
			}
		}
		return nil
	}
	err := j.loop.Run(&t.Block, m.x)
	m.elapsed = time.Since(began)
	return err
}

func (j *judge) measure(t *trial, m *marks) {
	m.distance, m.suboptimality = kernel.Resize(m.distance, len(j.least)), kernel.Resize(m.suboptimality, len(j.least))
	j.outside, m.infeasible = kernel.Resize(j.outside, t.Lanes), false
	size := (outputTerms + len(numbers(j.p))) * t.Lanes
	j.terms, m.sums = kernel.Resize(j.terms, size), kernel.Resize(m.sums, size)
	clear(m.sums)
	for step := range j.times {
		j.marker.Run(t.Lanes,
			[][]float64{t.Row(m.x, step), t.XiAt(step), j.times[step:], t.XAt(step), t.Row(j.least, step), t.Row(m.x, max(step-1, 0))},
			[][]float64{t.Row(m.distance, step), t.Row(m.suboptimality, step), j.outside, j.terms})
		if step > 0 {
			floats.Add(m.sums, j.terms)
		}
		for _, outside := range j.outside {
			m.infeasible = m.infeasible || outside > 0
		}
	}
}
