package optimum

import (
	"math"

	"github.com/spf-project/spf/internal/kernel"
)

// A point is x with its forces, and what the problem's functions are there.
type point struct {
	position []float64 // z, then c(z)
	force    []float64 // the multipliers of the variables' costs, then y
	gradient []float64 // of the Lagrangian f + yᵀc
	f        [1]float64
}

// progress is what a search has seen since it began.
type progress struct {
	goal   Goal
	manner manner
	astray bool // the interior-point method should have its turn

	steps, trials int
	age           int // steps since the matrix was taken
	refreshes     int
	onPieces      bool    // the present point is on those of its forces
	firstLength   float64 // of the first step that secants then corrected
	worstRate     float64 // since the matrix was taken; 1 after a step that was cut
	firstAge      int
	weighedAt     float64 // the least energy of a unit when they were weighed
	refreshed     bool    // on this row
	damping       float64 // in the metric now
	caution       float64 // the damping that short steps call for, beyond what convexity needs
	concave       bool    // the step at hand needed damping to be convex
	outside       bool    // the first x was not feasible
	evaluated     bool    // the trial point is at the end of the step at hand

	step, last          extent // the step at hand, and the one before if that was taken whole
	firstFall           float64
	slide               int // concave steps in a row
	stalls, polishes    int
	climbs              int
	restarts            int     // from a point that only seemed to be the end
	loosened, stiffened int     // times that the scales were found to be off
	rounding            bool    // the step is so small that rounding decides whether the merit falls
	metConcave          bool    // some step needed damping to be convex
	beganConcave        bool    // one of the first steps did
	watching            bool    // the peaks of the stiffness are being kept, for fading
	fading              bool    // after many steps the last was still long, and f neither fell nor curved along it
	nudges, tries       int     // off a saddle; to enforce limits that give way
	bend                float64 // the curvature along the last step
	lastRate            float64
	estimate            float64
}

const (
	// mostTrials bounds the evaluations of a search. Newton's method walks down
	// exp(x) one unit a step, so this covers all the range of a float64.
	mostTrials = 2000
	// sufficient is the share of the promised fall that a step must deliver. It is
	// high so that a step which leaps over a hill into a deeper valley is cut short.
	sufficient = 0.2
	// tangentSlack of the promised fall is how far f may lie under a tangent before it counts as not convex.
	tangentSlack = 0.01
	// singular is the most damping that a singular matrix may need. More means that it is concave.
	singular, mostDamping = 2e-6, 1e30
	// roundingShare of the energy is the noise in f.
	roundingShare = 1e-14
	// Under slightDamping, steps are all but Newton's: damping rises to it fast, and below it may be dropped.
	slightDamping = 1e-3
)

// A manner says when a search gives up for another way to be tried.
type manner int

const (
	timid manner = iota // at signs of another valley, or when it goes astray
	bold                // when it goes astray
	last                // never: the interior-point method has had its turn
)

// search goes downhill from s.at, whose x and forces are set, until the goal is met.
// It is Newton's method on the optimality conditions, in a metric that is kept while it serves.
func (s *Solver) search(goal Goal, manner manner) (err error) {
	s.progress = progress{goal: goal, manner: manner, age: 1, refreshed: s.constant}
	if s.constant && s.path.metric != nil {
		s.age = 0
	}
	s.forget()
	for _, node := range s.loose {
		if int(node) < s.d {
			x := s.hard[node].clip(s.at.position[node])
			s.at.position[node], s.outside = x, s.outside || x != s.at.position[node]
		}
	}
	if !s.evaluateAt(s.at) {
		return ErrDomain
	}
	copy(s.origin, s.at.position)
	s.outside = s.outside || goal.Keep && s.m > 0 && s.path.metric != nil && !s.holds(s.at, tight, feasible)
	if s.path.definite == 1 && !goal.Keep && s.solveAtOnce() {
		return nil
	}
	clear(s.penalties)
	delta := s.path.delta
	for done := false; !done && err == nil; {
		if s.wantsRefresh() {
			s.refresh()
		}
		if err = s.propose(); err == nil {
			done, err = s.decide()
		}
	}
	if err == errValley || s.metConcave {
		s.path.wary = 1
	}
	if s.caps != nil {
		s.soften(nil)
	}
	if s.damping > 0 || s.path.delta != delta {
		s.path.delta = delta
		s.damp(0)
	}
	return err
}

// solveAtOnce takes one step, and reports whether the optimality conditions then hold to rounding.
func (s *Solver) solveAtOnce() bool {
	const stationary, onRows = 1e-10, 1e-12 // beside z, in the metric
	if !s.minimise() {
		return false
	}
	if s.pointAlong(s.trial, 1); !s.evaluateAt(s.trial) {
		return false
	}
	h, to := s.path.stiffness, s.trial
	var size, forces, positions float64
	for j, g := range to.gradient {
		z, miss := s.to.position[j], g+to.force[j]
		size, forces = size+h[j]*(z*z+s.move[j]*s.move[j]), forces+miss*miss/h[j]
	}
	loose := false
	for i := s.n; i < len(h); i++ {
		miss := to.position[i] - s.to.position[i]
		positions += h[i] * miss * miss
		if limit := math.Abs(s.to.position[i]); math.Abs(miss) > roughlyTight*limit && math.Abs(miss) < limit {
			loose = true // a vast coefficient hides this from the metric
		}
	}
	if positions > size { // the rows can't be met
		return false
	}
	s.at, s.trial, s.steps = to, s.at, 1
	if forces <= stationary*stationary*size && positions <= onRows*onRows*size && !loose {
		return true
	}
	if len(s.path.flipped) > 0 && forces+positions > settled*settled*size { // the factor is of a nearly singular face
		s.refactor()
	}
	return false
}

// evaluateAt fills in a point from its x and y, and reports whether all is finite.
func (s *Solver) evaluateAt(p *point) bool {
	s.run(s.evaluator, p, p.f[:], p.gradient, p.position[s.d:])
	s.trials++
	s.work++
	return p.f[0]-p.f[0] == 0 && kernel.Finite(p.gradient) && kernel.Finite(p.position[s.d:])
}

// propose finds the next step, with as much damping as makes the model convex and the step go downhill.
func (s *Solver) propose() error {
	if s.damping != s.caution {
		s.damp(s.caution)
	}
	s.looseness, s.concave, s.evaluated = s.goal.looseness(s.last, s.firstFall), false, false
	for !s.minimise() || !s.measure() {
		switch {
		case s.astray:
			return errAstray
		case s.age > 0:
			s.refresh()
		case s.damping > singular && s.manner == timid:
			return errValley
		case s.damping > mostDamping:
			return ErrNoMinimum
		default:
			if s.steps == 0 && s.damping == 0 {
				s.holdBlind()
			}
			s.concave = s.damping > singular
			s.damp(max(3*s.damping, min(100*s.damping, slightDamping), 100*s.path.rho))
		}
	}
	if s.concave { // a model that is barely convex has a minimum far away
		s.metConcave, s.beganConcave = true, s.beganConcave || s.steps <= 2
		for s.damp(2 * s.damping); (!s.minimise() || !s.measure()) && s.damping < mostDamping; {
			s.damp(2 * s.damping)
		}
	}
	if s.caps == nil && s.strained() {
		if s.manner != last {
			return errAstray
		}
		s.yield(firstCap)
		return s.propose()
	}
	if s.caps != nil && s.straying() {
		s.tries++
		s.yield(capGrowth)
		return s.propose()
	}
	if s.steps == 0 {
		s.firstFall = s.step.fall
	}
	return nil
}

// advance takes as much of the step as lowers the merit: f, the costs, and penalties on the hard rows.
func (s *Solver) advance() error {
	const (
		deepestCut, noMove = 1e-3, 1e-15 // of the step at once; of an element, which then no longer moves
		oldShare, lowPrice = 0.2, 4      // an old matrix is replaced once its step is cut this short, or at once if that is cheap
	)
	share := s.stretch()
	for cuts := 0; ; cuts++ {
		if s.trials > mostTrials || s.work > s.mostWork {
			return s.exhausted()
		}
		ok, cut := s.evaluated && share == 1, 1/float64(2+cuts*cuts)
		if !ok {
			s.pointAlong(s.trial, share)
			ok = s.evaluateAt(s.trial)
		}
		switch {
		case math.IsInf(s.trial.f[0], -1):
			return ErrNoMinimum
		case ok:
			var err error
			if cut, err = s.judge(share); err != nil || cut == 1 {
				s.accept(share)
				return err
			}
		case cuts == 0 && s.hasDomain:
			cut = 0.9 // most of the way to a bound at which f is undefined
		}
		share *= max(cut, deepestCut)
		if s.age > 0 && (share < oldShare || s.price < lowPrice) {
			s.refresh()
			return nil
		}
		if share*s.largestShare() <= noMove {
			return errStuck
		}
	}
}

// stretch is the share of the step to try first. Down a long concave slope, as the tail of a bell, damped steps are far too short.
func (s *Solver) stretch() float64 {
	const mostStretch = 32
	if s.slide++; !s.concave || s.bend >= 0 || s.m > 0 {
		s.slide = 0
	}
	return clip(float64(s.slide-longSearch), 1, mostStretch)
}

// pointAlong sets x and the forces at a share of the step.
func (s *Solver) pointAlong(p *point, share float64) {
	copy(p.position, s.to.position[:s.d])
	copy(p.force, s.to.force)
	if share == 1 {
		return
	}
	for j, z := range s.at.position[:s.d] {
		p.position[j] = s.hard[j].clip(z + share*s.move[j])
	}
	for i := s.n; i < len(p.force); i++ {
		p.force[i] = s.at.force[i] + share*(s.to.force[i]-s.at.force[i])
	}
}

// costRise is the change of the costs and the penalties from the present point to other positions.
func (s *Solver) costRise(to []float64) (rise float64) {
	from := s.at.position
	for _, i := range s.soft {
		node := s.ramps[i].node
		rise += s.hinges[i].rise(from[node], to[node])
	}
	penalties := s.penalties[s.n:]
	hard, from, to := s.hard[s.n:][:len(penalties)], from[s.n:][:len(penalties)], to[s.n:][:len(penalties)]
	for i, penalty := range penalties {
		if penalty > 0 {
			rise += penalty * (hard[i].excess(to[i]) - hard[i].excess(from[i]))
		}
	}
	return rise
}

// judge returns 1 to accept the trial point, or else the factor by which to shorten the step.
// Near the minimum the fall of f drowns in rounding, so the gradient's word counts as well.
func (s *Solver) judge(share float64) (float64, error) {
	const (
		early        = 1e-4                 // of the first fall: later steps are too short to cross a hill
		agrees, wild = 0.01, 10             // of the promise: the gradients bear it out, and f is far off it
		mostBend     = 2 * (1 - sufficient) // of the fall: the most at which a parabola falls enough
	)
	at, trial := s.at, s.trial
	promised, noise := share*s.step.fall, s.step.noise
	rise := trial.f[0] - at.f[0]
	change := rise + s.costRise(trial.position)
	if s.m > 0 {
		if change <= noise-sufficient/4*promised || s.rounding || promised <= 0 || share == 1 && s.curved && s.secondOrder(noise) {
			return 1, nil
		}
		return clip(promised/(2*(promised+change)), 0.1, 0.5), nil // the minimum of a parabola
	}
	slope := kernel.Inner(s.move, at.gradient)
	s.bend = (kernel.Inner(s.move, trial.gradient) - slope) / share
	bend, excess := share*s.bend, rise-share*slope
	// A convex f lies above both its tangents.
	if margin := noise + tangentSlack*promised; s.manner == timid && (excess < -margin || excess > share*bend+margin) && s.step.fall > early*s.firstFall {
		return 0, errValley
	}
	// f may have lost digits to cancellation that noise does not show; then it moves not at all, or far too much.
	drowned := math.Abs(change) <= noise || math.Abs(bend-promised) <= agrees*promised && math.Abs(change) > wild*promised
	if change <= -sufficient*promised || drowned && bend <= mostBend*s.step.fall || s.rounding {
		return 1, nil
	}
	if cut := 1 - excess/(share*bend); cut < 0.5 { // where the tangents cross
		return cut, nil
	}
	return 0.5, nil
}

// secondOrder follows a whole step by another, and keeps both if together they lower the merit.
// A good step can raise it, by leaving a curved constraint along its tangent.
func (s *Solver) secondOrder(noise float64) bool {
	kept := s.model
	s.at, s.trial, s.model = s.trial, s.at, s.second
	ok := s.minimise()
	s.at, s.trial, s.second, s.model = s.trial, s.at, s.model, kept
	next := s.second.to
	if !ok || !s.evaluateAt(next) || next.f[0]-s.at.f[0]+s.costRise(next.position) > noise-sufficient/4*s.step.fall {
		return false
	}
	s.trial, s.second.to = next, s.trial
	s.step.whole = false
	return true
}

func (s *Solver) accept(share float64) {
	const short, idle = 0.3, 0.01 // a share of the step; one of the fall, under which damping does nothing
	s.watchFading(share)
	// Levenberg and Marquardt: after a short step, damp the next to that length.
	if share < short && s.age == 0 {
		s.caution = min(s.damping+(1/share-1)*positive(s.step.fall)/s.step.length, mostDamping)
	} else if share == 1 {
		if s.caution /= 10; s.caution*s.step.length < idle*s.step.fall && s.caution < slightDamping || s.caution < s.path.rho {
			s.caution = 0
		}
	}
	s.at, s.trial, s.onPieces = s.trial, s.at, share == 1 || s.onPieces && !s.turned
	if rate := s.rate(); share < 1 || rate > s.worstRate {
		s.worstRate = max(s.worstRate, pickIf(share < 1, 1), pickIf(rate > 0, rate))
	}
	s.last = s.step
	s.last.whole = s.step.whole && share == 1 && s.damping <= singular
	if s.steps++; !s.quadratic || !s.refreshed {
		s.age++
	}
}
