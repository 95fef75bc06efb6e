// Package malliavin computes Malliavin derivatives on the grid: the exact
// derivatives of x and ξ by each earlier Brownian increment.
package malliavin

import (
	"math"

	"github.com/spf-project/spf/pkg/follower/neural"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
)

// A Flow carries Dx and Dξ over one step. They have a direction for each
// element of each earlier increment, the latest first. With z = (x, ξ):
//
//	Dzⱼ = [∂zⱼ/∂Δwⱼ, Jⱼ·Dzⱼ₋₁]
type Flow struct {
	DX, DXi         graph.Value // leaves at step j−1, with open directions
	NextDX, NextDXi graph.Value // at step j, with k directions more
}

// NewFlow derives the flow of a follower's step, for about that many open directions. It needs k > 0.
func NewFlow(s neural.Step, p process.Process, open int) Flow {
	xi := newProcessFlow(p, s.LastXi, s.LastT, s.DW, open)
	f := Flow{DX: Leaf(s.X.Len()), DXi: xi.last, NextDXi: xi.next}
	newX := graph.Tangents([]graph.Value{s.Next}, []graph.Value{s.DW, s.Xi}, []graph.Value{graph.Basis(s.DW.Len()), xi.fresh})[0]
	oldX := Push(s.Next, []graph.Value{s.X, s.LastXi, s.Xi}, []graph.Value{f.DX, f.DXi, xi.old}, open, nil)
	f.NextDX = newX.JoinDirections(oldX).Broadcast(s.X.Shape())
	return f
}

// Leaf returns a leaf for the derivative of n elements, with open directions on each path.
func Leaf(n int) graph.Value {
	return graph.Leaf(graph.Shape{Len: n, Dirs: graph.Extent{Open: true}, PerPath: true})
}

// A processFlow carries Dξ from the leaf last to next, which is [fresh, old].
type processFlow struct{ last, fresh, old, next graph.Value }

func newProcessFlow(p process.Process, lastXi, lastT, dw graph.Value, open int) (f processFlow) {
	xi := p.Step(lastXi, lastT, dw)
	f.fresh = graph.Tangent(xi, dw, graph.Basis(dw.Len()))

	// A linear process has the same Dξ on every path, which is then computed once.
	shape := graph.Shape{Len: xi.Len(), Dirs: graph.Extent{Open: true}}
	shape.PerPath = f.fresh.JoinDirections(graph.Tangent(xi, lastXi, graph.Leaf(shape))).Compact().Shape().PerPath
	f.last = graph.Leaf(shape)
	f.old = Push(xi, []graph.Value{lastXi}, []graph.Value{f.last}, open, nil)
	f.next = f.fresh.JoinDirections(f.old)
	shape.Dirs = f.next.Shape().Dirs
	f.next = f.next.Compact().Broadcast(shape)
	return f
}

// Push is Σᵢ (∂y/∂leafᵢ)·tangentᵢ, passed through finish if that is given. Few
// directions go straight through y's graph; many go through its Jacobian. Push
// takes the cheaper way for each leaf.
func Push(y graph.Value, leaves, tangents []graph.Value, open int, finish func(graph.Value) graph.Value) (best graph.Value) {
	const widestJacobian = 2000 // its directions alone take the square of this
	lowest := math.Inf(1)
	direct := 0
	for i, leaf := range leaves {
		if !y.DependsOn(leaf) || leaf.Len() > widestJacobian {
			direct |= 1 << i
		}
	}
	for viaJacobian := range 1 << len(leaves) {
		if viaJacobian&direct != 0 {
			continue
		}
		var directLeaves, directTangents []graph.Value
		sum := graph.Const(0)
		for i, leaf := range leaves {
			if viaJacobian>>i&1 == 1 {
				sum = sum.Add(graph.Jacobian(y, leaf).Apply(tangents[i]))
			} else {
				directLeaves, directTangents = append(directLeaves, leaf), append(directTangents, tangents[i])
			}
		}
		sum = sum.Add(graph.Tangents([]graph.Value{y}, directLeaves, directTangents)[0])
		if finish != nil {
			sum = finish(sum)
		}
		if cost := graph.OpenCost(open, sum); cost < lowest {
			best, lowest = sum, cost
		}
	}
	return best
}
