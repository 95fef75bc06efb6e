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
	xi, increments := p.Step(s.LastXi, s.LastT, s.DW), graph.Basis(s.DW.Len())
	newXi := graph.Tangent(xi, s.DW, increments)
	newX := graph.Tangents([]graph.Value{s.Next}, []graph.Value{s.DW, s.Xi}, []graph.Value{increments, newXi})[0]

	// A linear process has the same Dξ on every path, which is then computed once.
	shape := graph.Shape{Len: xi.Len(), Dirs: graph.Extent{Open: true}}
	shape.PerPath = newXi.JoinDirections(graph.Tangent(xi, s.LastXi, graph.Leaf(shape))).Compact().Shape().PerPath
	f := Flow{DX: graph.Leaf(graph.Shape{Len: s.X.Len(), Dirs: shape.Dirs, PerPath: true}), DXi: graph.Leaf(shape)}

	oldXi := Push(xi, []graph.Value{s.LastXi}, []graph.Value{f.DXi}, open, nil)
	oldX := Push(s.Next, []graph.Value{s.X, s.LastXi, s.Xi}, []graph.Value{f.DX, f.DXi, oldXi}, open, nil)
	f.NextDX, f.NextDXi = newX.JoinDirections(oldX), newXi.JoinDirections(oldXi)
	shape.Dirs = f.NextDXi.Shape().Dirs
	f.NextDX, f.NextDXi = f.NextDX.Broadcast(s.X.Shape()), f.NextDXi.Compact().Broadcast(shape)
	return f
}

// Push is Σᵢ (∂y/∂leafᵢ)·tangentᵢ, passed through finish if that is given. Few
// directions go straight through y's graph; many go through its Jacobian. Push
// takes the cheaper way for each leaf.
func Push(y graph.Value, leaves, tangents []graph.Value, open int, finish func(graph.Value) graph.Value) (best graph.Value) {
	lowest := math.Inf(1)
	unused := 0
	for i, leaf := range leaves {
		if !y.DependsOn(leaf) {
			unused |= 1 << i
		}
	}
	for viaJacobian := range 1 << len(leaves) {
		if viaJacobian&unused != 0 {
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
