package optimum

import (
	"errors"
	"math"
	"slices"
)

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
	if s.beganConcave && !s.path.Begun() && goal.exact() {
		err = s.searchAround(err)
	}
	if err != nil {
		return s.qualify(err, s.reached.position)
	}
	if s.curve != nil && s.path.lag == 0 {
		s.measureLag()
	}
	if s.constant && s.path.definite == 0 && (s.m == 0 || s.variablesFirst) {
		s.testDefinite()
	}
	return s.leavePlateau(goal)
}

// searchAround follows a search that began in no valley, and so ended in one by chance, or in none. It searches
// from points around decision.start too, and keeps the lowest minimum. failure is the first search's.
func (s *Solver) searchAround(failure error) error {
	const starts = 16
	if s.problem.Start == nil || s.m > 0 || s.n > smallSize || failure != nil && failure != ErrNoMinimum && failure != ErrConditioning {
		return failure
	}
	best, lowest := make([]float64, s.d), math.Inf(1)
	keep := func() {
		value := s.at.f[0]
		for _, i := range s.soft {
			value += s.hinges[i].rise(0, s.at.position[s.ramps[i].node])
		}
		if value+s.step.noise < lowest {
			lowest = value
			copy(best, s.at.position)
		}
	}
	descend := func() error {
		clear(s.at.force)
		s.path.metric, s.path.rho = nil, restRho
		return s.descend(Goal{})
	}
	if failure == nil {
		keep()
	}
	for n := range starts {
		for j, v := range s.problem.Start {
			s.at.position[j] = v * math.Exp(2*scatter(n, j))
		}
		if descend() == nil {
			keep()
		}
	}
	if math.IsInf(lowest, 1) {
		return failure
	}
	copy(s.at.position, best)
	return descend()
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
