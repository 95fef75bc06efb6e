package main

import "math"

// A target is an instruction set and a precision.
type target struct {
	*file
	m           machine
	prefix      string
	width, size int // bytes in a vector, and in an element
}

// A vec is a value in several registers, one for each vector of an unrolled
// loop, whose instructions then interleave. One register stands for all alike.
type vec []*register

func (v vec) at(i int) *register { return v[i%len(v)] }

func longest(values ...vec) (n int) {
	for _, v := range values {
		n = max(n, len(v))
	}
	return n
}

// each computes a value vector by vector.
func each(f func(sources ...*register) *register, sources ...vec) (result vec) {
	for i := range longest(sources...) {
		var registers []*register
		for _, source := range sources {
			registers = append(registers, source.at(i))
		}
		result = append(result, f(registers...))
	}
	return result
}

// by picks a thing by precision.
func by[T any](t target, single, double T) T {
	if t.size == 4 {
		return single
	}
	return double
}

func (t target) mantissaBits() int { return by(t, 23, 52) }
func (t target) bias() float64     { return by(t, 127.0, 1023.0) }
func (t target) signBit() uint64   { return 1 << (8*t.size - 1) }

func (t target) bitsOf(v float64) uint64 {
	return by(t, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
}

// entry is a bit pattern as the pool holds it, in 8 bytes.
func (t target) entry(pattern uint64) uint64 { return by(t, pattern<<32|pattern, pattern) }

func (t target) bits(pattern uint64) vec { return vec{t.m.constant(t.constants(t.entry(pattern)))} }
func (t target) number(v float64) vec    { return t.bits(t.bitsOf(v)) }

func (t target) apply(op string, sources ...vec) vec {
	return each(func(sources ...*register) *register {
		v := t.m.vector()
		t.m.apply(op, v, sources...)
		return v
	}, sources...)
}

func (t target) add(x, y vec) vec     { return t.apply("ADD", x, y) }
func (t target) sub(x, y vec) vec     { return t.apply("SUB", x, y) }
func (t target) mul(x, y vec) vec     { return t.apply("MUL", x, y) }
func (t target) div(x, y vec) vec     { return t.apply("DIV", x, y) }
func (t target) and(x, y vec) vec     { return t.apply("AND", x, y) }
func (t target) or(x, y vec) vec      { return t.apply("OR", x, y) }
func (t target) xor(x, y vec) vec     { return t.apply("XOR", x, y) }
func (t target) addBits(x, y vec) vec { return t.apply("IADD", x, y) }
func (t target) sqrt(x vec) vec       { return t.apply("SQRT", x) }
func (t target) nearest(x vec) vec    { return t.apply("ROUND", x) }

// min and max pass on a NaN in y. What a NaN in x gives depends on the machine.
func (t target) min(x, y vec) vec { return t.apply("MIN", x, y) }
func (t target) max(x, y vec) vec { return t.apply("MAX", x, y) }

func (t target) neg(x vec) vec  { return t.xor(x, t.bits(t.signBit())) }
func (t target) abs(x vec) vec  { return t.and(x, t.bits(t.signBit()-1)) }
func (t target) sign(x vec) vec { return t.and(x, t.bits(t.signBit())) }

// clamp keeps NaN.
func (t target) clamp(x vec, lo, hi float64) vec {
	return t.min(t.number(hi), t.max(t.number(lo), x))
}

// shift moves each element's bits to the left, or for a negative count to the right.
func (t target) shift(x vec, count int) vec {
	return each(func(s ...*register) *register { return t.m.shift(s[0], count) }, x)
}

// fma is z + x·y, and fms is z − x·y, with one rounding.
func (t target) fma(x, y, z vec) vec { return t.fused(x, y, z, false) }
func (t target) fms(x, y, z vec) vec { return t.fused(x, y, z, true) }

func (t target) fused(x, y, z vec, subtract bool) vec {
	return each(func(s ...*register) *register {
		v := t.m.vector()
		t.m.multiplyAdd(v, s[0], s[1], s[2], subtract)
		return v
	}, x, y, z)
}

// polynomial is Σ coefficients[i]·xⁱ, by Horner's rule.
func (t target) polynomial(x vec, coefficients []float64) vec {
	sum := t.number(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = t.fma(sum, x, t.number(coefficients[i]))
	}
	return sum
}

// whereLess is yes in the lanes in which x < y, else no.
func (t target) whereLess(x, y, yes, no vec) vec {
	return each(func(s ...*register) *register { return t.m.choose(t.m.less(s[0], s[1]), s[2], s[3]) }, x, y, yes, no)
}

func (t target) whereEqual(x, y, yes, no vec) vec {
	return each(func(s ...*register) *register { return t.m.choose(t.m.equal(s[0], s[1]), s[2], s[3]) }, x, y, yes, no)
}

// whereSigned is yes in the lanes in which x has its sign bit, else no.
func (t target) whereSigned(x, yes, no vec) vec {
	return each(func(s ...*register) *register { return t.m.choose(t.m.signed(s[0]), s[1], s[2]) }, x, yes, no)
}

// set overwrites a value. Only a loop or a branch needs that.
func (t target) set(v, to vec) { t.m.copy(v[0], to[0]) }

// unlessLess runs mend if, in some lane, x < y does not hold. Mend must keep the results of
// the other lanes. An unrolled loop leaves its row to the plain one instead, so mend stands once.
func (t target) unlessLess(x, y vec, mend func()) {
	if longest(x, y) > 1 {
		t.m.jumpUnlessLess(x, y, singly)
		return
	}
	t.m.jumpUnlessLess(x, y, "rare")
	t.m.jump("usual")
	t.label("rare")
	mend()
	t.label("usual")
}

// forEach writes a loop over some numbers.
func (t target) forEach(numbers []float64, body func(number vec)) {
	var entries []uint64
	for _, number := range numbers {
		entries = append(entries, t.entry(t.bitsOf(number)))
	}
	place, stride := t.m.poolAddress(t.constants(entries...))
	count := t.inRegister(immediate(len(numbers)))
	t.label("table")
	body(t.broadcast(address{base: place}))
	t.m.increase(place, immediate(stride))
	t.m.countDown(count, "table")
}

func (t target) broadcast(from address) vec {
	v := t.m.vector()
	t.m.broadcast(v, from)
	return vec{v}
}

func (t target) load(from address, lanes mask) *register {
	v := t.m.vector()
	t.m.load(v, from, lanes)
	return v
}
