package follower

import (
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// A Starter gives x₀, at which every follower begins. It serves one goroutine.
type Starter struct{ Solver *optimum.Solver }

// NewStarter returns the problem's starter.
func NewStarter(p *problem.Problem) *Starter { return &Starter{optimum.NewSolver(p)} }

// Clone returns a starter for another goroutine.
func (s *Starter) Clone() *Starter { return &Starter{s.Solver.Clone()} }

// Start writes x₀, d × lanes: decision.start, or else the optimum at the tick.
func (s *Starter) Start(tick Tick, x []float64) error {
	return tick.Locate(s.Solver.Start(tick.Lanes(), x, tick.Xi, tick.T))
}

// Locate names the path and step in a solver's error.
func (t Tick) Locate(err error) error { return optimum.Locate(err, t.Paths, t.Step) }
