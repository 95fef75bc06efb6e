package online

import (
	"fmt"
	"math"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// Weights gives a network its tensor of that name, which starts as normal numbers with the given spread.
type Weights func(name string, rows, cols int, spread float64) graph.Value

// The rows for which each memory lasts: before training, and at most.
var (
	lives   = [...]float64{3000, 30, 3}
	longest = [...]float64{1e6, 100, 10}
)

const (
	memories = len(lives)
	recalled = 4 // hidden units that the next step sees
	rank     = 8 // of a learned matrix, beyond MaxDense
	reach    = 4 // the longest gradient, in typical ones
)

// Network is the rule that training sets. It keeps a slow, a medium and a fast memory mₖ of the
// offset from the frame's centre. With v = c·u, the whitened gradient u cut to a bounded length:
//
//	mₖ′ = (1 − λₖ)·mₖ − sₖ·(I + c·Mₖ)·v     x′ = prox(centre + R·Σₖ mₖ′)
//
// One hidden layer sets the decays λₖ and the steps sₖ on each row. All are bounded, and so is x.
// The layer counts by c too: far from any gradient that training saw, the step is a plain one.
func Network(p *problem.Problem, f *Frame, width int, weight Weights) Rule {
	d, kept := p.D, min(recalled, width)
	n, r := network{f, weight}, newRule(p, memories*d+kept)
	all, recall := r.Memory.Slice(0, memories*d), r.Memory.Slice(memories*d, memories*d+kept)

	toX, centre := f.scaled(f.Noise), f.behind(p, graph.Const(f.Centre...))
	r.Start, r.Eta = f.Start, f.eta(p)
	r.First = graph.Concat(toX.coordinates(f.behind(p, p.Leaves.X).Sub(centre)), graph.Const(0).Repeat(r.Memory.Len()-d))
	if p.Online { // the best constant need not be the best point to return to
		centre = centre.Add(toX.unwhiten(weight("centre", 1, d, 0).Scale(0.3)))
	}
	m := all.Split([]graph.Value{centre, centre, centre})
	offset := func() graph.Value { return m[0].Add(m[1]).Add(m[2]) }

	u := f.scaled(1 / f.Noise).whiten(f.pull(p, seen(p, p.Leaves.X, r.Eps), centre.Add(toX.unwhiten(offset()))))
	u, shrink := shorten(u)
	v := u.Mul(shrink)

	// The layer sees how long the gradient is, whether it agrees with each memory, and its elements if they are few.
	inputs := []graph.Value{recall, shrink.Shift(-0.8).Scale(5), all.Matrix(memories, d).Apply(v).Scale(1 / (f.Gain * float64(d))).Tanh()}
	if dense(d) {
		inputs = append(inputs, u.Tanh())
	}
	hidden := weight("hidden.bias", 1, width, 0.5).Add(n.linear("hidden.weight", graph.Concat(inputs...), width, 1)).Tanh()
	decays, steps := n.gates(hidden.Mul(shrink))

	if !p.Online { // a known process may pull one element by another, as a reversion matrix does
		const bound, pace = 30, 0.05
		m[0] = m[0].Add(n.square("turn", offset().Scale(1.0/bound).Tanh()).Scale(bound * pace * min(f.Gain, 1)))
	}
	for k := range m {
		move := v.Add(n.square(fmt.Sprint("gain.", k), v.Mul(shrink)))
		m[k] = m[k].Sub(m[k].Mul(decays.Slice(k, k+1))).Sub(move.Mul(steps.Slice(k, k+1)))
	}
	r.Point, r.Next = centre.Add(toX.unwhiten(offset())), graph.Concat(append(m, hidden.Slice(0, kept))...)
	return r
}

// shorten returns u, or 0 if it is not finite, and the factor that keeps its length within reach.
func shorten(u graph.Value) (finite, factor graph.Value) {
	square := u.Dot(u)
	ok, zero := square.Less(graph.Const(math.Inf(1))), graph.Const(0)
	excess := graph.Select(ok, square, zero).Scale(1 / (reach * reach * float64(u.Len())))
	return graph.Select(ok, u, zero), graph.Const(1).Div(excess.Shift(1).Sqrt())
}

type network struct {
	*Frame
	weight Weights
}

// gates gives each memory's decay, below 1, and its step, up to about 8 times the untrained one.
func (n network) gates(hidden graph.Value) (decays, steps graph.Value) {
	const (
		firstStep = -2 // as a logit
		haste     = 3  // the biases have far to go
	)
	var first []float64
	for _, life := range lives {
		first = append(first, -math.Log(life-1))
	}
	bias := graph.Concat(graph.Const(first...), graph.Const(firstStep).Repeat(memories)).Add(n.weight("gates.bias", 1, 2*memories, 0).Scale(haste))
	gates := bias.Add(n.linear("gates.weight", hidden, 2*memories, 0)).Sigmoid()
	return gates.Slice(0, memories).Max(graph.Const(1).Div(graph.Const(longest[:]...))), gates.Slice(memories, 2*memories).Scale(n.Gain * (1 + math.Exp(-firstStep)) / float64(memories))
}

// linear is W·v, whose elements start at the given size.
func (n network) linear(name string, v graph.Value, outputs int, size float64) graph.Value {
	return n.weight(name, outputs, v.Len(), size/math.Sqrt(float64(v.Len()))).Matrix(outputs, v.Len()).Apply(v)
}

// square is a d × d matrix that starts at zero, times v. Beyond MaxDense it is a diagonal plus a matrix of low rank.
func (n network) square(name string, v graph.Value) graph.Value {
	if dense(n.d) {
		return n.linear(name, v, n.d, 0)
	}
	out := n.weight(name+".out", rank, n.d, 0).Matrix(rank, n.d).T()
	return out.Apply(n.linear(name+".in", v, rank, 1)).Add(v.Mul(n.weight(name+".diagonal", 1, n.d, 0)))
}
