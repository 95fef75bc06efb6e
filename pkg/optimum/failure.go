package optimum

import (
	"errors"
	"fmt"
	"math"
)

// longSearch is the number of steps after which a search is watched for running off.
const longSearch = 8

// watchFading looks for an objective that only levels off, as exp(x) does.
func (s *Solver) watchFading(share float64) {
	const (
		moving = 1e-4  // of an element: a step this long has not settled
		faded  = 1e-12 // of the curvature at its peak: less is none
		waned  = 1e-6  // the same for the diagonal
	)
	if s.m > 0 || s.age > 0 && s.costly() {
		s.fading = false
		return
	}
	steepest, escapes := 0.0, false
	for j, move := range s.move {
		if h := s.path.stiffness[j]; !s.watching || h > s.peak[j] {
			s.peak[j] = h
		}
		if s.steps > longSearch {
			steepest += s.peak[j] * move * move
			escapes = escapes || s.hard[j].excess(math.Copysign(math.MaxFloat64, move)) == 0 && share*math.Abs(move) > moving*math.Abs(s.at.position[j])
		}
	}
	s.watching = true
	// Curvature that was found to be slight, under a diagonal that holds up, is ill-conditioning.
	s.fading = escapes && max(s.bend, s.step.fall) < faded*steepest && (s.path.rho >= restRho || s.step.length < waned*steepest)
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
	const firstCaution, mostCaution = 1e-4, 1e6 // damping turns a step toward the slope; past the most, the fault is a kink
	if s.caps != nil && !s.holds(s.at, nearlyTight, roughlyTight) {
		s.caution = 0
		return s.enforce()
	}
	if s.m > 0 && s.caution < mostCaution {
		s.caution = max(100*s.caution, firstCaution)
		return nil
	}
	if s.illConditioned() {
		return ErrConditioning
	}
	return ErrKink
}

// qualify takes from a failure what one search, which began at start, can't know of curved constraints.
func (s *Solver) qualify(err error, start []float64) error {
	feasibleAt := func(x []float64) bool {
		for j := range s.d {
			s.trial.position[j] = s.hard[j].clip(x[j])
		}
		return s.evaluateAt(s.trial) && s.holds(s.trial, nearlyTight, feasible)
	}
	const elsewhere = "set decision.start to a feasible point, if you know one"
	switch {
	case !s.curved:
	case errors.Is(err, ErrInfeasible) && feasibleAt(start):
		return ErrCusp
	case errors.Is(err, ErrInfeasible):
		return fmt.Errorf("%w. Curved constraints are searched from one start only: %s", err, elsewhere)
	case err == ErrNoMinimum && !feasibleAt(s.at.position):
		return fmt.Errorf("%w on the way from the start, since x ran off before the constraints held; %s", ErrInfeasible, elsewhere)
	}
	return err
}
