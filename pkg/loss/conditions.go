// Package loss holds the energy of the paper's two optimality conditions:
//
//	energy  = h·Σⱼ (firstⱼ + secondⱼ)
//	firstⱼ  = |E gⱼ|²
//	secondⱼ = h·Σᵢ |E[Hⱼ·Dᵢxⱼ + Cⱼ·Dᵢξⱼ]|²
//
// where g is the gradient mapping, and H and C are its Jacobians in x and ξ.
package loss

import (
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/malliavin"
)

// An Estimator is a way to compute the second condition's mean.
type Estimator string

// The estimators.
const (
	Flow   Estimator = "flow"   // as written, from the Malliavin derivatives
	Weight Estimator = "weight" // by integration by parts, with no Jacobian and more noise
)

// Conditions gives the sums over a block of paths whose means the energy squares.
type Conditions struct {
	X, Xi graph.Value // leaves
	G     graph.Value // the gradient mapping at them
}

// First is Σ g.
func (c Conditions) First() graph.Value { return c.G.SumPaths() }

// ByFlow is Σ (H·Dx + C·Dξ), for derivatives with about that many open directions.
func (c Conditions) ByFlow(dx, dxi graph.Value, open int) graph.Value {
	return malliavin.Push(c.G, []graph.Value{c.X, c.Xi}, []graph.Value{dx, dxi}, open, graph.Value.SumPaths)
}

// ByWeight is Σ g·Δwᵢ/h, which has the same mean. The past has a direction for each element of each increment.
func (c Conditions) ByWeight(past graph.Value, h float64) graph.Value {
	return c.G.Scale(1 / h).Mul(past).SumPaths()
}

// Past returns a leaf for ByWeight: a block's Δw from step 1 on, as it lies in memory.
// It has the open directions and so many more.
func Past(more int) graph.Value {
	return graph.Leaf(graph.Shape{Len: 1, Dirs: graph.Extent{Fixed: more, Open: true}, PerPath: true})
}
