package optimum

import "math"

// withinTolerance estimates the error after the step at hand, and reports whether that meets the goal.
func (s *Solver) withinTolerance(rate float64) bool {
	const trusted, mostUnrated = 0.05, 8 // the mismatch, and the rows, up to which one step may stand on earlier rows' rates
	p, step := s.path, s.step.units
	s.noteRate(rate)
	switch {
	case s.damping > singular, !s.refreshed && !s.costly(), s.illConditioned(), s.outgrown(s.to):
		return false
	case s.age == 0 && !s.products() && (!s.quadratic || s.steps == 0), p.wary == 1 && !s.costly():
		s.estimate = leastRate * step
		return s.age == 0 && step <= p.mostFreshStep(s.goal, s.costly())
	case s.curve != nil:
		s.estimate = s.leftByProducts(rate)
	case s.steps == 0:
		s.estimate = 2 * step * p.shortfall()
		return p.mismatch > 0 && max(p.mismatch, p.lately) <= trusted && p.unrated < mostUnrated && max(s.estimate, step) <= s.goal.Tolerance
	case rate > 0:
		s.estimate = step * p.shortfall()
	default:
		return false
	}
	return s.estimate <= s.goal.Tolerance
}

// noteRate keeps the largest ratio of a step in the path's matrix to the step before. That is how far the matrix is from the true one along it.
func (s *Solver) noteRate(rate float64) {
	const fading = 0.95 // in a row
	p := s.path
	if s.steps == 0 {
		p.unrated, p.lately = p.unrated+1, fading*p.lately
	} else if s.age > 0 && rate > 0 && s.curve == nil {
		if s.step.corrected {
			rate = s.step.plain / s.last.units
		}
		p.mismatch, p.lately, p.unrated = max(p.mismatch, rate), max(p.lately, min(rate, 1)), 0
	}
}

// shortfall is the error that a step in the path's matrix may leave, over that step. Steps show least of the directions in which
// the matrix is too stiff, so the logarithm of its excess there is taken to be a multiple of the mismatch that they do show.
// Where f is not convex, the mismatch of earlier matrices counts too. TestTheCheckIsRightWhereTheCurvatureChanges needs this.
func (p *Path) shortfall() float64 {
	const unseen, most = 12, 300
	return clip(math.Expm1(unseen*max(p.mismatch, p.wary*p.lately)), leastRate/(1-leastRate), most)
}

// leftByProducts is the error after a step of a matrix-free Hessian, or NaN if the steps do not shrink. The first steps shrink fastest, so their rate counts by its root.
func (s *Solver) leftByProducts(rate float64) float64 {
	const mostRate, margin = 0.9, 2 // the lag is that of the first row
	if s.step.corrected {           // secants take the slow modes too, but at uneven rates
		rate = clip(max(rate, s.worstRate), 0.5, mostRate)
	} else if rate = max(math.Sqrt(rate), leastRate); !(rate <= mostRate) {
		return math.NaN()
	}
	return max(s.step.units*rate/(1-rate), margin*s.path.lag*s.step.plain)
}

// leastRate is the least at which a check counts on steps to shrink.
const leastRate = 0.2

// mostFreshStep is the longest step in a new matrix that ends a row, in the goal's units. It has
// no rate, and may be far too short in a curved valley. Where f is not convex, steps also dwindle on a shelf, from which it then falls away.
func (p *Path) mostFreshStep(goal Goal, costly bool) float64 {
	const share, shelf = 1.0 / 30, 1e-4
	if p.wary == 1 && !costly {
		return min(shelf, share*goal.Tolerance)
	}
	return share * goal.Tolerance
}

// illConditioned reports whether the path has met curvature so slight that rounding blurs it.
func (s *Solver) illConditioned() bool { return s.path.rho < blurredRho && s.path.definite == 0 }

const (
	// feasible is the share of its terms by which a curved row of a checked decision may be off, with a margin,
	// and tight the same for a linear row, or for any row of the minimiser.
	feasible, tight = 0.9e-4, 1e-12
	// Where steps can do no better, a linear row passes as nearlyTight, and a curved one as roughlyTight.
	nearlyTight, roughlyTight = 1e3 * tight, 1e4 * tight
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

// keepOrigin goes back to the first x, if the goal keeps that.
func (s *Solver) keepOrigin() (kept, unclear bool) {
	if !s.goal.Keep || s.outside {
		return false, false
	}
	moved := s.inUnits(s.minus(s.to.position[:s.n], s.origin))
	if kept, unclear = s.goal.keeps(moved, s.estimate); kept {
		copy(s.at.position, s.origin[:s.d])
		s.estimate, s.steps = keptError(moved, s.estimate), 0
	}
	return kept, unclear
}
