package optimum

import "slices"

// maxSecants bounds the steps that are remembered.
const maxSecants = 24

// secants correct an old Hessian by the steps taken since, as limited-memory
// BFGS does, so a costly Hessian serves for many steps at a superlinear rate.
type secants struct {
	pairs    []float64 // s, then y, for each step, oldest first
	inverses []float64 // 1 / sᵀy
	face     []bool    // what was pinned while they were taken
	weights  [maxSecants]float64
}

func (c *secants) forget() { c.pairs, c.inverses = c.pairs[:0], c.inverses[:0] }

// remember records the step from m.x to x, where the gradient is g.
func (c *secants) remember(m *model, x, g []float64) {
	d := len(x)
	if !slices.Equal(c.face, m.pinned) {
		c.forget()
		c.face = append(c.face[:0], m.pinned...)
		return
	}
	if len(c.inverses) == maxSecants {
		c.pairs, c.inverses = slices.Delete(c.pairs, 0, 2*d), slices.Delete(c.inverses, 0, 1)
	}
	c.pairs = append(append(c.pairs, x...), g...)
	s, y := c.pair(len(c.inverses), d)
	addScaled(s, -1, m.x)
	addScaled(y, -1, m.g)
	if curvature := dot(s, y); curvature > 1e-280 {
		c.inverses = append(c.inverses, 1/curvature)
	}
	c.pairs = c.pairs[:2*d*len(c.inverses)]
}

func (c *secants) pair(n, d int) (s, y []float64) {
	return c.pairs[2*n*d:][:d], c.pairs[(2*n+1)*d:][:d]
}

// correct replaces the model's step by the quasi-Newton one, if both stay on the face of the secants.
func (c *secants) correct(m *model) {
	if len(c.inverses) == 0 || !slices.Equal(c.face, m.pinned) {
		return
	}
	step, d := m.move, len(m.x)
	for i, g := range m.g {
		step[i] = -g - m.tilt[i]
	}
	if k := m.factor.slack; k >= 0 {
		for i, price := 0, step[k]; i < d; i++ {
			step[i] -= price
		}
	}
	for n, inverse := range slices.Backward(c.inverses) {
		s, y := c.pair(n, d)
		c.weights[n] = inverse * dot(s, step)
		addScaled(step, -c.weights[n], y)
	}
	m.factor.solve(step, m.scratch)
	for n, inverse := range c.inverses {
		s, y := c.pair(n, d)
		addScaled(step, c.weights[n]-inverse*dot(y, step), s)
	}
	if !m.open {
		for i, x := range m.x {
			if z := x + step[i]; min(x, z) < m.piece.lower[i] || max(x, z) > m.piece.upper[i] {
				return
			}
		}
	}
	copy(m.p, step)
}
