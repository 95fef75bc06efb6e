package follower

import (
	"errors"
	"fmt"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
)

// ErrNotFinite is a neural follower's failure. The other lanes' decisions are still good.
var ErrNotFinite = errors.New("x is no longer finite; raise time.steps, or pass --tolerance to repair such rows")

// neural runs a model. Its state is the decision.
type neural struct {
	d       int
	starter *Starter
	machine *graph.Machine[float64]
	given   Given
	next    []float64
}

// Follower compiles the model.
func (m *Model) Follower() (Follower, error) {
	if err := m.Settings.Check(m.Problem); err != nil {
		return nil, err
	}
	step := m.Step()
	program := graph.Compile[float64](append(step.Given(), step.X), []graph.Value{step.Next})
	return &neural{d: m.Problem.D, starter: NewStarter(m.Problem), machine: program.NewMachine()}, nil
}

func (f *neural) StateSize() int { return f.d }

func (f *neural) Start(tick Tick, x []float64) error { return f.starter.Start(tick, x) }

func (f *neural) Step(tick Tick, x []float64) error {
	size := f.d * tick.Lanes()
	f.next = kernel.Resize(f.next, size)
	f.machine.Run(tick.Lanes(), f.given.Fill(tick, x), [][]float64{f.next})
	copy(x, f.next)
	if at := kernel.FirstNotFinite(f.next); at >= 0 {
		return fmt.Errorf("path %d, step %d: %w", tick.Paths[at%tick.Lanes()], tick.Step, ErrNotFinite)
	}
	return nil
}

func (f *neural) Clone() Follower {
	return &neural{d: f.d, starter: f.starter.Clone(), machine: f.machine.Program().NewMachine()}
}
