package problem

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/pkg/formula"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/sparse"
)

// An Array is a number, a vector or a matrix. The zero value stands for a key that is not given.
type Array struct {
	Shape  []int          // empty for a number, {n} for a vector, {rows, cols} for a matrix
	Data   []float64      // row-major
	Sparse *sparse.Matrix // in place of Data, for a constant that is kept sparse
}

// Number is the array of one number.
func Number(v float64) Array { return Array{Data: []float64{v}} }

// Vector is the array of the given elements.
func Vector(v ...float64) Array { return Array{Shape: []int{len(v)}, Data: v} }

// Matrix is the array with the entries of m.
func Matrix(m mat.Matrix) Array {
	dense := mat.DenseCopyOf(m).RawMatrix()
	return Array{Shape: []int{dense.Rows, dense.Cols}, Data: dense.Data}
}

// SparseMatrix is the array that keeps m as it is.
func SparseMatrix(m *sparse.Matrix) Array { return Array{Shape: []int{m.Rows, m.Cols}, Sparse: m} }

// Dense is the array with all its numbers in Data.
func (a Array) Dense() Array {
	if a.Sparse == nil {
		return a
	}
	data := make([]float64, a.Sparse.Rows*a.Sparse.Cols)
	a.Sparse.Each(func(row, col int32, value float64) { data[int(row)*a.Sparse.Cols+int(col)] = value })
	return Array{Shape: a.Shape, Data: data}
}

// term is what a constant stands for in a formula.
func (a Array) term() formula.Term {
	switch {
	case a.Sparse != nil:
		return formula.SparseMatrix(graph.SparseMatrix(a.Sparse), func() []float64 { return a.Dense().Data })
	case a.isMatrix():
		return formula.Matrix(graph.Const(a.Data...).Matrix(a.Shape[0], a.Shape[1]))
	case len(a.Shape) == 1:
		return formula.Vector(graph.Const(a.Data...))
	}
	return formula.Number(graph.Const(a.Data...))
}

func (a Array) given() bool { return a.Data != nil || a.Shape != nil }

func (a Array) isMatrix() bool { return len(a.Shape) == 2 }

func (a Array) equal(b Array) bool {
	if m, o := a.Sparse, b.Sparse; m != o {
		return m != nil && o != nil && m.Cols == o.Cols && slices.Equal(m.Start, o.Start) && slices.Equal(m.Index, o.Index) && slices.Equal(m.Value, o.Value)
	}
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
	if a.Sparse != nil {
		return a.checkSparse()
	}
	size := 1
	for _, n := range a.Shape {
		size *= min(max(n, 0), len(a.Data)+1)
	}
	if size == 0 || size != len(a.Data) || len(a.Shape) > 2 {
		return fmt.Errorf("has the shape %v and %d numbers; give a number, a vector or a matrix", a.Shape, len(a.Data))
	}
	return checkNumbers(a.Data, infinite)
}

// checkDense is check for the keys other than constants.
func (a Array) checkDense(infinite bool) error {
	if a.Sparse != nil {
		return errors.New("is sparse, which only a constant may be; give all its numbers")
	}
	return a.check(infinite)
}

func (a Array) checkSparse() error {
	m := a.Sparse
	ok := slices.Equal(a.Shape, []int{m.Rows, m.Cols}) && m.Rows > 0 && m.Cols > 0 && m.Cols <= math.MaxInt32 && len(m.Start) == m.Rows+1 &&
		m.Start[0] == 0 && slices.IsSorted(m.Start) && int(m.Start[m.Rows]) == len(m.Index) && len(m.Index) == len(m.Value)
	for i := 0; ok && i < m.Rows; i++ {
		last := int32(-1)
		for _, col := range m.Index[m.Start[i]:m.Start[i+1]] {
			ok, last = ok && last < col && int(col) < m.Cols, col
		}
	}
	if !ok {
		return errors.New("is not a matrix in compressed rows, whose columns ascend and lie within its shape")
	}
	return checkNumbers(m.Value, false)
}

func checkNumbers(numbers []float64, infinite bool) error {
	for _, v := range numbers {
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
		s.err = ErrorAt(key, "%s %s but %s; give %s", key, a.describe(), s.reason, want)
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
