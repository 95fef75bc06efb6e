package problem_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// Row i holds i. The long window is too much to keep for every row.
func TestTrainingPathsStartWithTheHistoryOfTheirRow(t *testing.T) {
	const rows = 5000
	starts := make([]float64, rows)
	for i := range starts {
		starts[i] = float64(i)
	}
	for _, window := range []int{3, 4000} {
		p, err := problem.New(problem.Spec{
			Time: problem.Time{Steps: 2}, Decision: problem.Decision{Size: 1},
			Objective: problem.Objective{F: fmt.Sprintf("sum((x - mean(window(xi, %d)) - lag(x))^2)", window)},
			Process: problem.Process{
				Kind: "var", Transition: problem.Number(1), Covariance: problem.Number(1), Start: problem.Number(0),
				Starts: problem.Vector(starts...), Breaks: []int{},
			},
		})
		var b process.Block
		if err == nil {
			err = p.Generator().Fill(&b, process.Training, 1, 0, 8)
		}
		if err != nil {
			t.Fatal(err)
		}
		for lane, row := range b.XiAt(0) {
			history := process.PickLanes(nil, b.History, b.Lanes, lane)
			past := p.States[0].Size
			want := make([]float64, past)
			for i := range want {
				want[i] = max(row-float64(past-i), 0)
			}
			if !slices.Equal(history[:past], want) || !math.IsNaN(history[past]) {
				t.Errorf("window %d: the history at row %v ends in %v", window, row, history[past-2:])
			}
		}
		if bare := p.WithoutRows(); bare.Rows() != nil || len(bare.Spec.Process.Starts.Data) > 0 || bare.HistoryAt(nil, 1) != nil {
			t.Error("the rows are still there")
		}
	}
}
