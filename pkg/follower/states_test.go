package follower_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/process"
)

// echo decides on ξ.
type echo struct{}

func (echo) StateSize() int                                { return 1 }
func (echo) Clone() follower.Follower                      { return echo{} }
func (e echo) Start(tick follower.Tick, x []float64) error { return e.Step(tick, x) }
func (echo) Step(tick follower.Tick, x []float64) error    { copy(x, tick.Xi); return nil }

func TestLoopCarriesStates(t *testing.T) {
	p := orFail(problemfile.Parse(`
		time = {horizon = 3, steps = 3}
		decision.size = 1
		process = {kind = "ou", reversion = 0, volatility = 1}
		state.tank = {start = 10, next = "tank + seen*sqrt(x)"}
		objective.f = "sum((x - lag(tank) - lag(xi))^2)"`, "tank", ""))
	nan := math.NaN()
	for name, c := range map[string]struct {
		block process.Block
		want  []float64 // tank, lag(tank) and lag(xi) in each row
	}{
		"plain":    {process.Block{}, []float64{10, 10, 1, 11, 10, 1, 13, 11, 4}},
		"unseen":   {process.Block{Seen: []float64{0, 1, 1}}, []float64{10, 10, 1, 10, 10, 1, 12, 10, 4}},
		"measured": {process.Block{Measured: []float64{5, nan, 7}}, []float64{5, 5, 1, 6, 5, 1, 7, 6, 4}},
		"history":  {process.Block{History: []float64{nan, nan, -3}}, []float64{10, 10, -3, 11, 10, 1, 13, 11, 4}},
	} {
		b := c.block
		b.Lanes, b.Steps, b.Paths, b.Xi = 1, 2, []int64{0}, []float64{1, 4, 9}
		var got []float64
		loop := follower.Loop{Problem: p, Follower: echo{}, After: func(tick follower.Tick, _ int) error {
			got = append(got, tick.State...)
			return nil
		}}
		for _, piece := range []process.Block{b.Slice(0, 1), b.Slice(1, 3)} {
			orFail(0, loop.Run(&piece, nil))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the states are %v, not %v", name, got, c.want)
		}
	}
	loop := follower.Loop{Problem: p, Follower: echo{}}
	err := loop.Run(&process.Block{Lanes: 1, Steps: 1, Paths: []int64{7}, Xi: []float64{-1, 1}}, nil)
	if err == nil || !strings.Contains(err.Error(), "path 7, step 1: state.tank is not finite") {
		t.Errorf("a state outside its domain gave %v", err)
	}
}
