package problem

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// An Array is a number, a vector or a matrix. The zero value stands for a key that is not given.
type Array struct {
	Shape []int     // empty for a number, {n} for a vector, {rows, cols} for a matrix
	Data  []float64 // row-major
}

// Number is the array of one number.
func Number(v float64) Array { return Array{Data: []float64{v}} }

// Vector is the array of the given elements.
func Vector(v ...float64) Array { return Array{[]int{len(v)}, v} }

// Matrix is the array with the entries of m.
func Matrix(m mat.Matrix) Array {
	dense := mat.DenseCopyOf(m).RawMatrix()
	return Array{[]int{dense.Rows, dense.Cols}, dense.Data}
}

func (a Array) given() bool { return a.Data != nil || a.Shape != nil }

func (a Array) isMatrix() bool { return len(a.Shape) == 2 }

func (a Array) equal(b Array) bool {
	return slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Data, b.Data)
}

// describe gives the shape for a message.
func (a Array) describe() string {
	switch len(a.Shape) {
	case 0:
		return "is a number"
	case 1:
		return fmt.Sprintf("has %d elements", a.Shape[0])
	}
	return fmt.Sprintf("is %d×%d", a.Shape[0], a.Shape[1])
}

// check refuses an array that is empty, or holds a NaN, or an infinity unless that is allowed.
func (a Array) check(infinite bool) error {
	size := 1
	for _, n := range a.Shape {
		size *= max(n, 0)
	}
	if size == 0 || size != len(a.Data) || len(a.Shape) > 2 {
		return fmt.Errorf("has the shape %v and %d numbers; give a number, a vector or a matrix", a.Shape, len(a.Data))
	}
	for _, v := range a.Data {
		if math.IsNaN(v) || math.IsInf(v, 0) && !infinite {
			return fmt.Errorf("holds %v; give finite numbers", v)
		}
	}
	return nil
}

// dense views a matrix.
func (a Array) dense() *mat.Dense { return mat.NewDense(a.Shape[0], a.Shape[1], a.Data) }

// A sizer spreads arrays over the n elements of x or xi, and keeps its first error.
type sizer struct {
	n      int
	reason string // why there are n, as in "x has 5 elements"
	err    error
}

func (s *sizer) fail(key string, a Array, want string) {
	if s.err == nil {
		s.err = errorAt(key, "%s %s but %s; give %s", key, a.describe(), s.reason, want)
	}
}

// vector returns n numbers from a vector or one number, or nil if a is not given.
func (s *sizer) vector(key string, a Array) []float64 {
	switch {
	case !a.given():
	case len(a.Shape) == 0:
		return slices.Repeat(a.Data, s.n)
	case len(a.Data) == s.n && (!a.isMatrix() || slices.Contains(a.Shape, 1)):
		return a.Data
	default:
		s.fail(key, a, fmt.Sprintf("one number or %d", s.n))
	}
	return nil
}

// matrix returns a matrix of n rows, which a number or a vector gives as a diagonal.
func (s *sizer) matrix(key string, a Array, square bool) *mat.Dense {
	switch {
	case !a.isMatrix():
		if diagonal := s.vector(key, a); diagonal != nil {
			return mat.DenseCopyOf(mat.NewDiagDense(s.n, diagonal))
		}
	case square && (a.Shape[0] != s.n || a.Shape[1] != s.n):
		s.fail(key, a, fmt.Sprintf("a number, a diagonal or a %d×%d matrix", s.n, s.n))
	case a.Shape[0] != s.n:
		s.fail(key, a, "a row for each of them")
	default:
		return a.dense()
	}
	return nil
}
