package train

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
)

// sweeps is reverse differentiation. A forward sweep over all blocks gives the
// means that the energy squares. A backward sweep then takes each step from a
// tape of its state and its costly values, and computes the rest again. A loss
// without squares takes both sweeps in one visit to a block. A stepwise
// one can go back through each step as soon as it is taken, and then tapes only two.
type sweeps[T kernel.Float] struct {
	*episode[T]
	taped            []graph.Value // the states first
	record, backward *graph.Program[T]
	tapes            []tape[T] // by block if they are kept between the sweeps, else by worker
	kept             bool
	workers          []sweeper[T]
	sumAt            [][]int // [step][square]: where it starts in a block's sums, after the N linear terms
	sumCount         int
	weigher          *weigher[T] // nil unless the objective has weighed values
}

type sweeper[T kernel.Float] struct {
	record, backward *graph.Machine[T]
	bars             tape[T] // the states' cotangents, at this step and the one before
	sums, weighed    []T     // of a repeated forward sweep
	in, out          [][]T
}

// maxTapeBytes is the most that is kept between the sweeps. Beyond it, each block runs forward again.
var maxTapeBytes = float64(512 << 20)

// cachedBytes is the scratch space that stays in a second-level cache. Flows that need more run in narrower blocks.
const cachedBytes = 512 << 10

func newSweeps[T kernel.Float](o *objective, from course, paths int) (*sweeps[T], error) {
	steps, workers, lanes := o.p.Steps, parallel.Workers(), min(process.FullLanes, paths)
	s := &sweeps[T]{workers: make([]sweeper[T], workers), sumAt: make([][]int, steps+1), sumCount: steps}
	s.compile(o)
	if len(o.state) > 1 && s.backward.Scratch(lanes, o.meanDirections())*kernel.SizeOf[T]() > cachedBytes {
		lanes = min(process.WideLanes, paths)
	}
	blocks := (paths + lanes - 1) / lanes
	tapeFloats := float64(steps+1) * sizeOf(s.taped, lanes, o.meanDirections())
	s.kept = len(o.squares) > 0 && float64(blocks*kernel.SizeOf[T]())*tapeFloats <= maxTapeBytes
	tapes, open := min(workers, blocks), make([]int, steps+1)
	for j := range steps {
		open[j+1] = o.directions(j + 1)
	}
	if s.kept {
		tapes = blocks
	} else if o.stepwise {
		tapeFloats, open = 2*sizeOf(s.taped, lanes, open[steps]), []int{open[steps], open[steps]}
	}
	floats := float64(tapes)*tapeFloats + float64((blocks+workers)*steps)*sizeOf(slices.Concat(o.squares, o.weighed), lanes, o.meanDirections()) +
		float64(workers)*float64(s.backward.Scratch(lanes, o.directions(steps)))
	var err error
	if s.episode, err = newEpisode[T](o, from, paths, lanes, floats); err != nil {
		return nil, err
	}
	s.tapes = newTapes[T](tapes, s.taped, lanes, open...)
	for j := 1; j <= steps; j++ {
		for _, square := range o.squares {
			s.sumAt[j] = append(s.sumAt[j], s.sumCount)
			s.sumCount += square.Shape().Size(1, o.directions(j))
		}
	}
	for i := range s.shares {
		s.shares[i].sums = kernel.Aligned[T](s.sumCount)
		s.shares[i].weighed = kernel.Aligned[T](len(o.weighed) * steps * o.p.D * s.shares[i].Lanes)
	}
	if len(o.weighed) > 0 {
		s.weigher = newWeigher(s.episode)
	}
	return s, nil
}

func (s *sweeps[T]) compile(o *objective) {
	sums := slices.Concat(o.squares, o.weighed, []graph.Value{o.linear})

	// Half the loss has the seeds ½, the squares' own totals, and what the weigher gives.
	bars, totals, before := leavesLike(o.moving(o.next)), leavesLike(sums[:len(sums)-1]), leavesLike(o.weights())
	derivatives := graph.Pullback{
		Of:    slices.Concat(o.moving(o.next), sums),
		Seeds: slices.Concat(bars, totals, []graph.Value{graph.Const(0.5)}),
	}.To(slices.Concat(o.weights(), o.moving(o.state)), before)

	s.taped = slices.Concat(o.next, graph.WorthKeeping(slices.Concat(o.next, sums), derivatives, o.next))
	s.record = graph.CompileShaped[T](append(o.given(), o.state...), slices.Concat(s.taped, sums))
	stored := leavesLike(s.taped)
	s.backward = graph.CompileShaped[T](slices.Concat(o.given(), o.state, stored, bars, totals, before),
		graph.Replace(derivatives, s.taped, stored))
}

func sizeOf(values []graph.Value, lanes, open int) (floats float64) {
	for _, v := range values {
		floats += float64(v.Shape().Size(lanes, open))
	}
	return floats
}

// rolling reports whether a tape holds only the latest two steps.
func (s *sweeps[T]) rolling() bool { return s.stepwise && !s.kept }

// equip returns a worker, and the tape on which it runs block i.
func (s *sweeps[T]) equip(worker, i int) (*sweeper[T], tape[T]) {
	w := &s.workers[worker]
	if w.record == nil {
		w.record, w.backward = s.record.NewMachine(), s.backward.NewMachine()
		last := s.directions(s.p.Steps)
		w.bars = newTapes[T](1, s.moving(s.next), s.shares[0].Lanes, last, last)[0]
	}
	if !s.kept {
		i = worker
	}
	return w, s.tapes[i]
}

func (s *sweeps[T]) differentiate(episode int, weights, gradient []float64) (float64, error) {
	kernel.Convert(s.flat, weights)
	err := parallel.For(len(s.shares), func(worker, i int) error {
		b := &s.shares[i]
		w, tape := s.equip(worker, i)
		if err := s.draw(worker, b, episode); err != nil {
			return err
		}
		if len(s.squares) == 0 {
			s.sweepBoth(w, b, tape, b.sums, nil, nil)
		} else {
			s.sweepForward(w, b, tape, b.sums, b.weighed)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	loss, totals, err := s.loss()
	if err == nil && len(s.squares) > 0 {
		err = parallel.For(len(s.shares), func(worker, i int) error {
			b := &s.shares[i]
			if w, tape := s.equip(worker, i); s.kept {
				s.sweepBackward(w, b, tape, totals)
			} else {
				w.sums, w.weighed = kernel.Resize(w.sums, s.sumCount), kernel.Resize(w.weighed, len(b.weighed))
				s.sweepBoth(w, b, tape, w.sums, w.weighed, totals)
			}
			return nil
		})
	}
	for i, half := range s.totalGradient() {
		gradient[i] = 2 * float64(half)
	}
	return loss, err
}

// loss ends a forward sweep over all blocks.
func (s *sweeps[T]) loss() (loss float64, totals []T, err error) {
	if s.weigher != nil {
		loss, err = s.weigher.weigh()
	}
	totals = s.totalSums()
	loss += float64(kernel.Dot(totals[s.p.Steps:], totals[s.p.Steps:]))
	for _, term := range totals[:s.p.Steps] {
		loss += float64(term)
	}
	return loss, totals, err
}

// squaresAt appends the parts of sums, and of a block's weighed values, that belong to step j.
func (s *sweeps[T]) squaresAt(buffers [][]T, sums, weighed []T, j int) [][]T {
	for _, at := range s.sumAt[j] {
		buffers = append(buffers, sums[at:])
	}
	if s.weigher != nil {
		buffers = append(buffers, weighed[len(weighed)/s.p.Steps*(j-1):])
	}
	return buffers
}

func (s *sweeps[T]) sweepBoth(w *sweeper[T], b *share[T], tape tape[T], sums, weighed, totals []T) {
	if !s.rolling() {
		s.sweepForward(w, b, tape, sums, weighed)
		s.sweepBackward(w, b, tape, totals)
		return
	}
	copy(tape[0][0], b.start)
	clear(b.gradient)
	for j := 1; j <= s.p.Steps; j++ {
		s.stepForward(w, b, tape, sums, weighed, j)
		s.stepBackward(w, b, tape, totals, j)
	}
}

func (s *sweeps[T]) sweepForward(w *sweeper[T], b *share[T], tape tape[T], sums, weighed []T) {
	copy(tape[0][0], b.start)
	for j := 1; j <= s.p.Steps; j++ {
		s.stepForward(w, b, tape, sums, weighed, j)
	}
}

func (s *sweeps[T]) sweepBackward(w *sweeper[T], b *share[T], tape tape[T], totals []T) {
	clear(b.gradient)
	for _, bar := range w.bars[0] {
		clear(bar)
	}
	for j := s.p.Steps; j >= 1; j-- {
		s.stepBackward(w, b, tape, totals, j)
	}
}

func (s *sweeps[T]) stepForward(w *sweeper[T], b *share[T], tape tape[T], sums, weighed []T, j int) {
	w.in = append(s.buffers(w.in[:0], b, j), tape.at(j - 1)[:len(s.state)]...)
	w.out = append(s.squaresAt(append(w.out[:0], tape.at(j)...), sums, weighed, j), sums[j-1:])
	if s.kept { // such tapes do not stay in the cache
		w.record.Prefetch(tape.memory(j + 1))
	}
	w.record.RunOpen(b.Lanes, s.directions(j), w.in, w.out)
}

func (s *sweeps[T]) stepBackward(w *sweeper[T], b *share[T], tape tape[T], totals []T, j int) {
	w.in = append(append(append(s.buffers(w.in[:0], b, j), tape.at(j - 1)[:len(s.state)]...), tape.at(j)...), w.bars[0]...)
	w.in = append(s.squaresAt(w.in, totals, b.weighed, j), b.tensors...)
	w.out = append(append(w.out[:0], b.tensors...), w.bars[1]...)
	if s.kept {
		w.backward.Prefetch(tape.memory(j - 2))
	}
	w.backward.RunOpen(b.Lanes, s.directions(j), w.in, w.out)
	w.bars[0], w.bars[1] = w.bars[1], w.bars[0]
}
