package follower

import (
	"math"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// onFace projects a move v onto the face of the feasible set that x is in: it
// keeps the elements at a bound, or at the kink of ℓ₁, still, and the simplex's sum.
func onFace(p *problem.Problem, x, v graph.Value) graph.Value {
	free := graph.Const(1).Repeat(p.D)
	if p.Lower != nil {
		free = free.Mul(graph.Const(p.Lower...).Less(x))
	}
	if p.Upper != nil {
		free = free.Mul(x.Less(graph.Const(p.Upper...)))
	}
	if p.L1 > 0 || p.Simplex {
		free = free.Mul(graph.Const(0).Less(x.Abs()))
	}
	if p.Simplex {
		v = v.Sub(free.Dot(v).Div(free.Sum().Max(graph.Const(1))))
	}
	return v.Mul(free)
}

// moveOnFace moves x within its face, and no farther than the face's edge: a bound, or a kink of ℓ₁.
func moveOnFace(p *problem.Problem, x, move graph.Value) graph.Value {
	moved := x.Add(onFace(p, x, move))
	if p.L1 > 0 && !p.Simplex {
		zero := graph.Const(0)
		moved = graph.Select(x.Mul(moved).Less(zero), zero, moved)
	}
	return optimum.Project(p, moved)
}

// inDomain returns to if the objective is finite there, else the first such
// point of a quarter and none of the way from from.
func (n *network) inDomain(from, to graph.Value) graph.Value {
	s := n.step
	if !n.p.F(s.X, s.Xi, s.T).HasDomain(s.X) {
		return to
	}
	finite := func(x graph.Value) graph.Value { return n.p.F(x, s.Xi, s.T).Abs().Less(graph.Const(math.Inf(1))) }
	near := from.Add(to.Sub(from).Scale(0.25))
	return graph.Select(finite(to), to, graph.Select(finite(near), near, from))
}
