package optimum

import (
	"cmp"
	"fmt"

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

// track follows a group's minima over one step, and counts those that it loses.
func (s *Solver) track(g group, lastXi []float64, lastT float64, resume bool) *Error {
	s.creep(g, lastXi, lastT, resume, maxHalvings)
	for i, search := range s.searches[:g.n] {
		if search.err != nil {
			return &Error{Lane: g.first + i, Err: search.err}
		}
		if search.lost {
			s.lost++
		}
	}
	return nil
}

// maxHalvings sets the shortest stage of a step.
const maxHalvings = 10

// creep solves a step in one go. Lanes that meet signs of another valley go back and take
// it in two halves, along the straight line from the last (ξ, t). If even the shortest
// stage meets negative curvature, the minimum has merged with a saddle and is lost.
func (s *Solver) creep(g group, lastXi []float64, lastT float64, resume bool, halvings int) {
	_ = s.solve(g, goal{}, resume) // each search holds its own error
	var doubtful []int
	for i, search := range s.searches[:g.n] {
		search.lost = search.indefinite && halvings == 0
		if (search.indefinite || search.humped) && halvings > 0 && !search.restarted && !search.nudged {
			doubtful = append(doubtful, i)
		}
	}
	n, m := len(doubtful), s.problem.M
	if n == 0 {
		return
	}
	x, from, middle, to := make([]float64, s.problem.D*n), make([]float64, m*n), make([]float64, m*n), make([]float64, m*n)
	for lane, i := range doubtful {
		setLane(x, s.searches[i].origin, n, lane)
		s.searches[i].h, s.searches[i].err = nil, nil
		for e := range m {
			a, b := lastXi[e*g.lanes+g.first+i], g.xi[e*g.lanes+g.first+i]
			from[e*n+lane], middle[e*n+lane], to[e*n+lane] = a, (a+b)/2, b
		}
	}
	if s.helper == nil {
		s.helper = s.Clone()
	}
	s.helper.reserve(n)
	xis, times := [][]float64{from, middle, to}, []float64{lastT, (lastT + g.t) / 2, g.t}
	for half := range 2 {
		s.helper.creep(group{n, 0, n, x, xis[half+1], times[half+1]}, xis[half], times[half], false, halvings-1)
		for lane, i := range doubtful {
			search, stage := s.searches[i], s.helper.searches[lane]
			search.lost, search.err = search.lost || stage.lost, cmp.Or(search.err, stage.err)
			getLane(search.x, x, n, lane)
			setLane(g.x, search.x, g.lanes, g.first+i)
		}
	}
}
