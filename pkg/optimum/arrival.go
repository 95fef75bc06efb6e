package optimum

import (
	"errors"
	"math"
	"slices"
)

// A Goal says when a row is done. The zero value asks for the minimiser, to rounding.
type Goal struct {
	// With Units, a row is done once √mean((x − x*)/Units)² is within the Tolerance.
	// An element whose unit is 0 must have stopped moving.
	Units     []float64
	Tolerance float64
	// Keep leaves a given x as it is, if it proves to be within the tolerance.
	Keep bool
	// Steps, if not 0, ends the row after so many, wherever they lead. A quadratic programme takes one.
	Steps int
	// Fresh takes a new matrix for every step.
	Fresh bool

	rough bool // a point on the way between two rows needs only to be near its minimum
}

func (g Goal) exact() bool { return g.Units == nil && g.Steps == 0 }

// looseness is how roughly a matrix-free step may be solved, given the one before.
func (g Goal) looseness(last extent, firstFall float64) float64 {
	const rough, fine = 0.3, 1e-3
	if !g.exact() || !last.whole {
		return rough
	}
	return clip(math.Sqrt(last.fall/firstFall), fine, rough)
}

// An extent is the size of a step, beside x and the distance that x has moved.
type extent struct {
	length, held, moved float64 // Σh·Δ², Σh·z², and the same for the distance moved
	span                float64 // held + moved
	largest             float64 // the largest ratio of an element to its own size
	reach, norm         float64 // ‖Δ‖∞ and ‖z‖∞
	fall                float64 // of the merit, to first order
	noise               float64 // what of that the merit can't show
	units               float64 // its size in the goal's units
	whole               bool    // it is a full, undamped step, from which a rate can be taken
}

// measure sizes the step, and reports whether it goes downhill.
func (s *Solver) measure() bool {
	e, h := extent{whole: true}, s.path.stiffness
	for j, z := range s.at.position[:s.n] {
		move, size, moved := math.Abs(s.move[j]), math.Abs(z), math.Abs(z-s.origin[j])
		e.length, e.held, e.moved = e.length+h[j]*move*move, e.held+h[j]*z*z, e.moved+h[j]*moved*moved
		e.fall -= s.at.gradient[j] * s.move[j]
		if size > e.norm {
			e.norm = size
		}
		if move > e.reach {
			e.reach = move
		}
		if 1e-5*moved > size { // an element whose minimiser is 0 has no size of its own
			size = 1e-5 * moved
		}
		if move > e.largest*size {
			e.largest = move / size
		}
	}
	e.span = e.held + e.moved
	for i := s.n; i < len(h); i++ { // Powell's rule for the penalties
		y := math.Abs(s.to.force[i])
		if s.penalties[i] = (s.penalties[i] + 2*y) / 2; s.penalties[i] < 2*y {
			s.penalties[i] = 2 * y
		}
		if s.caps != nil && s.penalties[i] > s.caps[i] {
			s.penalties[i] = s.caps[i]
		}
		give := -s.path.shift[i] * (s.to.force[i] - s.at.force[i]) // δ leaves the row this far from its place
		s.linear[i] = s.to.position[i] + give
		e.fall, e.noise = e.fall+s.at.force[i]*(s.linear[i]-s.at.position[i]), e.noise+(2*s.penalties[i]+math.Abs(s.at.force[i]))*math.Abs(give)
	}
	e.fall -= s.costRise(s.to.position)
	e.noise += roundingShare * (e.span + math.Abs(s.at.f[0]))
	if s.goal.Units != nil {
		e.units = s.inUnits(s.move, e)
	}
	s.step = e
	return e.fall >= -e.noise || e.length <= stalled*stalled*e.span
}

// inUnits is the root mean square of a move in the goal's units.
func (s *Solver) inUnits(move []float64, e extent) float64 {
	// No unit counts as less than this share of the row's own move, in the metric.
	const leastUnit = 1e-3
	sum, least := 0.0, leastUnit*leastUnit*(e.moved+e.length)/float64(s.n)+precision*precision*e.held
	for j, unit := range s.goal.Units {
		square, h := move[j]*move[j], s.path.stiffness[j]
		if unit*unit*h > least {
			sum += square / (unit * unit)
		} else if square > 0 {
			sum += square * h / least
		}
	}
	return math.Sqrt(sum / float64(s.d))
}

const (
	// precision is the relative size of a step that is taken unchecked, and ends a search. With
	// general rows, or a matrix-free Hessian, the digits past coarsePrecision are not worth their steps.
	precision, coarsePrecision = 1e-13, 1e-10
	// stalled is the relative size below which steps that have stopped shrinking are put down to rounding.
	stalled = 1e-10
	// settled is the same for the optimality conditions, where nearly dependent rows keep a multiplier creeping.
	settled = 1e-8
	// A matrix that costs at most cheapWork is taken on every row, since a fresh one checks best.
	cheapWork = 10 * callWork
)

var errStuck = errors.New("no share of the step goes downhill")

func (s *Solver) costly() bool { return s.price*s.stepWork > cheapWork && s.curve == nil }

func (s *Solver) precision() float64 {
	if s.n > smallSize || s.curved {
		return coarsePrecision
	}
	return precision
}

// rate is the ratio of the step at hand to the one before, or NaN if that tells nothing.
func (s *Solver) rate() float64 {
	if !s.last.whole {
		return math.NaN()
	}
	rate := math.Sqrt(s.step.length / s.last.length)
	if inUnits := s.step.units / s.last.units; inUnits > rate && inUnits < math.MaxFloat64 {
		return inUnits
	}
	return rate
}

// wantsRefresh reports whether to take a new matrix before the next step.
func (s *Solver) wantsRefresh() bool {
	switch p := s.path; {
	case p.metric == nil:
		return true
	case s.age == 0:
		return false
	case s.goal.Fresh || s.caution > 0 || s.damping > 0 || s.curve != nil:
		return true
	case s.steps == 0: // the last row's matrix, taken near its optimum, predicts as well as a new one
		return s.quadratic || s.goal.Keep && !s.costly()
	case s.steps == 1 && !s.refreshed: // once the steps that an old matrix has added would have paid for a new one
		return !s.costly() || p.waste >= s.price
	case math.IsNaN(s.lastRate):
		return !s.costly()
	}
	return s.stepsLeft(s.lastRate, s.last) > 1.5+s.price
}

// stepsLeft is how many steps after the given one would meet the goal, at a rate.
func (s *Solver) stepsLeft(rate float64, e extent) float64 {
	const leastRatio = 30 // for whatever else keeps the goal from being met
	ratio := math.Sqrt(e.length/e.span) / s.precision()
	if s.precision() == precision && !s.costly() {
		ratio = max(ratio, e.largest/(1e3*precision))
	}
	if s.goal.Units != nil {
		ratio = min(ratio, e.units/s.goal.Tolerance)
	}
	if !(rate < 1) {
		return math.Inf(1)
	}
	return math.Log(max(ratio, leastRatio)) / -math.Log(rate)
}

// decide ends the search at the step at hand, or takes it, or changes the metric for another.
func (s *Solver) decide() (done bool, err error) {
	e, rate := s.step, s.rate()
	if e.norm > 1e100 || s.fading && e.fall < 1e-200 {
		return false, ErrNoMinimum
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
	if rate > 1 && s.age > 1 && !s.rounding || s.constant && rate > 0.5 && !s.rounding { // the matrix, or its scales, are of a point far from here
		s.refresh()
		s.last.whole = false
		return false, nil
	}
	if s.lastRate = rate; s.steps+1 == s.goal.Steps {
		s.tighten()
	}
	if err = s.advance(); err == errStuck {
		if s.rounding || e.largest < 1e-7 && s.caution == 0 {
			return s.arrive()
		}
		return false, s.stuck()
	}
	return err == nil && s.steps == s.goal.Steps && s.steps > 0 && !s.quadratic, err
}

// converged reports whether the step at hand is the last: it or the next is
// negligible, or steps have stopped shrinking at a size that rounding explains.
func (s *Solver) converged(rate float64) bool {
	e, next, fine := s.step, 1.0, s.precision()
	if rate < 0.01 && s.damping == 0 {
		next = max(100*rate, pickIf(s.m > 0, 1e-3))
	}
	if s.goal.rough && s.damping <= singular && e.length <= 1e-3*e.moved {
		return true
	}
	if next*next*e.length <= fine*fine*e.span && (max(next, pickIf(!s.quadratic, 0.1))*e.largest <= 100*fine || fine == coarsePrecision || s.m > 0 && !s.hasDomain) {
		return true
	}
	if s.m > 0 {
		if s.rounding = e.length <= stalled*stalled*e.span; s.steps > 0 && e.length >= s.last.length/4 && s.residual() <= settled*settled*e.span {
			s.stalls++
		}
		return s.stalls > 1
	}
	// The last term is for z and f both near 0, where neither shows the size of the rounding.
	floor := stalled*stalled*(e.span+0.01*math.Abs(s.at.f[0])) + min(1e-28*e.length/(e.reach*e.reach), 1e-6*positive(s.firstFall))
	if s.age > 1 {
		floor *= 1e-7
	}
	fall := e.fall
	if len(s.limited) > 0 { // the fall then has the rounding of the costs in it
		fall = e.length
	}
	if s.rounding = fall <= floor; !s.rounding || e.reach > 1e-4*e.norm && e.reach > 1e-14 {
		return false
	}
	if s.caution > 0 || fall <= 0 {
		return true
	}
	// An old matrix also stalls where it is far too steep.
	if s.steps > 0 && e.length >= 0.8*s.last.length && (s.age <= 1 || e.largest <= 1e3*fine) {
		s.stalls++
		return s.stalls > 1 || e.largest <= 1e-9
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
	const mostClimbs = 400
	for j := 0; s.hasDomain && j < s.d && s.climbs < mostClimbs; j++ {
		z, edge := s.at.position[j], 0.0
		for _, bound := range []float64{s.hard[j].low, s.hard[j].high} {
			if math.Abs(z-bound) < math.Abs(z-edge) {
				edge = bound
			}
		}
		if z != edge && s.move[j]/(z-edge) > 0.5 {
			s.climbs++
			return true
		}
	}
	return false
}

// withinTolerance estimates the error after the step at hand, from the rate at which steps in one matrix
// shrink. The first shrink faster than later ones would, so the rate counts by its root. A step
// in a fresh matrix has no rate, and may be far too short in a curved valley: it must be tiny.
func (s *Solver) withinTolerance(rate float64) bool {
	const leastRate, mostRate, tiny = 0.2, 0.9, 1.0 / 30
	switch {
	case s.damping > singular, !s.refreshed && !s.costly(), s.illConditioned():
		return false
	case s.age == 0 && s.curve == nil && (!s.quadratic || s.steps == 0):
		s.estimate = s.step.units * leastRate
		return s.step.units <= tiny*s.goal.Tolerance
	}
	rate = max(math.Sqrt(rate), leastRate)
	s.estimate = s.step.units * rate / (1 - rate)
	return rate < mostRate && s.estimate <= s.goal.Tolerance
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
	for j := range s.d {
		s.unit[j] = s.to.position[j] - s.origin[j]
	}
	moved := s.inUnits(s.unit, s.step)
	if clear(s.unit); moved+s.estimate > s.goal.Tolerance {
		return false, moved <= s.goal.Tolerance && s.estimate > moved/10
	}
	copy(s.at.position, s.origin[:s.d])
	s.estimate, s.steps = moved+s.estimate/8, 0
	return true, false
}

// curvature is Δᵀ(H + ρ·h)Δ, from the optimality conditions of the model.
func (s *Solver) curvature() (sum float64) {
	for j, move := range s.move {
		sum -= (s.at.gradient[j] + s.to.force[j]) * move
	}
	for i := s.n; i < s.n+s.m; i++ {
		sum -= (s.linear[i] - s.at.position[i]) * (s.to.force[i] - s.at.force[i])
	}
	return sum
}

// holds evaluates the rows at a point, and reports whether the linear ones are tight and the others within a share of their terms.
func (s *Solver) holds(p *point, linear, curved float64) bool {
	s.run(s.audit, p, p.position[s.d:], s.terms)
	s.work += 0.3
	// A row whose terms are all nearly zero is judged by the rounding of the others.
	floor := 1e-15 * math.Sqrt(s.step.span)
	for i, terms := range s.terms {
		node, allowed := s.n+i, curved
		if s.form.linear[i] {
			allowed = linear
		}
		if excess := s.hard[node].excess(p.position[node]); !(excess <= allowed*terms) && !(excess*s.path.root[node] <= floor) {
			return false
		}
	}
	return true
}

// arrive ends a search whose steps have become negligible, unless that proves nothing.
func (s *Solver) arrive() (done bool, err error) {
	const mostNudges, mostPolishes = 3, 2
	switch {
	case s.caution > 0:
		s.caution = 0
		return false, nil
	case s.age > 0 && !s.refreshed && (!s.costly() || s.step.length == 0): // an old matrix can't see a saddle
		s.refresh()
		return false, nil
	case s.fading:
		return false, ErrNoMinimum
	case s.concave && s.nudges < mostNudges && s.goal.Steps == 0:
		s.nudge()
		return false, nil
	}
	s.pointAlong(s.trial, 1)
	if s.m > 0 && !s.goal.rough && !s.holds(s.trial, max(s.precision()/1e3, 2e-15), 1e3*tight) {
		if s.polishes++; s.polishes <= mostPolishes { // δ leaves each row off by a share of its multiplier's step
			s.takeWhole()
			return false, nil
		}
		if !s.holds(s.trial, 1e3*tight, 1e4*tight) {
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

// nudge steps off a saddle or a maximum, where the gradient gives no direction.
func (s *Solver) nudge() {
	s.nudges++
	copy(s.trial.force, s.at.force)
	for j, z := range s.at.position[:s.d] {
		by := 1e-3 * max(math.Abs(z), 1e-3) * scatter(s.nudges, j)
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

// The least damping ρ keeps flat directions still. It starts at restRho, and falls
// toward leastRho where it hides true curvature. TestKnownMinimisers needs both.
const restRho, leastRho, rowsRho = 1e-10, 1e-16, 1e-8

// overdamped reports whether ρ makes up much of the curvature along the step, though the true one is no mere rounding.
func (s *Solver) overdamped() bool {
	const noise = 2e-15
	if s.steps == 0 || s.age > 0 || s.damping > 0 || s.path.rho <= leastRho+pickIf(s.m > 0, rowsRho/1e3) || s.step.length < 1e-3*s.last.length {
		return false
	}
	curvature := s.curvature()/s.step.length - s.path.rho
	return curvature > noise && curvature < 30*s.path.rho
}

// watchFading looks for an objective that only levels off, as exp(x) does.
func (s *Solver) watchFading(share float64) {
	const longSearch = 8
	if s.m > 0 {
		return
	}
	steepest, escapes := 0.0, false
	for j, move := range s.move {
		if h := s.path.stiffness[j]; s.steps == 0 || h > s.peak[j] {
			s.peak[j] = h
		}
		if s.steps > longSearch {
			steepest += s.peak[j] * move * move
			escapes = escapes || s.hard[j].excess(math.Copysign(math.MaxFloat64, move)) == 0 && share*math.Abs(move) > 1e-4*math.Abs(s.at.position[j])
		}
	}
	// Curvature that was found to be slight, under a diagonal that holds up, is ill-conditioning.
	s.fading = escapes && max(s.bend, s.step.fall) < 1e-12*steepest && (s.path.rho >= restRho || s.step.length < 1e-6*steepest)
}

// exhausted names the cause of a search that has used all its trials.
func (s *Solver) exhausted() error {
	switch {
	case s.caps != nil:
		return s.infeasible(s.at.force)
	case s.illConditioned() && !s.fading:
		return ErrConditioning
	case s.steps < s.trials/2: // most steps were cut short
		return ErrKink
	}
	return ErrNoMinimum
}

// stuck handles a step of which no share goes downhill.
func (s *Solver) stuck() error {
	if s.caps != nil && !s.holds(s.at, 1e3*tight, 1e4*tight) {
		s.caution = 0
		return s.enforce()
	}
	if s.m > 0 && s.caution < 1e6 {
		s.caution = max(100*s.caution, 1e-4)
		return nil
	}
	if s.illConditioned() {
		return ErrConditioning
	}
	return ErrKink
}

// The hard limits of general rows give way, where the model can't meet them, at firstCap
// times the force that would stretch a row by the length of its variables. Each try raises that.
const firstCap, capGrowth, mostTries = 1e2, 1e2, 4

// strained reports whether some row's force shows that the model can't meet its limits.
func (s *Solver) strained() bool {
	most := firstCap * math.Sqrt(s.path.energy)
	for i := s.n; i < s.n+s.m; i++ {
		if math.Abs(s.to.force[i]) > most*s.path.root[i] {
			return true
		}
	}
	return false
}

// straying reports whether the step leaves the rows that give way farther from their limits than they are.
func (s *Solver) straying() bool {
	var before, after float64
	for i := s.n; i < s.n+s.m; i++ {
		before += s.caps[i] * s.hard[i].excess(s.at.position[i])
		after += s.caps[i] * s.hard[i].excess(s.to.position[i])
	}
	return after > 2*before+s.step.noise && s.tries < mostTries
}

func (s *Solver) yield(factor float64) {
	caps := s.caps
	if caps == nil {
		caps = s.capSpace
		for i := s.n; i < len(caps); i++ {
			caps[i] = math.Sqrt(s.path.energy) * s.path.root[i]
		}
	}
	for i := s.n; i < len(caps); i++ {
		caps[i] *= factor
		s.penalties[i] = min(s.penalties[i], caps[i])
	}
	s.soften(caps)
}

// enforce handles a point at which x has stopped though rows do not hold.
func (s *Solver) enforce() error {
	if s.tries++; s.tries > mostTries {
		return s.infeasible(s.to.force)
	}
	if s.caps != nil {
		s.yield(capGrowth)
	}
	s.path.delta = max(s.path.delta/capGrowth, leastDelta)
	s.takeWhole()
	s.stalls, s.polishes, s.last = 0, 0, extent{}
	s.damp(0)
	return nil
}

// takeWhole takes a step that is too small to be judged.
func (s *Solver) takeWhole() {
	if s.pointAlong(s.trial, 1); s.evaluateAt(s.trial) {
		s.accept(1)
	}
}

// restDelta lets dependent rows be factored. It falls toward leastDelta where rows are slow to hold.
const restDelta, definiteDelta, leastDelta = 1e-7, 1e-13, 1e-9

// infeasible names the limits that pull hardest against each other.
func (s *Solver) infeasible(forces []float64) error {
	const share = 1e-4
	pull := func(node int32) float64 { return math.Abs(forces[node]) / s.path.root[node] }
	hardest := 0.0
	for _, node := range s.limited {
		hardest = max(hardest, pull(node))
	}
	var ramps []int32
	for _, node := range s.limited {
		if pull(node) > share*hardest {
			ramps = append(ramps, slices.DeleteFunc(slices.Clone(s.rampsOf[node]), func(i int32) bool {
				h, _ := s.hingeOf(i)
				return forces[node] > 0 && h.high > s.hard[node].high || forces[node] < 0 && h.low < s.hard[node].low
			})...)
		}
	}
	return s.conflict(ramps)
}
