package optimum

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/sparse"
)

// A face is a set of live nodes, kept as its difference from the one that the metric
// has factored. The nodes that have flipped have a small dense system of their own, the
// Schur complement, so a few changes of the active set cost no new factor.
type face struct {
	now     []bool // the live nodes
	flipped []int32
	schur   sparse.DenseLDL
}

// A faceSolver solves the faces of one quadratic model, which share the solve with the factor.
type faceSolver struct {
	prescribed, rest []float64 // on the face at hand
	baseIn, baseOut  []float64 // the same for the factor
	based            bool      // they are of this model and this factor
	changed          []int32   // the nodes whose piece has changed since the last solve

	rowFlips int

	weights, responses, unit []float64
	starts                   []int
}

// mostKept bounds the numbers in all the columns of a matrix that never changes. Within
// it a column is made once and serves every row and path, so that its cost does not count.
const mostKept = 4 << 20

// flipWork is what a flip costs for each flipped node, beside the update of their factor.
const flipWork = 50

// faceWork estimates a new factor, a solve with it, and the work of so many flips among so many flipped nodes.
func (s *Solver) faceWork(flips, size float64) (factor, solve, flipping float64) {
	const solvesAhead = 8 // each of which runs over every flipped node's column
	nodes := float64(s.n + s.m)
	solve = scalarWork * (2*s.analysis.Entries + nodes)
	return scalarWork*s.analysis.Work + nodeWork*nodes/4 + solve, solve, flips*size*(size+flipWork) + solvesAhead*size*nodes
}

// keptFactors is what the columns of a matrix that never changes are worth, in factors.
const keptFactors = 12

// keepsFactor reports whether the path does best with one factor for good, and its columns.
func (s *Solver) keepsFactor() bool {
	factor, _, flipping := s.faceWork(s.path.churn, 2*s.path.churn)
	return s.constant && (s.n+s.m)*(s.n+s.m) <= mostKept && flipping < keptFactors/2*factor
}

// flipsPay reports whether so many more flips are cheaper than a new factor.
func (s *Solver) flipsPay(flips int) bool {
	const cheapFactor = 5 * callWork // less than the upkeep of flips
	size := len(s.path.flipped) + flips
	factor, solve, flipping := s.faceWork(float64(flips), float64(size))
	switch {
	case s.curve != nil || factor < cheapFactor || size*(s.n+s.m) > mostKept:
		return false
	case s.keepsFactor():
		return flipping < keptFactors*factor
	}
	return flipping+float64(flips)*solve < factor
}

// side is the sign that makes the map from the prescribed to the rest symmetric.
func (m *metric) side(node int32) float64 {
	if m.live[node] {
		return -1
	}
	return 1
}

// reface makes the path's face that of the pieces, and reports whether the model has a minimum on it.
func (s *Solver) reface(nodes []int32) bool {
	p, flips := s.path, s.flips[:0]
	for _, node := range nodes {
		if live := s.pieces[node].isKink() == (int(node) >= s.n); live != p.now[node] {
			p.now[node], flips = live, append(flips, node)
		}
	}
	s.flips, s.rowFlips = flips, s.rowFlips+len(flips)
	if !p.current || len(flips) > 0 && (!p.convex || len(p.columns) >= mostKept || !s.flipsPay(len(flips))) {
		s.refactor()
		return p.convex
	}
	if size := float64(len(p.flipped) + len(flips)); len(flips) > 0 {
		s.work += (float64(len(flips))*size*(size+flipWork) + (size+nodeWork/4)*float64(s.n+s.m)) / s.stepWork
	}
	for _, node := range flips {
		if p.now[node] == p.live[node] {
			at := slices.Index(p.flipped, node)
			p.schur.Remove(at)
			p.flipped = slices.Delete(p.flipped, at, at+1)
		}
	}
	for _, node := range flips {
		if p.now[node] != p.live[node] {
			at, row := s.column(node), s.weights[:0]
			p.flipped = append(p.flipped, node)
			for _, other := range p.flipped {
				row = append(row, p.side(other)*p.columns[at+int(other)])
			}
			p.schur.Append(row)
			s.weights = row
		}
	}
	pinned := 0 // each flip onto a kink adds a negative eigenvalue
	for _, node := range p.flipped {
		if s.pieces[node].isKink() {
			pinned++
		}
	}
	if p.schur.Negatives() != pinned { // a new factor tells rounding from concavity
		s.refactor()
	}
	return p.convex
}

// solveFace writes rest from prescribed. It reports false if a matrix-free model proves concave.
func (s *Solver) solveFace() bool {
	p := s.path
	switch {
	case s.products():
		return s.iterate()
	case s.curve != nil:
		s.direct(s.rest, s.prescribed)
		return true
	case !s.based:
		copy(s.baseIn, s.prescribed)
		for _, node := range p.flipped {
			s.baseIn[node] = 0
		}
		s.direct(s.baseOut, s.baseIn)
		s.based = true
	default:
		for _, node := range s.changed {
			if change := s.prescribed[node] - s.baseIn[node]; p.now[node] == p.live[node] && change != 0 {
				at := s.column(node)
				kernel.AddScaled(s.baseOut, change, p.columns[at:])
				s.baseIn[node] = s.prescribed[node]
			}
		}
	}
	copy(s.rest, s.baseOut)
	s.weights, s.starts = s.weights[:0], s.starts[:0]
	for _, node := range p.flipped {
		s.weights, s.starts = append(s.weights, p.side(node)*(s.prescribed[node]-s.baseOut[node])), append(s.starts, s.column(node))
	}
	p.schur.Solve(s.weights)
	kernel.Combine(s.rest, s.weights, p.columns, s.starts)
	for i, node := range p.flipped {
		s.rest[node] = s.baseIn[node] + s.weights[i]
	}
	return true
}

// noteChurn takes the row's flips into the path's running mean. One wild row counts little.
func (s *Solver) noteChurn() {
	const memory, wild = 8, 20 // in rows; the flips past twice the mean that still count
	p, flips := s.path, float64(s.rowFlips)
	if p.churn == 0 {
		p.churn = flips / 2
	}
	p.churn += min(flips-p.churn, p.churn+wild) / memory
}
