package graph

import (
	"math"

	"github.com/spf-project/spf/internal/kernel"
)

// Gradient is ∇ₓf, for a number f and a leaf x.
func Gradient(f, x Value) Value {
	return Pullback{Of: []Value{f}, Seeds: []Value{Const(1)}}.To([]Value{x}, nil)[0]
}

// Jacobian is ∂y/∂x, in one forward pass over the directions of the leaf x.
func Jacobian(y, x Value) Matrix {
	if x.Len() == 0 {
		return Const().Matrix(y.Len(), 0)
	}
	return Tangent(y, x, Basis(x.Len())).Columns()
}

// Tangent is (∂y/∂x)·direction, for a leaf x.
func Tangent(y, x, direction Value) Value {
	return Tangents([]Value{y}, []Value{x}, []Value{direction})[0]
}

// Tangents is the forward derivative of each y as each leaf in xs moves along its seed.
func Tangents(ys, xs, seeds []Value) []Value {
	tangent := map[Value]Value{}
	var dirs Extent
	for i, x := range xs {
		tangent[x] = seeds[i].Repeat(x.Len())
		dirs = Shape{Dirs: dirs}.join(seeds[i].Shape().without(elements)).Dirs
	}
	of := func(v Value) Value {
		if t, ok := tangent[v]; ok {
			return t
		}
		return Zeros(Shape{Len: v.Len()})
	}
	for _, v := range inOrder(ys) {
		n := v.node()
		moves, args := false, n.arguments()
		for _, arg := range args {
			moves = moves || !of(arg).IsZero()
		}
		if !moves || n.kind == stopped || n.kind == opaque {
			continue
		}
		t := of(v)
		switch n.kind {
		case mapped:
			for i, arg := range args {
				t = t.Add(partial(v, i, of(arg)))
			}
		case sealed:
			t = of(args[0])
		case product:
			t = multiply(of(args[0]), args[1], n.form).Add(multiply(args[0], of(args[1]), n.form))
		default: // linear in its arguments
			for i, arg := range args {
				n.args[i] = of(arg).Broadcast(arg.Shape())
			}
			t = rebuild(n)
		}
		tangent[v] = t
	}
	results := make([]Value, len(ys))
	for i, y := range ys {
		results[i] = of(y).Broadcast(Shape{Len: y.Len(), Dirs: dirs})
	}
	return results
}

// A Pullback is the reverse derivative of Σᵢ ⟨Seeds[i], Of[i]⟩. Seeds may have
// directions where the graph has none; each direction is then a pass of its own.
type Pullback struct {
	Of, Seeds []Value
	// PerPath keeps each path's derivative by a shared leaf, in place of their sum.
	PerPath bool
}

// To returns the derivative by each leaf, added to its partner in starts if it has one.
func (p Pullback) To(leaves, starts []Value) []Value {
	order, active := inOrder(p.Of), map[Value]bool{}
	cotangent := map[Value]Value{}
	add := func(v, term Value) {
		if earlier, ok := cotangent[v]; ok {
			term = earlier.Add(term)
		}
		cotangent[v] = term.Broadcast(v.Shape())
	}
	patches := map[Value][]patch{} // the cotangents of slices, which are added last
	total := func(v Value) (Value, bool) {
		if len(patches[v]) > 0 {
			add(v, quilt(patches[v], v.Len()))
			delete(patches, v)
		}
		bar, reached := cotangent[v]
		return bar, reached
	}
	for i, x := range leaves {
		active[x] = true
		if add(x, Const(0)); i < len(starts) {
			add(x, starts[i])
		}
	}
	for _, v := range order {
		if n := v.node(); n.kind != stopped && n.kind != opaque {
			active[v] = active[v] || active[n.args[0]] || active[n.args[1]] || active[n.args[2]]
		}
	}
	for i, y := range p.Of {
		add(y, p.Seeds[i])
	}
	for i := len(order) - 1; i >= 0; i-- {
		v := order[i]
		bar, reached := total(v)
		if !reached || !active[v] || bar.IsZero() {
			continue
		}
		n := v.node()
		if n.kind == sliced && n.along == elements && active[n.args[0]] {
			patches[n.args[0]] = append(patches[n.args[0]], patch{n.from.Fixed, bar})
			continue
		}
		for j, arg := range n.arguments() {
			if !active[arg] {
				continue
			}
			term := transposed(v, j, bar)
			if n.kind == mapped || n.kind == broadcasted || n.kind == product {
				// What the operation repeated, its transpose adds up.
				spread := func(a axis) bool { return n.shape.has(a) && !arg.Shape().has(a) }
				term = term.sumOver([3]bool{n.kind != product && spread(elements), spread(directions)})
				if spread(paths) && !p.PerPath {
					term = term.sumAsItStands()
				}
			}
			add(arg, term)
		}
	}
	results := make([]Value, len(leaves))
	for i, x := range leaves {
		results[i], _ = total(x)
	}
	return results
}

// transposed carries v's cotangent to its argument i.
func transposed(v Value, i int, bar Value) Value {
	n := v.node()
	arg := n.args[i].Shape()
	switch n.kind {
	case mapped:
		return partial(v, i, bar)
	case product:
		left, right := n.form.sides(n.args[0], n.args[1])
		whole := bar.Matrix(n.form.rows, n.form.cols)
		x, y, byColumns := whole, right.T(), left.transposed
		if i == 1 {
			x, y, byColumns = left.T(), whole, right.transposed
		}
		if byColumns {
			x, y = y.T(), x.T()
		}
		return x.Mul(y).flat
	case mixed:
		return Sparse{n.matrix}.T().Apply(bar)
	case sliced:
		return bar.padded(n.along, n.from, arg.extent(n.along).minus(n.from.plus(n.shape.extent(n.along))))
	case joined:
		var from Extent
		if i == 1 {
			from = n.args[0].Shape().extent(n.along)
		}
		return bar.slice(n.along, from, arg.extent(n.along))
	case reshaped:
		return bar.reshape(arg.Len, arg.Dirs)
	}
	return bar // a seal; or a broadcast or a sum, which the caller adds up or repeats
}

// partial is t times the derivative of an element-wise y by its argument i.
// Where that derivative can be infinite, a zero still gives zero.
func partial(y Value, i int, t Value) Value {
	n := y.node()
	a, b := n.args[0], n.args[1]
	zero, one := Const(0), Const(1)
	guarded := func(factor Value) Value {
		if !factor.node().varies && n.op != kernel.Sqrt && n.op != kernel.Pow {
			return t.Mul(factor)
		}
		return apply(kernel.Chain, t, factor)
	}
	times := func(factor Value) Value {
		if t.node().singular || factor.node().singular {
			return guarded(factor)
		}
		return t.Mul(factor)
	}
	either := func(first Value, isFirst bool) Value {
		if isFirst {
			return Select(first, t, zero)
		}
		return Select(first, zero, t)
	}
	if t.IsZero() {
		return t
	}
	switch n.op {
	case kernel.Add:
		return t
	case kernel.Sub:
		return t.Scale(float64(1 - 2*i))
	case kernel.Mul:
		if a == b { // both arguments' share at once
			return times(a.Scale(float64(2 * i)))
		}
		return times(n.args[1-i])
	case kernel.Chain:
		return guarded(n.args[1-i])
	case kernel.Div:
		if i == 0 {
			return guarded(one.Div(b))
		}
		return guarded(y.Div(b).Neg())
	case kernel.Pow:
		if i == 0 {
			return guarded(apply(kernel.Chain, b, a.Pow(b.Shift(-1))))
		}
		return guarded(apply(kernel.Chain, y, a.Log()))
	case kernel.Sqrt:
		return guarded(Const(0.5).Div(y))
	case kernel.Log:
		return guarded(one.Div(a))
	case kernel.Log1p:
		return guarded(one.Div(a.Shift(1)))
	case kernel.Atan2:
		return guarded(apply(kernel.Chain, n.args[1-i], Const(float64(1-2*i)).Div(a.Square().Add(b.Square()))))
	case kernel.Abs:
		return times(zero.Less(a).Sub(a.Less(zero)))
	case kernel.Exp:
		return times(y)
	case kernel.Expm1:
		return times(a.Exp())
	case kernel.Sin:
		return times(a.Cos())
	case kernel.Cos:
		return times(a.Sin().Neg())
	case kernel.Tan:
		return times(y.Square().Shift(1))
	case kernel.Atan:
		return times(one.Div(a.Square().Shift(1)))
	case kernel.Erf:
		return times(a.Square().Neg().Exp().Scale(2 / math.SqrtPi))
	case kernel.Tanh:
		return times(one.Sub(y.Square()))
	case kernel.Sigmoid:
		return times(y.Sub(y.Square()))
	case kernel.Softplus:
		return times(a.Sigmoid())
	case kernel.Min:
		return either(a.Less(b), i == 0)
	case kernel.Max:
		return either(b.Less(a), i == 0)
	case kernel.Select:
		if i > 0 {
			return either(a, i == 1)
		}
	}
	return Zeros(t.Shape()) // comparisons
}
