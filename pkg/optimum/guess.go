package optimum

// Point returns each node's position and force, in the path's own memory. The first d positions are x.
// The next search takes its first active set from the forces, so a caller may write a better guess there.
func (p *Path) Point() (position, force []float64) { return p.position, p.force }

// Stairs returns a node's kinks, and the slopes of its cost before, between and after them, in the row that was posed last.
func (s *Solver) Stairs(node int) (kinks, slopes []float64) {
	first, count := int(s.firstKink[node]), int(s.kinkCount[node])
	return s.kinks[first:][:count], s.slopes[first+node:][:count+1]
}

// PoseStairs makes the stairs those of a row.
func (s *Solver) PoseStairs(row Row) error {
	if s.ready && len(s.changing) == 0 {
		return nil
	}
	return s.pose(row)
}
