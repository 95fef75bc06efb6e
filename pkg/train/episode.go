package train

import (
	"fmt"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/remedy"
	"github.com/spf-project/spf/internal/sysmem"
	"github.com/spf-project/spf/pkg/process"
)

// A differentiator gives the loss on one episode's paths, and its gradient.
// Weights and gradient hold the tensors one after another.
type differentiator interface {
	differentiate(episode int, weights, gradient []float64) (loss float64, err error)
}

func newDifferentiator[T kernel.Float](o *objective, m method, from course, paths int) (differentiator, error) {
	if m.forward {
		return newSensitivities[T](o, from, paths)
	}
	return newSweeps[T](o, from, paths)
}

// An episode is the paths of one gradient step, in blocks. Sums are added in
// the order of the blocks, so they do not depend on which thread took which.
type episode[T kernel.Float] struct {
	*objective
	source  course
	paths   int
	shares  []share[T]
	drawers []drawer
	times   []T
	flat    []T   // the weights
	tensors [][]T // its parts
}

// A share is one block of an episode, and what it adds to the loss and the gradient.
type share[T kernel.Float] struct {
	process.BlockOf[T]
	offset   int // of its first path in the episode
	start    []T
	sums     []T // the objective's, step after step
	weighed  []T // from step 1; after the forward sweep its values, and then their cotangents
	gradient []T
	tensors  [][]T // its parts
}

type drawer struct {
	draw  drawFunc
	paths process.Block
	start []float64
}

// newEpisode fails if the blocks, with so many floats more for the caller, do not fit in memory.
func newEpisode[T kernel.Float](o *objective, from course, paths, lanes int, floats float64) (*episode[T], error) {
	p, k, weights := o.p, o.step.DW.Len(), 0
	for _, w := range o.step.Weights {
		weights += w.Leaf.Len()
	}
	rows := float64(p.Steps+1) * float64(p.M+k)
	floats += float64(paths)*(rows+float64(weights)/float64(lanes)) + 2*rows*float64(lanes*parallel.Workers())
	if err := sysmem.Check(floats * float64(kernel.SizeOf[T]())); err != nil {
		return nil, remedy.By(fmt.Errorf("an episode %w; lower the steps, paths or width", err), "steps", "paths", "width")
	}
	e := &episode[T]{objective: o, source: from, paths: paths, drawers: make([]drawer, parallel.Workers())}
	e.flat = kernel.Aligned[T](weights)
	e.tensors = split(o, e.flat)
	e.times = make([]T, p.Steps+1)
	kernel.Convert(e.times, p.Grid().Times(0, p.Steps))
	for first := 0; first < paths; first += lanes {
		n := min(lanes, paths-first)
		b := share[T]{offset: first, start: kernel.Aligned[T](o.step.X.Len() * n), gradient: kernel.Aligned[T](weights)}
		b.Lanes, b.Steps, b.DW, b.Xi = n, p.Steps, kernel.Aligned[T]((p.Steps+1)*k*n), kernel.Aligned[T]((p.Steps+1)*p.M*n)
		b.tensors = split(o, b.gradient)
		e.shares = append(e.shares, b)
	}
	return e, nil
}

// split cuts a vector of all weights into its tensors.
func split[T any](o *objective, flat []T) (tensors [][]T) {
	for _, w := range o.step.Weights {
		n := w.Leaf.Len()
		tensors, flat = append(tensors, flat[:n:n]), flat[n:]
	}
	return tensors
}

// draw fills a block with its paths of the numbered episode.
func (e *episode[T]) draw(worker int, b *share[T], number int) error {
	d := &e.drawers[worker]
	if d.draw == nil {
		d.draw, d.start = e.source.newDrawer(), make([]float64, len(e.shares[0].start))
	}
	if err := d.draw(&d.paths, d.start[:len(b.start)], int64(number)*int64(e.paths)+int64(b.offset), b.Lanes); err != nil {
		return fmt.Errorf("training %w", err)
	}
	kernel.Convert(b.DW, d.paths.DW)
	kernel.Convert(b.Xi, d.paths.Xi)
	kernel.Convert(b.start, d.start[:len(b.start)])
	return nil
}

// buffers appends those for objective.given at step j.
func (e *episode[T]) buffers(in [][]T, b *share[T], j int) [][]T {
	return append(append(in, e.tensors...), b.XiAt(j-1), e.times[j-1:], b.DWAt(j), b.XiAt(j), e.times[j:])
}

// total adds up one vector of each block in the first block's, and returns that.
func (e *episode[T]) total(of func(b *share[T]) []T) []T {
	const piece = 1 << 13
	sum := of(&e.shares[0])
	_ = parallel.For((len(sum)+piece-1)/piece, func(_, i int) error { // nothing in it fails
		from, to := i*piece, min((i+1)*piece, len(sum))
		for n := 1; n < len(e.shares); n++ {
			kernel.Accumulate(sum[from:to], of(&e.shares[n])[from:to])
		}
		return nil
	})
	return sum
}

func (e *episode[T]) totalSums() []T { return e.total(func(b *share[T]) []T { return b.sums }) }

func (e *episode[T]) totalGradient() []T { return e.total(func(b *share[T]) []T { return b.gradient }) }
