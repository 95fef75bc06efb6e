package optimum

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf-project/spf/pkg/process"
)

// Along writes the minimiser at every step of a block, as [step][element][lane].
func (s *Solver) Along(block *process.Block, x []float64) error {
	times := make([]float64, block.Steps+1)
	for j := range times {
		times[j] = s.problem.Time(block.First + j)
	}
	return s.Trace(block.Lanes, x, block.Xi, times)
}

// Trace is Along for any times: it solves the first step cold, and tracks that minimum.
func (s *Solver) Trace(lanes int, x, xi, times []float64) error {
	d, m := s.problem.D, s.problem.M
	if err := s.Cold(lanes, x[:d*lanes], xi[:m*lanes], times[0]); err != nil {
		return err
	}
	return s.groups(lanes, nil, nil, 0, func(g group) error {
		for j := 1; j < len(times); j++ {
			g.x, g.xi, g.t = x[j*d*lanes:][:d*lanes], xi[j*m*lanes:][:m*lanes], times[j]
			copyLanes(g.x[g.first:], lanes, x[(j-1)*d*lanes+g.first:], lanes, d, g.n)
			if err := s.track(g, xi[(j-1)*m*lanes:], times[j-1], j > 1); err != nil {
				err.Step = j
				return err
			}
		}
		return nil
	})
}

// Track moves x, a minimiser for (lastXi, lastT), to the minimiser for (xi, t)
// that continues it. If that local minimum vanishes on the way, x goes downhill
// to another, and Lost counts it.
func (s *Solver) Track(lanes int, x, lastXi, xi []float64, lastT, t float64) error {
	return s.groups(lanes, x, xi, t, func(g group) error {
		if err := s.track(g, lastXi, lastT, false); err != nil {
			return err
		}
		return nil
	})
}

// Lost is the number of times that this solver has lost a local minimum.
func (s *Solver) Lost() int { return s.lost }

// LostNote tells a user that a local minimum was lost n times.
func LostNote(n int) string {
	return fmt.Sprintf("the objective is not convex, and the local minimum being followed vanished at %d of the steps; "+
		"the optimum goes on from the next one downhill", n)
}

// track solves in one go, and again in short stages where that met signs of another valley.
func (s *Solver) track(g group, lastXi []float64, lastT float64, resume bool) *Error {
	_ = s.solve(g, goal{}, resume) // each search holds its own error
	for i, search := range s.searches[:g.n] {
		lane := g.first + i
		if (search.indefinite || search.humped) && !search.restarted {
			from, to := make([]float64, s.problem.M), make([]float64, s.problem.M)
			getLane(from, lastXi, g.lanes, lane)
			getLane(to, g.xi, g.lanes, lane)
			x := slices.Clone(search.origin)
			search.h, search.err = nil, s.creep(x, from, to, lastT, g.t)
			setLane(g.x, x, g.lanes, lane)
		}
		if search.err != nil {
			return &Error{Lane: lane, Err: search.err}
		}
	}
	return nil
}

// creep follows one path's minimum along the straight line between two steps,
// in stages short enough for f to be convex where each is solved. If even the
// shortest stage meets negative curvature, the minimum has merged with a saddle.
func (s *Solver) creep(x, from, to []float64, lastT, t float64) error {
	const shortest, maxStages = 1.0 / 1024, 200
	if s.helper == nil {
		s.helper = s.Clone()
	}
	next, xi := slices.Clone(x), slices.Clone(to)
	done, stride, lost := 0.0, 0.5, false
	for stage := 0; done < 1; stage++ {
		share := min(done+stride, 1)
		if stage >= maxStages {
			share, stride = 1, shortest
		}
		for i := range xi {
			xi[i] = to[i] + (1-share)*(from[i]-to[i])
		}
		copy(next, x)
		err := s.helper.Solve(1, next, xi, t+(1-share)*(lastT-t))
		search := s.helper.searches[0]
		if stride > shortest && (search.indefinite || search.humped || err != nil) {
			stride /= 2
			continue
		}
		if err != nil {
			return errors.Unwrap(err)
		}
		lost = lost || search.indefinite && (done > 0 || search.humped)
		copy(x, next)
		done, stride = share, 2*stride
	}
	if lost {
		s.lost++
	}
	return nil
}
