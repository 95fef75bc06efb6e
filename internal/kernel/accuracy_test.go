package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// Package math loses digits in powers, and in sines and cosines near their zeros. These references do not.

func precise(v float64) *big.Float { return big.NewFloat(v).SetPrec(1200) }

// halfPi is Σ k!/(2k + 1)!!.
var halfPi = func() *big.Float {
	sum, term := precise(0), precise(1)
	for k := 1.0; k < 1200; k++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, precise(k)), precise(2*k+1))
	}
	return sum
}()

func exactSinCos(x float64) (sin, cos float64) {
	turns := precise(x)
	n, _ := turns.Add(turns.Quo(turns, halfPi), precise(math.Copysign(0.5, x))).Int(nil)
	rest := precise(0).SetInt(n)
	r, _ := rest.Sub(precise(x), rest.Mul(rest, halfPi)).Float64()
	sin, cos = math.Sincos(r)
	for range n.Bit(0) + 2*n.Bit(1) {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// exactPow takes exponents that are multiples of ¼.
func exactPow(x, y float64) float64 {
	base, power := big.NewFloat(x).SetPrec(128), big.NewFloat(1).SetPrec(128)
	if base.Sqrt(base.Sqrt(base)); y < 0 {
		base.Quo(power, base)
	}
	for n := uint64(4 * math.Abs(y)); n > 0; n /= 2 {
		if n%2 == 1 {
			power.Mul(power, base)
		}
		base.Mul(base, base)
	}
	result, _ := power.Float64()
	return result
}

func exact(op Op, a, b float64) float64 {
	switch op {
	case Sin, Cos, Tan:
		sin, cos := exactSinCos(a)
		return map[Op]float64{Sin: sin, Cos: cos, Tan: sin / cos}[op]
	case Pow:
		return exactPow(a, b)
	}
	return op.Of(a, b, 0)
}

var elementary = []Op{Expm1, Log1p, Sin, Cos, Tan, Atan, Erf, Pow, Atan2}

func mapped[T Float](op Op, a, b []T) []T {
	out := make([]T, len(a))
	Map[T](op, []Axis{{len(a), [4]int{1, 1, 1}}}).Run(&out[0], &a[0], &b[0], nil)
	return out
}

// ulps is the distance of got from want, in units of T's last place. Special values must be equal.
func ulps[T Float](got T, want float64) float64 {
	rounded, bits, least := float64(T(want)), 53, -1074
	if SizeOf[T]() == 4 {
		bits, least = 24, -149
	}
	if want == 0 || 0*rounded != 0 || 0*got != 0 {
		return pick(got != got && want != want || math.Float64bits(float64(got)) == math.Float64bits(rounded), 0, math.Inf(1))
	}
	_, exponent := math.Frexp(want)
	return math.Abs(float64(got)-want) / math.Ldexp(1, max(exponent-bits, least))
}

func TestAccuracy(t *testing.T) { eachSet(t, testAccuracy[float32], testAccuracy[float64]) }

func testAccuracy[T Float](t *testing.T) {
	if chosen == portable {
		return // it is package math
	}
	const n, mostUlps = 3000, 4
	r, exponents := rand.New(rand.NewPCG(7, 8)), pick(SizeOf[T]() == 4, 127.0, 1023)
	for _, op := range elementary {
		a, b := make([]T, n), random[T](r, n, false)
		for i := range a {
			switch a[i] = T(3 * r.NormFloat64()); i % 3 {
			case 1: // any size
				a[i] = T(math.Copysign(math.Exp2(exponents*(2.04*r.Float64()-1.04)), r.NormFloat64()))
			case 2: // beside a zero of the sine or the cosine
				a[i] = T(math.Pi / 2 * math.Round(math.Exp2(36*r.Float64())))
			}
			if op == Pow { // results of any size, also from bases near 1
				a[i] = T(math.Abs(pick(i%3 == 2, 1+math.Exp2(-1-15*r.Float64())*r.Float64(), float64(a[i]))))
				b[i] = T(math.Round(4*exponents*(2.2*r.Float64()-1.1)/max(math.Abs(math.Log2(float64(a[i]))), 1e-6)) / 4)
			}
		}
		if op != Pow { // the numbers closest to a multiple of π/2
			a[0] = T(pick(SizeOf[T]() == 4, 16367173*0x1p72, 6381956970095103*0x1p797))
		}
		for i, got := range mapped(op, a, b) {
			if want := exact(op, float64(a[i]), float64(b[i])); ulps(got, want) > mostUlps {
				t.Fatalf("op %d of %g, %g is %g, not %g", op, a[i], b[i], got, want)
			}
			if alone := mapped(op, a[i:i+1], b[i:i+1])[0]; ulps(alone, float64(got)) != 0 {
				t.Fatalf("op %d of %g, %g is %g, but alone %g", op, a[i], b[i], got, alone)
			}
		}
	}
}

func TestSpecialValues(t *testing.T) { eachSet(t, testSpecials[float32], testSpecials[float64]) }

func testSpecials[T Float](t *testing.T) {
	var a, b []T
	sizes := []float64{0, 0.5, 1, 2, 3, 1e-42, 1e30, math.Inf(1), math.NaN()}
	for i := range 4 * len(sizes) * len(sizes) {
		a = append(a, T(math.Copysign(sizes[i/4%len(sizes)], float64(i&1-1))))
		b = append(b, T(math.Copysign(sizes[i/4/len(sizes)], float64(i&2-1))))
	}
	for _, op := range elementary {
		for i, got := range mapped(op, a, b) {
			if want := op.Of(float64(a[i]), float64(b[i]), 0); ulps(got, want) > twinUlps(op) {
				t.Errorf("op %d of %g, %g is %g, not %g", op, a[i], b[i], got, want)
			}
		}
	}
}

// twinUlps is how far the assembly may be from its twin, whose own error counts too.
func twinUlps(op Op) float64 {
	switch op {
	case Sin, Cos, Tan, Pow:
		return 1000
	}
	return 4
}
