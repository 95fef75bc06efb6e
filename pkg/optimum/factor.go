package optimum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A factor solves with B = H + diag(shift) on a face of the feasible set, where
// some elements are pinned. On the simplex one free element, the slack, takes
// up the moves of the others, which leaves Zᵀ·B·Z with Z's columns eᵢ − e_slack.
//
// It is a Cholesky factorisation of its own because gonum's allocates, and costs
// many times the arithmetic at the few elements that most problems have.
type factor struct {
	valid  bool
	pinned []bool
	free   []int     // without the slack
	slack  int       // −1 off the simplex
	l      []float64 // L, packed by rows, with the reciprocals of its diagonal
}

// decompose reports whether B is positive definite on the face.
func (f *factor) decompose(h, shift []float64, pinned []bool, simplex bool) bool {
	d := len(pinned)
	f.valid, f.pinned = false, append(f.pinned[:0], pinned...)
	f.free, f.slack = f.free[:0], -1
	diagonal := func(i int) float64 { return h[i*d+i] + shift[i] }
	for i, isPinned := range pinned {
		switch {
		case isPinned:
		case simplex && f.slack < 0:
			f.slack = i
		case simplex && diagonal(i) < diagonal(f.slack): // the flattest slack swamps the others least
			f.free, f.slack = append(f.free, f.slack), i
		default:
			f.free = append(f.free, i)
		}
	}
	n := len(f.free)
	f.l = slices.Grow(f.l[:0], n*(n+1)/2)[:n*(n+1)/2]
	for a, i := range f.free {
		row := f.row(a)
		for b, j := range f.free[:a+1] {
			row[b] = h[i*d+j]
		}
		row[a] += shift[i]
		if k := f.slack; k >= 0 {
			for b, j := range f.free[:a+1] {
				row[b] += diagonal(k) - h[k*d+i] - h[k*d+j]
			}
		}
		f.forward(row[:a])
		pivot := row[a] - dot(row[:a], row[:a])
		if !(pivot > 1e-14*row[a] && pivot > 1e-290) {
			return false
		}
		row[a] = 1 / math.Sqrt(pivot)
	}
	f.valid = true
	return true
}

func (f *factor) row(a int) []float64 { return f.l[a*(a+1)/2:][:a+1] }

// forward overwrites v with L⁻¹·v, for the leading len(v) rows.
func (f *factor) forward(v []float64) {
	for a := range v {
		row := f.row(a)
		v[a] = (v[a] - dot(row[:a], v[:a])) * row[a]
	}
}

// solve overwrites r with Z·(Zᵀ·B·Z)⁻¹·Zᵀ·r, which is zero where pinned.
func (f *factor) solve(r, scratch []float64) {
	v, price := scratch[:len(f.free)], 0.0
	if f.slack >= 0 {
		price = r[f.slack]
	}
	for a, i := range f.free {
		v[a] = r[i] - price
	}
	f.forward(v)
	clear(r)
	sum := 0.0
	for a := len(v) - 1; a >= 0; a-- {
		row := f.row(a)
		x := v[a] * row[a]
		addScaled(v[:a], -x, row[:a])
		r[f.free[a]] = x
		sum += x
	}
	if f.slack >= 0 {
		r[f.slack] = -sum
	}
}

// short is the length below which a call to assembly costs more than it saves.
const short = 12

func dot(a, b []float64) float64 {
	if len(a) >= short {
		return floats.Dot(a, b)
	}
	sum := 0.0
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// addScaled adds c·v to dst.
func addScaled(dst []float64, c float64, v []float64) {
	if len(v) >= short {
		floats.AddScaled(dst, c, v)
		return
	}
	for i, x := range v {
		dst[i] += c * x
	}
}
