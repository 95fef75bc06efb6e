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
	exact     follower.Follower
	steered   bool // decisions move the states, so each entrant has an optimum of its own
	prices    int  // the multipliers that outputs need
	objective *graph.Machine[float64]
	marker    *graph.Machine[float64]

	loop                     follower.Loop
	states                   follower.States
	least, y                 []float64 // the optimum's f and multipliers along the trial
	own                      solution
	violation, breach, terms []float64
}

// A solution is the optimum of one row, with its f and multipliers.
type solution struct{ x, least, y []float64 }

// A trial is a block, whose X is the optimum in its own loop, with each entrant's marks on it.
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
	violation               float64   // the largest over steps 1..N
	infeasible              bool
	elapsed                 time.Duration
	err                     error
}

func newJudge(p *problem.Problem, exact follower.Follower, entrants []entrant, skipNextLoss bool) *judge {
	return &judge{
		p: p, entrants: entrants, exact: exact, steered: !p.Online && p.NextState.DependsOn(p.Leaves.X), prices: pricesNeeded(p),
		objective: compileObjective(p).NewMachine(), marker: compileMarker(p, skipNextLoss).NewMachine(),
	}
}

func (j *judge) clone() *judge {
	c := &judge{
		p: j.p, exact: j.exact.Clone(), steered: j.steered, prices: j.prices,
		objective: j.objective.Program().NewMachine(), marker: j.marker.Program().NewMachine(),
	}
	for _, e := range j.entrants {
		if e.follower != nil {
			e.follower = e.follower.Clone()
		}
		c.entrants = append(c.entrants, e)
	}
	return c
}

// mark fills in a trial. It fails only if the optimum cannot be found in its own loop.
func (j *judge) mark(t *trial) error {
	size := t.Rows() * t.Lanes
	t.X, j.least, j.y = kernel.Resize(t.X, j.p.D*size), kernel.Resize(j.least, size), kernel.Resize(j.y, j.prices*size)
	solving, err := j.solveAll(t)
	if err != nil {
		return err
	}
	if t.marks == nil {
		t.marks = make([]marks, len(j.entrants))
	}
	for i, e := range j.entrants {
		m := &t.marks[i]
		m.x, m.elapsed = kernel.Resize(m.x, j.p.D*size), solving
		m.distance, m.suboptimality = kernel.Resize(m.distance, size), kernel.Resize(m.suboptimality, size)
		m.sums = kernel.Resize(m.sums, (outputTerms+len(numbers(j.p)))*t.Lanes)
		if m.err = j.decide(e, t, m); m.err != nil {
			undefine(m.x)
		} else {
			m.err = j.measure(t, m, j.steered && !slices.Equal(m.x, t.X))
		}
		if m.err != nil {
			m.violation = math.NaN()
			undefine(m.distance, m.suboptimality, m.sums)
		}
	}
	return nil
}

// solveAll finds the optimum in its own loop, and times that. An online problem has none.
func (j *judge) solveAll(t *trial) (solving time.Duration, err error) {
	if j.p.Online {
		undefine(t.X, j.least, j.y)
		return 0, nil
	}
	lost, began := follower.Lost(j.exact), time.Now()
	err = j.run(j.exact, &t.Block, t.X, func(tick follower.Tick, row int) error {
		solving += time.Since(began)
		j.value(tick, j.shared(t, row))
		began = time.Now()
		return nil
	})
	t.lost = follower.Lost(j.exact) - lost
	return solving, err
}

func undefine(columns ...[]float64) {
	for _, column := range columns {
		for i := range column {
			column[i] = math.NaN()
		}
	}
}

func (j *judge) run(f follower.Follower, b *process.Block, x []float64, after func(follower.Tick, int) error) error {
	j.loop.Problem, j.loop.Follower, j.loop.After = j.p, f, after
	return j.loop.Run(b, x)
}

// shared is a row of the optimum in its own loop.
func (j *judge) shared(t *trial, row int) solution {
	return solution{t.XAt(row), t.Row(j.least, row), t.Row(j.y, row)}
}

// value completes the solution that the exact follower has just found.
func (j *judge) value(tick follower.Tick, s solution) {
	j.objective.Run(tick.Lanes(), [][]float64{s.x, tick.Xi, {tick.T}, tick.Seen, tick.State}, [][]float64{s.least})
	copy(s.y, j.exact.(follower.Pricer).Multipliers())
}

// solve finds the optimum at an entrant's own states.
func (j *judge) solve(tick follower.Tick, row int) (solution, error) {
	s, lanes, move := &j.own, tick.Lanes(), j.exact.Step
	if row == 0 {
		s.x, s.least, s.y = kernel.Resize(s.x, j.exact.StateSize()*lanes), kernel.Resize(s.least, lanes), kernel.Resize(s.y, j.prices*lanes)
		move = j.exact.Start
	}
	err := move(tick, s.x)
	if err == nil {
		j.value(tick, *s)
	}
	return *s, err
}

// decide writes an entrant's decisions. Where it can, it takes them from the optimum's.
func (j *judge) decide(e entrant, t *trial, m *marks) error {
	switch {
	case e.err != nil:
		return e.err
	case e.follower == nil:
		copy(m.x, t.given)
	case e.name == baseline.Previous && !j.steered:
		copy(m.x[copy(m.x, t.XAt(0)):], t.X)
	case e.name == baseline.Optimum:
		copy(m.x, t.X)
	default:
		return j.follow(e.follower, t, m)
	}
	return nil
}

// follow runs a follower, counts its repairs, and times it from its first step on.
func (j *judge) follow(f follower.Follower, t *trial, m *marks) error {
	began := time.Now()
	checker, checks := f.(follower.Checker)
	m.repairs = m.repairs[:0]
	err := j.run(f, &t.Block, m.x, func(_ follower.Tick, row int) error {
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
	})
	m.elapsed = time.Since(began)
	return err
}

// measure marks decisions at the states to which they lead, and solves each row again if those are their own.
func (j *judge) measure(t *trial, m *marks, ownStates bool) error {
	j.violation, j.breach, j.terms = kernel.Resize(j.violation, t.Lanes), kernel.Resize(j.breach, t.Lanes), kernel.Resize(j.terms, len(m.sums))
	m.violation, m.infeasible = 0, false
	clear(m.sums)
	for row := range t.Rows() {
		best, last := j.shared(t, row), t.Row(m.x, max(row-1, 0))
		tick, err := j.states.Tick(j.p, &t.Block, row, last)
		if err == nil && ownStates {
			best, err = j.solve(tick, row)
		}
		if err != nil {
			return err
		}
		j.marker.Run(t.Lanes,
			[][]float64{t.Row(m.x, row), tick.Xi, {tick.T}, tick.Seen, tick.State, best.x, best.least, best.y, last},
			[][]float64{t.Row(m.distance, row), t.Row(m.suboptimality, row), j.violation, j.breach, j.terms})
		if j.states.Keep(tick); row == 0 {
			continue
		}
		floats.Add(m.sums, j.terms)
		for lane, violation := range j.violation {
			m.violation, m.infeasible = max(m.violation, violation), m.infeasible || j.breach[lane] > 0
		}
	}
	return nil
}
