package optimum

import "math"

// wantsRefresh reports whether to take a new matrix before the next step.
func (s *Solver) wantsRefresh() bool {
	const freshSteps = 1.5 // that a new matrix would still need
	switch p := s.path; {
	case p.metric == nil:
		return true
	case s.age == 0:
		return false
	case s.goal.Fresh || s.goal.Units != nil && p.wary == 1 && !s.costly() && s.steps > 0 || s.caution > 0 || s.damping > 0 || s.products():
		return true
	case s.steps == 0: // the last row's matrix, taken near its optimum, predicts as well as a new one
		return s.quadratic || s.curve != nil || s.goal.Keep && !s.costly()
	case s.steps == 1 && !s.refreshed: // once the steps that an old matrix has added would have paid for a new one
		return !s.costly() || p.waste >= s.price
	case math.IsNaN(s.lastRate):
		return !s.costly()
	}
	return s.stepsLeft(s.lastRate, s.last) > freshSteps+s.price
}

// products reports whether steps take a matrix-free Hessian whole, by its products. Its diagonal with
// secants is far cheaper where that is enough, so a search begins with those, and turns to products at its second refresh.
func (s *Solver) products() bool {
	return s.curve != nil && (s.refreshes > 1 || s.curved || s.goal.Fresh)
}

// meanRate is that of the steps since the matrix was taken. Single steps with secants tell little.
func (s *Solver) meanRate(rate float64) float64 {
	if !s.step.corrected {
		s.firstLength, s.firstAge = s.step.length, s.age
		return rate
	}
	if s.age < s.firstAge+secantPairs {
		return min(rate, 0.5)
	}
	return math.Pow(s.step.length/s.firstLength, 0.5/float64(s.age-s.firstAge))
}

// stepsLeft is how many steps after the given one would meet the goal, at a rate.
func (s *Solver) stepsLeft(rate float64, e extent) float64 {
	const leastRatio = 30 // for whatever else keeps the goal from being met
	const eachSlack = 1e3 // how many times the precision one element may still move
	ratio := math.Sqrt(e.length/e.span) / s.precision()
	if s.precision() == precision && !s.costly() {
		ratio = max(ratio, e.largest/(eachSlack*precision))
	}
	if s.goal.Units != nil {
		ratio = min(ratio, e.units*max(1, pickIf(s.curve == nil, s.path.shortfall()))/s.goal.Tolerance)
	}
	if !(rate < 1) {
		return math.Inf(1)
	}
	return math.Log(max(ratio, leastRatio)) / -math.Log(rate)
}

// The least damping ρ keeps flat directions still. It starts at restRho, and falls
// toward leastRho where it hides true curvature. TestKnownMinimisers needs both.
const restRho, leastRho, rowsRho = 1e-10, 1e-16, 1e-8

// A ρ under blurredRho is near the rounding of the factor. Beside general rows, it falls no further than leastRowsRho.
const blurredRho, leastRowsRho = restRho / 1e3, rowsRho / 1e3

// A curvature of hiding times ρ is not hidden by it.
const hiding = 30

// overdamped reports whether ρ makes up much of the curvature along the step, though the true one is no mere rounding.
func (s *Solver) overdamped() bool {
	const noise = 2e-15    // of the curvature, in the metric
	const shrinking = 1e-3 // squared steps that shrink by this are not held back
	if s.steps == 0 || s.age > 0 || s.damping > 0 || s.path.rho <= leastRho+pickIf(s.m > 0, leastRowsRho) || s.step.length < shrinking*s.last.length {
		return false
	}
	most := 0.0 // of a convex H, over n; beside rows, rounding gives even a linear f some
	for j, move := range s.move {
		most += math.Abs(s.path.numbers[s.diagonal[j]]) * move * move
	}
	curvature := s.curvature()/s.step.length - s.path.rho
	return most > noise*s.step.length && curvature > noise && curvature < hiding*s.path.rho
}

// curvature is Δᵀ(H + ρ·h)Δ, from the optimality conditions of the model.
func (s *Solver) curvature() (sum float64) {
	for j, move := range s.move {
		sum -= (s.at.gradient[j] + s.to.force[j]) * move
	}
	for i := s.n; i < s.n+s.m; i++ {
		step := s.to.force[i] - s.at.force[i]
		sum -= (s.to.position[i] - s.path.shift[i]*step - s.at.position[i]) * step
	}
	return sum
}

// chargeSteps counts against the matrix the steps that this row took beyond the easiest.
func (s *Solver) chargeSteps() {
	if p, steps := s.path, float64(s.trials); !s.refreshed {
		if p.fewest == 0 || steps < p.fewest {
			p.fewest = steps
		}
		p.waste += steps - min(p.fewest, s.goal.usualSteps())
	}
}
