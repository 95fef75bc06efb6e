package train

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
)

// sensitivities is the pathwise differentiation method. Beside x it carries
// Z = ∂x/∂θ, which is d·φ more equations for φ weights:
//
//	Z′ = J·Z + ∂step/∂θ,  ∇loss = Σⱼ Zⱼᵀ·∇f(xⱼ)
//
// J and ∂step/∂θ come from d reverse passes through one step.
type sensitivities[T kernel.Float] struct {
	*episode[T]
	state           []graph.Value // x, then Zᵀ for each tensor
	advance, finish *graph.Program[T]
	workers         []carrier[T]
}

type carrier[T kernel.Float] struct {
	advance, finish *graph.Machine[T]
	states          [2][][]T
	gradients       [][]T // each path's, by tensor
	in, out         [][]T
}

func newSensitivities[T kernel.Float](o *objective, from course, paths int) (*sensitivities[T], error) {
	d, x, weights := o.step.X.Len(), o.step.X, o.weights()
	partials := graph.Pullback{Of: o.next, Seeds: []graph.Value{graph.Basis(d)}, PerPath: true}.To(append(o.weights(), x), nil)
	transposed := func(partial graph.Value) graph.Matrix {
		return partial.Broadcast(graph.Shape{Len: 1, Dirs: graph.Extent{Fixed: d}}).Columns()
	}
	jacobian, slope := transposed(partials[len(weights)]), o.atNext(graph.Gradient(o.cost, x))

	s := &sensitivities[T]{state: []graph.Value{x}, workers: make([]carrier[T], parallel.Workers())}
	next := slices.Clone(o.next)
	var before, after, totals []graph.Value
	for i, w := range weights {
		z, sum := graph.Input(w.Len()*d), graph.Input(w.Len())
		moved := transposed(partials[i]).Flat().Add(z.Matrix(w.Len(), d).Mul(jacobian).Flat())
		s.state, next = append(s.state, z), append(next, moved)
		before, after, totals = append(before, sum), append(after, sum.Add(moved.Matrix(w.Len(), d).Apply(slope))), append(totals, sum.SumPaths())
	}
	s.advance = graph.CompileShaped[T](slices.Concat(o.given(), s.state, before), slices.Concat(next, after, []graph.Value{o.linear}))
	s.finish = graph.CompileShaped[T](before, totals)

	lanes := min(process.WideLanes, paths)
	var err error
	if s.episode, err = newEpisode[T](o, from, paths, lanes, 4*float64(len(s.workers))*sizeOf(s.state, lanes, 0)); err != nil {
		return nil, err
	}
	for i := range s.shares {
		s.shares[i].sums = make([]T, o.p.Steps)
	}
	return s, nil
}

func (s *sensitivities[T]) equip(worker int) *carrier[T] {
	w, lanes := &s.workers[worker], s.shares[0].Lanes
	if w.advance != nil {
		return w
	}
	w.advance, w.finish = s.advance.NewMachine(), s.finish.NewMachine()
	for _, v := range s.state {
		for i := range w.states {
			w.states[i] = append(w.states[i], kernel.Aligned[T](v.Len()*lanes))
		}
	}
	for _, tensor := range s.tensors {
		w.gradients = append(w.gradients, kernel.Aligned[T](len(tensor)*lanes))
	}
	return w
}

func (s *sensitivities[T]) differentiate(episode int, weights, gradient []float64) (loss float64, err error) {
	kernel.Convert(s.flat, weights)
	err = parallel.For(len(s.shares), func(worker, i int) error {
		w, b := s.equip(worker), &s.shares[i]
		if err := s.draw(worker, b, episode); err != nil {
			return err
		}
		for _, buffer := range slices.Concat(w.states[0], w.gradients) {
			clear(buffer)
		}
		copy(w.states[0][0], b.start)
		for j := 1; j <= s.p.Steps; j++ {
			w.in = append(append(s.buffers(w.in[:0], b, j), w.states[0]...), w.gradients...)
			w.out = append(append(append(w.out[:0], w.states[1]...), w.gradients...), b.sums[j-1:])
			w.advance.RunOpen(b.Lanes, s.directions(1), w.in, w.out)
			w.states[0], w.states[1] = w.states[1], w.states[0]
		}
		w.finish.Run(b.Lanes, w.gradients, b.tensors)
		return nil
	})
	kernel.Convert(gradient, s.totalGradient())
	for _, term := range s.totalSums() {
		loss += float64(term)
	}
	return loss, err
}
