package train

import (
	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/loss"
)

// A weigher gives the weight estimator's part of the loss, Σⱼ |Sⱼ|², with Sⱼ = Σ weighedⱼ·pastⱼᵀ over
// all paths. Together the Sⱼ grow as the square of the steps, so each lives only while its step is at hand.
type weigher[T kernel.Float] struct {
	*episode[T]
	scales  []scale[T] // by worker
	squares []float64  // by step
}

type scale[T kernel.Float] struct {
	add, back *graph.Machine[T]
	sum       []T
	in, out   [][]T
}

func newWeigher[T kernel.Float](e *episode[T]) *weigher[T] {
	g, past := graph.Input(e.p.D), loss.Past()
	term := loss.Conditions{G: g}.ByWeight(past, 1)
	sum := graph.Leaf(term.Shape())
	add := graph.CompileShaped[T]([]graph.Value{past, sum, g}, []graph.Value{sum.Add(term)})
	back := graph.Compile[T]([]graph.Value{past, sum}, graph.Pullback{Of: []graph.Value{term}, Seeds: []graph.Value{sum}}.To([]graph.Value{g}, nil))
	w := &weigher[T]{episode: e, squares: make([]float64, e.p.Steps)}
	for range parallel.Workers() {
		w.scales = append(w.scales, scale[T]{add: add.NewMachine(), back: back.NewMachine()})
	}
	return w
}

// weigh returns that part, and puts in place of each block's weighed values their cotangents for half of it.
func (w *weigher[T]) weigh() (float64, error) {
	d, k := w.p.D, w.p.K
	err := parallel.For(w.p.Steps, func(worker, i int) error {
		s, j := &w.scales[worker], w.p.Steps-i // the longest first
		s.sum = kernel.Resize(s.sum, d*j*k)
		clear(s.sum)
		for n := range w.shares {
			b := &w.shares[n]
			s.in = append(s.in[:0], b.DW[k*b.Lanes:], s.sum, b.weighed[(j-1)*d*b.Lanes:])
			s.add.RunOpen(b.Lanes, j*k, s.in, s.in[1:2])
		}
		w.squares[j-1] = float64(kernel.Dot(s.sum, s.sum))
		for n := range w.shares {
			b := &w.shares[n]
			s.in, s.out = append(s.in[:0], b.DW[k*b.Lanes:], s.sum), append(s.out[:0], b.weighed[(j-1)*d*b.Lanes:])
			s.back.RunOpen(b.Lanes, j*k, s.in, s.out)
		}
		return nil
	})
	return floats.Sum(w.squares), err
}
