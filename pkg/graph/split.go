package graph

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// moving marks the expressions that depend on one of the leaves.
func moving(order, leaves []Value) map[Value]bool {
	moves := map[Value]bool{}
	for _, v := range order {
		n := v.node()
		moves[v] = slices.Contains(leaves, v) || moves[n.args[0]] || moves[n.args[1]] || moves[n.args[2]]
	}
	return moves
}

// Hoist takes out of ys all that does not depend on the leaves, so that a loop over
// them need not repeat it. The results have the new leaf in place of the value fixed.
func Hoist(ys, leaves []Value) (results []Value, leaf, fixed Value) {
	ys = byColumns(ys, leaves)
	moves, seen := moving(inOrder(ys), leaves), map[Value]bool{}
	var parts []Value
	var visit func(v Value)
	visit = func(v Value) {
		n := v.node()
		if seen[v] || !n.varies {
			return
		}
		if seen[v] = true; !moves[v] && n.kind != broadcasted && !n.shape.has(directions) {
			parts = append(parts, v)
			return
		}
		for _, arg := range n.arguments() {
			visit(arg)
		}
	}
	for _, y := range ys {
		visit(y)
	}
	fixed = Concat(parts...)
	leaf = Input(fixed.Len())
	return SubstituteAll(ys, parts, leaf.Split(parts)), leaf, fixed
}

// byColumns transposes each matrix that stands still while it multiplies a vector that moves.
// On one path the kernels take it by columns, and would otherwise transpose it in every run.
func byColumns(ys, leaves []Value) []Value {
	moves := moving(inOrder(ys), leaves)
	return rewrite(ys, func(v Value, n node) Value {
		matrix, f := n.args[0], n.form
		if n.kind == product && f.cols == 1 && !f.leftT && moves[v] && !moves[v.node().args[0]] && matrix.node().varies && !n.shape.has(directions) {
			n.args[0], n.form.leftT = transposition(f.rows, f.inner).Apply(matrix), true
		}
		return intern(n)
	})
}

// Split cuts v into consecutive pieces as long as the given values.
func (v Value) Split(like []Value) []Value {
	pieces, from := make([]Value, len(like)), 0
	for i, w := range like {
		pieces[i] = v.Slice(from, from+w.Len())
		from += w.Len()
	}
	return pieces
}

// Bottlenecks returns the sums and products under ys that condense a function of x
// to a share of its length, and of which something nonlinear is then made, or many elements of a y.
// Each adds a dense term of low rank to the Hessian or the Jacobian.
// It also returns the long running sums, whose Jacobians are dense. Later ones may contain earlier ones.
func Bottlenecks(ys []Value, x Value, share float64) (found []Value) {
	order := inOrder(ys)
	moves, curved := moving(order, []Value{x}), map[Value]bool{}
	reach := map[Value]int{} // about the number of a y's elements that depend on it
	for _, y := range ys {
		reach[y] = y.Len()
	}
	for _, v := range slices.Backward(order) {
		n := v.node()
		a, b := n.args[0], n.args[1]
		if !moves[v] || n.kind == stopped {
			continue
		}
		linear := n.kind != mapped && n.kind != product || n.is(kernel.Add) || n.is(kernel.Sub) ||
			(n.is(kernel.Mul) || n.kind == product) && moves[a] != moves[b] || n.is(kernel.Div) && !moves[b]
		longest := 0
		for _, arg := range n.arguments() {
			if !moves[arg] {
				continue
			}
			curved[arg], longest = curved[arg] || curved[v] || !linear, max(longest, arg.Len())
			part := reach[v]
			if n.kind == joined {
				part = part * arg.Len() / v.Len()
			}
			reach[arg] = max(reach[arg], part)
		}
		dense := n.kind == summed || n.kind == product || n.kind == mixed && float64(n.shape.Len) <= share*float64(len(n.matrix.Index))*share
		spreads := float64(n.shape.Len) <= share*float64(reach[v]) && float64(x.Len()) < share*share*float64(reach[v]*longest)
		if dense && (curved[v] || spreads) && float64(n.shape.Len) <= share*float64(min(longest, x.Len())) || n.kind == mixed && n.matrix.runs > 0 {
			found = append(found, v)
		}
	}
	slices.Reverse(found)
	return found
}

// Gap is zero just where v equals w. Running sums are compared by their steps, which keeps its Jacobian sparse.
func (v Value) Gap(w Value) Value {
	if n := v.node(); n.kind == mixed && n.matrix.runs > 0 {
		return n.args[0].Sub(w.Sub(Concat(Const(0), w.Slice(0, w.Len()-1))))
	}
	return v.Sub(w)
}
