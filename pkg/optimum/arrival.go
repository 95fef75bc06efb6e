package optimum

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/kernel"
)

const (
	// precision is the relative size of a step that is taken unchecked, and ends a search. With
	// general rows, or a matrix-free Hessian, the digits past coarsePrecision are not worth their steps.
	precision, coarsePrecision = 1e-13, 1e-10
	// stalled is the relative size below which steps that have stopped shrinking are put down to rounding.
	stalled = 1e-10
	// settled is the same for the optimality conditions, where nearly dependent rows keep a multiplier creeping.
	settled = 1e-8
	// runOff is the size of x at which it is taken to have no end, and noFall the fall at which a fading f has none left.
	runOff, noFall = 1e100, 1e-200
	// A matrix that costs at most cheapWork is taken on every row, since a fresh one checks best.
	cheapWork = 10 * callWork
)

func (s *Solver) costly() bool { return s.refreshWork > cheapWork }

func (s *Solver) precision() float64 {
	if s.n > smallSize || s.curved {
		return coarsePrecision
	}
	return precision
}

// decide ends the search at the step at hand, or takes it, or changes the metric for another.
func (s *Solver) decide() (done bool, err error) {
	const slowRate = 0.5    // a constant matrix is exact, so slower steps show that its scales are off
	const stuckShare = 1e-7 // of each element: a step this short may fail to go downhill by rounding alone
	const lastDigit = 1e-16 // of f: on a plateau, as of a Huber loss, a slope that promises less is rounding, and leads off the edge
	e, rate := s.step, s.rate()
	if x := s.at.position[:s.d]; kernel.Inner(x, x) > runOff*runOff || s.fading && e.fall < noFall {
		return false, ErrNoMinimum
	}
	if s.outgrown(s.at) {
		s.refresh()
		s.last.whole = false
		return false, nil
	}
	if s.loosen() {
		s.last.whole = false
		return false, nil
	}
	if s.overdamped() {
		s.path.rho = max(s.path.rho/100, leastRho)
		s.damp(s.caution)
		s.last.whole = false
		return false, nil
	}
	if s.converged(rate) && !s.climbing() {
		return s.arrive()
	}
	if s.goal.Units != nil && s.withinTolerance(rate) && !s.climbing() && s.finishChecked() {
		return true, nil
	}
	if !s.rounding && !e.corrected && (rate > 1 && s.age > 1 && s.curve == nil || s.constant && rate > slowRate && !s.illConditioned()) { // the matrix, or its scales, are of a point far from here
		s.refresh()
		s.last.whole = false
		return false, nil
	}
	if s.lastRate = s.meanRate(rate); s.steps+1 == s.goal.Steps {
		s.tighten()
	}
	if err = s.advance(); err == errStuck {
		if s.rounding || s.largestShare() < stuckShare && s.caution == 0 {
			return s.arrive()
		}
		if s.m == 0 && e.fall <= lastDigit*math.Abs(s.at.f[0]) && s.caution == 0 && !s.illConditioned() {
			s.estimate = 0
			return true, nil
		}
		return false, s.stuck()
	}
	return err == nil && s.steps == s.goal.Steps && s.steps > 0 && !s.quadratic, err
}

// converged reports whether the step at hand is the last: it or the next is
// negligible, or steps have stopped shrinking at a size that rounding explains.
func (s *Solver) converged(rate float64) bool {
	const (
		fastRate           = 0.01      // under which the next step is foretold, at rate/fastRate of this one
		rowsNext, eachNext = 1e-3, 0.1 // the least such share: δ slows general rows, and one element may lag the whole
		eachSlack          = 100       // how many times the precision one element may still move
		roughLength        = 1e-3      // of the squared move: near enough to stay in the valley
	)
	e, next, fine := s.step, 1.0, s.precision()
	if rate < fastRate && s.damping == 0 {
		next = max(1/fastRate*rate, pickIf(s.m > 0, rowsNext))
	}
	if s.goal.rough && s.damping <= singular && e.length <= roughLength*e.moved {
		return true
	}
	if next*next*e.length <= fine*fine*e.span && (max(next, pickIf(!s.quadratic, eachNext))*e.largest <= eachSlack*fine || fine == coarsePrecision || s.m > 0 && !s.hasDomain) {
		return true
	}
	if s.m > 0 {
		if s.rounding = e.length <= stalled*stalled*e.span; s.steps > 0 && e.length >= s.last.length/4 && s.residual() <= settled*settled*e.span {
			s.stalls++
		}
		return s.stalls > 1
	}
	return s.drowned()
}

// drowned reports whether, with no general rows, the step at hand is down to what rounding explains.
func (s *Solver) drowned() bool {
	const (
		ofValue           = 0.01        // the weight of f's own size beside the energy
		tinyStep, ofFirst = 1e-14, 1e-6 // a step is rounding under the one, if its fall is under the other share of the first
		oldMatrix         = 1e-7        // an old matrix may understate the fall, so it must show far less
		ofSize            = 1e-4        // of z: a longer step is along a flat direction, and no rounding
		stalling          = 0.8         // the ratio of squared steps at which they have stopped shrinking
		oldSlack          = 1e3         // how many times the precision an element may move in an old matrix's stall
		slight            = 1e-9        // of each element: one stall at this size is proof enough
	)
	e := s.step
	if s.rounding = false; min(e.fall, e.length) > e.noise && s.n > smallSize {
		return false
	}
	// The last term is for z and f both near 0, where neither shows the size of the rounding.
	reach := floats.Norm(s.move, math.Inf(1))
	floor := stalled*stalled*(e.span+ofValue*math.Abs(s.at.f[0])) + min(tinyStep*tinyStep*e.length/(reach*reach), ofFirst*positive(s.firstFall))
	if s.age > 1 {
		floor *= oldMatrix
	}
	fall := e.fall
	if len(s.limited) > 0 { // the fall then has the rounding of the costs in it
		fall = e.length
	}
	if s.rounding = fall <= floor; !s.rounding || reach > ofSize*floats.Norm(s.at.position[:s.n], math.Inf(1)) && reach > tinyStep {
		return false
	}
	if s.caution > 0 || fall <= 0 {
		return true
	}
	// An old matrix also stalls where it is far too steep.
	if s.steps > 0 && e.length >= stalling*s.last.length && (s.age <= 1 || e.largest <= oldSlack*s.precision()) {
		s.stalls++
		return s.stalls > 1 || e.largest <= slight
	}
	return false
}

// residual is the square, in the metric, of what keeps the present point from being stationary and on its staircases.
func (s *Solver) residual() (sum float64) {
	for node, h := range s.path.stiffness {
		if node < s.n {
			miss := s.at.gradient[node] + s.at.force[node]
			sum += miss * miss / h
		} else {
			miss := s.pieces[node].position.excess(s.at.position[node])
			sum += miss * miss * h
		}
	}
	return sum
}

// climbing reports whether an element is still moving away from the edge of the domain by
// a good share of its distance. There the curvature is huge, and steps are tiny however far the minimum is.
func (s *Solver) climbing() bool {
	const mostClimbs, goodShare = 400, 0.5
	for j := 0; s.hasDomain && j < s.d && s.climbs < mostClimbs; j++ {
		z, edge := s.at.position[j], 0.0
		for _, bound := range []float64{s.hard[j].low, s.hard[j].high} {
			if math.Abs(z-bound) < math.Abs(z-edge) {
				edge = bound
			}
		}
		if z != edge && s.move[j]/(z-edge) > goodShare {
			s.climbs++
			return true
		}
	}
	return false
}

// arrive ends a search whose steps have become negligible, unless that proves nothing.
func (s *Solver) arrive() (done bool, err error) {
	const mostNudges, mostPolishes, mostRestarts = 3, 2, 4
	const largeResidual = 1e-4                 // beside the energy. TestALinearProgrammeLeavesAVertexAtZero needs it
	const farOrigin = 1e4                      // times z, squared: a step that is negligible beside such a way may not be so beside z
	const blurred = 1e-6                       // of an element: a last step this long is left by curvature that rounding hides
	const polished, leastPolished = 1e3, 2e-15 // linear rows should hold so many times finer than the precision, down to rounding
	switch {
	case s.caution > 0:
		s.caution = 0
		return false, nil
	case s.age > 0 && !s.refreshed && (!s.costly() || s.step.length == 0): // an old matrix can't see a saddle
		s.refresh()
		return false, nil
	case s.m > 0 && !s.quadratic && s.restarts < mostRestarts && s.step.moved > farOrigin*s.step.held:
		copy(s.origin, s.at.position)
		s.restarts, s.outside, s.stalls = s.restarts+1, true, 0
		return false, nil
	case s.curved && s.restarts < mostRestarts && s.releases():
		s.restarts++
		s.takeWhole()
		s.refresh()
		s.last.whole = false
		return false, nil
	case s.fading:
		return false, ErrNoMinimum
	case s.illConditioned() && s.largestShare() > blurred && !s.goal.rough:
		return false, ErrConditioning
	case s.concave && s.nudges < mostNudges && s.goal.Steps == 0:
		s.nudge()
		return false, nil
	}
	// Where f is linear, the rounding of a large step in the forces can cancel the step in x.
	if s.m > 0 && s.quadratic && s.polishes == 0 && s.residual() > largeResidual*(s.step.span+s.path.energy) {
		s.polishes++
		s.takeWhole()
		return false, nil
	}
	s.pointAlong(s.trial, 1)
	held := s.m == 0 || s.goal.rough || s.holds(s.trial, max(s.precision()/polished, leastPolished), nearlyTight)
	if s.m > 0 && !s.goal.rough && s.stiffenRows() {
		return false, nil
	}
	if !held {
		if s.polishes++; s.polishes <= mostPolishes { // δ leaves each row off by a share of its multiplier's step
			s.takeWhole()
			return false, nil
		}
		if !s.holds(s.trial, nearlyTight, roughlyTight) {
			return false, s.enforce()
		}
	}
	if s.hasDomain && !s.evaluateAt(s.trial) {
		copy(s.trial.position, s.at.position)
	}
	s.estimate = 0
	if kept, _ := s.keepOrigin(); kept {
		return true, nil
	}
	copy(s.trial.gradient, s.at.gradient)
	s.trial.f = s.at.f
	s.at, s.trial = s.trial, s.at
	s.steps++
	return true, nil
}

// releases reports whether the step takes most of the force off a curved row. The step is then
// short only because the matrix has the curvature that came with that force.
func (s *Solver) releases() bool {
	for i, linear := range s.linear {
		if y := math.Abs(s.at.force[s.n+i]); !linear && 2*math.Abs(s.to.force[s.n+i]) < y && y*y > settled*s.step.span*s.path.stiffness[s.n+i] {
			return true
		}
	}
	return false
}

// nudge steps off a saddle or a maximum, where the gradient gives no direction.
func (s *Solver) nudge() {
	const share, leastSize = 1e-3, 1e-3 // of each element: well above rounding, and within the valley
	s.nudges++
	copy(s.trial.force, s.at.force)
	for j, z := range s.at.position[:s.d] {
		by := share * max(math.Abs(z), leastSize) * scatter(s.nudges, j)
		if s.hard[j].excess(z+by) > 0 {
			by = -by
		}
		s.trial.position[j] = s.hard[j].clip(z + by)
	}
	if s.evaluateAt(s.trial) {
		s.at, s.trial, s.stalls, s.last = s.trial, s.at, 0, extent{}
		s.refresh()
	}
}
