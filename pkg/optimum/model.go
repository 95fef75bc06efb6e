package optimum

import (
	"math"
	"slices"
)

// A model is the quadratic model of the objective about x. Its minimiser,
//
//	argmin  gᵀp + ½·pᵀ(H + μ·D)p + l1·‖x + p‖₁   over feasible x + p,
//
// is the proximal Newton step. It is found by a primal active-set method.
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
	piece region
	tilt  []float64 // the slope of the ℓ₁ term on that piece

	move, jump, residual, scratch []float64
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
	clear(m.p)
	copy(m.residual, m.g)
	for i, x := range m.x {
		if x == m.lower[i] || x == m.upper[i] || x == 0 && m.l1 > 0 {
			m.pin(i, x)
		} else {
			m.release(i, x)
		}
	}
	for range 20 + 4*len(m.x) { // a guard against cycling: every turn leaves p no worse
		if !m.factorise() {
			return false
		}
		for i, r := range m.residual {
			m.jump[i] = r + m.tilt[i]
		}
		m.descend(m.move, m.jump)
		if m.advance() && !m.releaseAll() {
			break
		}
	}
	return true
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

// edge returns the end of its piece that element i is moving to, and the share of the move that reaches it.
func (m *model) edge(i int) (at, share float64) {
	switch {
	case m.move[i] > 0:
		at = m.piece.upper[i]
	case m.move[i] < 0:
		at = m.piece.lower[i]
	default:
		return 0, math.Inf(1)
	}
	return at, max((at-m.x[i]-m.p[i])/m.move[i], 0)
}

// advance adds as much of the move to p as the face allows, pins what stops it,
// and reports whether that was all of it.
func (m *model) advance() bool {
	share, blocked := 1.0, 0
	for i := range m.move {
		if _, s := m.edge(i); s < 1 {
			share, blocked = min(share, s), blocked+1
		}
	}
	if blocked < 2 || !m.leap(share) {
		for i, move := range m.move {
			if at, s := m.edge(i); blocked > 0 && s <= share {
				m.pin(i, at)
			} else {
				m.p[i] += share * move
			}
		}
	}
	m.times(m.residual, m.p)
	addScaled(m.residual, 1, m.g)
	return blocked == 0
}

// leap projects the whole move on the face, which pins many elements at once.
// It reports whether that beat stopping at the given share.
func (m *model) leap(share float64) bool {
	slope := dot(m.jump, m.move)
	target := m.jump
	for i, x := range m.x {
		target[i] = x + m.p[i] + m.move[i]
	}
	m.piece.project(target)
	delta, change := m.scratch, 0.0
	for i, x := range m.x {
		delta[i] = target[i] - x - m.p[i]
		change += (m.residual[i] + m.tilt[i]) * delta[i]
	}
	m.times(m.residual, delta)
	if !(change+dot(m.residual, delta)/2 < slope*share*(1-share/2)) {
		return false
	}
	for i, z := range target {
		if m.p[i] = z - m.x[i]; z == m.piece.lower[i] || z == m.piece.upper[i] {
			m.pin(i, z)
		}
	}
	return true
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
	within := m.region
	if alpha == 1 {
		within = &m.piece
	}
	for i, z := range dst {
		dst[i] = clip(z, within.lower[i], within.upper[i])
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
