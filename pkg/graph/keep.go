package graph

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// WorthKeeping returns the values under first that later needs, and that cost
// more to compute again than to store and fetch. It stops at those already kept.
// Values with directions, which are large, are included only if they condense far larger ones.
func WorthKeeping(first, later, kept []Value) (worth []Value) {
	computed, seen := countUses(first), map[Value]bool{}
	for _, v := range kept {
		seen[v] = true
	}
	var visit func(v Value)
	visit = func(v Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		n := v.node()
		if computed[v] > 0 && n.shape.PerPath && (!n.shape.has(directions) || n.form.inner > 2*n.shape.Len) && n.costly() {
			worth = append(worth, v)
			return
		}
		for _, arg := range n.arguments() {
			visit(arg)
		}
	}
	for _, v := range later {
		visit(v)
	}
	return worth
}

// Replace puts leaves of the same shapes in place of kept values, and changes nothing else.
func Replace(ys, kept, leaves []Value) []Value {
	return rewrite(ys, func(v Value, n node) Value {
		if i := slices.Index(kept, v); i >= 0 {
			return leaves[i]
		}
		return intern(n)
	})
}

func (n node) costly() bool {
	switch {
	case n.is(kernel.Add): // fuses with a product
		return n.args[0].node().costlyProduct(n.shape) || n.args[1].node().costlyProduct(n.shape)
	case n.kind == mapped:
		return n.op.Arity() == 1 && n.op != kernel.Abs || n.op == kernel.Pow || n.op == kernel.Atan2
	}
	return n.kind == opaque || n.costlyProduct(n.shape)
}

func (n node) costlyProduct(shape Shape) bool {
	return n.kind == product && n.shape == shape && n.form.inner >= 8
}
