package train

import (
	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/sysmem"
	"github.com/spf-project/spf/pkg/graph"
)

// A tape holds a block's values, [step][value], at all steps or at the latest two.
type tape[T kernel.Float] [][][]T

func (t tape[T]) at(j int) [][]T { return t[j%len(t)] }

// memory returns the piece in which all values of a step lie, or nothing if there is no such step.
func (t tape[T]) memory(j int) []T {
	if j < 0 || j >= len(t) {
		return nil
	}
	return t[j][0][:cap(t[j][0])]
}

// newTapes lays n tapes out in one piece of memory. Their steps have the given numbers of open directions.
func newTapes[T kernel.Float](n int, values []graph.Value, lanes int, open ...int) []tape[T] {
	line := 64 / kernel.SizeOf[T]()
	size := func(v graph.Value, j int) int { return (v.Shape().Size(lanes, open[j]) + line - 1) / line * line }
	stepSizes, total := make([]int, len(open)), 0
	for j := range open {
		for _, v := range values {
			stepSizes[j] += size(v, j)
		}
		total += stepSizes[j]
	}
	space, tapes := kernel.Aligned[T](n*total), make([]tape[T], n)
	sysmem.PreferHugePages(space)
	for i := range tapes {
		tapes[i] = make(tape[T], len(open))
		for j, stepSize := range stepSizes {
			step := space[:stepSize:stepSize]
			for _, v := range values {
				tapes[i][j], step = append(tapes[i][j], step[:size(v, j)]), step[size(v, j):]
			}
			space = space[stepSize:]
		}
	}
	return tapes
}
