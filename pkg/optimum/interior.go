package optimum

import (
	"math"

	"github.com/spf-project/spf/internal/kernel"
)

// A side is one limit or kink of a node, as the interior-point method sees it:
//
//	sign·(at − position) + over = gap,   gap·pull = over·(weight − pull) = μ
//
// A hard limit has an infinite weight, and no over.
type side struct {
	node             int32
	sign, at, weight float64
	gap, over, pull  float64

	slope, lean        float64 // of the linearised equations: Δpull = slope·(sign·Δposition + lean)
	dGap, dOver, dPull float64
}

func (d *side) soft() bool { return d.weight < math.MaxFloat64 }

// An interior is one run of the interior-point method.
type interior struct {
	*Solver
	sides []side
	mu    float64
}

const (
	mostInteriorSteps = 200
	interiorFall      = 1e-10   // of μ, at which the active set is plain
	toBoundary        = 0.995   // the share of the way that a step may go
	firstGap          = 0.1     // of a node's length
	jammed, mostJams  = 1e-6, 3 // so many steps in a row, cut to this share, show that the method gets no nearer
	fastestFall       = 0.1     // of μ in one step, which keeps the point near the centre
)

// approach brings the present point near a minimiser from inside the limits, where no
// active set need be guessed. It serves where the search's own guesses go astray: far from
// feasible, or on a large programme that is nearly linear. It promises nothing; the search goes on from its point.
func (s *Solver) approach() {
	s.progress = progress{steps: settledSteps, goal: Goal{Fresh: true}}
	clear(s.at.force)
	typical := s.typicalSize()
	for j, z := range s.at.position[:s.d] {
		s.at.position[j] = s.hard[j].inside(z, firstGap*s.lengthOf(j, typical))
	}
	if !s.evaluateAt(s.at) {
		return
	}
	s.refresh()
	in := interior{Solver: s}
	in.begin()
	first, jams := in.mu, 0
	for n := 0; n < mostInteriorSteps && in.direction(); n++ {
		share, ok := in.advance()
		if jams++; share > jammed {
			jams = 0
		}
		if !ok || jams == mostJams || in.mu < interiorFall*first && share > 0.5 {
			break
		}
		in.mu = min(in.mu, max(fastestFall, (1-share)*(1-share))*in.meanProduct())
	}
	for _, node := range s.limited {
		s.at.force[node] = s.nearestForce(node, s.at.position[node], s.at.force[node], s.path.stiffness[node])
	}
	// Where the limits leave no inside, their multipliers have grown without bound. Only their signs are needed.
	for i, linear := range s.linear {
		if hard := s.hard[s.n+i]; linear && !math.IsInf(min(-hard.low, hard.high), 0) {
			s.at.force[s.n+i] *= interiorFall
		}
	}
	s.damp(0)
}

// begin lists the sides, each at the centre for a μ of the objective's own size.
func (in *interior) begin() {
	typical, held := in.typicalSize(), 0.0
	for j, g := range in.at.gradient {
		length := in.lengthOf(j, typical)
		held += (math.Abs(g) + math.Abs(in.path.numbers[in.diagonal[j]])*length) * length
	}
	if in.mu = held / float64(in.n); !(in.mu > 0) {
		in.mu = 1
	}
	add := func(node int32, sign, at, weight float64) {
		if weight > 0 && !math.IsInf(at, 0) {
			in.sides = append(in.sides, side{node: node, sign: sign, at: at, weight: weight})
		}
	}
	for _, node := range in.limited {
		if hard := in.hard[node]; hard.low < hard.high {
			add(node, -1, hard.low, math.Inf(1))
			add(node, 1, hard.high, math.Inf(1))
			for _, i := range in.rampsOf[node] {
				add(node, -1, in.hinges[i].low, in.hinges[i].below)
				add(node, 1, in.hinges[i].high, in.hinges[i].above)
			}
		}
	}
	for i := range in.sides {
		d := &in.sides[i]
		gap := d.sign * (d.at - in.at.position[d.node])
		if d.soft() {
			d.pull = d.weight / 2
			d.gap, d.over = in.mu/d.pull+positive(gap), in.mu/d.pull+positive(-gap)
			continue
		}
		if d.gap = gap; int(d.node) >= in.d {
			width := in.hard[d.node].high - in.hard[d.node].low
			d.gap = max(math.Abs(gap), min(firstGap*width, math.Sqrt(in.mu)/in.path.root[d.node]))
		}
		d.pull = in.mu / d.gap
	}
}

func (in *interior) meanProduct() float64 {
	sum, count := 0.0, 0.0
	for i := range in.sides {
		d := &in.sides[i]
		if sum, count = sum+d.gap*d.pull, count+1; d.soft() {
			sum, count = sum+d.over*(d.weight-d.pull), count+1
		}
	}
	if count == 0 {
		return in.mu
	}
	return sum / count
}

// direction solves Newton's equations, in which each node's force is linear in its position. It reports whether it could.
func (in *interior) direction() bool {
	at, p := in.at, in.path
	force, slope := in.to.force, in.to.position // force + slope·Δposition
	clear(force)
	clear(slope)
	for i := range in.sides {
		d := &in.sides[i]
		d.slope, d.lean = d.pull/d.gap, in.mu/d.pull-d.sign*(d.at-at.position[d.node])
		if d.soft() {
			d.slope, d.lean = 1/(d.gap/d.pull+d.over/(d.weight-d.pull)), d.lean-in.mu/(d.weight-d.pull)
		}
		force[d.node], slope[d.node] = force[d.node]+d.sign*(d.pull+d.slope*d.lean), slope[d.node]+d.slope
	}
	for node := range p.now {
		switch fixed := in.hard[node].low == in.hard[node].high; {
		case fixed:
			p.now[node], in.prescribed[node] = node >= in.n, in.hard[node].low-at.position[node]
		case node < in.n:
			p.now[node], in.prescribed[node] = true, -at.gradient[node]-force[node]
		case slope[node] > 0:
			p.now[node], in.prescribed[node] = true, (at.force[node]-force[node])/slope[node]
		default:
			p.now[node], in.prescribed[node] = false, -at.force[node]
		}
	}
	in.looseness = fineLooseness
	for damping := pickIf(in.damping > singular, in.damping/4); damping < mostDamping; damping = max(8*damping, singular) {
		in.damp(damping)
		for node, v := range slope {
			if node < in.n {
				p.shift[node] += v
			} else if v > 0 {
				p.shift[node] -= 1 / v
			}
		}
		in.refactor()
		if p.convex && in.solveFace() && kernel.Finite(in.rest) {
			return true
		}
	}
	return false
}

// advance takes the step, as far as the sides allow and as lowers either the barrier or the infeasibility.
func (in *interior) advance() (share float64, ok bool) {
	const mostCuts = 12
	at, p := in.at, in.path
	amount := func(node int) float64 {
		if p.now[node] {
			return in.rest[node]
		}
		return in.prescribed[node]
	}
	primal, dual := 1.0, 1.0
	limit := func(share *float64, value, change float64) {
		if *share*change < -toBoundary*value {
			*share = -toBoundary * value / change
		}
	}
	for i := range in.sides {
		d := &in.sides[i]
		move := amount(int(d.node))
		if int(d.node) >= in.n {
			move = in.prescribed[d.node] - p.shift[d.node]*move
		}
		d.dPull = d.slope * (d.sign*move + d.lean)
		if d.soft() {
			d.dOver = (in.mu+d.over*d.dPull)/(d.weight-d.pull) - d.over
			limit(&primal, d.over, d.dOver)
			limit(&dual, d.weight-d.pull, -d.dPull)
		}
		d.dGap = d.sign*(d.at-at.position[d.node]-move) + d.over + d.dOver - d.gap
		limit(&primal, d.gap, d.dGap)
		limit(&dual, d.pull, d.dPull)
	}
	barrier, infeasibility := in.merits(at, 0)
	for cuts := 0; ; cuts++ {
		for j := range in.d {
			in.trial.position[j] = at.position[j] + primal*amount(j)
		}
		for i := in.n; i < len(p.now); i++ {
			in.trial.force[i] = at.force[i] + primal*amount(i)
		}
		if ok = in.evaluateAt(in.trial); ok {
			if b, v := in.merits(in.trial, primal); b < barrier || v < infeasibility*(1-primal/100) || cuts == mostCuts {
				break
			}
		} else if cuts >= mostCuts {
			return 0, false
		}
		primal /= 2
	}
	in.at, in.trial = in.trial, in.at
	for j, g := range in.at.gradient {
		in.at.force[j] = -g
	}
	for i := range in.sides {
		d := &in.sides[i]
		d.gap, d.over, d.pull = d.gap+primal*d.dGap, d.over+primal*d.dOver, d.pull+dual*d.dPull
		if gap := d.sign*(d.at-in.at.position[d.node]) + d.over; gap > d.gap/2 { // a curved row has left its tangent
			d.gap = gap
		}
	}
	damping := in.damping
	in.refresh()
	in.damping = damping
	return min(primal, dual), true
}

// merits returns the barrier function and the infeasibility at a point, to which the sides have come by a share of their step.
func (in *interior) merits(p *point, share float64) (barrier, infeasibility float64) {
	barrier = p.f[0]
	for i := range in.sides {
		d := &in.sides[i]
		gap, over := d.gap+share*d.dGap, d.over+share*d.dOver
		if barrier -= in.mu * math.Log(gap); d.soft() {
			barrier += d.weight*over - in.mu*math.Log(over)
		}
		infeasibility += in.path.root[d.node] * math.Abs(d.sign*(d.at-p.position[d.node])+over-gap)
	}
	for i := in.n; i < len(p.position); i++ {
		if hard := in.hard[i]; hard.low == hard.high {
			infeasibility += in.path.root[i] * hard.excess(p.position[i])
		}
	}
	return barrier, infeasibility
}
