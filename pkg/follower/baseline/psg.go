package baseline

import (
	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// psg takes one proximal gradient step a tick, and decides on a running average:
//
//	zⱼ = prox(zⱼ₋₁ − η·∇f(zⱼ₋₁, ξⱼ, tⱼ))     xⱼ = ρ·xⱼ₋₁ + (1 − ρ)·zⱼ
//
// Its state is (xⱼ, zⱼ). The sampled form sees the noisy objective in place of f.
type psg struct {
	starter *follower.Starter
	machine *graph.Machine[float64]
	d, eps  int
	tuning  follower.Tuning

	noise      process.Noise
	draws, old []float64
	numbers    [3]float64
}

func newPSG(p *problem.Problem) (follower.Follower, error) {
	return buildPSG(p, 0, func(x, xi, t, _ graph.Value) graph.Value { return p.Gradient(x, xi, t) })
}

func newSampledPSG(p *problem.Problem) (follower.Follower, error) {
	return buildPSG(p, p.Eps, p.SampleGradient)
}

func buildPSG(p *problem.Problem, draws int, gradient func(x, xi, t, eps graph.Value) graph.Value) (follower.Follower, error) {
	x, z, xi, eps := p.Leaves.X, graph.Input(p.D), p.Leaves.Xi, graph.Input(draws)
	numbers := graph.Shared(3)
	t, eta, rho := numbers.Slice(0, 1), numbers.Slice(1, 2), numbers.Slice(2, 3)
	next := optimum.Prox(p, z.Sub(gradient(z, xi, t, eps).Mul(eta)), eta)
	average := optimum.Clip(p, next.Add(x.Sub(next).Mul(rho))) // against rounding
	program := graph.Compile[float64]([]graph.Value{x, z, xi, p.Leaves.Seen, p.Leaves.State, eps, numbers}, []graph.Value{average, next})
	step, err := optimum.Eta(p)
	return &psg{starter: follower.NewStarter(p), machine: program.NewMachine(), d: p.D, eps: draws, tuning: follower.Tuning{Step: step, Averages: true}}, err
}

func (f *psg) StateSize() int           { return 2 * f.d }
func (f *psg) Tuning() *follower.Tuning { return &f.tuning }

func (f *psg) Clone() follower.Follower {
	return &psg{starter: f.starter.Clone(), machine: f.machine.Program().NewMachine(), d: f.d, eps: f.eps, tuning: f.tuning}
}

func (f *psg) Start(tick follower.Tick, state []float64) error {
	x, z := halves(state, f.d*tick.Lanes())
	err := f.starter.Start(tick, x)
	copy(z, x)
	return err
}

func (f *psg) Step(tick follower.Tick, state []float64) error {
	lanes := tick.Lanes()
	if f.eps > 0 {
		f.draws = kernel.Resize(f.draws, f.eps*lanes)
		f.noise.Eps(f.draws, 0, tick.Paths, tick.Step)
	}
	f.old = append(f.old[:0], state[:2*f.d*lanes]...)
	oldX, oldZ := halves(f.old, f.d*lanes)
	x, z := halves(state, f.d*lanes)
	f.numbers = [...]float64{tick.T, f.tuning.Step, f.tuning.Averaging}
	f.machine.Run(lanes, [][]float64{oldX, oldZ, tick.Xi, tick.Seen, tick.State, f.draws, f.numbers[:]}, [][]float64{x, z})
	return nil
}
