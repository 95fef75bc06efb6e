package predict

import (
	"math"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
)

// largestState is the size of the largest state that is an input. A longer one is a window, or a whole decision.
const largestState = 32

// inputs are what a prediction sees of a row: ξ, the small states, and t if the problem uses it.
type inputs struct {
	m      int
	states []int // elements of Leaves.State
	times  int
}

func inputsOf(p *problem.Problem) inputs {
	in := inputs{m: p.M}
	for _, s := range p.States {
		for i := 0; i < s.Size && s.Size <= largestState; i++ {
			in.states = append(in.states, s.Offset+i)
		}
	}
	if p.UsesTime {
		in.times = 1
	}
	return in
}

func (in inputs) size() int { return in.m + len(in.states) + in.times }

// gather appends one lane's inputs at the step before a tick, and at the tick.
func (in inputs) gather(last, now []float64, tick follower.Tick, lane int) (_, _ []float64) {
	lanes := tick.Lanes()
	for i := range in.m {
		last, now = append(last, tick.LastXi[i*lanes+lane]), append(now, tick.Xi[i*lanes+lane])
	}
	for _, i := range in.states {
		last, now = append(last, tick.LastState[i*lanes+lane]), append(now, tick.State[i*lanes+lane])
	}
	if in.times > 0 {
		last, now = append(last, tick.LastT), append(now, tick.T)
	}
	return last, now
}

// wildStep is the number of typical steps past which an input's change is not extrapolated.
const wildStep = 20

// standardise writes the inputs' change in steps, and then both rows in spreads from the centre.
// It reports false if the change is wild. An input that never moved counts for nothing.
func standardise[T float32 | float64](dst []T, last, now, scales []float64) (tame bool) {
	k := len(now)
	clear(dst)
	tame = true
	for i, u := range now {
		if centre, spread, step := scales[i], scales[k+i], scales[2*k+i]; step > 0 {
			change := (u - last[i]) / step
			dst[i], dst[k+i], dst[2*k+i] = T(change), T((last[i]-centre)/spread), T((u-centre)/spread)
			tame = tame && math.Abs(change) <= wildStep
		}
	}
	return tame
}
