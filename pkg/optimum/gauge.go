package optimum

import (
	"math"
)

// A Gauge estimates how far decisions are from the minimiser, by the first few
// steps of the search for it. It serves one goroutine.
type Gauge struct {
	solver *Solver
	goal   goal
	near   []float64
}

// NewGauge returns a gauge that measures element i in units[i]. Where the true
// Hessian is costly it starts from the typical one, d × d, and corrects that.
func NewGauge(s *Solver, units, typical []float64) *Gauge {
	g := &Gauge{solver: s, goal: goal{units: units}}
	if s.costly() {
		g.goal.typical = newCurvature(s.region, typical)
	}
	return g
}

// On returns the same gauge on another goroutine's solver.
func (g *Gauge) On(s *Solver) *Gauge { return &Gauge{solver: s, goal: g.goal} }

// Errors writes each lane's root mean square of (xᵢ − x*ᵢ) / unitsᵢ, or NaN where the search fails.
func (g *Gauge) Errors(errors, x, xi []float64, t float64) {
	s, lanes := g.solver, len(errors)
	g.near = append(g.near[:0], x...)
	_ = s.groups(lanes, g.near, xi, t, func(group group) error {
		_ = s.solve(group, g.goal, false) // each search holds its own error
		for i, search := range s.searches[:group.n] {
			lane, sum := group.first+i, 0.0
			for e, unit := range g.goal.units {
				miss := (x[e*lanes+lane] - g.near[e*lanes+lane]) / unit
				sum += miss * miss
			}
			if errors[lane] = math.Sqrt(sum / float64(len(g.goal.units))); search.err != nil || search.restarted {
				errors[lane] = math.NaN()
			}
		}
		return nil
	})
}
