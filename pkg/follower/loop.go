package follower

import (
	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Loop takes a follower through blocks: whole paths, pieces of one, or single rows.
// It carries the problem's states along. It serves one goroutine, and allocates only while its state grows.
type Loop struct {
	Problem  *problem.Problem
	Follower Follower
	State    []float64 // the follower's, after the latest row: StateSize × lanes
	States   States    // the problem's

	// After, if set, is called when a row has been decided. Its error ends the run.
	After func(tick Tick, row int) error
}

// Run starts the follower in a block's first row, or goes on from the latest row if the
// block continues. It writes the decisions to x, [step][element][lane], unless x is nil.
// A row that fails leaves States as they were.
func (l *Loop) Run(b *process.Block, x []float64) error {
	for row := range b.Rows() {
		tick, err := l.States.Tick(l.Problem, b, row, l.State)
		switch {
		case err != nil:
		case row > 0 || b.Continues:
			err = l.Follower.Step(tick, l.State)
		default:
			l.State = kernel.Resize(l.State, l.Follower.StateSize()*b.Lanes)
			err = l.Follower.Start(tick, l.State)
		}
		if err != nil {
			return err
		}
		if copy(b.Row(x, row), l.State); l.After != nil {
			if err := l.After(tick, row); err != nil {
				return err
			}
		}
		l.States.Keep(tick)
	}
	return nil
}
