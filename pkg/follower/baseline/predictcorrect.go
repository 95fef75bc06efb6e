package baseline

import (
	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// predictCorrect is the classical follower. It predicts with the derivatives at
// step j−1, so that the gradient stays as it was, then takes one gradient step:
//
//	H·Δx + C·Δξ + (∂g/∂t)·h = 0     xⱼ = prox(y − η·∇f(y, ξⱼ, tⱼ)),  y = xⱼ₋₁ + Δx
//
// Seen and the states count as part of ξ. Under constraints Δx minimises the quadratic model over the
// feasible set. The model's gradient then includes g − G, the part of g that the constraints bear.
type predictCorrect struct {
	*follower.Starter
	solver         *optimum.Solver
	path           optimum.Path
	row            optimum.Row
	x, gradient    []float64
	drift, correct *graph.Machine[float64]
	d              int
	tuning         Tuning
	scratch        []float64
}

func newPredictCorrect(p *problem.Problem) (follower.Follower, error) {
	step, err := optimum.Eta(p)
	if err != nil {
		return nil, err
	}
	l, scalar := p.Leaves, graph.Shared(1)
	x, xi, t, h, eta := l.X, l.Xi, l.T, scalar, scalar
	g := p.Gradient(x, xi, t)
	next, seen, state := graph.Input(p.M), graph.Input(l.Seen.Len()), graph.Input(p.S)
	drift := graph.Tangents([]graph.Value{g}, []graph.Value{xi, l.Seen, l.State, t}, []graph.Value{next.Sub(xi), seen.Sub(l.Seen), state.Sub(l.State), h})[0]
	if borne := optimum.Mapping(p, x, xi, t, step); borne != g {
		drift = drift.Add(g.Sub(borne))
	}
	corrected := optimum.ProxBy(p, x.Sub(g.Mul(eta)), eta)
	return &predictCorrect{
		Starter: follower.NewStarter(p), solver: optimum.NewSolver(p), d: p.D, tuning: Tuning{Step: step},
		drift:   graph.Compile[float64]([]graph.Value{x, xi, l.Seen, l.State, next, seen, state, t, h}, []graph.Value{drift}).NewMachine(),
		correct: graph.Compile[float64]([]graph.Value{x, xi, l.Seen, l.State, t, eta}, []graph.Value{corrected}).NewMachine(),
	}, nil
}

func (f *predictCorrect) StateSize() int  { return f.d }
func (f *predictCorrect) Tuning() *Tuning { return &f.tuning }
func (f *predictCorrect) Averages() bool  { return false }

func (f *predictCorrect) Clone() follower.Follower {
	return &predictCorrect{
		Starter: f.Starter.Clone(), solver: f.solver.Clone(), d: f.d, tuning: f.tuning,
		drift: f.drift.Program().NewMachine(), correct: f.correct.Program().NewMachine(),
	}
}

func (f *predictCorrect) Step(tick follower.Tick, x []float64) error {
	lanes := tick.Lanes()
	f.scratch = kernel.Resize(f.scratch, 2*f.d*lanes)
	drift, y := halves(f.scratch, f.d*lanes)
	f.drift.Run(lanes, [][]float64{x, tick.LastXi, tick.LastSeen, tick.LastState, tick.Xi, tick.Seen, tick.State, {tick.LastT}, {tick.T - tick.LastT}}, [][]float64{drift})
	last := follower.Tick{Paths: tick.Paths, T: tick.LastT, Xi: tick.LastXi, Seen: tick.LastSeen, State: tick.LastState}
	for lane := range lanes {
		last.Lane(&f.row, lane)
		f.x, f.gradient = follower.Lane(f.x, x[:f.d*lanes], lanes, lane), follower.Lane(f.gradient, drift, lanes, lane)
		f.solver.Predict(&f.path, f.row, f.x, f.gradient)
		follower.SetLane(y, f.x, lanes, lane)
	}
	f.correct.Run(lanes, [][]float64{y, tick.Xi, tick.Seen, tick.State, {tick.T}, {f.tuning.Step}}, [][]float64{x})
	return nil
}
