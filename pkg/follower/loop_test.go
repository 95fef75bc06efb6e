package follower_test

import (
	"slices"
	"testing"

	"github.com/spf-project/spf/internal/testmodel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/process"
)

func TestRowByRowIsTheSameAsWholePaths(t *testing.T) {
	c := testmodel.Cases(t)[0]
	p, path := c.Problem, c.Paths(t, 1)
	for name, f := range everyFollower(t, c) {
		want, got := decisions(p, path, always(f))[0], make([]float64, path.Rows()*p.D)
		loop := follower.Loop{Problem: p, Follower: f}
		var b process.Block
		answer := func(j int) {
			row := path.Slice(j, j+1)
			b.Gather(&row)
			orFail(0, loop.Run(&b, path.Row(got, j)))
		}
		for j := range path.Rows() {
			answer(j)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s decides otherwise", name)
		}
		if slices.Contains([]string{"tracking", "paper", "psg"}, name) {
			if n := testing.AllocsPerRun(5, func() { answer(1) }); n > 0 {
				t.Errorf("%s makes %v allocations for a row", name, n)
			}
		}
	}
}
