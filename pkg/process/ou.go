package process

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"sort"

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
// The mean is exact for any h. A grid that loses over 5% of the variance is refused.
func (p OU) On(grid Grid) (Process, error) {
	if !finite(mat.Norm(p.Reversion, 1) * grid.Horizon) {
		return nil, errors.New("reversion times the horizon overflows; change the unit of time")
	}
	if err := p.checkVariance(grid); err != nil {
		return nil, err
	}
	f, g := p.discretise(grid.H())
	return newLinear(p.Start, p.Mean, p.Mean, f, g), nil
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

// A step may lose mostLoss of the variance. None does where |reversion·h| < safeRate.
const mostLoss, safeRate = 0.05, 0.7

// varianceLoss is the share of the variance that a step loses in a mode with
// eigenvalue z/h: 1 − |φ₁(−z)|² / φ₁(−2·Re z). It is even in z.
func varianceLoss(z complex128) float64 {
	if cmplx.Abs(z) < 1e-4 {
		return 0
	}
	z = complex(math.Abs(real(z)), imag(z))
	kept := cmplx.Abs((1 - cmplx.Exp(-z)) / z)
	return 1 - kept*kept/phi1(-2*real(z))
}

func (p OU) checkVariance(grid Grid) error {
	if min(mat.Norm(p.Reversion, 1), mat.Norm(p.Reversion, 2))*grid.H() < safeRate {
		return nil
	}
	modes := p.noisyModes()
	loss := func(steps int) (worst float64) {
		for _, mode := range modes {
			worst = max(worst, varianceLoss(mode*complex(Grid{grid.Horizon, steps}.H(), 0)))
		}
		return worst
	}
	if loss(grid.Steps) <= mostLoss {
		return nil
	}
	needed := sort.Search(math.MaxInt32, func(n int) bool { return n > grid.Steps && loss(n) <= mostLoss })
	return fmt.Errorf("the reversion is too fast for %d steps, which lose %.0f%% of the variance; set time.steps to at least %d",
		grid.Steps, 100*loss(grid.Steps), needed)
}

// noisyModes returns the eigenvalues of the reversion, less those of uncoupled elements with no noise.
func (p OU) noisyModes() (modes []complex128) {
	if rates := diagonalOf(p.Reversion); rates != nil {
		for i, rate := range rates {
			if floats.Norm(p.Volatility.RawRowView(i), 1) > 0 {
				modes = append(modes, complex(rate, 0))
			}
		}
		return modes
	}
	return eigenvalues(p.Reversion)
}

// eigenvalues returns those of a, or a bound on their size if they do not converge.
func eigenvalues(a *mat.Dense) []complex128 {
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenNone) {
		return []complex128{complex(mat.Norm(a, 1), 0)}
	}
	return eigen.Values(nil)
}
