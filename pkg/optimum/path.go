package optimum

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Path is what the solver carries from one row to the next: the last solution, and
// the metric. The zero value is a path that has not begun.
type Path struct {
	position, force []float64
	row             Row

	*metric
	spare *metric // its own, while it uses a shared one
	face
	habits
}

// habits are what a path has learned of its problem.
type habits struct {
	rho, delta    float64
	definite      float64 // 1 if H is constant and far from singular, so that one step solves a row
	fewest, waste float64 // the steps of the easiest row since the matrix was taken, and the sum of the others' excess
	lag           float64 // the most by which a step with a matrix-free Hessian's diagonal falls short
	churn         float64 // the flips of a row, lately
	blind         float64 // the elements on which f was flat
}

func (h *habits) fields() [8]*float64 {
	return [...]*float64{&h.rho, &h.delta, &h.definite, &h.fewest, &h.waste, &h.lag, &h.churn, &h.blind}
}

// Begun reports whether the path has a solution to go on from.
func (p *Path) Begun() bool { return len(p.position) > 0 }

// Reset makes it a path that has not begun, and keeps its memory.
func (p *Path) Reset() { p.position = p.position[:0] }

// use makes a path the one at hand, and a new one if it has not begun.
func (s *Solver) use(p *Path) {
	s.path, s.work, s.rowFlips = p, 0, 0
	if p.Begun() {
		return
	}
	p.metric, p.habits = nil, habits{rho: max(restRho, pickIf(s.m > 0, rowsRho)), delta: restDelta}
	if p.spare != nil && !p.spare.shared {
		p.spare.energy = 0
	}
	p.force, p.now, p.flipped = append(p.force[:0], make([]float64, s.n+s.m)...), p.now[:0], p.flipped[:0]
	for node := range s.n + s.m {
		p.now = append(p.now, node < s.n)
	}
}

// keep makes the present point the path's solution, and writes its x.
func (s *Solver) keep(row Row, x []float64) {
	p := s.path
	p.position = append(p.position[:0], s.at.position...)
	copy(p.force, s.at.force)
	p.row.set(row)
	copy(x, p.position[:s.d])
}

// Start begins a path at the minimiser that is reached from decision.start, or else from 0, and writes it in x.
func (s *Solver) Start(path *Path, row Row, x []float64) (Outcome, error) {
	if s.first == nil || !s.first.row.equals(row) {
		first := &Path{}
		s.use(first)
		clear(s.at.position)
		copy(s.at.position, s.problem.Start)
		if err := s.pose(row); err != nil {
			return Outcome{}, err
		}
		if err := s.searchAnywhere(Goal{}); err != nil {
			return Outcome{}, err
		}
		s.keep(row, x)
		first.shared, s.first, s.firstSteps = true, first, s.steps
	}
	from := s.first
	path.position, path.force = append(path.position[:0], from.position...), append(path.force[:0], from.force...)
	path.now, path.flipped = append(path.now[:0], from.now...), append(path.flipped[:0], from.flipped...)
	s.weights = from.schur.AppendTo(s.weights[:0])
	path.schur.Set(from.schur.Len(), s.weights)
	path.metric, path.habits = from.metric, from.habits
	path.row.set(row)
	copy(x, from.position[:s.d])
	return Outcome{Corrections: s.firstSteps}, s.pose(row)
}

// Predict moves x to the minimum of the row's quadratic model there, with the given gradient in place of f's.
// It serves the classical predictor, for problems whose only constraints are the shorthands.
func (s *Solver) Predict(path *Path, row Row, x, gradient []float64) {
	path.Reset()
	s.use(path)
	s.progress = progress{goal: Goal{Fresh: true}}
	copy(s.at.position, x)
	clear(s.at.force)
	if s.pose(row) != nil || !s.evaluateAt(s.at) {
		return
	}
	copy(s.origin, s.at.position)
	s.refresh()
	copy(s.at.gradient, gradient)
	s.looseness = 1e-3
	for !s.minimise() {
		if s.damp(max(10*s.damping, singular)); s.damping > mostDamping {
			return
		}
	}
	copy(x, s.to.position[:s.d])
}

// Follow moves a path to the next row. On entry x is a guess at its minimiser, such as the last
// decision; on return it meets the goal. A path that has not begun goes downhill from the guess.
// After an error x and the path's solution are as they were.
func (s *Solver) Follow(path *Path, row Row, x []float64, goal Goal) (o Outcome, err error) {
	s.use(path)
	if err = s.pose(row); err != nil {
		return o, err
	}
	copy(s.at.position, x[:s.d])
	copy(s.at.force, path.force)
	if !path.Begun() {
		err = s.searchAnywhere(goal)
	} else if err = s.search(goal, goal.manner()); err == nil {
		s.chargeSteps()
		err = s.leavePlateau(goal)
	} else {
		goal.Keep, o.Corrections = false, s.steps+1
		err = s.continueTo(row, goal, &o)
	}
	if err != nil {
		return o, err
	}
	s.keep(row, x)
	s.noteChurn()
	o.Error, o.Corrections, o.Work = s.estimate, o.Corrections+s.steps, s.work*s.stepWork
	return o, nil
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

// usualSteps is what a row takes in a good metric.
func (g Goal) usualSteps() float64 {
	if g.exact() {
		return 6
	}
	return 2
}

// LostNote tells a user that a local minimum was lost n times.
func LostNote(n int) string {
	return fmt.Sprintf("the objective is not convex, and the local minimum being followed vanished at %d of the steps; "+
		"the optimum goes on from the next one downhill", n)
}

// shortestStride is the least share of the way from one row to the next that is taken in one search.
const shortestStride = 1.0 / 256

// continueTo follows the path's minimum along the straight line from its last row, in strides short
// enough to meet no sign of another valley. If even the shortest does, the minimum has merged with a saddle.
func (s *Solver) continueTo(row Row, goal Goal, o *Outcome) error {
	p := s.path
	position, force := append(s.reached.position[:0], p.position...), append(s.reached.force[:0], p.force...)
	s.reached.position, s.reached.force = position, force
	resume := func(share float64) error {
		copy(s.at.position, position)
		copy(s.at.force, force)
		if share == 1 {
			return s.pose(row)
		}
		s.between.set(row)
		s.between.T += (1 - share) * (p.row.T - row.T)
		for k, from := range [...][]float64{p.row.Xi, p.row.Seen, p.row.State} {
			to := [...][]float64{s.between.Xi, s.between.Seen, s.between.State}[k]
			for i, v := range from {
				to[i] += (1 - share) * (v - to[i])
			}
		}
		return s.pose(s.between)
	}
	for done, stride := 0.0, 0.5; goal.Steps == 0; {
		share, aim := min(done+stride, 1), goal
		if share < 1 {
			aim = Goal{Fresh: true, rough: true}
		}
		err := resume(share)
		if err == nil {
			err = s.search(aim, timid)
		}
		if err == nil && share == 1 {
			return s.leavePlateau(goal)
		}
		if o.Corrections += s.steps; err == nil {
			copy(position, s.at.position)
			copy(force, s.at.force)
			done, stride = share, 1.5*stride
		} else if stride = (share - done) / 2; stride < shortestStride || err != errValley {
			o.Lost = err == errValley
			break
		}
	}
	if err := resume(1); err != nil {
		return err
	}
	return s.searchAnywhere(goal)
}

// searchAnywhere searches from the present x or, if that is outside the domain, from one point after another.
func (s *Solver) searchAnywhere(goal Goal) error {
	const candidates = 600
	copy(s.at.force, s.path.force)
	err := s.descend(goal)
	for n := 0; errors.Is(err, ErrDomain) && n < candidates; n++ {
		for j := range s.d {
			s.at.position[j] = s.candidate(n, j)
		}
		if n == 0 {
			copy(s.at.position, s.problem.Start)
		}
		err = s.descend(goal)
	}
	if err != nil {
		return err
	}
	if s.curve != nil && s.path.lag == 0 {
		s.measureLag()
	}
	if s.constant && s.path.definite == 0 && (s.m == 0 || s.variablesFirst) {
		s.testDefinite()
	}
	return s.leavePlateau(goal)
}

// descend searches from the present x. If that fails under limits, it approaches from inside them and searches again.
func (s *Solver) descend(goal Goal) error {
	s.reached.position = append(s.reached.position[:0], s.at.position...)
	err := s.search(goal, bold)
	if err == nil || err == ErrDomain || err != errAstray && s.m == 0 {
		return err
	}
	copy(s.at.position, s.reached.position)
	s.approach()
	return s.search(goal, last)
}

func (g Goal) manner() manner {
	if g.Steps > 0 {
		return bold
	}
	return timid
}

// candidate is element j of the nth point to try. The points have all sizes from 1 outwards to 2^±37,
// are alike in every element or scattered, and of either sign. Bounds move and shrink them, so that they lie strictly inside.
func (s *Solver) candidate(n, j int) float64 {
	size := math.Pow(2, float64((n/4+1)/2)/2*float64(1-2*(n/4%2)))
	v := size * [4]float64{1, -1, scatter(n, j), math.Abs(scatter(n, j))}[n%4]
	switch low, high := s.hard[j].low, s.hard[j].high; {
	case !math.IsInf(high-low, 0):
		return low + (high-low)*(1+v/(1+size))/2
	case !math.IsInf(low, 0):
		return low + math.Abs(v)
	case !math.IsInf(high, 0):
		return high - math.Abs(v)
	}
	return v
}

// scatter is a fixed number between −1 and 1 that varies irregularly with n and i.
func scatter(n, i int) float64 {
	_, fraction := math.Modf(math.Phi * float64((n+1)*(i%1009+1)*(i%4093+n+2)))
	return 2*fraction - 1
}

// blindElements lists those that no row holds, and on which f has neither slope nor curvature.
func (s *Solver) blindElements() (blind []int) {
	for j, g := range s.at.gradient[:s.d] {
		if g == 0 && s.path.numbers[s.diagonal[j]] == 0 && s.hard[j].low < s.hard[j].high && len(s.rowEntries(j)) == 0 {
			blind = append(blind, j)
		}
	}
	return blind
}

// leavePlateau tries other values for elements that have newly become blind, since f may be flat
// only by underflow. It goes downhill from any at which f is no higher and has a slope.
func (s *Solver) leavePlateau(goal Goal) error {
	const candidates = 300
	blind := s.blindElements()
	for n := -len(s.xi); float64(len(blind)) > s.path.blind && n < candidates && goal.Steps == 0; n++ {
		copy(s.trial.position, s.at.position)
		copy(s.trial.force, s.at.force)
		for _, j := range blind {
			if n < 0 {
				s.trial.position[j] = s.hard[j].clip(s.xi[-1-n])
			} else {
				s.trial.position[j] = s.candidate(n, j)
			}
		}
		if !s.evaluateAt(s.trial) {
			continue
		}
		change := s.trial.f[0] - s.at.f[0] + s.costRise(s.trial.position)
		if change > 0 || change == 0 && !slices.ContainsFunc(blind, func(j int) bool { return s.trial.gradient[j] != 0 }) {
			continue
		}
		s.at, s.trial = s.trial, s.at
		if err := s.search(Goal{Fresh: true}, last); err != nil {
			return err
		}
		blind = s.blindElements()
	}
	s.path.blind = float64(len(blind))
	return nil
}
