package main

import (
	"math"
	"math/big"
)

// round returns n = round(x·factor), and 2ⁿ⁺ᵉ. Adding 1.5·2^mantissaBits leaves
// the integer in the low bits, from where a shift moves it to the exponent.
func (t target) round(x vec, factor, e float64) (n, power vec) {
	magic := t.number(math.Ldexp(1.5, t.mantissaBits()) + t.bias() + e)
	shifted := t.fma(x, t.number(factor), magic)
	return t.sub(shifted, magic), t.shift(shifted, t.mantissaBits())
}

// ln 2 in two parts, of which the first times an exponent is exact.
const (
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

// reduce returns r, n and 2ⁿ⁺ᵉ with x = r + n·ln 2.
func (t target) reduce(x vec, e float64) (r, n, power vec) {
	n, power = t.round(x, math.Log2E, e)
	r = t.fma(n, t.number(-ln2High), x)
	return t.fma(n, t.number(-ln2Low), r), n, power
}

// smallExpm1 is eʳ − 1 for |r| ≤ ln 2 / 2, by its series.
func (t target) smallExpm1(r vec) vec {
	rest := t.polynomial(r, terms(by(t, 6, 12), func(i int) float64 { return 1 / math.Gamma(float64(i+3)) }))
	return t.fma(t.mul(r, r), rest, r)
}

// pade returns p and q with eᶜʳ = (q + p)/(q − p) for |c·r| ≤ ln 2 / 2: the odd and the even
// terms of Padé's approximant. It halves the series' work where a division follows anyway.
func (t target) pade(r vec, c float64) (p, q vec) {
	degree, factorial := by(t, 3, 6), func(n int) float64 { return math.Gamma(float64(n + 1)) }
	term := func(i int) float64 {
		return math.Pow(c, float64(i)) * factorial(2*degree-i) * factorial(degree) / (factorial(2*degree) * factorial(i) * factorial(degree-i))
	}
	z := t.mul(r, r)
	p = t.mul(r, t.polynomial(z, terms((degree+1)/2, func(i int) float64 { return term(2*i + 1) })))
	return p, t.polynomial(z, terms(degree/2+1, func(i int) float64 { return term(2 * i) }))
}

// Beyond these, eˣ is 0 and ∞.
func (t target) expRange() (lo, hi float64) { return by(t, -104.0, -746.0), by(t, 89.0, 710.0) }

func (t target) exp(x vec) vec {
	lo, hi := t.expRange()
	r, n, _ := t.reduce(t.clamp(x, lo, hi), 0)
	return t.scaledExp(r, n)
}

// scaledExp is 2ⁿ·eʳ. It applies 2ⁿ in two halves, so that it overflows and underflows as it should.
func (t target) scaledExp(r, n vec) vec {
	q := t.smallExpm1(r)
	half, first := t.round(n, 0.5, 0)
	_, second := t.round(t.sub(n, half), 1, 0)
	return t.mul(t.fma(first, q, first), second)
}

// expm1 x = 2·(h·q + h − ½) with h = 2ⁿ⁻¹, which is finite where 2ⁿ is not, and q = eʳ − 1.
func (t target) expm1(x vec) vec {
	const minusOne = -40 // below this, nothing else is left
	_, hi := t.expRange()
	r, n, h := t.reduce(t.clamp(x, minusOne, hi), -1)
	q := t.smallExpm1(r)
	half := t.fma(h, q, t.sub(h, t.number(0.5)))
	return t.or(t.whereEqual(n, t.number(0), q, t.add(half, half)), t.sign(x))
}

// tanh x = e / (e + q − p) with e = (2ⁿ − 1)/2·(q + p) + p, from e²ˣ = 2ⁿ·(q + p)/(q − p).
// In this form nothing cancels near 0.
func (t target) tanh(x vec) vec {
	x = t.clamp(x, -20, 20)
	n, power := t.round(x, 2*math.Log2E, -1)
	p, q := t.pade(t.fma(n, t.number(-math.Ln2/2), x), 2)
	below := t.sub(q, p)
	e := t.fma(t.sub(power, t.number(0.5)), t.add(q, p), p)
	return t.div(e, t.add(e, below))
}

// reduceMinus reduces −x, where e⁻ˣ may be 0 or ∞ beyond the normal numbers. The
// exponents just outside their range give those.
func (t target) reduceMinus(x vec) (r, power vec) {
	r, _, power = t.reduce(t.clamp(t.neg(x), -t.bias()*math.Ln2, (t.bias()+1.25)*math.Ln2), 0)
	return r, power
}

// expMinus is e⁻ˣ for x ≥ 0, with 0 in place of subnormal numbers.
func (t target) expMinus(x vec) vec {
	r, power := t.reduceMinus(x)
	return t.fma(power, t.smallExpm1(r), power)
}

// sigmoid x = (q − p) / (q − p + 2ⁿ·(q + p)).
func (t target) sigmoid(x vec) vec {
	r, power := t.reduceMinus(x)
	p, q := t.pade(r, 1)
	below := t.sub(q, p)
	return t.div(below, t.fma(t.add(q, p), power, below))
}

// softplus x = max(x, 0) + log1p(e^−|x|).
func (t target) softplus(x vec) vec {
	tail := t.smallLog1p(t.expMinus(t.abs(x)), by(t, 6, 15))
	return t.add(t.max(t.number(0), x), tail)
}

// erfOver is erf(x)/x at z = x².
func erfOver(z precise) precise {
	sum := series(z, func(k float64) (p, q float64) { return 1 - 2*k, k * (2*k + 1) })
	return sum.times(exactly(2)).over(precise{new(big.Float).Sqrt(pi.Float)})
}

// erf x = x + x·P(x²) below 1, and above it 1 − exp(−x²)·R(v), with v = (x − c)/(x + c).
func (t target) erf(x vec) vec {
	const c = 3
	one := by(t, 4.0, 6.0) // from here on, erf rounds to 1
	small := t.fit(curve{func(z precise) precise { return erfOver(z).minus(exactly(1)) }, 0, 1, 1.2})
	large := t.fit(curve{func(v precise) precise {
		x := exactly(c).times(exactly(1).plus(v)).over(exactly(1).minus(v))
		z := x.times(x)
		return exactly(1).minus(x.times(erfOver(z))).times(series(z, func(k float64) (p, q float64) { return 1, k }))
	}, (1.0 - c) / (1 + c), (one - c) / (one + c), 0.44})

	u := t.min(t.number(one), t.abs(x))
	z, centre := t.mul(u, u), t.number(c)
	rest := t.polynomial(t.div(t.sub(u, centre), t.add(u, centre)), large)
	above := t.fms(t.expMinus(z), rest, t.number(1))
	below := t.fma(u, t.polynomial(z, small), u)
	return t.or(t.whereLess(u, t.number(1), below, above), t.sign(x))
}
