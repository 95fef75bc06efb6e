package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
)

func (t target) mantissaBits() int { return by(t, 23, 52) }
func (t target) bias() float64     { return by(t, 127.0, 1023.0) }
func (t target) signBit() uint64   { return 1 << (8*t.size - 1) }

func (t target) neg(x vec) vec { return t.xor(x, t.bits(t.signBit())) }
func (t target) abs(x vec) vec { return t.and(x, t.bits(t.signBit()-1)) }

// clamp keeps NaN.
func (t target) clamp(x vec, lo, hi float64) vec {
	return t.min(t.number(hi), t.max(t.number(lo), x))
}

// polynomial is Σ coefficient(i)·xⁱ for i < terms, by Horner's rule.
func (t target) polynomial(x vec, terms int, coefficient func(i int) float64) vec {
	sum := t.number(coefficient(terms - 1))
	for i := terms - 2; i >= 0; i-- {
		sum = t.horner(sum, x, t.number(coefficient(i)))
	}
	return sum
}

// round returns n = round(x·factor), and 2ⁿ⁺ᵉ. Adding 1.5·2^mantissaBits leaves
// the integer in the low bits, from where a shift moves it to the exponent.
func (t target) round(x vec, factor, e float64) (n, power vec) {
	magic := math.Ldexp(1.5, t.mantissaBits()) + t.bias() + e
	shifted := t.accumulate(t.number(magic), x, t.number(factor))
	return t.sub(shifted, t.number(magic)), t.shift(build.VPSLLD, build.VPSLLQ, shifted)
}

// ln 2 in two parts, of which the first times an exponent is exact.
const (
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

// reduce returns r, n and 2ⁿ with x = r + n·ln 2. It overwrites x.
func (t target) reduce(x vec) (r, n, power vec) {
	n, power = t.round(x, math.Log2E, 0)
	return t.accumulate(t.accumulate(x, n, t.number(-ln2High)), n, t.number(-ln2Low)), n, power
}

// expm1 is eʳ − 1 for |r| ≤ ln 2 / 2, by its series.
func (t target) expm1(r vec) vec {
	rest := t.polynomial(r, by(t, 6, 12), func(i int) float64 { return 1 / math.Gamma(float64(i+3)) })
	return t.accumulate(r, t.mul(r, r), rest)
}

// pade returns p and q with eᶜʳ = (q + p)/(q − p) for |c·r| ≤ ln 2 / 2: the odd and the even
// terms of Padé's approximant. It halves the series' work where a division follows anyway.
func (t target) pade(r vec, c float64) (p, q vec) {
	degree, factorial := by(t, 3, 6), func(n int) float64 { return math.Gamma(float64(n + 1)) }
	term := func(i int) float64 {
		return math.Pow(c, float64(i)) * factorial(2*degree-i) * factorial(degree) / (factorial(2*degree) * factorial(i) * factorial(degree-i))
	}
	z := t.mul(r, r)
	p = t.mul(r, t.polynomial(z, (degree+1)/2, func(i int) float64 { return term(2*i + 1) }))
	return p, t.polynomial(z, degree/2+1, func(i int) float64 { return term(2 * i) })
}

// exp applies 2ⁿ in two halves, so that it overflows and underflows as it should.
func (t target) exp(x vec) vec {
	r, n, _ := t.reduce(t.clamp(x, by(t, -104.0, -746.0), by(t, 89.0, 710.0)))
	q := t.expm1(r)
	half, first := t.round(n, 0.5, 0)
	_, second := t.round(t.sub(n, half), 1, 0)
	return t.mul(t.accumulate(first, first, q), second)
}

// tanh x = e / (e + q − p) with e = (2ⁿ − 1)/2·(q + p) + p, from e²ˣ = 2ⁿ·(q + p)/(q − p).
// In this form nothing cancels near 0.
func (t target) tanh(x vec) vec {
	x = t.clamp(x, -20, 20)
	n, power := t.round(x, 2*math.Log2E, -1)
	p, q := t.pade(t.accumulate(x, n, t.number(-math.Ln2/2)), 2)
	below := t.sub(q, p)
	e := t.accumulate(p, t.sub(power, t.number(0.5)), t.add(q, p))
	return t.div(e, t.add(e, below))
}

// reduceMinus reduces −x, where e⁻ˣ may be 0 or ∞ beyond the normal numbers. The
// exponents just outside their range give those.
func (t target) reduceMinus(x vec) (r, power vec) {
	r, _, power = t.reduce(t.clamp(t.neg(x), -t.bias()*math.Ln2, (t.bias()+1.25)*math.Ln2))
	return r, power
}

// sigmoid x = (q − p) / (q − p + 2ⁿ·(q + p)).
func (t target) sigmoid(x vec) vec {
	r, power := t.reduceMinus(x)
	p, q := t.pade(r, 1)
	below := t.sub(q, p)
	return t.div(below, t.horner(t.add(q, p), power, below))
}

// log1p u = 2·atanh(s) with s = u / (2 + u), by so many terms of its series.
func (t target) log1p(u vec, terms int) vec {
	s := t.div(t.add(u, u), t.add(u, t.number(2))) // 2s
	z := t.mul(s, s)
	rest := t.polynomial(z, terms, func(i int) float64 { return math.Ldexp(1/float64(2*i+3), -2*(i+1)) })
	return t.accumulate(s, t.mul(s, z), rest)
}

// softplus x = max(x, 0) + log1p(e^−|x|).
func (t target) softplus(x vec) vec {
	r, power := t.reduceMinus(t.abs(x))
	tail := t.log1p(t.accumulate(power, power, t.expm1(r)), by(t, 6, 15))
	return t.add(t.max(t.number(0), x), tail)
}

// log x = n·ln 2 + log1p(m − 1), with x = 2ⁿ·m and √½ ≤ m < √2.
func (t target) log(x vec) vec {
	const lift = 54 // brings a subnormal number into the normal range
	smallest := math.Ldexp(1, 1-int(t.bias()))
	normal := t.where(x, less, t.number(smallest), t.mul(x, t.number(1<<lift)), x)
	magic := math.Ldexp(1, t.mantissaBits())
	offset := t.where(x, less, t.number(smallest), t.number(magic+t.bias()+lift), t.number(magic+t.bias()))

	root := t.bitsOf(math.Sqrt2 / 2)
	moved := t.addBits(normal, t.bits(t.bitsOf(1)-root))
	exponent := t.shift(build.VPSRLD, build.VPSRLQ, moved)
	n := t.sub(t.or(exponent, t.number(magic)), offset)
	m := t.addBits(t.and(moved, t.bits(1<<t.mantissaBits()-1)), t.bits(root))
	y := t.log1p(t.sub(m, t.number(1)), by(t, 4, 10))
	y = t.accumulate(t.accumulate(y, n, t.number(ln2Low)), n, t.number(ln2High))

	y = t.where(x, less, t.number(math.Inf(1)), y, x)
	y = t.where(x, equal, t.number(0), t.number(math.Inf(-1)), y)
	return t.where(x, less, t.number(0), t.number(math.NaN()), y)
}
