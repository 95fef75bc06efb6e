package process

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// VAR is the vector autoregression ξ′ = Intercept + Transition·ξ + e, where e has the given Covariance.
type VAR struct {
	Transition, Covariance *mat.Dense // m × m
	Intercept, Start       []float64
}

// On returns the process on a grid: e = G·Δw, with G·G′·h = Covariance. Its k
// is the rank of the correlation matrix.
func (p VAR) On(grid Grid) (Process, error) {
	g, err := factor(p.Covariance)
	if err != nil {
		return nil, err
	}
	if g != nil {
		g.Scale(1/math.Sqrt(grid.H()), g)
	}
	return newLinear(p.Start, p.Intercept, nil, p.Transition, g), nil
}

// factor returns an m × rank matrix G with G·G′ = covariance, or nil at rank 0.
// It is the pivoted Cholesky factor of the correlations, rescaled, so that the
// rank does not depend on the units of the elements.
func factor(covariance *mat.Dense) (*mat.Dense, error) {
	const negligible = 1e-10 // of an element's variance
	m, _ := covariance.Dims()
	deviation := make([]float64, m)
	for i := range deviation {
		if covariance.At(i, i) < 0 {
			return nil, fmt.Errorf("the variance in row %d is negative", i+1)
		}
		deviation[i] = math.Sqrt(covariance.At(i, i))
	}
	work := blas64.Symmetric{N: m, Stride: m, Uplo: blas.Upper, Data: make([]float64, m*m)}
	for i, si := range deviation {
		if si == 0 {
			continue
		}
		work.Data[i*m+i] = 1
		for j := i + 1; j < m; j++ {
			if sj := deviation[j]; sj > 0 {
				work.Data[i*m+j] = covariance.At(i, j) / si / sj
			}
		}
	}
	pivots := make([]int, m)
	upper, rank, _ := lapack64.Pstrf(work, pivots, negligible, make([]float64, 2*m))
	var g *mat.Dense
	rebuilt := mat.NewDense(m, m, nil)
	if rank > 0 {
		g = mat.NewDense(m, rank, nil)
		for place, i := range pivots {
			for l := range min(place+1, rank) {
				g.Set(i, l, deviation[i]*upper.Data[l*m+place])
			}
		}
		rebuilt.Mul(g, g.T())
	}
	for i, si := range deviation {
		for j, sj := range deviation {
			if !(math.Abs(rebuilt.At(i, j)-covariance.At(i, j)) <= 1e-6*si*sj) {
				return nil, errors.New("the covariance must be symmetric and positive semidefinite; if it was rounded, give more digits")
			}
		}
	}
	return g, nil
}
