package baseline

import (
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
)

// exact is the minimiser itself: xⱼ = x*ⱼ.
type exact struct {
	*follower.Starter
	d int
}

func newExact(p *problem.Problem) (follower.Follower, error) {
	return exact{follower.NewStarter(p), p.D}, nil
}

func (e exact) StateSize() int           { return e.d }
func (e exact) Clone() follower.Follower { return exact{e.Starter.Clone(), e.d} }
func (e exact) Lost() int                { return e.Solver.Lost() }

func (e exact) Step(tick follower.Tick, x []float64) error {
	if tick.Step == 1 { // x₀ may be decision.start, which is no minimiser
		if err := tick.Locate(e.Solver.Cold(tick.Lanes(), x, tick.LastXi, tick.LastT)); err != nil {
			return err
		}
	}
	return tick.Locate(e.Solver.Track(tick.Lanes(), x, tick.LastXi, tick.Xi, tick.LastT, tick.T))
}

// Exact returns the follower whose decisions are the optimum, at step 0 too.
func Exact(p *problem.Problem) (follower.Follower, error) {
	return solved{exact{follower.NewStarter(p), p.D}}, nil
}

type solved struct{ exact }

func (s solved) Clone() follower.Follower { return solved{exact{s.Starter.Clone(), s.d}} }

func (s solved) Start(tick follower.Tick, x []float64) error {
	return tick.Locate(s.Solver.Cold(tick.Lanes(), x, tick.Xi, tick.T))
}

func (s solved) Step(tick follower.Tick, x []float64) error {
	return tick.Locate(s.Solver.Track(tick.Lanes(), x, tick.LastXi, tick.Xi, tick.LastT, tick.T))
}

// previous is the minimiser of the step before: xⱼ = x*ⱼ₋₁. Its state is (xⱼ, x*ⱼ).
type previous struct{ exact }

func newPrevious(p *problem.Problem) (follower.Follower, error) {
	return previous{exact{follower.NewStarter(p), p.D}}, nil
}

func (p previous) StateSize() int           { return 2 * p.d }
func (p previous) Clone() follower.Follower { return previous{exact{p.Starter.Clone(), p.d}} }

func (p previous) Start(tick follower.Tick, state []float64) error {
	x, best := halves(state, p.d*tick.Lanes())
	if err := p.exact.Start(tick, x); err != nil {
		return err
	}
	return tick.Locate(p.Solver.Cold(tick.Lanes(), best, tick.Xi, tick.T))
}

func (p previous) Step(tick follower.Tick, state []float64) error {
	x, best := halves(state, p.d*tick.Lanes())
	copy(x, best)
	return tick.Locate(p.Solver.Track(tick.Lanes(), best, tick.LastXi, tick.Xi, tick.LastT, tick.T))
}

func halves(state []float64, n int) (first, second []float64) { return state[:n], state[n : 2*n] }
