package process

import (
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// OU is the Ornstein–Uhlenbeck process dξ = Reversion·(Mean − ξ)·dt + Volatility·dW.
type OU struct {
	Reversion   *mat.Dense // m × m
	Volatility  *mat.Dense // m × k
	Mean, Start []float64
}

// On returns the process on a grid. With Z = −Reversion·h and φ₁(Z) = I + Z/2! + Z²/3! + …,
//
//	ξ′ = Mean + exp(Z)·(ξ − Mean) + φ₁(Z)·Volatility·Δw
//
// The mean is exact for any h. CheckGrid measures the variance that is lost.
func (p OU) On(grid Grid) (Process, error) {
	if !finite(mat.Norm(p.Reversion, 1) * grid.Horizon) {
		return nil, errors.New("reversion times the horizon overflows; change the unit of time")
	}
	f, g := p.discretise(grid.H())
	r := &reverting{linear: newLinear(p.Start, p.Mean, p.Mean, f, g), of: p, grid: grid}
	r.fastModes = sync.OnceValue(func() []complex128 { return p.fastModes(grid.H()) })
	if diagonalOf(p.Reversion) == nil {
		r.exact = sync.OnceValue(func() []float64 { return p.exactVariances(grid.Horizon) })
	}
	return r, nil
}

// reverting is an OU on a grid.
type reverting struct {
	*linear
	of        OU
	grid      Grid
	fastModes func() []complex128
	exact     func() []float64 // nil where the elements are the modes
}

func (p OU) discretise(h float64) (f, g *mat.Dense) {
	m, k := p.Volatility.Dims()
	if rates := diagonalOf(p.Reversion); rates != nil {
		f, g = mat.NewDense(m, m, nil), mat.NewDense(m, k, nil)
		for i, rate := range rates {
			f.Set(i, i, math.Exp(-rate*h))
			floats.ScaleTo(g.RawRowView(i), phi1(-rate*h), p.Volatility.RawRowView(i))
		}
		return f, g
	}
	// exp [Z V; 0 0] = [exp(Z) φ₁(Z)·V; 0 I]. V is scaled down so that Z alone sets the accuracy.
	scale := 16 * max(mat.Norm(p.Volatility, 1), 1e-300)
	block := mat.NewDense(m+k, m+k, nil)
	block.Slice(0, m, 0, m).(*mat.Dense).Scale(-h, p.Reversion)
	block.Slice(0, m, m, m+k).(*mat.Dense).Scale(1/scale, p.Volatility)
	var exp mat.Dense
	exp.Exp(block)
	g = new(mat.Dense)
	g.Scale(scale, exp.Slice(0, m, m, m+k))
	return mat.DenseCopyOf(exp.Slice(0, m, 0, m)), g
}

func phi1(z float64) float64 {
	if z == 0 {
		return 1
	}
	return math.Expm1(z) / z
}
