package optimum

import "math"

// A need is what a search waits for.
type need int

const (
	needNothing  need = iota
	needGradient      // f and ∇f at the trial point
	needHessian       // H at x
)

// A search is one path's damped proximal Newton method with a line search. It
// evaluates nothing itself: it says what it needs, and the Solver serves a whole
// block of searches with one run of a program. So no path's result depends on another's.
type search struct {
	model
	secants
	goal
	*derivatives
	need need
	err  error

	f             float64
	origin        []float64 // where the search began
	trial, trialG []float64
	ownH          []float64
	peak, trough  []float64 // the largest and the least D of this search

	alpha float64 // the share of p on trial; 0 before the first point is known
	slope float64 // gᵀp and the change of the ℓ₁ term: minus the squared Newton decrement
	progress
}

// progress is what a search has seen since it began.
type progress struct {
	steps, trials, backtracks int
	age                       int     // steps since H was computed
	caution                   float64 // damping called for by short steps, beyond what convexity needs
	firstSlope, lastSlope     float64
	lastSize                  float64 // of a shortcut's step
	settled                   bool    // by a shortcut
	stalls                    int
	rounding                  bool // the step is so small that rounding decides whether f falls
	flat                      bool // after many steps the last was still long, and f neither fell nor curved along it
	nudged                    bool
	restarted                 bool // the given start was outside the domain
	indefinite                bool // H was, somewhere
	humped                    bool // f was not convex along some step
	lost                      bool // the local minimum vanished on the way here
}

func newSearch(r *region, derivatives *derivatives) *search {
	d := len(r.lower)
	s := &search{derivatives: derivatives}
	s.region, s.pinned = r, make([]bool, d)
	vectors := []*[]float64{
		&s.x, &s.g, &s.scale, &s.shift, &s.p, &s.piece.lower, &s.piece.upper, &s.tilt, &s.move,
		&s.residual, &s.scratch, &s.origin, &s.trial, &s.trialG, &s.peak, &s.trough,
	}
	memory := make([]float64, len(vectors)*d)
	for i, v := range vectors {
		*v = memory[i*d:][:d:d]
	}
	return s
}

// begin starts a search from s.trial. With resume, the last search's Hessian may serve.
func (s *search) begin(g goal, resume bool) {
	if !resume || !s.costly() || s.damping > 0 {
		s.h = nil
	}
	if !s.open {
		s.project(s.trial)
	}
	copy(s.origin, s.trial)
	clear(s.trough)
	s.forget()
	if s.face = s.face[:0]; s.h != nil || s.open {
		s.face = append(s.face, s.pinned...)
	}
	s.goal, s.progress = g, progress{age: 1}
	s.need, s.err, s.alpha = needGradient, nil, 0
}

// observe takes f at the trial point, whose gradient is in trialG.
func (s *search) observe(f float64) {
	finite := !math.IsNaN(0 * (f + total(s.trialG)))
	s.trials++
	switch {
	case s.alpha == 0 && !finite:
		s.fail(ErrDomain)
	case s.alpha == 0:
		s.moveToTrial(f)
		s.firstStep()
	case s.trials > maxTrials && s.steps < s.trials/2: // most steps were cut short
		s.fail(ErrKink)
	case s.trials > maxTrials || math.IsInf(f, -1):
		s.fail(ErrNoMinimum)
	case !finite:
		s.backtrack(max(1/float64(2+s.backtracks*s.backtracks), 0.01))
	default:
		s.judge(f)
	}
}

func (s *search) moveToTrial(f float64) {
	s.f, s.x, s.trial, s.g, s.trialG = f, s.trial, s.x, s.trialG, s.g
}

// firstStep chooses the Hessian of the first step.
func (s *search) firstStep() {
	switch {
	case s.constant != nil:
		kept := s.own.valid && s.damping == 0 // the last search's factor serves while the face is the same
		s.setHessian(s.constant.h, s.constant.factor)
		s.own.valid = kept
		s.age = 0
	case s.typical != nil:
		s.setHessian(s.typical.h, s.typical.factor)
	case s.h == nil:
		s.need = needHessian
		return
	}
	s.propose()
}

// refresh takes the Hessian at x, which is in ownH.
func (s *search) refresh() {
	if math.IsNaN(0 * total(s.ownH)) { // at the edge of the domain; damping stands in
		for i, h := range s.ownH {
			if math.IsNaN(0 * h) {
				s.ownH[i] = 0
			}
		}
	}
	s.setHessian(s.ownH, nil)
	s.forget()
	s.age = 0
	s.propose()
}

// judge accepts the trial point or shortens the step. Near the minimum the fall
// of f drowns in rounding, so the gradient's word counts as well.
func (s *search) judge(f float64) {
	var bend, noise float64 // bend: the rise of the slope along p
	for i, p := range s.p {
		bend += (s.trialG[i] - s.g[i]) * p
		noise += s.scale[i] * s.x[i] * s.x[i]
	}
	noise = 1e-14 * (noise + math.Abs(f))
	promised := s.alpha * s.slope
	change := f - s.f + s.penalty(s.alpha)
	// f may have lost digits to cancellation that noise does not show; then it moves not at all, or far too much.
	drowned := math.Abs(change) <= noise || math.Abs(bend+promised) <= -0.01*promised && math.Abs(change) > -10*promised
	// A convex f lies above both its tangents.
	excess := f - s.f - s.alpha*dot(s.g, s.p)
	if margin := noise - 0.01*promised; (excess < -margin || excess > s.alpha*bend+margin) && s.slope < 1e-4*s.firstSlope {
		s.humped = true
	}
	if change <= sufficient*promised || drowned && bend <= -1.6*s.slope || s.rounding {
		s.accept(f, bend)
		return
	}
	s.backtrack(clip(1-excess/(s.alpha*bend), 1e-3, 0.5)) // where the tangents cross
}

func (s *search) backtrack(factor float64) {
	if math.IsNaN(factor) {
		factor = 0.5
	}
	s.alpha *= factor
	s.backtracks++
	switch size := s.measure(); {
	case s.age > 0 && (s.alpha < 0.2 || !s.costly()):
		s.need = needHessian
	case s.alpha*size.largest > 1e-15:
		s.point(s.trial, s.alpha)
	case s.rounding || size.largest < 1e-7 && s.caution == 0:
		s.settle()
	default:
		s.fail(ErrKink)
	}
}

func (s *search) accept(f, bend float64) {
	var length, steepest float64
	for i, p := range s.p {
		if s.steps == 0 || s.scale[i] > s.peak[i] {
			s.peak[i] = s.scale[i]
		}
		if s.steps == 0 || s.scale[i] < s.trough[i] {
			s.trough[i] = s.scale[i]
		}
		length += s.scale[i] * p * p
		steepest += s.peak[i] * p * p
	}
	s.flat = s.steps > 8 && max(bend/s.alpha, -s.slope) < 1e-12*steepest && s.escapes()
	// Levenberg and Marquardt: after a short step, damp the next to that length.
	if s.alpha < 0.3 && s.age == 0 {
		s.caution = min(s.damping-(1/s.alpha-1)*s.slope/length, 1e30)
	} else if s.alpha == 1 {
		if s.caution /= 10; s.caution*length < -0.01*s.slope {
			s.caution = 0
		}
	}
	if s.costly() {
		s.remember(&s.model, s.trial, s.trialG)
	}
	s.moveToTrial(f)
	s.steps++
	s.lastSlope = s.slope
	if s.constant == nil {
		s.age++
	}
	switch {
	case s.once:
		s.need = needNothing
	case s.age > 0 && (s.caution > 0 || s.damping > 0):
		s.need = needHessian
	default:
		s.propose()
	}
}

// propose finds the next step, and tries it unless the search is over or H is too old.
func (s *search) propose() {
	s.setDamping(s.caution)
	concave := false
	for !s.findStep() {
		if s.age > 0 {
			s.need = needHessian
			return
		}
		if s.damping > 1e300 {
			s.fail(ErrNoMinimum)
			return
		}
		concave = s.damping > 1e-7 // more than a singular H needs
		s.setDamping(max(3*s.damping, min(100*s.damping, 1e-3), 1e-12))
	}
	if concave { // a model that is barely convex has a minimum far away
		s.indefinite = true
		s.setDamping(2 * s.damping)
		s.findStep()
	}
	if s.steps == 0 {
		s.firstSlope = s.slope
	}
	s.alpha, s.backtracks, s.need, s.rounding = 1, 0, needGradient, false
	s.point(s.trial, 1)
	switch size := s.measure(); {
	case s.linear:
		s.moveToTrial(0)
		s.need = needNothing
	case size.norm > 1e100 && s.slope < 0, s.flat && s.slope > -1e-200:
		s.fail(ErrNoMinimum)
	case !s.arrived(size):
		if s.age > 0 && s.steps > 0 && s.outworn(size) {
			s.need = needHessian
		}
	case s.caution > 0: // a step that damping made small proves nothing
		s.caution = 0
		s.propose()
	case concave && !s.nudged && !s.once:
		s.nudge()
	default:
		s.moveToTrial(s.f)
		s.settle()
	}
}

// findStep sets p and its slope, and reports whether the model has a minimum.
func (s *search) findStep() bool {
	if s.open && len(s.inverses) > 0 && s.factor.valid {
		s.correct(&s.model)
	} else if s.minimise() {
		s.correct(&s.model)
	} else {
		return false
	}
	s.slope = dot(s.g, s.p) + s.penalty(1)
	return !math.IsNaN(0 * s.slope)
}

// nudge steps off a saddle or a maximum, where the gradient gives no direction.
func (s *search) nudge() {
	for i, x := range s.x {
		s.trial[i] = x + 1e-3*max(math.Abs(x), 1e-3)*scatter(1, i)
	}
	s.project(s.trial)
	s.h, s.alpha, s.nudged, s.stalls, s.lastSlope = nil, 0, true, 0, 0
}

func (s *search) settle() {
	s.need = needNothing
	if s.flat {
		s.err = ErrNoMinimum
	}
}

func (s *search) fail(err error) { s.need, s.err = needNothing, err }
