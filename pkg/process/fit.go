package process

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Fit runs least squares of each row on the one before it, within each run.
// The covariance divides by the number of pairs, and the process starts at the last row.
func Fit(rows *Rows) (VAR, error) {
	m, pairs := rows.Width, rows.Pairs()
	if pairs < m+2 {
		return VAR{}, fmt.Errorf("fitting %d columns needs at least %d complete rows in a run (%d adjacent pairs), but there are %d pairs; give more rows or fewer columns",
			m, m+3, m+2, pairs)
	}
	z, mean, scale := standardise(rows)
	if !finite(floats.Dot(scale, scale) + floats.Sum(mean)) {
		return VAR{}, errors.New("the values are too large to fit; change their unit")
	}

	// [before; after] = L·Q with orthonormal rows in Q, so the regression on L is the same and far smaller.
	l := lowerFactor(z)
	before, after := l.Slice(0, m, 0, l.RawMatrix().Cols), l.Slice(m, 2*m, 0, l.RawMatrix().Cols)
	slopes, _ := leastSquares(l.Slice(0, m, 0, m).T(), l.Slice(m, 2*m, 0, m).T()) // before is zero in the other columns
	var residual, covariance mat.Dense
	residual.Mul(slopes.T(), before)
	residual.Sub(after, &residual)

	fit := VAR{Transition: mat.NewDense(m, m, nil), Covariance: &covariance, Intercept: make([]float64, m), Start: rows.Row(rows.Len() - 1)}
	for i := range m {
		for j := range m {
			if scale[j] > 0 {
				fit.Transition.Set(i, j, slopes.At(j, i)*scale[m+i]/scale[j])
			}
		}
		fit.Intercept[i] = mean[m+i] - floats.Dot(fit.Transition.RawRowView(i), mean[:m])
		// A column that the row before determines, such as a counter, leaves only rounding.
		row, deviation := residual.RawRowView(i), scale[m+i]/math.Sqrt(float64(pairs))
		if floats.Scale(deviation, row); floats.Norm(row, 2) < 1e-14*(deviation+math.Abs(mean[m+i])) {
			clear(row)
		}
	}
	covariance.Mul(&residual, residual.T())
	return fit, nil
}

// standardise returns the pairs as the columns of a 2m × pairs matrix, the
// earlier row above the later, with each row of it centred and of length 1 or 0.
func standardise(rows *Rows) (z *mat.Dense, mean, scale []float64) {
	m, pair := rows.Width, 0
	z = mat.NewDense(2*m, rows.Pairs(), nil)
	for _, run := range rows.Runs() {
		for i := run[0] + 1; i < run[1]; i++ {
			z.SetCol(pair, rows.Values[(i-1)*m:(i+1)*m])
			pair++
		}
	}
	mean, scale = make([]float64, 2*m), make([]float64, 2*m)
	for i := range mean {
		row := z.RawRowView(i)
		first := row[0] // taken off first, so that a constant becomes exactly zero
		floats.AddConst(-first, row)
		offset := floats.Sum(row) / float64(len(row))
		floats.AddConst(-offset, row)
		mean[i], scale[i] = first+offset, floats.Norm(row, 2)
		if scale[i] > 0 {
			floats.Scale(1/scale[i], row)
		}
	}
	return z, mean, scale
}

// lowerFactor returns L of z = L·Q, and overwrites z.
func lowerFactor(z *mat.Dense) *mat.Dense {
	rows, cols := z.Dims()
	cols = min(rows, cols)
	work := make([]float64, 64*rows)
	lapack64.Gelqf(z.RawMatrix(), make([]float64, cols), work, len(work))
	l := mat.NewDense(rows, cols, nil)
	for i := range rows {
		copy(l.RawRowView(i), z.RawRowView(i)[:min(i+1, cols)])
	}
	return l
}

// SpectralRadius is the size of the transition's largest eigenvalue. Above 1 the process is explosive.
func (p VAR) SpectralRadius() (radius float64) {
	for _, value := range eigenvalues(p.Transition) {
		radius = max(radius, cmplx.Abs(value))
	}
	return radius
}

// A Summary tells what a fit used and what it found.
type Summary struct {
	File           string
	Used, LeftOut  int // rows; one is left out if it lacks a column or has no complete neighbour
	Pairs          int
	Gaps           int    // pairs skipped because they lie too far apart
	First, Last    string // the dates of the rows used; empty if there are none
	Order          string // what put the rows in order
	Unfinished     int    // the number of a last line that was left out for having too few cells, or 0
	SpectralRadius float64
	Rank, Columns  int // k and m
}

// String is the summary in one line.
func (s *Summary) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "fitted %s: %d rows used", s.File, s.Used)
	if s.First != "" {
		fmt.Fprintf(&b, " (%s to %s)", s.First, s.Last)
	}
	fmt.Fprintf(&b, ", %d left out", s.LeftOut)
	if s.Gaps > 0 {
		fmt.Fprintf(&b, ", long gaps skipped: %d", s.Gaps)
	}
	fmt.Fprintf(&b, ", %s", s.Order)
	if s.Unfinished > 0 {
		fmt.Fprintf(&b, "; line %d has too few cells, and is taken to be half written", s.Unfinished)
	}
	fmt.Fprintf(&b, "; spectral radius %.5f; noise of rank %d of %d", s.SpectralRadius, s.Rank, s.Columns)
	return b.String()
}
