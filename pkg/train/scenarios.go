package train

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/spf-project/spf/internal/remedy"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// Scenarios are paths held in memory, a block of one lane each, to train on in place of
// fresh ones. A path longer than the problem's steps gives a training path at each of its rows.
type Scenarios []process.Block

// A stretch is a place in Scenarios at which a training or validation path begins.
type stretch struct{ path, row int }

// observed returns those of the real rows that a problem was fitted to which are in a range, with the increments that they imply.
func observed(p *problem.Problem, first, end int) (s Scenarios) {
	implier := process.NewImplier(p.Process)
	for _, run := range p.Rows().Runs() {
		from := max(run[0], first)
		if n := min(run[1], end) - from; n > 1 {
			s = append(s, p.RealPath(from, from+n))
			_ = implier.Fill(&s[len(s)-1], p.Grid()) // the process was fitted to these rows
		}
	}
	return s
}

// each gives the paths, numbered from 0.
func (s Scenarios) each() pathSeq {
	return func(yield func(*process.Block, error) bool) {
		for i, path := range s {
			if path.First, path.Paths = 0, []int64{int64(i)}; !yield(&path, nil) {
				return
			}
		}
	}
}

// split holds out the last eighth of the paths, up to 256. A few paths serve both ends.
func (s Scenarios) split() (training, validation Scenarios) {
	if len(s) < 16 {
		return s, s
	}
	cut := len(s) - min(len(s)/8, 256)
	return s[:cut], s[cut:]
}

// fillers returns a maker of functions that draw blocks with replacement. A path's number and the seed decide its rows.
func (s Scenarios) fillers(p *problem.Problem, seed uint64) (func() fillFunc, error) {
	var starts []stretch
	for i := range s {
		for row := 0; row+p.Steps <= s[i].Steps; row++ {
			starts = append(starts, stretch{i, row})
		}
	}
	if len(starts) == 0 {
		return nil, remedy.By(fmt.Errorf("no path has the %d rows of a training path; use fewer steps", p.Steps+1), "steps")
	}
	return func() fillFunc {
		var queue process.Queue
		return func(b *process.Block, first int64, lanes int) error {
			random, chosen := rand.New(rand.NewPCG(seed, uint64(first))), make([]stretch, lanes)
			for lane := range chosen {
				chosen[lane] = starts[random.IntN(len(starts))]
			}
			s.gather(b, &queue, chosen, first, p.Steps)
			return nil
		}
	}, nil
}

// tiles cuts the paths into blocks that hold each step once.
func (s Scenarios) tiles(p *problem.Problem) (blocks []*process.Block) {
	bySteps, count := map[int][]stretch{}, int64(0)
	for i := range s {
		for row := 0; row < s[i].Steps; row += p.Steps {
			steps := min(p.Steps, s[i].Steps-row)
			bySteps[steps] = append(bySteps[steps], stretch{i, row})
		}
	}
	var queue process.Queue
	for steps := p.Steps; steps > 0; steps-- {
		for starts := range slices.Chunk(bySteps[steps], process.FullLanes) {
			b := new(process.Block)
			s.gather(b, &queue, starts, count, steps)
			blocks, count = append(blocks, b), count+int64(b.Lanes)
		}
	}
	return blocks
}

// gather fills a block with stretches, as new paths that are numbered from first and begin at step 0.
func (s Scenarios) gather(b *process.Block, queue *process.Queue, starts []stretch, first int64, steps int) {
	for lane, at := range starts {
		queue.AddStretch(&s[at.path], at.row, steps, first+int64(lane))
	}
	queue.Flush(b)
	clear(b.DWAt(0))
}
