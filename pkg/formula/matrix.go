package formula

import (
	"fmt"

	"github.com/expr-lang/expr/ast"

	"github.com/spf-project/spf/pkg/graph"
)

type transform = func(graph.Value) graph.Value

// A linear is a matrix known by what it does to a vector, so that (A + t*B)*x
// costs two products with constants and no matrix is formed on a path.
type linear struct {
	rows, cols        int
	products          int // constant matrices in it
	apply, transposed transform
}

// Matrix is the term for m.
func Matrix(m graph.Matrix) Term {
	return linear{m.Rows(), m.Cols(), 1, m.Apply, m.T().Apply}.term()
}

func (a linear) term() Term { return Term{matrix: &a} }

func (a linear) transpose() linear {
	return linear{a.cols, a.rows, a.products, a.transposed, a.apply}
}

// then is a scaled by a function that multiplies by a number.
func (a linear) then(scale transform) linear {
	return linear{a.rows, a.cols, a.products, compose(scale, a.apply), compose(scale, a.transposed)}
}

func (a linear) times(b linear) linear {
	return linear{a.rows, b.cols, a.products + b.products, compose(a.apply, b.apply), compose(b.transposed, a.transposed)}
}

// combine is the sum or difference of a and b.
func (a linear) combine(op func(v, w graph.Value) graph.Value, b linear) linear {
	both := func(f, g transform) transform {
		return func(v graph.Value) graph.Value { return op(f(v), g(v)) }
	}
	return linear{a.rows, a.cols, a.products + b.products, both(a.apply, b.apply), both(a.transposed, b.transposed)}
}

func compose(outer, inner transform) transform {
	return func(v graph.Value) graph.Value { return outer(inner(v)) }
}

// withMatrix compiles an operation of which one side or both are matrices.
func (c compiler) withMatrix(n *ast.BinaryNode, a, b Term) (Term, error) {
	op, left, right := n.Operator, a.matrix, b.matrix
	remedy := "a matrix may be scaled by a number, added to a matrix of its shape, or stand before a vector, as in A*x"
	switch {
	case left != nil && right != nil:
		if left.products+right.products > MaxProducts {
			return Term{}, c.errorAt(n, "more than %d matrices are combined; make their result a constant", MaxProducts)
		}
		if op == "*" && left.cols == right.rows {
			return left.times(*right).term(), nil
		}
		if (op == "+" || op == "-") && left.rows == right.rows && left.cols == right.cols {
			return left.combine(operators[op], *right).term(), nil
		}
	case left != nil && op == "*" && left.cols == b.value.Len():
		return Vector(left.apply(b.value)), nil
	case left != nil && b.number && (op == "*" || op == "/"):
		return left.then(func(v graph.Value) graph.Value { return operators[op](v, b.value) }).term(), nil
	case right != nil && a.number && op == "*":
		return right.then(a.value.Mul).term(), nil
	case left != nil && op == "*":
		remedy = fmt.Sprintf("the product needs %d", left.cols)
		if quote(n.Right) == "x" {
			remedy = fmt.Sprintf("set decision.size = %d", left.cols)
		}
	}
	return Term{}, c.mismatch(n, n.Left, n.Right, a, b, remedy)
}
