package optimum

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/sparse"
)

// A metric is the curvature in which steps are measured: the matrix
//
//	K = [H + ρ·h, Jᵀ; J, −δ/h]
//
// as it was at some earlier point, with a factor of its live nodes. A variable is
// live while it is free, and a general row while it rests on a kink. Each node has an
// amount u (Δz or Δy) and a response (K·u). A live node's response is prescribed, and a dead one's amount.
type metric struct {
	numbers   []float64
	stiffness []float64 // h, by node: the force that a unit of position is worth
	root      []float64 // √h
	gauge     []float64 // by variable: its natural size, or 1 where there are no general rows
	shift     []float64 // what ρ and δ add to the diagonal
	energy    float64   // Σ h·ℓ², for the length ℓ over which each variable ranges
	size      float64   // the typical one of z, when they were set

	live    []bool // when it was factored
	dead    []int32
	factor  *sparse.LDL
	convex  bool // the factor has the inertia of a minimum
	current bool // the factor is of these numbers

	// The columns of the map from the prescribed to the rest, for the nodes that have flipped since.
	columns  []float64
	columnAt []int // by node; plus 1

	shared bool // other paths hold it too, so only its columns may change
}

func newMetric(c *compiled) *metric {
	nodes := c.n + c.m
	return &metric{
		numbers: kernel.Aligned[float64](c.numbers), stiffness: make([]float64, nodes), root: make([]float64, nodes),
		gauge: slices.Repeat([]float64{1}, c.n), shift: make([]float64, nodes), live: make([]bool, nodes), factor: c.analysis.NewLDL(), columnAt: make([]int, nodes),
	}
}

// own returns the path's metric, after copying it if other paths hold it too.
func (s *Solver) own() *metric {
	p := s.path
	if from := p.metric; from == nil || from.shared {
		if p.spare == nil || p.spare.shared {
			p.spare = newMetric(s.compiled)
		}
		if p.metric = p.spare; from != nil {
			copy(p.numbers, from.numbers)
			copy(p.stiffness, from.stiffness)
			copy(p.root, from.root)
			copy(p.shift, from.shift)
			copy(p.gauge, from.gauge)
			p.energy, p.size = from.energy, from.size
		}
	}
	p.current = false
	return p.metric
}

// refresh takes the matrix at the present point.
func (s *Solver) refresh() {
	m := s.own()
	s.run(s.lineariser, s.at, m.numbers)
	if !kernel.Finite(m.numbers) { // at the edge of the domain; damping stands in
		for i, v := range m.numbers {
			m.numbers[i] = pickIf(v-v == 0, v)
		}
	}
	s.age, s.refreshed, s.refreshes, s.path.waste, s.path.fewest = 0, true, s.refreshes+1, 0, 0
	if s.curve != nil && !s.products() {
		s.age = 1
	}
	s.worstRate, s.path.mismatch = 0, 0
	s.work += (s.refreshWork - scalarWork*s.analysis.Work) / s.stepWork
	if s.m > 0 && m.energy == 0 {
		s.balance(m)
	}
	if s.m == 0 || s.steps >= settledSteps || m.energy == 0 || s.outgrown(s.at) {
		s.rescale(m)
	}
	s.damp(s.caution)
}

// damp sets ρ to the path's least plus the given damping.
func (s *Solver) damp(damping float64) {
	m := s.own()
	s.damping = damping
	s.forget()
	for node, h := range m.stiffness[:s.n] {
		m.shift[node] = (s.path.rho + damping) * h
	}
	for i, h := range m.stiffness[s.n:] {
		m.shift[s.n+i] = -s.path.delta / h
	}
}

// definiteMargin is the share of the stiffness that a definite H can spare.
const definiteMargin = 1e-5

// testDefinite sees whether a constant H is still definite with a share of its diagonal taken off. Then no
// direction is flat and no pivot tiny, so ρ and δ can be so small that one step is exact to rounding.
func (s *Solver) testDefinite() {
	m := s.own()
	for node := range m.live {
		m.live[node], m.shift[node] = node < s.n, -definiteMargin*m.stiffness[node]
	}
	if m.factor.Factor(m.numbers, m.shift, m.live) == 0 {
		s.path.definite, s.path.rho, s.path.delta = 1, leastRho, definiteDelta
	}
	s.damp(0)
	s.refactor()
}

// refactor factors the nodes that are live now.
func (s *Solver) refactor() {
	m, rows := s.own(), 0
	copy(m.live, s.path.now)
	m.dead = m.dead[:0]
	for node, live := range m.live {
		if !live {
			m.dead = append(m.dead, int32(node))
		} else if node >= s.n {
			rows++
		}
	}
	m.convex, m.current = m.factor.Factor(m.numbers, m.shift, m.live) == rows, true
	if len(m.columns) > 0 {
		m.columns = m.columns[:0]
		clear(m.columnAt)
	}
	s.path.flipped, s.based = s.path.flipped[:0], false
	s.path.schur.Resize(0)
	s.work += scalarWork * s.analysis.Work / s.stepWork
}

// direct writes, from what is prescribed for each node of the factor, the rest.
func (s *Solver) direct(rest, prescribed []float64) {
	m := s.path.metric
	copy(rest, prescribed)
	for _, node := range m.dead {
		if amount := prescribed[node]; amount != 0 {
			for _, e := range s.entries[node] {
				rest[e.Col] -= m.numbers[e.At] * amount
			}
		}
	}
	m.factor.Solve(rest)
	for _, node := range m.dead {
		rest[node] = prescribed[node]
	}
	responses := s.responses[:len(m.dead)]
	for i, node := range m.dead {
		sum := (m.numbers[s.diagonal[node]] + m.shift[node]) * rest[node]
		for _, e := range s.entries[node] {
			sum += m.numbers[e.At] * rest[e.Col]
		}
		responses[i] = sum
	}
	for i, node := range m.dead {
		rest[node] = responses[i]
	}
}

// column returns where the metric keeps the rest for a unit prescribed at one node.
func (s *Solver) column(node int32) int {
	m, nodes := s.path.metric, s.n+s.m
	if m.columnAt[node] == 0 {
		at, stride := len(m.columns), (nodes+7)&^7
		if at+stride > cap(m.columns) {
			m.columns = append(kernel.Aligned[float64](2 * (at + stride))[:0], m.columns...)
		}
		m.columns, m.columnAt[node] = m.columns[:at+stride], at+1
		s.unit[node] = 1
		s.direct(m.columns[at:at+nodes], s.unit)
		s.unit[node] = 0
	}
	return m.columnAt[node] - 1
}
