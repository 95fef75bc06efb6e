package process

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/pkg/graph"
)

// linear is the step that OU and VAR share:
//
//	ξ′ = intercept + F·(ξ − centre) + G·Δw
type linear struct {
	start, intercept []float64
	centre           []float64  // may be nil
	f, g             *mat.Dense // m × m and m × k; g is nil where k = 0
	inverse          func() (*mat.Dense, int)
}

func newLinear(start, intercept, centre []float64, f, g *mat.Dense) *linear {
	return &linear{start, intercept, centre, f, g, sync.OnceValues(func() (*mat.Dense, int) { return leftInverse(g) })}
}

func (p *linear) Size() (m, k int) {
	if p.g == nil {
		return len(p.start), 0
	}
	return p.g.Dims()
}

func (p *linear) Start() []float64 { return p.start }

// mean is the step with no noise.
func (p *linear) mean(xi graph.Value) graph.Value {
	if p.centre != nil {
		xi = xi.Sub(graph.Const(p.centre...))
	}
	return graph.Const(p.intercept...).Add(product(p.f, xi))
}

func (p *linear) Step(xi, _, dw graph.Value) graph.Value {
	if p.g == nil {
		return p.mean(xi)
	}
	return p.mean(xi).Add(product(p.g, dw))
}

func (p *linear) Implied(xi, _, next graph.Value) graph.Value {
	if p.g == nil {
		return graph.Const()
	}
	inverse, _ := p.inverse()
	return product(inverse, next.Sub(p.mean(xi)))
}

func (p *linear) Determined() bool {
	if p.g == nil {
		return true
	}
	_, rank := p.inverse()
	return rank == p.g.RawMatrix().Cols
}

// product is a·v, element by element where a is diagonal.
func product(a *mat.Dense, v graph.Value) graph.Value {
	if d := diagonalOf(a); d != nil {
		return graph.Const(d...).Mul(v)
	}
	return graph.ConstMatrix(a).Apply(v)
}

// diagonalOf returns the diagonal of a square matrix that is zero elsewhere, and otherwise nil.
func diagonalOf(a *mat.Dense) []float64 {
	rows, cols := a.Dims()
	if rows != cols {
		return nil
	}
	d := make([]float64, rows)
	for i := range d {
		for j, v := range a.RawRowView(i) {
			if j != i && v != 0 {
				return nil
			}
		}
		d[i] = a.At(i, i)
	}
	return d
}

// leftInverse returns the k × m matrix that solves G·Δw = r by least squares,
// and the rank of G. Each row counts in units of its own noise, so the answer
// does not depend on the units of ξ.
func leftInverse(g *mat.Dense) (inverse *mat.Dense, rank int) {
	m, k := g.Dims()
	scaled, weights := mat.NewDense(m, k, nil), mat.NewDense(m, m, nil)
	for i := range m {
		if norm := floats.Norm(g.RawRowView(i), 2); norm > 0 {
			floats.ScaleTo(scaled.RawRowView(i), 1/norm, g.RawRowView(i))
			weights.Set(i, i, 1/norm)
		}
	}
	if signs := diagonalOf(scaled); signs != nil {
		for i, sign := range signs {
			if weights.Set(i, i, sign*weights.At(i, i)); sign != 0 {
				rank++
			}
		}
		return weights, rank
	}
	return leastSquares(scaled, weights)
}

// leastSquares returns the shortest X that minimises |A·X − B|, and the rank
// of A, which the caller has scaled to have entries of like size.
func leastSquares(a, b mat.Matrix) (x *mat.Dense, rank int) {
	const negligible = 1e-9 // of the largest singular value
	equations, rows := a.Dims()
	_, cols := b.Dims()
	x = mat.NewDense(rows, cols, nil)
	if !finite(mat.Sum(a)) {
		return x, 0
	}
	if equations == rows { // far from singular, it needs no singular values, which cost ten times more
		var lu mat.LU
		if lu.Factorize(a); lu.Cond()*float64(rows)*negligible < 0.1 && lu.SolveTo(x, false, b) == nil {
			return x, rows
		}
	}
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThin) {
		return x, 0
	}
	if rank = svd.Rank(negligible); rank > 0 {
		svd.SolveTo(x, b, rank)
	}
	return x, rank
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
