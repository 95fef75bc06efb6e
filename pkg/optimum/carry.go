package optimum

import (
	"errors"
	"math"
	"slices"
)

// carried lists a path's numbers of fixed length, in the order in which they are saved.
func (s *Solver) carried(p *Path, visit func(v []float64)) {
	for _, v := range [...][]float64{p.position, p.force, p.reach, p.row.Xi, p.row.Seen, p.row.State, p.stiffness, p.shift, p.gauge} {
		visit(v)
	}
	if !s.constant {
		visit(p.numbers)
	}
}

// The bits of a node's saved status.
const (
	liveNow = 1 << iota
	liveInFactor
)

// Save appends all that a path needs to go on with the same bits. A path that has not begun has nothing.
func (s *Solver) Save(dst []float64, p *Path) []float64 {
	if !p.Begun() {
		return dst
	}
	flipped := p.flipped
	if !p.current {
		flipped = nil
	}
	dst = append(dst, pickIf(p.current, 1), float64(len(flipped)), p.row.T, p.energy, p.size)
	for _, v := range p.fields() {
		dst = append(dst, *v)
	}
	s.carried(p, func(v []float64) { dst = append(dst, v...) })
	for node, live := range p.now {
		dst = append(dst, pickIf(live, liveNow)+pickIf(p.current && p.live[node], liveInFactor))
	}
	for _, node := range flipped {
		dst = append(dst, float64(node))
	}
	if p.current {
		dst = p.schur.AppendTo(dst)
	}
	return dst
}

var errCarried = errors.New("what the solver carried is damaged, or of another problem")

// Load undoes Save. Numbers of another count are of a version that posed the problem otherwise. They
// only save work, so the path then begins anew from its last decision, as does one that carried nothing.
func (s *Solver) Load(p *Path, saved []float64) error {
	const header = 5 + 12
	if p.Reset(); len(saved) == 0 {
		return nil
	}
	s.use(p)
	m, nodes, l := s.own(), s.n+s.m, s.problem.Leaves
	position := slices.Grow(p.position, nodes)[:nodes]
	p.row.set(Row{Xi: make([]float64, l.Xi.Len()), Seen: make([]float64, l.Seen.Len()), State: make([]float64, l.State.Len())})
	size := header + 2*nodes
	s.carried(p, func(v []float64) { size += len(v) })
	if len(saved) < header || slices.ContainsFunc(saved, math.IsNaN) || saved[1] < 0 {
		return errCarried
	}
	current, flips := saved[0] == 1, int(min(saved[1], float64(nodes+1)))
	if flips > nodes || len(saved) != size+flips+flips*(flips+1)/2 {
		p.Reset()
		return nil
	}
	p.row.T, p.energy, p.size = saved[2], saved[3], saved[4]
	for i, v := range p.fields() {
		*v = saved[5+i]
	}
	p.position, saved = position, saved[header:]
	s.carried(p, func(v []float64) { saved = saved[copy(v, saved):] })
	if s.constant {
		s.run(s.lineariser, s.at, m.numbers)
	}
	live := liveNow
	if current { // the flips then lead from the factor's face to the path's
		live = liveInFactor
	}
	for node, status := range saved[:nodes] {
		m.root[node], p.now[node] = math.Sqrt(m.stiffness[node]), int(status)&live != 0
	}
	if current {
		s.refactor()
	}
	for _, node := range saved[nodes : nodes+flips] {
		if !(node >= 0 && node < float64(nodes)) || p.now[int(node)] != m.live[int(node)] {
			p.Reset()
			return errCarried
		}
		p.flipped, p.now[int(node)] = append(p.flipped, int32(node)), !m.live[int(node)]
	}
	p.schur.Set(flips, saved[nodes+flips:])
	return nil
}
