package main

import (
	"math"
	"math/big"
)

// quadrant returns r and q with u = r + q·π/2, for u ≥ 0. The integer q is in the low bits of a float.
func (t target) quadrant(u vec) (r, q vec) {
	magic := t.number(math.Ldexp(1.5, t.mantissaBits()))
	q = t.fma(u, t.number(2/math.Pi), magic)
	n, r := t.sub(q, magic), u
	for _, part := range t.parts(pi.times(exactly(0.5)), 3) {
		r = t.fms(n, t.number(part), r)
	}
	limit := t.number(by(t, 0x1p15, 0x1p30)) // three parts of π/2 serve up to here
	t.unlessLess(u, limit, func() {
		farR, farQ := t.farQuadrant(u)
		t.set(r, t.whereLess(u, limit, r, farR))
		t.set(q, t.whereLess(u, limit, q, farQ))
	})
	return r, q
}

// farQuadrant is quadrant for any u, after Payne and Hanek. It multiplies u by each digit of 1/2π
// exactly, drops the whole turns, and adds the rest up in fixed point, in three floats.
func (t target) farQuadrant(u vec) (r, q vec) {
	bits := t.mantissaBits() + 1
	var digits []float64 // in base 2^bits, each scaled to below 1
	for rest := exactly(0.5).over(pi); len(digits)*bits < int(t.bias())+3*bits; {
		rest = rest.times(exactly(math.Ldexp(1, bits)))
		whole, _ := rest.Int(new(big.Int))
		digit := float64(whole.Int64())
		digits, rest = append(digits, math.Ldexp(digit, -bits)), rest.minus(exactly(digit))
	}
	const headroom = 4 // bits, for sums of several terms
	sums := []vec{t.number(0), t.number(0), t.number(0)}
	collect := func(turns vec) {
		turns = t.sub(turns, t.nearest(turns))
		for level, sum := range sums[:2] {
			magic := t.number(math.Ldexp(1.5, bits-1-(level+1)*(bits-headroom)))
			part := t.sub(t.add(turns, magic), magic)
			t.set(sum, t.add(sum, part))
			turns = t.sub(turns, part)
		}
		t.set(sums[2], t.add(sums[2], turns))
	}
	scaled := t.abs(u) // a copy
	t.forEach(digits, func(digit vec) {
		product, excess := t.exactProduct(scaled, digit)
		collect(product)
		collect(t.neg(excess))
		t.set(scaled, t.mul(scaled, t.number(math.Ldexp(1, -bits))))
	})
	magic := t.number(math.Ldexp(1.5, t.mantissaBits()))
	q = t.fma(sums[0], t.number(4), magic)
	high, low := t.exactSum(t.fms(t.sub(q, magic), t.number(0.25), sums[0]), sums[1])
	turn := t.parts(pi.times(exactly(2)), 2)
	low = t.fma(high, t.number(turn[1]), t.mul(t.add(low, sums[2]), t.number(turn[0])))
	return t.fma(high, t.number(turn[0]), low), q
}

// smallSinCos returns sin r and cos r, for |r| up to a little over π/4.
func (t target) smallSinCos(r vec) (sin, cos vec) {
	const largestSquare = 0.625
	taylor := func(first, scale float64) func(precise) precise {
		return func(z precise) precise {
			return series(z, func(k float64) (p, q float64) { return -1, (2*k + first - 1) * (2*k + first) }).over(exactly(scale))
		}
	}
	z := t.mul(r, r)
	sin = t.fma(t.polynomial(z, t.fit(curve{taylor(3, -6), 0, largestSquare, 0.7})), t.mul(r, z), r)
	return sin, t.fma(t.polynomial(z, t.fit(curve{taylor(2, -2), 0, largestSquare, 0.9})), z, t.number(1))
}

// bit moves bit i of each element to the place of the sign.
func (t target) bit(q vec, i int) vec { return t.shift(q, 8*t.size-1-i) }

// turned is sin(r + q·π/2), with its sign changed where flip has the sign bit.
func (t target) turned(r, q, flip vec) vec {
	sin, cos := t.smallSinCos(r)
	return t.xor(t.whereSigned(t.bit(q, 0), cos, sin), t.sign(flip))
}

func (t target) sin(x vec) vec {
	r, q := t.quadrant(t.abs(x))
	return t.turned(r, q, t.xor(t.bit(q, 1), x))
}

func (t target) cos(x vec) vec {
	r, q := t.quadrant(t.abs(x))
	q = t.add(q, t.number(1))
	return t.turned(r, q, t.bit(q, 1))
}

// tan(r + q·π/2) is sin r / cos r for an even q, and −cos r / sin r for an odd one.
func (t target) tan(x vec) vec {
	r, q := t.quadrant(t.abs(x))
	odd := t.bit(q, 0)
	flip := t.xor(odd, t.sign(x))
	sin, cos := t.smallSinCos(r)
	return t.xor(t.div(t.whereSigned(odd, cos, sin), t.whereSigned(odd, sin, cos)), flip)
}

// minusAngle is c·π − angle.
func (t target) minusAngle(c float64, angle vec) vec {
	whole := t.parts(pi.times(exactly(c)), 2)
	return t.add(t.sub(t.number(whole[1]), angle), t.number(whole[0]))
}

// smallAtan is atan s for 0 ≤ s ≤ 1.
func (t target) smallAtan(s vec) vec {
	z := t.mul(s, s)
	rest := t.fit(curve{func(z precise) precise { return atanOver(z).minus(exactly(1)).over(z) }, 0, 1, 0.5})
	return t.fma(t.polynomial(z, rest), t.mul(s, z), s)
}

// atan x = π/2 − atan(1/x), above 1.
func (t target) atan(x vec) vec {
	u, one := t.abs(x), t.number(1)
	angle := t.smallAtan(t.div(t.min(one, u), t.max(one, u)))
	return t.or(t.whereLess(one, u, t.minusAngle(0.5, angle), angle), t.sign(x))
}

// atan2 mirrors the point (x, y) into the first octant, and its angle back.
func (t target) atan2(y, x vec) vec {
	up, across, zero := t.abs(y), t.abs(x), t.number(0)
	slope := t.div(t.whereLess(across, up, across, up), t.whereLess(across, up, up, across))
	slope = t.whereEqual(up, across, t.whereEqual(up, zero, zero, t.number(1)), slope) // also 0/0 and ∞/∞
	angle := t.smallAtan(slope)
	angle = t.whereLess(across, up, t.minusAngle(0.5, angle), angle)
	return t.or(t.whereSigned(x, t.minusAngle(1, angle), angle), t.sign(y))
}
