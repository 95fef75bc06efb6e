package eval

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/follower/online"
	"github.com/spf-project/spf/pkg/problem"
)

// tuneLearner gives a baseline of an online problem the settings with the least next_loss on the tuning paths.
// The best constant of those would look too good to leave, so it starts from that of the first quarter, and is tuned on the rest.
func tuneLearner(name string, p *problem.Problem, f *baseline.Learner) error {
	const finest, cut = 0.25, 0.25
	early, err := online.TuningPaths(p, 0, cut)
	if err == nil && p.Start == nil {
		defer func(best []float64) { f.From = best }(f.From)
		f.From, err = online.BestConstant(p, early)
	}
	paths, other := online.TuningPaths(p, cut, 1)
	if err = cmp.Or(err, other); err != nil {
		return fmt.Errorf("tuning %s: %w", name, err)
	}
	meter := online.NewLossMeter(p)
	nextLoss := func() float64 {
		mean, err := meter.Mean(f, paths)
		if err != nil {
			return math.NaN()
		}
		return defined(mean[0])
	}
	first := *f.Tuning()
	length := -math.Log2(1 - first.Averaging)

	// A loss may have any offset, so the search sees its excess over that of standing still.
	f.Tuning().Step = 0
	still := nextLoss()
	first.Ridge = f.Ridges[0]
	best, least := first, math.Inf(1)
	for _, first.Ridge = range f.Ridges {
		cost := func(at point) float64 {
			*f.Tuning() = at.from(first)
			return nextLoss() - still
		}
		if c := cost(patternSearch(cost, point{0, length}, first.Averages, finest)); c < least {
			best, least = *f.Tuning(), c
		}
	}
	*f.Tuning() = best
	return nil
}
