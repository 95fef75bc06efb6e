package baseline

import (
	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// A prediction is the classical one, by the derivatives at step j−1. It leaves the gradient as it was:
//
//	H·Δx + C·Δξ + (∂g/∂t)·h = 0     y = xⱼ₋₁ + Δx
//
// Seen and the states count as part of ξ. Under constraints Δx minimises the quadratic model over the
// feasible set. The model's gradient then includes g − G, the part of g that the constraints bear.
type prediction struct {
	*follower.Starter
	solver *optimum.Solver
	drift  *graph.Machine[float64]
	d      int
	drifts []float64
}

// newPrediction takes the step size of the gradient mapping G.
func newPrediction(p *problem.Problem, eta float64) *prediction {
	l, h := p.Leaves, graph.Shared(1)
	x, xi, t := l.X, l.Xi, l.T
	g := p.Gradient(x, xi, t)
	next, seen, state := graph.Input(p.M), graph.Input(l.Seen.Len()), graph.Input(p.S)
	drift := graph.Tangents([]graph.Value{g}, []graph.Value{xi, l.Seen, l.State, t}, []graph.Value{next.Sub(xi), seen.Sub(l.Seen), state.Sub(l.State), h})[0]
	if borne := optimum.Mapping(p, x, xi, t, eta); borne != g {
		drift = drift.Add(g.Sub(borne))
	}
	return &prediction{
		Starter: follower.NewStarter(p), solver: optimum.NewSolver(p), d: p.D,
		drift: graph.Compile[float64]([]graph.Value{x, xi, l.Seen, l.State, next, seen, state, t, h}, []graph.Value{drift}).NewMachine(),
	}
}

func (f *prediction) StateSize() int { return f.d }

func (f *prediction) Clone() follower.Follower {
	return &prediction{Starter: f.Starter.Clone(), solver: f.solver.Clone(), d: f.d, drift: f.drift.Program().NewMachine()}
}

func (f *prediction) Start(tick follower.Tick, x []float64) error {
	f.solver.Ready(tick.Lanes())
	return f.Starter.Start(tick, x)
}

func (f *prediction) Step(tick follower.Tick, x []float64) error {
	lanes := tick.Lanes()
	f.drifts = kernel.Resize(f.drifts, f.d*lanes)
	f.drift.Run(lanes, [][]float64{x, tick.LastXi, tick.LastSeen, tick.LastState, tick.Xi, tick.Seen, tick.State, {tick.LastT}, {tick.T - tick.LastT}}, [][]float64{f.drifts})
	f.solver.Predict(optimum.Row{Xi: tick.LastXi, Seen: tick.LastSeen, State: tick.LastState, T: tick.LastT}, lanes, x, f.drifts)
	return nil
}

// Predicting returns the follower that takes the solver's steps from the prediction, until a goal is met.
// The problem's only constraints must be the shorthands.
func Predicting(p *problem.Problem, goal optimum.Goal) (follower.Follower, error) {
	eta, err := optimum.Eta(p)
	if err != nil {
		return nil, err
	}
	return follower.NewCorrector(p, goal, newPrediction(p, eta)), nil
}

// newPredictNewton takes newton's step from the prediction.
func newPredictNewton(p *problem.Problem) (follower.Follower, error) {
	return Predicting(p, newtonStep)
}

// predictCorrect takes one gradient step from the prediction:
//
//	xⱼ = prox(y − η·∇f(y, ξⱼ, tⱼ))
type predictCorrect struct {
	follower.Follower // the prediction
	correct           *graph.Machine[float64]
	tuning            follower.Tuning
	y                 []float64
}

func newPredictCorrect(p *problem.Problem) (follower.Follower, error) {
	step, err := optimum.Eta(p)
	if err != nil {
		return nil, err
	}
	l, eta := p.Leaves, graph.Shared(1)
	corrected := optimum.Prox(p, l.X.Sub(p.Gradient(l.X, l.Xi, l.T).Mul(eta)), eta)
	return &predictCorrect{
		Follower: newPrediction(p, step), tuning: follower.Tuning{Step: step},
		correct: graph.Compile[float64]([]graph.Value{l.X, l.Xi, l.Seen, l.State, l.T, eta}, []graph.Value{corrected}).NewMachine(),
	}, nil
}

func (f *predictCorrect) Tuning() *follower.Tuning { return &f.tuning }

func (f *predictCorrect) Clone() follower.Follower {
	return &predictCorrect{Follower: f.Follower.Clone(), tuning: f.tuning, correct: f.correct.Program().NewMachine()}
}

func (f *predictCorrect) Step(tick follower.Tick, x []float64) error {
	f.y = append(f.y[:0], x...)
	if err := f.Follower.Step(tick, f.y); err != nil {
		return err
	}
	f.correct.Run(tick.Lanes(), [][]float64{f.y, tick.Xi, tick.Seen, tick.State, {tick.T}, {f.tuning.Step}}, [][]float64{x})
	return nil
}
