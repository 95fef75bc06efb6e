package main

import "math"

// smallLog1p u = 2·atanh(s) with s = u / (2 + u), by so many terms of its series.
func (t target) smallLog1p(u vec, n int) vec {
	s := t.div(t.add(u, u), t.add(u, t.number(2))) // 2s
	z := t.mul(s, s)
	rest := t.polynomial(z, terms(n, func(i int) float64 { return math.Ldexp(1/float64(2*i+3), -2*(i+1)) }))
	return t.fma(t.mul(s, z), rest, s)
}

// split returns n and u with x = 2ⁿ·(1 + u) and √½ ≤ 1 + u < √2, for a finite x > 0.
func (t target) split(x vec) (n, u vec) {
	const lift = 54 // brings a subnormal number into the normal range
	smallest, magic := t.number(math.Ldexp(1, 1-int(t.bias()))), math.Ldexp(1, t.mantissaBits())
	normal := t.whereLess(x, smallest, t.mul(x, t.number(1<<lift)), x)
	offset := t.whereLess(x, smallest, t.number(magic+t.bias()+lift), t.number(magic+t.bias()))

	root := t.bitsOf(math.Sqrt2 / 2)
	moved := t.addBits(normal, t.bits(t.bitsOf(1)-root))
	n = t.sub(t.or(t.shift(moved, -t.mantissaBits()), t.number(magic)), offset)
	m := t.addBits(t.and(moved, t.bits(1<<t.mantissaBits()-1)), t.bits(root))
	return n, t.sub(m, t.number(1))
}

func (t target) log(x vec) vec { return t.logPlus(x, nil) }

// log1p x = log w + (x − (w − 1))/w with w = 1 + x: the second term restores what w lost to rounding.
func (t target) log1p(x vec) vec {
	one := t.number(1)
	w := t.add(x, one)
	return t.or(t.logPlus(w, t.div(t.sub(x, t.sub(w, one)), w)), t.sign(x))
}

// logPlus is log x = n·ln 2 + log1p u, plus a small term if there is one.
func (t target) logPlus(x, small vec) vec {
	n, u := t.split(x)
	y := t.smallLog1p(u, by(t, 4, 10))
	if small != nil {
		y = t.add(y, small)
	}
	y = t.fma(n, t.number(ln2Low), y)
	y = t.fma(n, t.number(ln2High), y)

	y = t.whereLess(x, t.number(math.Inf(1)), y, x)
	zero := t.number(0)
	y = t.whereEqual(x, zero, t.number(math.Inf(-1)), y)
	return t.whereLess(x, zero, t.number(math.NaN()), y)
}

// exactProduct returns p = x·y and its excess, with x·y = p − excess.
func (t target) exactProduct(x, y vec) (p, excess vec) {
	p = t.mul(x, y)
	return p, t.fms(x, y, p)
}

// exactSum returns s and low with x + y = s + low, where |x| ≥ |y| or x has no bits below y's last.
func (t target) exactSum(x, y vec) (s, low vec) {
	s = t.add(x, y)
	return s, t.add(t.sub(x, s), y)
}

// longLog returns log x = high + low to about ten bits beyond the precision, which is what the
// range of exp takes away. With s = 2u/(2 + u), log1p u = s + s³·w, where w = 1/12 + s²/80 + ….
func (t target) longLog(x vec) (high, low vec) {
	const largestSquare = 0.118 // of s
	_, largestExponent := t.expRange()
	rest := t.fit(curve{func(z precise) precise {
		return series(z, func(k float64) (p, q float64) { return 2*k + 3, 8*k + 20 }).over(exactly(80))
	}, 0, largestSquare, largestSquare * largestSquare * largestExponent})
	twelfth := t.parts(exactly(1).over(exactly(12)), 2)
	ln2 := series(exactly(0.5), func(k float64) (p, q float64) { return k, k + 1 }).times(exactly(0.5))
	ln2High := parts(ln2, 1, by(t, 16, 42))[0] // its product with n is exact

	n, u := t.split(x)
	half := t.mul(u, t.number(0.5))
	one := t.number(1)
	inverse := t.div(one, t.add(half, one))
	s := t.mul(u, inverse)
	low = t.mul(t.fms(s, half, t.sub(u, s)), inverse) // what s lacks
	z, zExcess := t.exactProduct(s, s)
	low = t.mul(low, t.polynomial(z, []float64{1, 1.0 / 4, 1.0 / 16})) // the series' slope
	low = t.fma(n, t.number(ln2.minus(exactly(ln2High)).float()), low)
	high, lost := t.exactSum(t.mul(n, t.number(ln2High)), s)
	low = t.add(low, lost)

	cube, cubeExcess := t.exactProduct(z, s)
	cubeExcess = t.fma(zExcess, s, cubeExcess)
	p, first := t.polynomial(z, rest), t.number(twelfth[0])
	w := t.fma(z, p, first)
	wLow := t.add(t.fma(z, p, t.sub(first, w)), t.number(twelfth[1]))
	low = t.fms(cubeExcess, w, t.fma(cube, wLow, low))
	sum := t.fma(cube, w, high)
	return sum, t.add(low, t.fma(cube, w, t.sub(high, sum)))
}

// pow x y = exp(y·log|x|), with the special cases of math.Pow.
func (t target) pow(x, y vec) vec {
	high, low := t.longLog(t.abs(x))
	e, excess := t.exactProduct(y, high)
	lo, hi := t.expRange()
	clamped := t.clamp(e, lo-1, hi+1)
	low = t.whereEqual(e, clamped, t.fms(y, low, excess), t.number(0))
	r, n, _ := t.reduce(clamped, 0)
	result := t.scaledExp(t.sub(r, low), n)

	zero := t.number(0)
	t.unlessLess(zero, t.fma(zero, t.add(x, y), x), func() { t.set(result, t.specialPow(x, y, result)) })
	return result
}

// specialPow mends |x|ʸ where x is not positive, or x or y is not finite.
func (t target) specialPow(x, y, result vec) vec {
	size, zero, one, infinity := t.abs(x), t.number(0), t.number(1), t.number(math.Inf(1))
	growth := t.mul(y, t.sub(size, one))
	extreme := t.whereLess(growth, zero, zero, t.mul(growth, infinity))
	result = t.whereEqual(size, zero, extreme, t.whereLess(size, infinity, result, extreme))
	result = t.whereEqual(size, one, one, t.whereEqual(y, zero, one, result))

	half := t.mul(y, t.number(0.5))
	whole := t.whereEqual(t.nearest(half), half, result, t.or(result, t.sign(x)))
	fractional := t.whereEqual(size, infinity, result, t.whereLess(x, zero, t.number(math.NaN()), result))
	return t.whereEqual(t.nearest(y), y, whole, fractional)
}
