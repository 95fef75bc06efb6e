package malliavin

import (
	"math"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// A StateFlow carries the derivative of a problem's states, which the latest increment has not yet reached:
//
//	Dsⱼ = [0, ∂next/∂(x, ξ, s)·(Dx, Dξ, Ds)ⱼ₋₁]
//
// It serves one goroutine.
type StateFlow struct {
	machine *graph.Machine[float64] // nil if there are no states
	k       int
	DS      Derivative // at the latest step
}

// NewStateFlow compiles a problem's, for a Dξ that is on each path or else the same on all.
func NewStateFlow(p *problem.Problem, xiPerPath bool) *StateFlow {
	f := &StateFlow{k: p.K}
	if p.S == 0 {
		return f
	}
	l, dx, ds := p.Leaves, Leaf(p.D), Leaf(p.S)
	dxi := graph.Leaf(graph.Shape{Len: p.M, Dirs: graph.Extent{Open: true}, PerPath: xiPerPath})
	old := graph.Tangents([]graph.Value{p.NextState}, []graph.Value{l.X, l.Xi, l.State}, []graph.Value{dx, dxi, ds})[0]
	next := graph.Zeros(graph.Shape{Len: p.S, Dirs: graph.Extent{Fixed: p.K}, PerPath: true}).JoinDirections(old)
	f.machine = graph.CompileShaped[float64]([]graph.Value{l.X, l.Xi, l.T, l.Seen, l.State, dx, dxi, ds}, []graph.Value{next}).NewMachine()
	f.DS.shape = next.Shape()
	return f
}

// Clone returns a flow for another goroutine.
func (f *StateFlow) Clone() *StateFlow {
	clone := &StateFlow{k: f.k, DS: Derivative{shape: f.DS.shape}}
	if f.machine != nil {
		clone.machine = f.machine.Program().NewMachine()
	}
	return clone
}

// Step moves to the tick's step, from x and the derivatives of the step before, which have so many entries.
// It keeps the latest lags. A state that was measured at the tick has no derivative.
func (f *StateFlow) Step(tick follower.Tick, measured, lastX, lastDX, lastDXi []float64, entries, lags int) {
	if f.machine == nil {
		return
	}
	lanes, d := tick.Lanes(), &f.DS
	d.next = kernel.Resize(d.next, d.shape.Size(lanes, entries*f.k))
	f.machine.RunOpen(lanes, entries*f.k,
		[][]float64{lastX, tick.LastXi, {tick.LastT}, tick.LastSeen, tick.LastState, lastDX, lastDXi, d.values}, [][]float64{d.next})
	d.keep(f.k, entries+1, lags, lanes)
	directions := d.layout.Entries * f.k
	for at, v := range measured {
		for direction := 0; direction < directions && !math.IsNaN(v); direction++ {
			d.values[(at/lanes*directions+direction)*lanes+at%lanes] = 0
		}
	}
}

// StateBytes is about the memory that a StateFlow takes, with so many lanes and entries.
func StateBytes(p *problem.Problem, lanes, entries int) float64 {
	const copies = 4 // of two steps, of one lane, and the machine's
	return copies * 8 * float64(p.S) * float64(p.K) * float64(lanes) * float64(entries)
}
