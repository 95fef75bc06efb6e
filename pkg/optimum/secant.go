package optimum

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// secantPairs is how many steps are remembered. More gain little on a Hessian that is nearly right.
const secantPairs = 3

// A pair is a step s on one face, the change y of the gradient over it, and K⁻¹·y.
type pair struct {
	step, change, solved []float64 // of every position; over the variables; of every position
	curvature            float64   // sᵀy
}

// secants correct the steps of an old or a diagonal matrix by limited-memory BFGS. K⁻¹·y
// is the difference of two of that matrix's own steps, so they cost no further solve.
type secants struct {
	pairs         []pair // oldest first
	plain, fixed  []float64
	lastPosition  []float64
	lastGradient  []float64
	lastPlain     []float64
	remembersFrom int // the step at which the last three were kept, plus 1
}

func (k *secants) forget() { k.pairs, k.remembersFrom = k.pairs[:0], 0 }

// correct changes the step at hand by the secants, and reports whether it did.
func (s *Solver) correct() bool {
	onFace := len(s.limited) == 0 || s.steps > 0 && !s.turned && s.onPieces
	pays := s.costly() && !s.quadratic || s.illConditioned()
	if s.curved || s.damping > 0 || s.products() || !onFace || !pays {
		s.forget()
		return false
	}
	s.plain = append(s.plain[:0], s.move...)
	s.plain = append(s.plain, s.minus(s.to.position[s.n:], s.at.position[s.n:])...)
	if s.remembersFrom == s.steps && s.steps > 0 {
		s.remember()
	}
	s.lastPosition, s.lastGradient = append(s.lastPosition[:0], s.at.position...), append(s.lastGradient[:0], s.at.gradient...)
	s.plain, s.lastPlain, s.remembersFrom = s.lastPlain, s.plain, s.steps+1
	if len(s.pairs) == 0 {
		return false
	}

	// The two loops of Nocedal, on the step in place of its negative.
	var shares [secantPairs]float64
	gradient, step := s.difference[:s.n], append(s.fixed[:0], s.lastPlain...)
	copy(gradient, s.at.gradient)
	kernel.AddScaled(gradient, 1, s.to.force)
	for i := len(s.pairs) - 1; i >= 0; i-- {
		p := &s.pairs[i]
		shares[i] = kernel.Inner(gradient, p.step) / p.curvature
		kernel.AddScaled(gradient, -shares[i], p.change)
		kernel.AddScaled(step, shares[i], p.solved)
	}
	newest := &s.pairs[len(s.pairs)-1]
	kernel.Scale(step, newest.curvature/kernel.Inner(newest.change, newest.solved))
	for i := range s.pairs {
		p := &s.pairs[i]
		kernel.AddScaled(step, -shares[i]-kernel.Inner(p.change, step)/p.curvature, p.step)
	}
	s.fixed = step
	for _, node := range s.movable { // it may not leave the face
		if p, from := &s.pieces[node], s.at.position[node]; p.isKink() {
			step[node] = s.lastPlain[node]
		} else if p.position.excess(from+step[node]) > 0 {
			s.forget()
			return false
		}
	}
	if !kernel.Finite(step) {
		s.forget()
		return false
	}
	s.plain = subtract(s.plain, step, s.lastPlain) // what the correction adds, which is exactly zero on a kink
	kernel.AddScaled(s.to.position, 1, s.plain)
	copy(s.move, step)
	return true
}

// remember makes a pair of the last step, if f curved upward along it.
func (s *Solver) remember() {
	if len(s.pairs) == secantPairs {
		oldest := s.pairs[0]
		s.pairs = append(slices.Delete(s.pairs, 0, 1), oldest)[:secantPairs-1] // its memory serves again
	}
	s.pairs = slices.Grow(s.pairs, secantPairs-len(s.pairs))
	p := &s.pairs[:len(s.pairs)+1][len(s.pairs)]
	p.step, p.change = subtract(p.step, s.at.position, s.lastPosition), subtract(p.change, s.at.gradient, s.lastGradient)
	p.solved = subtract(p.solved, s.lastPlain, s.plain)
	if p.curvature = kernel.Inner(p.change, p.step); p.curvature > 0 && kernel.Inner(p.change, p.solved) > 0 {
		s.pairs = s.pairs[:len(s.pairs)+1]
	}
}
