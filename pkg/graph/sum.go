package graph

import "github.com/spf-project/spf/internal/kernel"

// Sum adds up the elements.
func (v Value) Sum() Value { return v.sum(elements) }

// Mean is the mean of the elements.
func (v Value) Mean() Value { return v.Sum().Scale(1 / float64(v.Len())) }

// Dot is Σ vᵢwᵢ.
func (v Value) Dot(w Value) Value { return v.Mul(w).Sum() }

// SumPaths adds up v over the paths of a block.
func (v Value) SumPaths() Value { return v.Broadcast(Shape{Len: 1, PerPath: true}).sum(paths) }

// SumDirections adds up v over its directions.
func (v Value) SumDirections() Value { return v.sum(directions) }

// Largest is the largest element.
func (v Value) Largest() Value {
	for n := v.Len(); n > 1; n = v.Len() {
		v = v.Slice(0, (n+1)/2).Max(v.Slice(n/2, n))
	}
	return v
}

// LogSumExp is ln Σ exp vᵢ, free of overflow.
func (v Value) LogSumExp() Value {
	top := v.Largest().StopGradient()
	return v.Sub(top).Exp().Sum().Log().Add(top)
}

func (v Value) sumOver(over [3]bool) Value {
	for a, yes := range over {
		if yes {
			v = v.sum(axis(a))
		}
	}
	return v
}

func (v Value) sum(a axis) Value {
	n := v.node()
	if !n.shape.has(a) {
		return v
	}
	if v.IsZero() {
		return Zeros(n.shape.without(a))
	}
	if cheaper := v.sumInside(a); cheaper.defined() {
		return cheaper
	}
	return v.summed(a)
}

// sumAsItStands sums a cotangent over the paths. It flows on path by path too, so the sum stays outside.
func (v Value) sumAsItStands() Value {
	if v != v.Compact() {
		return v.sum(paths)
	}
	return v.summed(paths)
}

func (v Value) summed(a axis) Value {
	n := v.node()
	if n.kind != summed {
		n = node{kind: summed, shape: n.shape, args: [3]Value{v}}
	}
	n.over[a], n.shape = true, n.shape.without(a)
	return intern(n)
}

// sumInside moves the sum past whatever is the same along the axis, so that a
// constant matrix meets the mean and not each path. It returns no Value where
// nothing is gained.
func (v Value) sumInside(a axis) Value {
	n := v.node()
	x, y := n.args[0], n.args[1]
	switch {
	case n.kind == broadcasted && x.Shape().has(a):
		return x.sum(a).Broadcast(n.shape.without(a))
	case n.kind == broadcasted:
		return x.Mul(lengthOf(n.shape, a)).Broadcast(n.shape.without(a))
	case n.kind == summed:
		if inner := x.sumInside(a); inner.defined() {
			return inner.sumOver(n.over)
		}
	case n.is(kernel.Mul) || n.kind == product && a != elements:
		if x.Shape().has(a) != y.Shape().has(a) {
			n.args = [3]Value{x.sum(a), y.sum(a)}
			return rebuild(n)
		}
	case (n.is(kernel.Add) || n.is(kernel.Sub)) && a != elements:
		if x.linearIn(a) || y.linearIn(a) {
			return apply(n.op, x.Broadcast(n.shape).sum(a), y.Broadcast(n.shape).sum(a))
		}
	}
	return Value{}
}

// linearIn reports whether a term's sum along the axis is cheaper than the term.
func (v Value) linearIn(a axis) bool {
	switch n := v.node(); {
	case !n.shape.has(a), n.kind == product:
		return true
	case n.is(kernel.Mul):
		return !n.args[1].Shape().has(a) && n.args[0].linearIn(a)
	case n.is(kernel.Add), n.is(kernel.Sub):
		return n.args[1].linearIn(a) || n.args[0].linearIn(a)
	}
	return false
}

// lengthOf is the length of an axis, which for the paths and for open directions is known only in a run.
func lengthOf(shape Shape, a axis) Value {
	ones := Shape{Len: 1, PerPath: true}
	if a != paths {
		extent := shape.extent(a)
		if !extent.Open {
			return Const(float64(extent.Fixed))
		}
		ones = Shape{Len: 1, Dirs: extent}
	}
	n := node{kind: summed, shape: Shape{Len: 1}, args: [3]Value{Const(1).Broadcast(ones)}}
	n.over[a] = true
	return intern(n)
}
