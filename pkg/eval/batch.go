package eval

import (
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/process"
)

// A batch is a block of whole paths.
type batch struct {
	process.Block
	paths []int64
	times []float64
}

// simulated labels a generator's block.
func simulated(block *process.Block, grid process.Grid) batch {
	b := batch{Block: *block}
	for lane := range block.Lanes {
		b.paths = append(b.paths, block.Path+int64(lane))
	}
	for j := range block.Steps + 1 {
		b.times = append(b.times, grid.Time(block.First+j))
	}
	return b
}

func (b *batch) tick(j int) follower.Tick {
	tick := follower.Tick{Paths: b.paths, Step: j, T: b.times[j], Xi: b.XiAt(j), DW: b.DWAt(j)}
	if j > 0 {
		tick.LastT, tick.LastXi = b.times[j-1], b.XiAt(j-1)
	}
	return tick
}

// row is step j of values that are laid out as [step][element][lane].
func (b *batch) row(values []float64, j int) []float64 {
	size := len(values) / len(b.times)
	return values[j*size:][:size]
}

// follow moves a started state through the steps, and writes every step's decisions to x.
func (b *batch) follow(f follower.Follower, state, x []float64) error {
	copy(b.row(x, 0), state)
	for j := 1; j < len(b.times); j++ {
		if err := f.Step(b.tick(j), state); err != nil {
			return err
		}
		copy(b.row(x, j), state)
	}
	return nil
}
