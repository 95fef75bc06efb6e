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

// BestConstant minimises the mean loss over the blocks, under the shorthand constraints. With few rows for each
// weight that minimum is of no use on other rows: a classifier's weights grow without end. So a trial leaves a
// fifth of the rows out, and if their loss turns and rises, the result is the trial's x that was best for them.
func BestConstant(p *problem.Problem, blocks []*process.Block) ([]float64, error) {
	const overfitted = 0.05 // the rise, as a share of the gain on the other rows
	judge := NewLossMeter(p)
	judge.Counts = leftOut
	var safest []float64
	least, rose := math.Inf(1), false
	_, err := descend(p, blocks, func(step int) bool { return !leftOut(step) }, func(x []float64, gain float64) {
		if loss, err := judge.at(x, blocks); err == nil {
			if loss[0] < least {
				least, safest = loss[0], append(safest[:0], x...)
			}
			rose = loss[0]-least > overfitted*gain
		}
	})
	if err == nil && rose {
		return safest, nil
	}
	return descend(p, blocks, nil, func([]float64, float64) {})
}

// leftOut picks a fifth of the steps, by the golden ratio, so as to fall in with no season.
func leftOut(step int) bool { return math.Mod(float64(step)*math.Phi, 1) < 0.2 }

// descend minimises the mean loss of the steps that count, by accelerated proximal gradient steps with restarts (O'Donoghue
// and Candès, 2015), in the metric of the first gradients. It shows each x on the way, with its gain over the start.
func descend(p *problem.Problem, blocks []*process.Block, counts func(step int) bool, show func(x []float64, gain float64)) ([]float64, error) {
	const (
		work                  = 4e9 // multiply-adds
		leastSteps, mostSteps = 100, 2000
		firstSize             = 0.125 // short, so that the way has points between the start and the minimum
		settled               = 1e-10 // of the whole gain, in one step
	)
	x, g, length := p.Leaves.X, graph.Input(p.D), graph.Shared(1)
	best := optimum.FeasibleStart(p)
	metric, err := gradientMetric(p, best, blocks, counts, 1e-8)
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
	slopes.Counts, losses.Counts = counts, counts

	first, err := losses.at(best, blocks)
	if err != nil {
		return nil, err
	} else if !kernel.Finite(first) {
		return nil, errNoLoss
	}
	show(best, 0)
	least, ahead, next, size, run := first[0], slices.Clone(best), make([]float64, p.D), firstSize, 0.0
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
		show(best, first[0]-loss[0])
		if least, size, run = loss[0], 1.1*size, run+1; run > 3 && gain < settled*(first[0]-least) {
			break
		}
	}
	return best, nil
}
