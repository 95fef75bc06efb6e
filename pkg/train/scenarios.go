package train

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// Scenarios are paths held in memory, to train on in place of fresh ones. A
// path longer than the problem's steps gives a training path at each of its rows.
type Scenarios struct {
	DW, Xi []float64 // row after row
	Paths  [][2]int  // the rows [from, to) of each path
}

// observed returns the real rows that a problem was fitted to, with the increments that they imply.
func observed(p *problem.Problem) *Scenarios {
	rows := p.Rows()
	s := &Scenarios{DW: make([]float64, rows.Len()*p.K), Xi: rows.Values, Paths: rows.Runs()}
	implier := process.NewImplier(p.Process)
	for i := 1; i < rows.Len(); i++ {
		implier.Imply(1, s.DW[i*p.K:], rows.Row(i-1), rows.Row(i), 0)
	}
	return s
}

// split holds out the last eighth of the paths, up to 256. A few paths serve both ends.
func (s *Scenarios) split() (training, validation *Scenarios) {
	if len(s.Paths) < 16 {
		return s, s
	}
	cut := len(s.Paths) - min(len(s.Paths)/8, 256)
	return &Scenarios{s.DW, s.Xi, s.Paths[:cut]}, &Scenarios{s.DW, s.Xi, s.Paths[cut:]}
}

// filler returns a function that draws blocks with replacement. A path's number and the seed decide its rows.
func (s *Scenarios) filler(p *problem.Problem, seed uint64) (func(b *process.Block, first int64, lanes int) error, error) {
	var starts []int
	for _, path := range s.Paths {
		for row := path[0]; row+p.Steps < path[1]; row++ {
			starts = append(starts, row)
		}
	}
	if len(starts) == 0 {
		return nil, fmt.Errorf("no path has the %d rows of a training path; lower --steps", p.Steps+1)
	}
	return func(b *process.Block, first int64, lanes int) error {
		random, chosen := rand.New(rand.NewPCG(seed, uint64(first))), make([]int, lanes)
		for lane := range chosen {
			chosen[lane] = starts[random.IntN(len(starts))]
		}
		s.gather(p, b, chosen, p.Steps)
		b.Path = first
		return nil
	}, nil
}

// tiles cuts the paths into blocks that hold each step once.
func (s *Scenarios) tiles(p *problem.Problem) (blocks []*process.Block) {
	bySteps, count := map[int][]int{}, int64(0)
	for _, path := range s.Paths {
		for row := path[0]; row+1 < path[1]; row += p.Steps {
			steps := min(p.Steps, path[1]-1-row)
			bySteps[steps] = append(bySteps[steps], row)
		}
	}
	for steps := p.Steps; steps > 0; steps-- {
		for starts := range slices.Chunk(bySteps[steps], validationLanes) {
			b := &process.Block{Path: count}
			s.gather(p, b, starts, steps)
			blocks, count = append(blocks, b), count+int64(b.Lanes)
		}
	}
	return blocks
}

// gather fills a block with the paths that begin at the given rows.
func (s *Scenarios) gather(p *problem.Problem, b *process.Block, starts []int, steps int) {
	b.Lanes, b.Steps = len(starts), steps
	column := func(block, rows []float64, width int) []float64 {
		size := (steps + 1) * width
		block = kernel.Resize(block, size*b.Lanes)
		for lane, start := range starts {
			for i, v := range rows[start*width:][:size] {
				block[i*b.Lanes+lane] = v
			}
		}
		return block
	}
	b.DW, b.Xi = column(b.DW, s.DW, p.K), column(b.Xi, s.Xi, p.M)
	clear(b.DWAt(0))
}
