package online

import (
	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Meter takes the mean of an expression over steps 1..N of some paths. It serves one goroutine.
type Meter struct {
	Counts func(step int) bool // if set, the other steps are run but do not count

	p       *problem.Problem
	machine *graph.Machine[float64]
	size    int
	row     rowInputs
	last    []float64
	knobs   [1]float64
}

// newMeter measures an expression of xⱼ₋₁, the sample's noise, and the problem's leaves at step j.
func newMeter(p *problem.Problem, of func(last, eps graph.Value) graph.Value, knobs ...graph.Value) *Meter {
	last, eps := graph.Input(p.D), graph.Input(Draws(p))
	y := of(last, eps)
	y = y.Broadcast(graph.Shape{Len: y.Len(), PerPath: true}).SumPaths()
	program := graph.CompileShaped[float64](rowLeaves(p, eps, last, p.Leaves.X, append(knobs, graph.Shared(1))[0]), []graph.Value{y})
	return &Meter{p: p, machine: program.NewMachine(), size: y.Len()}
}

// Loss is what a learner is trained by: next_loss on an online problem, else f at its decision x.
func Loss(p *problem.Problem, last, x graph.Value) graph.Value {
	if p.Online {
		x = last
	}
	return optimum.Objective(p, x, p.Leaves.Xi, p.Leaves.T)
}

// NewLossMeter returns a meter of Loss.
func NewLossMeter(p *problem.Problem) *Meter {
	return newMeter(p, func(last, _ graph.Value) graph.Value { return Loss(p, last, p.Leaves.X) })
}

// Mean runs a follower along the blocks.
func (m *Meter) Mean(f follower.Follower, blocks []*process.Block) ([]float64, error) {
	return m.mean(blocks, func(*process.Block) follower.Follower { return f })
}

// at is the mean at a fixed x or, if that is nil, at the blocks' own decisions.
func (m *Meter) at(x []float64, blocks []*process.Block) ([]float64, error) {
	return m.mean(blocks, func(b *process.Block) follower.Follower { return given{m.p.D, x, b} })
}

func (m *Meter) mean(blocks []*process.Block, decider func(*process.Block) follower.Follower) ([]float64, error) {
	mean, sums, count := make([]float64, m.size), make([]float64, m.size), 0
	loop := follower.Loop{Problem: m.p}
	loop.After = func(tick follower.Tick, row int) error {
		x := loop.State[:m.p.D*tick.Lanes()]
		if row > 0 && (m.Counts == nil || m.Counts(row)) {
			m.machine.Run(tick.Lanes(), m.row.fill(m.p, tick, m.last, x, m.knobs[:]), [][]float64{sums})
			floats.Add(mean, sums)
			count += tick.Lanes()
		}
		m.last = append(m.last[:0], x...)
		return nil
	}
	for _, b := range blocks {
		loop.Follower = decider(b)
		if err := loop.Run(b, nil); err != nil {
			return nil, err
		}
	}
	floats.Scale(1/float64(count), mean)
	return mean, nil
}

// given decides on a fixed x, or else as a block did.
type given struct {
	d     int
	x     []float64
	block *process.Block
}

func (g given) StateSize() int           { return g.d }
func (g given) Clone() follower.Follower { return g }

func (g given) Start(tick follower.Tick, x []float64) error {
	spread(x, g.x, tick.Lanes())
	return g.Step(tick, x)
}

func (g given) Step(tick follower.Tick, x []float64) error {
	if g.x == nil {
		copy(x, g.block.XAt(tick.Step-g.block.First))
	}
	return nil
}
