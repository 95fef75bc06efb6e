// Package checked holds the follower that repairs the decisions of another.
package checked

import (
	"errors"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/neural"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Checker wraps a follower. It estimates the error of each decision,
//
//	error = √ meanᵢ ((xᵢ − x*ᵢ) / sᵢ)²
//
// where sᵢ is the optimum's typical move in a step. A decision whose estimate is
// not within the tolerance is replaced by the exact one, and the follower goes on from there.
type Checker struct {
	inner     follower.Follower
	problem   *problem.Problem
	solver    *optimum.Solver
	gauge     *optimum.Gauge
	tolerance float64

	errors   []float64
	repaired []bool
	last     []float64 // the decisions of the step before
}

// Model returns a model's follower, checked to the tolerance.
func Model(m *neural.Model, tolerance float64) (*Checker, error) {
	inner, err := m.Follower()
	if err != nil {
		return nil, err
	}
	return New(inner, m.Problem, m.Calibration.Move, m.Calibration.Hessian, tolerance), nil
}

// New checks any follower. move is s, and hessian, d × d, is a typical Hessian.
func New(inner follower.Follower, p *problem.Problem, move, hessian []float64, tolerance float64) *Checker {
	solver := optimum.NewSolver(p)
	return &Checker{inner: inner, problem: p, solver: solver, gauge: optimum.NewGauge(solver, move, hessian), tolerance: tolerance}
}

// Errors returns the estimated error of each lane's latest decision, which is 0 after a repair.
func (c *Checker) Errors() []float64 { return c.errors }

// Repaired reports for each lane whether the exact solver made the latest decision.
func (c *Checker) Repaired() []bool { return c.repaired }

// Lost counts the repairs during which the local minimum vanished.
func (c *Checker) Lost() int { return c.solver.Lost() }

// StateSize is that of the follower inside.
func (c *Checker) StateSize() int { return c.inner.StateSize() }

// Clone returns a *Checker for another goroutine.
func (c *Checker) Clone() follower.Follower {
	solver := c.solver.Clone()
	return &Checker{inner: c.inner.Clone(), problem: c.problem, solver: solver, gauge: c.gauge.On(solver), tolerance: c.tolerance}
}

// Start checks x₀ too, since decision.start may be far from the optimum.
func (c *Checker) Start(tick follower.Tick, state []float64) error {
	if err := c.inner.Start(tick, state); err != nil {
		return err
	}
	c.last = append(c.last[:0], state[:c.problem.D*tick.Lanes()]...)
	return c.check(tick, state)
}

// Step moves the follower, then checks it.
func (c *Checker) Step(tick follower.Tick, state []float64) error {
	c.last = append(c.last[:0], state[:c.problem.D*tick.Lanes()]...)
	if err := c.inner.Step(tick, state); err != nil && !errors.Is(err, follower.ErrNotFinite) {
		return err
	}
	return c.check(tick, state)
}

func (c *Checker) check(tick follower.Tick, state []float64) error {
	lanes := tick.Lanes()
	c.errors, c.repaired = kernel.Resize(c.errors, lanes), c.repaired[:0]
	c.gauge.Errors(c.errors, state[:c.problem.D*lanes], tick.Xi, tick.T)
	var failed []int
	for lane, estimate := range c.errors {
		c.repaired = append(c.repaired, !(estimate <= c.tolerance))
		if c.repaired[lane] {
			failed, c.errors[lane] = append(failed, lane), 0
		}
	}
	if failed == nil {
		return nil
	}
	// The last decision was sound, and the failed one may be anywhere, so repairs start from the last.
	x := process.PickLanes(nil, c.last, lanes, failed...)
	xi := process.PickLanes(nil, tick.Xi, lanes, failed...)
	var err error
	if tick.Step == 0 {
		err = c.solver.Solve(len(failed), x, xi, tick.T)
	} else {
		err = c.solver.Track(len(failed), x, process.PickLanes(nil, tick.LastXi, lanes, failed...), xi, tick.LastT, tick.T)
	}
	for i, value := range x {
		state[i/len(failed)*lanes+failed[i%len(failed)]] = value
	}
	return optimum.Locate(err, process.PickLanes(nil, tick.Paths, lanes, failed...), tick.Step)
}
