package optimum

import (
	"math"
	"slices"
)

// holds evaluates the rows at a point, and reports whether the linear ones are tight and the others within a share of their terms.
func (s *Solver) holds(p *point, linear, curved float64) bool {
	const auditWork = 0.3 // in steps
	s.run(s.auditor, p, p.position[s.d:], s.terms)
	s.work += auditWork
	hard, positions, isLinear := s.hard[s.n:][:len(s.terms)], p.position[s.n:][:len(s.terms)], s.linear[:len(s.terms)]
	for i, terms := range s.terms {
		node, allowed := s.n+i, curved
		if isLinear[i] {
			allowed = linear
		}
		if excess := hard[i].excess(positions[i]); !(excess <= allowed*terms) && !s.isDust(node, excess, min(allowed, spent)) {
			return false
		}
	}
	return true
}

// isDust reports whether a row, whose terms may all be nearly zero, is missed only by the rounding of the others, or by a share of its past size.
func (s *Solver) isDust(node int, miss, share float64) bool {
	const rounding = 1e-15 // of z, in the metric
	return miss*s.path.root[node] <= rounding*math.Sqrt(s.step.span) || miss <= share*s.reachOf(node)
}

// spent is the share of its past size by which a state that has been used up, such as a stock, may be left on the wrong side of a limit.
const spent = 1e-11

// reachOf is the size of a row's terms where each variable is at its largest so far.
func (s *Solver) reachOf(node int) (sum float64) {
	for _, e := range s.entries[node] {
		sum += math.Abs(s.path.numbers[e.At]) * s.path.reach[e.Col]
	}
	return sum
}

// The hard limits of general rows give way, where the model can't meet them, at firstCap
// times the force that would stretch a row by the length of its variables. Each try raises that.
const firstCap, capGrowth, mostTries = 1e2, 1e2, 4

// strained reports whether some row's force shows that the model can't meet its limits.
func (s *Solver) strained() bool {
	const rounding = 1e-14 // of a long step along a flat direction, which δ turns into a force
	most, roots := firstCap*math.Sqrt(s.path.energy)+rounding/s.path.delta*math.Sqrt(s.step.length), s.path.root[s.n:]
	for i, force := range s.to.force[s.n:][:len(roots)] {
		if math.Abs(force) > most*roots[i] {
			return true
		}
	}
	return false
}

// straying reports whether the step leaves the rows that give way farther from their limits than they are.
func (s *Solver) straying() bool {
	var before, after float64
	for i := s.n; i < s.n+s.m; i++ {
		before += s.caps[i] * s.hard[i].excess(s.at.position[i])
		after += s.caps[i] * s.hard[i].excess(s.to.position[i])
	}
	return after > 2*before+s.step.noise && s.tries < mostTries
}

func (s *Solver) yield(factor float64) {
	caps := s.caps
	if caps == nil {
		caps = s.capSpace
		for i := s.n; i < len(caps); i++ {
			caps[i] = math.Sqrt(s.path.energy) * s.path.root[i]
		}
	}
	for i := s.n; i < len(caps); i++ {
		caps[i] *= factor
		s.penalties[i] = min(s.penalties[i], caps[i])
	}
	s.soften(caps)
}

// enforce handles a point at which x has stopped though rows do not hold.
func (s *Solver) enforce() error {
	if s.tries++; s.tries > mostTries {
		return s.infeasible(s.to.force)
	}
	if s.caps != nil {
		s.yield(capGrowth)
	}
	s.path.delta = max(s.path.delta/capGrowth, leastDelta)
	s.takeWhole()
	s.stalls, s.polishes, s.last = 0, 0, extent{}
	s.damp(0)
	return nil
}

// takeWhole takes a step that is too small to be judged.
func (s *Solver) takeWhole() {
	if s.pointAlong(s.trial, 1); s.evaluateAt(s.trial) {
		s.accept(1)
	}
}

// restDelta lets dependent rows be factored. It falls toward leastDelta where rows are slow to hold.
const restDelta, definiteDelta, leastDelta = 1e-7, 1e-13, 1e-9

// infeasible names the limits that pull hardest against each other.
func (s *Solver) infeasible(forces []float64) error {
	const share = 1e-4 // of the hardest pull: a lesser one is no part of the conflict
	pull := func(node int32) float64 { return math.Abs(forces[node]) / s.path.root[node] }
	hardest := 0.0
	for _, node := range s.limited {
		hardest = max(hardest, pull(node))
	}
	var ramps []int32
	for _, node := range s.limited {
		if pull(node) > share*hardest {
			ramps = append(ramps, slices.DeleteFunc(slices.Clone(s.rampsOf[node]), func(i int32) bool {
				h, _ := s.hingeOf(i)
				return forces[node] > 0 && h.high > s.hard[node].high || forces[node] < 0 && h.low < s.hard[node].low
			})...)
		}
	}
	return s.conflict(ramps)
}
