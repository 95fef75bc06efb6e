package follower

import (
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// OnFace projects a move v onto the face of the feasible set that x is in: it
// keeps the elements at a bound, or at the kink of ℓ₁, still, and the simplex's sum.
func OnFace(p *problem.Problem, x, v graph.Value) graph.Value {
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

// MoveOnFace moves x within its face, and no farther than the face's edge: a bound, or a kink of ℓ₁.
func MoveOnFace(p *problem.Problem, x, move graph.Value) graph.Value {
	moved := x.Add(OnFace(p, x, move))
	if p.L1 > 0 && !p.Simplex {
		zero := graph.Const(0)
		moved = graph.Select(x.Mul(moved).Less(zero), zero, moved)
	}
	return optimum.Project(p, moved)
}
