package graph

import (
	"fmt"
	"sync"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/sparse"
)

// A Sparse is a constant matrix whose products cost only its nonzeros.
type Sparse struct{ of *stored }

// stored is a sparse matrix with its transpose, which is made when first needed.
type stored struct {
	*sparse.Matrix
	transpose func() *stored
	single    func() *kernel.Sparse[float32]
	double    func() *kernel.Sparse[float64]
}

func newStored(m *sparse.Matrix) *stored {
	return &stored{
		Matrix: m,
		single: sync.OnceValue(func() *kernel.Sparse[float32] { return kernel.NewSparse[float32](m.Cols, m.Start, m.Index, m.Value) }),
		double: sync.OnceValue(func() *kernel.Sparse[float64] { return kernel.NewSparse[float64](m.Cols, m.Start, m.Index, m.Value) }),
	}
}

// SparseMatrix returns m as a constant. m must not change afterwards.
func SparseMatrix(m *sparse.Matrix) Sparse {
	s := newStored(m)
	s.transpose = sync.OnceValue(func() *stored {
		t := newStored(m.T())
		t.transpose = func() *stored { return s }
		return t
	})
	return Sparse{s}
}

// Rows is the number of rows.
func (s Sparse) Rows() int { return s.of.Rows }

// Cols is the number of columns.
func (s Sparse) Cols() int { return s.of.Cols }

// T is the transpose.
func (s Sparse) T() Sparse { return Sparse{s.of.transpose()} }

// Apply is the product with a vector.
func (s Sparse) Apply(v Value) Value {
	if v.Len() != s.Cols() {
		panic(fmt.Sprintf("graph: %d×%d times %d elements", s.Rows(), s.Cols(), v.Len()))
	}
	rows := Extent{Fixed: s.Rows()}
	shape := v.Shape().with(elements, rows)
	if v.IsZero() || len(s.of.Index) == 0 {
		return Zeros(shape)
	}
	v = v.thin()
	return intern(node{kind: mixed, matrix: s.of, shape: v.Shape().with(elements, rows), args: [3]Value{v}}).Broadcast(shape)
}

// emitMixed runs a sparse product, whose kernel takes both sides without gaps.
func (p *planner[T]) emitMixed(n node, out, in view) {
	from, result := n.args[0].Shape(), out
	if in.stride != p.dense(from, place{}).stride {
		packed := p.allocate(from)
		defer p.release(packed)
		p.copy(packed, in, from)
		in = packed
	}
	if out.stride != p.dense(n.shape, place{}).stride {
		result = p.allocate(n.shape)
		defer p.release(result)
	}
	var laidOut any
	if kernel.SizeOf[T]() == 4 {
		laidOut = n.matrix.single()
	} else {
		laidOut = n.matrix.double()
	}
	matrix, width := laidOut.(*kernel.Sparse[T]), n.shape.without(elements).Size(p.lanes, p.open)
	if width > 0 {
		p.emitCall(func(m *Machine[T]) { matrix.Apply(m.address(result.place), m.address(in.place), width) })
	}
	p.copy(out, result, n.shape)
}
