package optimum

import (
	"math"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// A model is the quadratic programme of one step, in the metric's H and J:
//
//	minimise  ½·ΔᵀHΔ + (∇f + (∇c − J)ᵀy)ᵀΔ + Σ cost(z + Δ) + Σ cost(c + J·Δ)
//
// Its solution puts every node on its staircase. Given each node's piece it is linear.
type model struct {
	to        *point    // positions and forces at its minimum
	move      []float64 // Δ
	walker    *point    // where a walk has come to
	bestIndex []int32
	flips     []int32
	turned    bool    // some node is on another piece than at the present point
	held      float64 // Σh·z²
}

const (
	// patience is the number of leaps in a row that may fail to lessen the count of misplaced nodes.
	patience = 4
	// longWalk is the number of turns that take about as long as the interior-point method.
	longWalk = 300
	// snapShare of z is how near its kink a node must end to be put on it.
	snapShare = 1e-14
	// Where f's curvature vanishes, every kink is near in the metric. So a variable also moves at most farthestSnap of its own size.
	farthestSnap = 1e-7
	// A node is misplaced if it is off its piece by this share of the step, or of z, in the metric.
	// Less would let rounding flip degenerate nodes for ever. TestRandomProgrammes needs both.
	stepSlack, pointSlack = 1e-9, 3e-16
)

// minimise solves the model at the present point. It reports false where that is not convex.
// It first leaps, moving every misplaced node to its next piece, which is fast but may go round in circles.
func (s *Solver) minimise() bool {
	s.place(s.at.force)
	s.based, s.turned, s.changed = false, false, s.changed[:0]
	s.held = s.square(overVariables, s.path.stiffness, s.at.position[:s.n])
	// First as if every variable were free and every row an equality.
	copy(s.prescribed, s.at.gradient)
	copy(s.prescribed[s.n:], s.minus(s.at.position[s.n:], s.levels[s.n:]))
	kernel.Scale(s.prescribed, -1)
	for _, node := range s.movable {
		s.prescribe(int(node))
	}
	fewest, chances := math.MaxInt, patience
	for nodes := s.unsettled(); chances > 0; nodes = s.changed {
		if !s.reface(nodes) || !s.solvePieces() {
			break
		}
		slack := s.slack()
		if s.findMisplaced(slack); len(s.changed) == 0 {
			return s.finishModel(slack)
		}
		if chances--; len(s.changed) < fewest {
			fewest, chances = len(s.changed), patience
			for _, node := range s.movable {
				s.bestIndex[node] = s.pieces[node].index
			}
		} else if len(s.changed) > fewest+fewest/2+patience && s.keepsFactor() { // the leaps diverge, and turns are cheap
			break
		}
		if s.keepsFactor() {
			s.dropSlight()
		}
		for _, node := range s.changed {
			s.shiftPiece(node, s.misplacement(node, slack))
		}
	}
	return fewest < math.MaxInt && s.walk()
}

// dropSlight leaves for a later leap the nodes that are only slightly past a kink, beside the
// worst. Pinning that one often brings them back, and pinning them all can leave the face no room.
func (s *Solver) dropSlight() {
	const share = 0.15
	past := func(node int32) float64 {
		return s.pieces[node].position.excess(s.to.position[node]) * s.path.root[node]
	}
	worst := 0.0
	for _, node := range s.changed {
		worst = max(worst, past(node))
	}
	s.changed = slices.DeleteFunc(s.changed, func(node int32) bool { return !s.pieces[node].isKink() && past(node) < share*worst })
}

// prescribe sets what a node's piece fixes.
func (s *Solver) prescribe(node int) {
	switch p, at := &s.pieces[node], s.at; {
	case p.isKink():
		s.prescribed[node] = p.position.low - at.position[node]
	case node < s.n:
		s.prescribed[node] = -p.force.low - at.gradient[node]
	default:
		s.prescribed[node] = p.force.low - at.force[node]
	}
}

func (s *Solver) shiftPiece(node, by int32) {
	s.turned = true
	s.setPiece(node, s.pieces[node].index+by)
	s.prescribe(int(node))
}

// solvePieces writes the position and force of each node, were its piece a whole line.
func (s *Solver) solvePieces() bool {
	if !s.solveFace() {
		return false
	}
	at, to, rest, n := s.at, s.to, s.rest, s.n
	copy(s.move, rest)
	copy(to.position, at.position[:n])
	kernel.AddScaled(to.position[:n], 1, rest)
	copy(to.position[n:], s.levels[n:])
	clear(to.force[:n])
	copy(to.force[n:], at.force[n:])
	kernel.AddScaled(to.force[n:], 1, rest[n:])
	pieces := s.pieces
	from, positions, forces, rest := at.position[:len(pieces)], to.position[:len(pieces)], to.force[:len(pieces)], rest[:len(pieces)]
	for _, node := range s.movable {
		switch p := &pieces[node]; {
		case !p.isKink():
			positions[node], forces[node] = from[node]+rest[node], p.force.low
		case int(node) < n:
			s.move[node], positions[node], forces[node] = s.prescribed[node], p.position.low, -at.gradient[node]-rest[node]
		default:
			positions[node] = p.position.low
		}
	}
	return true
}

// unsettled returns the nodes whose status in the path's face may not be that of their piece.
func (s *Solver) unsettled() []int32 {
	if s.path.current {
		return s.movable
	}
	return s.limited
}

// tighten solves the model's face once more, so that δ no longer keeps its linear rows from their limits.
func (s *Solver) tighten() {
	const margin = 0.01 // of tight, by which a row may be off without another solve
	loose := false
	for i, linear := range s.linear {
		if node := s.n + i; linear && s.path.now[node] {
			give := s.path.shift[node] * s.rest[node]
			s.prescribed[node] += give
			loose = loose || give*give*s.path.stiffness[node] > margin*margin*tight*tight*s.step.span
		}
	}
	if s.based = false; loose && s.solvePieces() {
		s.finishModel(0)
	}
}

// slack is the distance, in the metric, by which a node may be off its piece.
func (s *Solver) slack() float64 {
	if len(s.movable) == 0 {
		return 0
	}
	step := s.square(overVariables, s.path.stiffness, s.move) + s.square(overRows, s.path.shift[s.n:], s.minus(s.to.force[s.n:], s.at.force[s.n:]))/-s.path.delta
	return stepSlack*math.Sqrt(step) + pointSlack*math.Sqrt(s.held)
}

// findMisplaced lists in changed the nodes that are off their pieces. Most are well inside, which is quickly seen.
func (s *Solver) findMisplaced(slack float64) {
	pieces, misplaced := s.pieces, s.changed[:0]
	positions, forces := s.to.position[:len(pieces)], s.to.force[:len(pieces)]
	for _, node := range s.movable {
		p := &pieces[node]
		if !(p.position.holds(positions[node]) && p.force.holds(forces[node])) && s.misplacement(node, slack) != 0 {
			misplaced = append(misplaced, node)
		}
	}
	s.changed = misplaced
}

// misplacement is 1 or −1 if a node lies past the end or the start of its piece, else 0.
func (s *Solver) misplacement(node int32, slack float64) int32 {
	p, root := &s.pieces[node], s.path.root[node]
	within, v := p.position, s.to.position[node]
	if p.isKink() {
		within, v, slack, root = p.force, s.to.force[node], slack*root, 1
	}
	if (v-within.high)*root > slack {
		return 1
	}
	if (within.low-v)*root > slack {
		return -1
	}
	return 0
}

// walk is Katzenelson's method, which ends on any convex model. From a point on the staircases it
// goes straight toward the solution for the present pieces, and turns the first corner on the way.
func (s *Solver) walk() bool {
	// The start is moved off every corner, by irregular amounts, so that no two are reached at once.
	const inset = 1e3
	w, slack := s.walker, s.slack()
	for _, node := range s.movable {
		s.shiftPiece(node, s.bestIndex[node]-s.pieces[node].index)
		p, root, depth := &s.pieces[node], s.path.root[node], inset*slack*(2+scatter(0, int(node)))
		w.position[node], w.force[node] = p.position.inside(s.at.position[node], depth/root), p.force.inside(s.at.force[node], depth*root)
	}
	s.based = false
	nodes := s.movable
	for turns := range 100 + 2*len(s.kinks) + 4*len(s.movable) {
		if s.astray = turns == longWalk && s.manner != last; s.astray {
			break
		}
		if !s.reface(nodes) || !s.solvePieces() {
			return false
		}
		share, corner, turn := math.Inf(1), int32(0), int32(0)
		slack = s.slack()
		s.findMisplaced(slack)
		for _, node := range s.changed {
			from, to, within := w.position[node], s.to.position[node], s.pieces[node].position
			if s.pieces[node].isKink() {
				from, to, within = w.force[node], s.to.force[node], s.pieces[node].force
			}
			if reach := (within.clip(to) - from) / (to - from); reach < share {
				share, corner, turn = reach, node, s.misplacement(node, slack)
			}
		}
		if turn == 0 {
			return s.finishModel(slack)
		}
		for _, node := range s.movable {
			p := &s.pieces[node]
			w.position[node] = p.position.clip(w.position[node] + share*(s.to.position[node]-w.position[node]))
			w.force[node] = p.force.clip(w.force[node] + share*(s.to.force[node]-w.force[node]))
		}
		s.shiftPiece(corner, turn)
		s.changed = append(s.changed[:0], corner)
		nodes = s.changed
	}
	return false // rounding has made it circle; more damping cures that too
}

// inside is the point nearest to v that lies at least depth inside, or else the middle.
func (i interval) inside(v, depth float64) float64 {
	if i.high-i.low <= 2*depth {
		return (i.low + i.high) / 2
	}
	return clip(v, i.low+depth, i.high-depth)
}

// snap is the nearest point to v inside, or an end that is near in the metric and not far in fact.
func (i interval) snap(v, root, near, far float64) float64 {
	switch {
	case (v-i.low)*root <= near && v-i.low <= far:
		return i.low
	case (i.high-v)*root <= near && i.high-v <= far:
		return i.high
	}
	return v
}

// finishModel puts each node exactly on its piece, and reports whether the step is finite.
// A position that only rounding keeps from a kink is put on it, unless f may be undefined there.
func (s *Solver) finishModel(slack float64) bool {
	near, far := pickIf(!s.hasDomain, slack+snapShare*math.Sqrt(s.held)), math.Inf(1)
	for _, node := range s.movable {
		p := &s.pieces[node]
		if p.isKink() {
			s.to.force[node] = p.force.clip(s.to.force[node])
			continue
		}
		if s.m == 0 && !s.quadratic {
			far = farthestSnap * (math.Abs(s.at.position[node]) + s.path.reach[node])
		}
		s.to.position[node] = p.position.snap(s.to.position[node], s.path.root[node], near, far)
	}
	return kernel.Finite(s.move)
}

// snapCorners puts each free variable that only rounding keeps from a kink within a constraint exactly on it.
func (s *Solver) snapCorners() {
	for _, c := range s.corners {
		at := 0.0
		for k, i := range c.ramps {
			limit := s.numbersOf[highField][i]
			if math.IsInf(limit, 0) {
				limit = s.numbersOf[lowField][i]
			}
			at += c.weights[k] * (limit - s.numbersOf[offsetField][i])
		}
		j := c.variable
		if math.Abs(s.at.position[j]-at)*s.path.root[j] <= tight*math.Sqrt(s.held) && !s.pieces[j].isKink() && s.hard[j].excess(at) == 0 {
			s.at.position[j] = at
		}
	}
}
