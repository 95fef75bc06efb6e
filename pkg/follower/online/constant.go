package online

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

var errNoLoss = errors.New("the loss or its gradient is not finite on the training rows; set decision.start to an x at which it is")

// BestConstant minimises the mean loss over the blocks, under the shorthand constraints, by accelerated
// proximal gradient steps with restarts (O'Donoghue and Candès, 2015), in the metric of the first gradients.
func BestConstant(p *problem.Problem, blocks []*process.Block) ([]float64, error) {
	const (
		work                  = 4e9 // multiply-adds
		leastSteps, mostSteps = 100, 2000
		settled               = 1e-10 // of the whole gain, in one step
	)
	x, g, length := p.Leaves.X, graph.Input(p.D), graph.Shared(1)
	best := optimum.FeasibleStart(p)
	metric, err := gradientMetric(p, best, blocks, 1e-8)
	if err != nil {
		return nil, err
	}
	moved := x.Sub(metric.solve(g).Mul(length))
	if p.Constrained() {
		eta := graph.Const(metric.Steps(p)...).Mul(length)
		moved = optimum.Prox(p, x.Sub(g.Mul(eta)), eta)
	}
	step := graph.Compile[float64]([]graph.Value{x, g, length}, []graph.Value{moved}).NewMachine()
	slope := seen(p, x, graph.Input(0))
	slopes, losses := newMeter(p, func(_, _ graph.Value) graph.Value { return slope }), NewLossMeter(p)

	first, err := losses.at(best, blocks)
	if err != nil {
		return nil, err
	} else if !kernel.Finite(first) {
		return nil, errNoLoss
	}
	least, ahead, next, size, run := first[0], slices.Clone(best), make([]float64, p.D), 1.0, 0.0
	cost := float64(process.Decisions(blocks)) * (graph.Cost(slope) + 1)
	for range int(min(max(work/cost, leastSteps), mostSteps)) {
		gradient, err := slopes.at(ahead, blocks)
		if err != nil {
			return nil, err
		}
		step.Run(1, [][]float64{ahead, gradient, {size}}, [][]float64{next})
		loss, err := losses.at(next, blocks)
		if err != nil || !(loss[0] < least) {
			if copy(ahead, best); slices.Equal(next, best) {
				break
			}
			size, run = size/math.Max(4-run, 2), 0
			continue
		}
		gain := least - loss[0]
		floats.AddScaledTo(ahead, next, run/(run+3), floats.SubTo(ahead, next, best))
		copy(best, next)
		if least, size, run = loss[0], 1.1*size, run+1; run > 3 && gain < settled*(first[0]-least) {
			break
		}
	}
	return best, nil
}
