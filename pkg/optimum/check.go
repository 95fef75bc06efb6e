package optimum

import "math"

// withinTolerance estimates the error after the step at hand, from the rate at which steps in one matrix
// shrink. The first shrink faster than later ones would, so the rate counts by its root, or by the later ones of recent rows. A step
// in a fresh matrix has no rate, and may be far too short in a curved valley: it must be tiny.
func (s *Solver) withinTolerance(rate float64) bool {
	const leastRate, mostRate, tiny, shelf = 0.2, 0.9, 1.0 / 30, 1e-4
	const trustedRate, mostUnrated = 0.05, 8
	const fading, slowMargin, mostSlow = 0.97, 1.5, 0.8 // the slowest rate fades with each row, and counts with a margin
	p := s.path
	if s.steps == 0 {
		p.unrated, p.slowest = p.unrated+1, fading*p.slowest
	} else if s.steps == 1 && s.age > 1 && rate > 0 {
		p.rate, p.unrated = rate, 0
	} else if s.age > 1 && rate > p.slowest {
		p.slowest = min(rate, 1)
	}
	switch {
	case s.damping > singular, !s.refreshed && !s.costly(), s.illConditioned(), s.outgrown(s.to):
		return false
	case s.path.wary == 1 && !s.costly(): // steps also dwindle on a shelf, from which f then falls away
		s.estimate = s.step.units
		return s.age == 0 && s.step.units <= min(shelf, tiny*s.goal.Tolerance)
	case s.steps == 0 && s.age > 0 && s.curve == nil: // a good guess leaves one step, so the rate is that of recent rows
		s.estimate = 2 * s.step.units * max(math.Sqrt(p.rate), leastRate)
		return p.rate > 0 && p.rate <= trustedRate && p.unrated < mostUnrated && s.step.units <= s.goal.Tolerance
	case s.age == 0 && !s.products() && (!s.quadratic || s.steps == 0):
		s.estimate = s.step.units * leastRate
		return s.step.units <= tiny*s.goal.Tolerance
	}
	if s.step.corrected { // secants take the slow modes too, but at uneven rates
		rate = clip(max(rate, s.worstRate), 0.5, mostRate)
	} else {
		rate = max(math.Sqrt(rate), leastRate, min(slowMargin*p.slowest, mostSlow))
	}
	s.estimate = s.step.units * rate / (1 - rate)
	if s.curve != nil && !s.products() {
		s.estimate = max(s.estimate, s.path.lag*s.step.plain)
	}
	return rate <= mostRate && s.estimate <= s.goal.Tolerance
}

// illConditioned reports whether the path has met curvature so slight that rounding blurs it.
func (s *Solver) illConditioned() bool { return s.path.rho < restRho/1e3 && s.path.definite == 0 }

const (
	// feasible is the share of its terms by which a curved row of a checked decision may be off, with a margin,
	// and tight the same for a linear row, or for any row of the minimiser.
	feasible, tight = 0.9e-4, 1e-12
)

// finishChecked takes the step at hand, if the point that it leads to is feasible.
func (s *Solver) finishChecked() bool {
	s.tighten()
	s.pointAlong(s.trial, 1)
	if s.m > 0 && !s.holds(s.trial, tight, feasible) {
		return false
	}
	if s.hasDomain {
		if s.evaluated = s.evaluateAt(s.trial); !s.evaluated {
			return false
		}
	}
	if kept, unclear := s.keepOrigin(); kept || unclear {
		return kept
	}
	s.at, s.trial = s.trial, s.at
	s.steps++
	return true
}

// keepOrigin goes back to the first x, if the goal asks for that and the steps have shown it to be within
// the tolerance. It is unclear whether it is, while the error that is left could tip the balance.
func (s *Solver) keepOrigin() (kept, unclear bool) {
	if !s.goal.Keep || s.outside {
		return false, false
	}
	moved := s.inUnits(s.minus(s.to.position[:s.n], s.origin))
	if moved+s.estimate > s.goal.Tolerance {
		return false, moved <= s.goal.Tolerance && s.estimate > moved/10
	}
	copy(s.at.position, s.origin[:s.d])
	s.estimate, s.steps = moved+s.estimate/8, 0
	return true, false
}
