package graph

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// HasDomain reports whether v may be undefined for some x: it takes the
// logarithm, root or power of something that depends on x and may be negative.
func (v Value) HasDomain(x Value) bool {
	moves, safe := map[Value]bool{x: true}, map[Value]bool{} // safe: never negative
	for _, w := range inOrder([]Value{v}) {
		n := w.node()
		a, b := n.args[0], n.args[1]
		moves[w] = moves[w] || moves[a] || moves[b] || moves[n.args[2]]
		if (n.is(kernel.Log) || n.is(kernel.Log1p) || n.is(kernel.Sqrt) || n.is(kernel.Pow)) && moves[a] && !safe[a] {
			return true
		}
		switch {
		case n.kind == constant:
			safe[w] = !slices.ContainsFunc(n.values(), func(number float64) bool { return number < 0 })
		case n.is(kernel.Exp), n.is(kernel.Abs), n.is(kernel.Sqrt), n.is(kernel.Sigmoid), n.is(kernel.Softplus), n.is(kernel.Mul) && a == b:
			safe[w] = true
		case n.is(kernel.Max):
			safe[w] = safe[a] || safe[b]
		case n.is(kernel.Add), n.is(kernel.Mul), n.is(kernel.Div), n.kind == product, n.kind == joined:
			safe[w] = safe[a] && safe[b]
		case n.kind == summed, n.kind == broadcasted, n.kind == sliced,
			n.is(kernel.Expm1), n.is(kernel.Log1p), n.is(kernel.Atan), n.is(kernel.Erf):
			safe[w] = safe[a]
		}
	}
	return false
}
