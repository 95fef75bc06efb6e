package optimum

import "math"

// A Path is what the solver carries from one row to the next: the last solution, and
// the metric. The zero value is a path that has not begun.
type Path struct {
	position, force []float64
	reach           []float64 // the largest that each variable has been, and so the scale of the rounding in the states
	row             Row

	*metric
	spare *metric // its own, while it uses a shared one
	face
	habits
}

// habits are what a path has learned of its problem.
type habits struct {
	rho, delta        float64
	definite          float64 // 1 if H is constant and far from singular, so that one step solves a row
	fewest, waste     float64 // the steps of the easiest row since the matrix was taken, and the sum of the others' excess
	lag               float64 // the most by which a step with a matrix-free Hessian's diagonal falls short
	wary              float64 // 1 once f has been seen not to be convex
	mismatch, unrated float64 // the slowest rate of steps in the matrix, or 0; the rows since one was measured
	lately            float64 // the same in any matrix, fading with the rows
	churn             float64 // the flips of a row, lately
	blind             float64 // the elements on which f was flat
}

func (h *habits) fields() [12]*float64 {
	return [...]*float64{&h.rho, &h.delta, &h.definite, &h.fewest, &h.waste, &h.lag, &h.wary, &h.mismatch, &h.unrated, &h.lately, &h.churn, &h.blind}
}

// Begun reports whether the path has a solution to go on from.
func (p *Path) Begun() bool { return len(p.position) > 0 }

// Point returns each node's position and force, in the path's own memory. The first d positions are x.
// The next search takes its first active set from the forces, so a caller may write a better guess there.
func (p *Path) Point() (position, force []float64) { return p.position, p.force }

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
	p.reach = append(p.reach[:0], p.force[:s.n]...)
	for node := range s.n + s.m {
		p.now = append(p.now, node < s.n)
	}
}

// keep makes the present point the path's solution, and writes its x.
func (s *Solver) keep(row Row, x []float64) {
	p := s.path
	s.snapCorners()
	p.position = append(p.position[:0], s.at.position...)
	copy(p.force, s.at.force)
	for j, z := range p.position[:len(p.reach)] {
		if z = math.Abs(z); z > p.reach[j] {
			p.reach[j] = z
		}
	}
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
	path.reach = append(path.reach[:0], from.reach...)
	s.weights = from.schur.AppendTo(s.weights[:0])
	path.schur.Set(from.schur.Len(), s.weights)
	path.metric, path.habits = from.metric, from.habits
	path.row.set(row)
	copy(x, from.position[:s.d])
	return Outcome{Corrections: s.firstSteps}, s.pose(row)
}

// predict is Predict for one lane, with damping and limits.
func (s *Solver) predict(path *Path, row Row, x, gradient []float64) {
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
	s.looseness = fineLooseness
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
