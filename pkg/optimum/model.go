package optimum

import (
	"math"
	"slices"
)

// A model is the quadratic model of the objective about x. Its minimiser,
//
//	argmin  gᵀp + ½·pᵀ(H + μ·D)p + l1·‖x + p‖₁   over feasible x + p,
//
// is the proximal Newton step. It is found by an active-set method.
type model struct {
	*region
	x, g    []float64
	h       []float64 // H, d × d; may be shared, so it is never written here
	scale   []float64 // D: |Hᵢᵢ|, so that damping does not depend on units
	damping float64   // μ
	shift   []float64 // μ·D
	factor  *factor   // of H + μ·D on the last face: own, or one that is shared
	own     factor

	p      []float64
	pinned []bool
	// The piece of its range on which each element lies, between bounds and the
	// kink at 0. A pinned element's piece is a point.
	piece struct{ lower, upper []float64 }
	tilt  []float64 // the slope of the ℓ₁ term on that piece

	move, residual, scratch []float64
}

// setHessian replaces H. The factor, if not nil, is H's with nothing pinned.
func (m *model) setHessian(h []float64, shared *factor) {
	m.h, m.own.valid, m.factor = h, false, &m.own
	if shared != nil {
		m.factor = shared
	}
	d := len(m.x)
	for i := range m.scale {
		m.scale[i] = math.Abs(h[i*d+i])
		if m.scale[i] < 1e-280 { // no curvature: μ = 1 moves the element by its own size
			m.scale[i] = max(math.Abs(m.g[i])/max(math.Abs(m.x[i]), 1), 1e-280)
		}
	}
	m.damping = 0
	clear(m.shift)
}

func (m *model) setDamping(mu float64) {
	if mu == m.damping {
		return
	}
	m.damping, m.own.valid, m.factor = mu, false, &m.own
	for i, scale := range m.scale {
		m.shift[i] = mu * scale
	}
}

// factorise makes the factor that of the present face, if it is convex there.
func (m *model) factorise() bool {
	if m.factor.valid && (m.open || slices.Equal(m.factor.pinned, m.pinned)) {
		return true
	}
	m.factor = &m.own
	return m.own.decompose(m.h, m.shift, m.pinned, m.simplex)
}

// minimise sets p, and reports whether the model was convex on every face that it met.
func (m *model) minimise() bool {
	if m.open {
		if !m.factorise() {
			return false
		}
		m.descend(m.p, m.g)
		return true
	}
	convex, done := m.walk(true)
	if convex && !done {
		convex, _ = m.walk(false)
	}
	return convex
}

// walk goes from the face of x to that of the minimiser. Pinning one element at a time is
// sure, but costs a factorisation each. A bold walk pins all that overshoot, and
// gives up if the minimum of one face is no lower than that of the face before.
func (m *model) walk(bold bool) (convex, done bool) {
	clear(m.p)
	copy(m.residual, m.g)
	for i, x := range m.x {
		if x == m.lower[i] || x == m.upper[i] || x == 0 && m.l1 > 0 {
			m.pin(i, x)
		} else {
			m.release(i, x)
		}
	}
	lowest := math.Inf(1)
	for range 20 + 4*len(m.x) { // a guard against cycling
		if !m.factorise() {
			return false, false
		}
		for i, r := range m.residual {
			m.residual[i] = r + m.tilt[i]
		}
		m.descend(m.move, m.residual)
		blocked := m.advance(bold)
		if bold && blocked && m.simplex && !m.rebalance() {
			return true, false
		}
		m.times(m.residual, m.p)
		bend := dot(m.residual, m.p)
		if addScaled(m.residual, 1, m.g); blocked {
			continue
		}
		value := dot(m.g, m.p) + bend/2 + m.penalty(1)
		if !m.releaseAll() {
			return bend >= 0, true
		}
		if bold && !(value < lowest) {
			break
		}
		lowest = value
	}
	return true, false
}

// descend writes the Newton step on the face for the gradient r.
func (m *model) descend(step, r []float64) {
	for i, x := range r {
		step[i] = -x
	}
	m.factor.solve(step, m.scratch)
}

func (m *model) pin(i int, at float64) {
	m.pinned[i], m.piece.lower[i], m.piece.upper[i] = true, at, at
	m.p[i], m.tilt[i] = at-m.x[i], 0
}

// release frees element i on the given side of zero.
func (m *model) release(i int, side float64) {
	m.pinned[i], m.piece.lower[i], m.piece.upper[i] = false, m.lower[i], m.upper[i]
	m.tilt[i] = math.Copysign(m.l1, side)
	if m.tilt[i] > 0 {
		m.piece.lower[i] = max(m.lower[i], 0)
	} else if m.tilt[i] < 0 {
		m.piece.upper[i] = min(m.upper[i], 0)
	}
}

// overshoot returns the end of its piece that the move takes element i past, and
// the share of the move that reaches it. The share is 1 if there is none.
func (m *model) overshoot(i int) (end, share float64) {
	from := m.x[i] + m.p[i]
	to := from + m.move[i]
	if end = clip(to, m.piece.lower[i], m.piece.upper[i]); m.pinned[i] || !(end < to || end > to) {
		return end, 1
	}
	return end, clip((end-from)/m.move[i], 0, 1-0x1p-53)
}

// advance adds the move to p, and reports whether any element overshot. If bold, it
// pins all of those; if not, it stops at the first.
func (m *model) advance(bold bool) (blocked bool) {
	share := 1.0
	for i := 0; i < len(m.p) && !bold; i++ {
		_, s := m.overshoot(i)
		share = min(share, s)
	}
	for i, move := range m.move {
		if end, s := m.overshoot(i); s < 1 && s <= share {
			m.pin(i, end)
			blocked = true
		} else {
			m.p[i] += share * move
		}
	}
	return blocked
}

// rebalance restores Σp = 0 by way of a free element, and reports whether there is one.
func (m *model) rebalance() bool {
	i := slices.Index(m.pinned, false)
	if i >= 0 {
		m.p[i] -= total(m.p)
	}
	return i >= 0
}

// times writes (H + μ·D)·v.
func (m *model) times(dst, v []float64) {
	d := len(v)
	for i, x := range v {
		dst[i] = m.shift[i] * x
	}
	for i, x := range v {
		if x != 0 {
			addScaled(dst, x, m.h[i*d:][:d])
		}
	}
}

// releaseAll frees every pinned element whose multiplier has the wrong sign, and reports whether there was one.
func (m *model) releaseAll() (released bool) {
	price := 0.0 // the multiplier of Σx = 1
	if m.simplex {
		slack := m.factor.slack
		if slack < 0 { // at a vertex, the element that most wants to fall sets it
			for i, r := range m.residual {
				if m.piece.lower[i] > m.lower[i] && (slack < 0 || r > m.residual[slack]) {
					slack = i
				}
			}
			if slack < 0 {
				return false
			}
			m.release(slack, 1)
		}
		price = m.residual[slack]
	}
	for i, r := range m.residual {
		if !m.pinned[i] {
			continue
		}
		at, noise := m.piece.lower[i], 1e-14*(math.Abs(r)+math.Abs(m.g[i]))
		above, below := sideOf(at, 1), sideOf(at, -1)
		if at < m.upper[i] && r-price+above*m.l1 < -noise {
			m.release(i, above)
			released = true
		} else if at > m.lower[i] && r-price+below*m.l1 > noise {
			m.release(i, below)
			released = true
		}
	}
	return released
}

// sideOf is the sign of x, or atZero.
func sideOf(x, atZero float64) float64 {
	if x == 0 {
		return atZero
	}
	return math.Copysign(1, x)
}

// point writes x + α·p, exactly on its bounds where the whole step pins it.
func (m *model) point(dst []float64, alpha float64) {
	for i, x := range m.x {
		dst[i] = x + alpha*m.p[i]
	}
	if m.open {
		return
	}
	lower, upper := m.lower, m.upper
	if alpha == 1 {
		lower, upper = m.piece.lower, m.piece.upper
	}
	for i, z := range dst {
		dst[i] = clip(z, lower[i], upper[i])
	}
	if k := m.factor.slack; m.simplex && k >= 0 { // keep rounding from piling up in the sum
		dst[k] = clip(dst[k]+1-total(dst), m.lower[k], m.upper[k])
	}
}

// penalty is the change of the ℓ₁ term from x to x + α·p, free of cancellation.
func (m *model) penalty(alpha float64) float64 {
	if m.l1 == 0 {
		return 0
	}
	sum := 0.0
	for i, x := range m.x {
		if move := alpha * m.p[i]; x*(x+move) > 0 {
			sum += math.Copysign(1, x) * move
		} else {
			sum += math.Abs(x+move) - math.Abs(x)
		}
	}
	return m.l1 * sum
}

// total adds in index order. gonum's sum does not: its bits depend on the slice's address.
func total(v []float64) (sum float64) {
	for _, x := range v {
		sum += x
	}
	return sum
}
