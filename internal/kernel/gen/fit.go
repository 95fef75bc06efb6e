package main

import (
	"log"
	"math"
	"math/big"
)

// A precise number has far more bits than the constants that are derived from it.
type precise struct{ *big.Float }

const preciseBits = 256

func exactly(v float64) precise { return precise{big.NewFloat(v).SetPrec(preciseBits)} }

func (x precise) plus(y precise) precise  { return precise{new(big.Float).Add(x.Float, y.Float)} }
func (x precise) minus(y precise) precise { return precise{new(big.Float).Sub(x.Float, y.Float)} }
func (x precise) times(y precise) precise { return precise{new(big.Float).Mul(x.Float, y.Float)} }
func (x precise) over(y precise) precise  { return precise{new(big.Float).Quo(x.Float, y.Float)} }

func (x precise) float() float64 {
	v, _ := x.Float64()
	return v
}

// series is Σ tₖ, with t₀ = 1 and tₖ = tₖ₋₁·z·p/q, where p, q = ratio(k), to z's precision.
func series(z precise, ratio func(k float64) (p, q float64)) precise {
	sum, term := exactly(1), exactly(1)
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(z.Prec()); k++ {
		p, q := ratio(k)
		term = term.times(z).times(exactly(p)).over(exactly(q))
		sum = sum.plus(term)
	}
	return sum
}

// atanOver is atan(t)/t at z = t², by Euler's series.
func atanOver(z precise) precise {
	above := z.plus(exactly(1))
	return series(z.over(above), func(k float64) (p, q float64) { return 2 * k, 2*k + 1 }).over(above)
}

// pi has enough bits to reduce the largest float64.
var pi = atanOver(precise{big.NewFloat(1).SetPrec(1400)}).times(exactly(4))

// parts splits x into n numbers of the given count of bits, each the nearest to what is left.
func parts(x precise, n, bits int) (all []float64) {
	for range n {
		part := precise{new(big.Float).SetPrec(uint(bits)).Set(x.Float)}
		all, x = append(all, part.float()), x.minus(part)
	}
	return all
}

// parts splits x into n numbers of the target's precision.
func (t target) parts(x precise, n int) []float64 { return parts(x, n, t.mantissaBits()+1) }

// terms lists the first n coefficients of a series.
func terms(n int, coefficient func(i int) float64) (all []float64) {
	for i := range n {
		all = append(all, coefficient(i))
	}
	return all
}

// A curve is a function to be replaced by a polynomial on an interval.
type curve struct {
	f      func(precise) precise
	lo, hi float64
	weight float64 // the largest relative error in the kernel's result, for an error of 1 in f
}

// fit returns the shortest interpolant at Chebyshev's points that costs the result under a quarter of an ulp.
func (t target) fit(c curve) []float64 {
	tolerance := math.Ldexp(1, -t.mantissaBits()-3) / c.weight
	for n := 2; n < 30; n++ {
		coefficients, worst := c.interpolate(n), 0.0
		for _, x := range []precise{c.point(1e-3), c.point(math.Pi - 1e-3)} { // the error peaks at the ends
			sum := exactly(0)
			for i := range coefficients {
				sum = sum.times(x).plus(coefficients[n-1-i])
			}
			worst = max(worst, math.Abs(sum.minus(c.f(x)).float()))
		}
		if worst < tolerance {
			return terms(n, func(i int) float64 { return coefficients[i].float() })
		}
	}
	log.Fatalf("no polynomial fits on %v to %v", c.lo, c.hi)
	return nil
}

// point is rounded, so that the last bits of one machine's cosine do not show in the output.
func (c curve) point(angle float64) precise {
	share := exactly(float64(float32((1 - math.Cos(angle)) / 2)))
	return exactly(c.lo).plus(share.times(exactly(c.hi - c.lo)))
}

// interpolate finds Newton's divided differences, and multiplies his form out.
func (c curve) interpolate(n int) []precise {
	x, y := make([]precise, n), make([]precise, n)
	for i := range x {
		x[i] = c.point(math.Pi * (float64(i) + 0.5) / float64(n))
		y[i] = c.f(x[i])
	}
	for j := 1; j < n; j++ {
		for i := n - 1; i >= j; i-- {
			y[i] = y[i].minus(y[i-1]).over(x[i].minus(x[i-j]))
		}
	}
	for j := n - 2; j >= 0; j-- {
		for i := j; i < n-1; i++ {
			y[i] = y[i].minus(x[j].times(y[i+1]))
		}
	}
	return y
}
