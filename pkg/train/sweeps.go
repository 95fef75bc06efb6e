package train

import (
	"slices"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/kernel"
	"github.com/spf-project/spf/pkg/parallel"
)

// sweeps is reverse differentiation. A forward sweep over all blocks gives the
// means that the energy squares; a backward sweep then recomputes each step from
// its stored state. A loss without squares takes both in one visit to a block.
type sweeps[T kernel.Float] struct {
	*episode[T]
	forward, backward *graph.Program[T]
	workers           []sweeper[T]
	tapes             []tape[T] // by block; or by worker, if a block's states are computed again
	kept              bool
	sumAt             [][]int // [step][square]: where it starts in a block's sums, after the N linear terms
	sumCount          int
}

// A tape holds a block's states, [step][state].
type tape[T kernel.Float] [][][]T

type sweeper[T kernel.Float] struct {
	forward, backward *graph.Machine[T]
	bars              [2][][]T // the states' cotangents, at this step and the one before
	spare             []T      // for sums that are not needed
	in, out           [][]T
}

// maxTapeBytes is the most that is stored between the sweeps. Beyond it, computing again costs less than fetching.
const maxTapeBytes = 128 << 20

func newSweeps[T kernel.Float](o *objective, from *source, paths int) (*sweeps[T], error) {
	s := &sweeps[T]{forward: graph.CompileShaped[T](append(o.given(), o.state...), slices.Concat(o.next, o.squares, []graph.Value{o.linear}))}

	// Half the loss has the seeds ½ and the squares' own totals. Dξ holds no weight, and is left out.
	moving := min(len(o.state), 2)
	stored, bars, totals, before := leavesLike(o.next), leavesLike(o.next[:moving]), leavesLike(o.squares), leavesLike(o.weights())
	derivatives := graph.Pullback{
		Of:    slices.Concat(o.next[:moving], o.squares, []graph.Value{o.linear}),
		Seeds: slices.Concat(bars, totals, []graph.Value{graph.Const(0.5)}),
	}.To(slices.Concat(o.weights(), o.state[:moving]), before)
	s.backward = graph.CompileShaped[T](slices.Concat(o.given(), o.state, stored, bars, totals, before),
		graph.SubstituteAll(derivatives, o.next, stored))

	lanes := int(knobf("lanes", 32))
	if len(o.state) > 1 {
		lanes = int(knobf("lanes", 16)) // the directions fill the tiles
	}
	lanes = min(lanes, paths)
	steps, blocks, workers := o.p.Steps, (paths+lanes-1)/lanes, parallel.Workers()
	taped := float64(steps+1) * sizeOf(o.next, lanes, o.meanOpen())
	s.kept = len(o.squares) > 0 && float64(blocks)*taped*float64(kernel.SizeOf[T]()) <= knobf("tape", maxTapeBytes)
	tapes := workers
	if s.kept {
		tapes = blocks
	}
	floats := float64(tapes)*taped + float64((blocks+workers)*steps)*sizeOf(o.squares, lanes, o.meanOpen()) +
		float64(workers)*float64(s.backward.Scratch(lanes, o.open(steps)))
	var err error
	if s.episode, err = newEpisode[T](o, from, paths, lanes, floats); err != nil {
		return nil, err
	}
	s.tapes, s.workers = make([]tape[T], tapes), make([]sweeper[T], workers)
	s.sumAt, s.sumCount = make([][]int, steps+1), steps
	for j := 1; j <= steps; j++ {
		for _, square := range o.squares {
			s.sumAt[j] = append(s.sumAt[j], s.sumCount)
			s.sumCount += square.Shape().Size(1, o.open(j))
		}
	}
	for i := range s.blocks {
		s.blocks[i].sums = kernel.Aligned[T](s.sumCount)
	}
	return s, nil
}

func sizeOf(values []graph.Value, lanes, open int) (floats float64) {
	for _, v := range values {
		floats += float64(v.Shape().Size(lanes, open))
	}
	return floats
}

// buffersFor returns space for the values at step j of a full block.
func (s *sweeps[T]) buffersFor(values []graph.Value, j int) (buffers [][]T) {
	for _, v := range values {
		buffers = append(buffers, kernel.Aligned[T](v.Shape().Size(s.blocks[0].lanes, s.open(j))))
	}
	return buffers
}

// equip returns a worker, and the tape on which it runs block i.
func (s *sweeps[T]) equip(worker, i int) (*sweeper[T], tape[T]) {
	w := &s.workers[worker]
	if w.forward == nil {
		moving := s.next[:min(len(s.next), 2)]
		w.forward, w.backward = s.forward.NewMachine(), s.backward.NewMachine()
		w.bars = [2][][]T{s.buffersFor(moving, s.p.Steps), s.buffersFor(moving, s.p.Steps)}
	}
	if !s.kept {
		i = worker
	}
	for j := len(s.tapes[i]); j <= s.p.Steps; j++ {
		s.tapes[i] = append(s.tapes[i], s.buffersFor(s.next, j))
	}
	return w, s.tapes[i]
}

func (s *sweeps[T]) differentiate(episode int, weights, gradient []float64) (float64, error) {
	kernel.Convert(s.flat, weights)
	err := parallel.For(len(s.blocks), func(worker, i int) error {
		b := &s.blocks[i]
		w, tape := s.equip(worker, i)
		if err := s.draw(worker, b, episode); err != nil {
			return err
		}
		if s.sweepForward(w, b, tape, b.sums); len(s.squares) == 0 {
			s.sweepBackward(w, b, tape, nil)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	totals := s.totalSums()
	if len(s.squares) > 0 {
		err = parallel.For(len(s.blocks), func(worker, i int) error {
			b := &s.blocks[i]
			w, tape := s.equip(worker, i)
			if !s.kept {
				w.spare = slices.Grow(w.spare[:0], s.sumCount)[:s.sumCount]
				s.sweepForward(w, b, tape, w.spare)
			}
			s.sweepBackward(w, b, tape, totals)
			return nil
		})
	}
	for i, half := range s.totalGradient() {
		gradient[i] = 2 * float64(half)
	}
	loss := float64(kernel.Dot(totals[s.p.Steps:], totals[s.p.Steps:]))
	for _, term := range totals[:s.p.Steps] {
		loss += float64(term)
	}
	return loss, err
}

// squaresAt appends the parts of sums that belong to step j.
func (s *sweeps[T]) squaresAt(buffers [][]T, sums []T, j int) [][]T {
	for _, at := range s.sumAt[j] {
		buffers = append(buffers, sums[at:])
	}
	return buffers
}

func (s *sweeps[T]) sweepForward(w *sweeper[T], b *block[T], states tape[T], sums []T) {
	copy(states[0][0], b.start)
	for j := 1; j <= s.p.Steps; j++ {
		w.in = append(s.buffers(w.in[:0], b, j), states[j-1]...)
		w.out = append(s.squaresAt(append(w.out[:0], states[j]...), sums, j), sums[j-1:])
		w.forward.RunOpen(b.lanes, s.open(j), w.in, w.out)
	}
}

func (s *sweeps[T]) sweepBackward(w *sweeper[T], b *block[T], states tape[T], totals []T) {
	clear(b.gradient)
	for _, bar := range w.bars[0] {
		clear(bar)
	}
	for j := s.p.Steps; j >= 1; j-- {
		w.in = append(append(append(s.buffers(w.in[:0], b, j), states[j-1]...), states[j]...), w.bars[0]...)
		w.in = append(s.squaresAt(w.in, totals, j), b.tensors...)
		w.out = append(append(w.out[:0], b.tensors...), w.bars[1]...)
		w.backward.RunOpen(b.lanes, s.open(j), w.in, w.out)
		w.bars[0], w.bars[1] = w.bars[1], w.bars[0]
	}
}
