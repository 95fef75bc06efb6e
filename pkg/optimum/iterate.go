package optimum

import (
	"math"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// An iteration holds the vectors of conjugate gradients.
type iteration struct {
	remainder, preconditioned, direction, amounts, extra, response []float64
	looseness                                                      float64 // the share of the residual that may remain
}

// mostIterations bounds one solve. The next step goes on from where it stopped.
const mostIterations = 1000

// iterate solves a face whose Hessian is known by its products, by conjugate gradients. The
// preconditioner is the factor, which has the constraints and H's diagonal, so every iterate keeps to the face.
func (s *Solver) iterate() (convex bool) {
	p, n := s.path, s.n
	r, z, direction := s.remainder, s.preconditioned, s.direction
	// offDiagonal adds to the dead variables of a solve's result, and writes in extra for
	// the live ones, the response that the factor lacks: (H − diag H)·amounts.
	offDiagonal := func(result, prescribed []float64) {
		copy(s.amounts, result)
		for _, node := range p.dead {
			if int(node) < n {
				s.amounts[node] = prescribed[node]
			}
		}
		s.curver.Run(1, [][]float64{p.numbers, s.amounts}, [][]float64{s.extra})
		for j, amount := range s.amounts {
			s.extra[j] -= p.numbers[s.diagonal[j]] * amount
		}
		for _, node := range p.dead {
			if int(node) < n {
				result[node], s.extra[node] = result[node]+s.extra[node], 0
			}
		}
		s.work++
	}

	// First meet the constraints.
	clear(r)
	copy(s.baseIn, s.prescribed)
	for j, live := range p.live[:n] {
		if live {
			r[j], s.baseIn[j] = s.baseIn[j], 0
		}
	}
	if clear(s.rest); slices.ContainsFunc(s.baseIn, func(v float64) bool { return v != 0 }) {
		s.direct(s.rest, s.baseIn)
		offDiagonal(s.rest, s.baseIn)
		kernel.AddScaled(r[:n], -1, s.extra)
	}

	clear(direction)
	clear(s.response)
	var first, last float64
	for i := range mostIterations {
		s.direct(z, r)
		size, keep := kernel.Inner(r[:n], z), 0.0
		if i == 0 {
			first = size
		} else {
			keep = size / last
		}
		if !(size > s.looseness*s.looseness*first) {
			kernel.AddScaled(s.rest[n:], 1, z[n:]) // what remains is borne by the rows
			break
		}
		offDiagonal(z, r)
		for node, v := range z {
			direction[node] = v + keep*direction[node]
		}
		for j, v := range s.extra {
			s.response[j] = r[j] + v + keep*s.response[j]
		}
		curvature := kernel.Inner(s.response, direction)
		if !(curvature > 0) {
			return false
		}
		kernel.AddScaled(s.rest, size/curvature, direction)
		kernel.AddScaled(r[:n], -size/curvature, s.response)
		last = size
	}
	return true
}

// measureLag finds by inverse iteration how many times too short a step with the diagonal alone can
// be, which is the inverse of the least eigenvalue of H over its diagonal. Such steps show little of that
// themselves: smooth errors hide behind rough ones. TestTheCheckIsRight needs it.
func (s *Solver) measureLag() {
	const rounds = 4
	p, v := s.path, s.move
	s.goal.Fresh, s.looseness = true, 0.1
	if s.refresh(); !s.reface(s.limited) {
		return
	}
	for j := range v {
		v[j] = 1 + scatter(0, j)
	}
	for range rounds {
		clear(s.prescribed)
		size := math.Sqrt(s.square(overVariables, p.stiffness, v))
		for j, live := range p.live[:s.n] {
			s.prescribed[j] = pickIf(live, (p.numbers[s.diagonal[j]]+p.shift[j])*v[j]/size)
		}
		if !s.iterate() {
			return
		}
		for j, live := range p.live[:s.n] {
			v[j] = pickIf(live, s.rest[j])
		}
	}
	if lag := math.Sqrt(s.square(overVariables, p.stiffness, v)); lag > 1 {
		p.lag = lag
	}
}
