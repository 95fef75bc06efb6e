package optimum

import "fmt"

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
