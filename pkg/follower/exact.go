package follower

import "github.com/spf-project/spf/pkg/problem"

// exact is the minimiser itself: xⱼ = x*ⱼ.
type exact struct {
	*Starter
	d int
}

func newExact(p *problem.Problem) (Follower, error) { return exact{NewStarter(p), p.D}, nil }

func (e exact) StateSize() int  { return e.d }
func (e exact) Clone() Follower { return exact{e.Starter.Clone(), e.d} }
func (e exact) Lost() int       { return e.solver.Lost() }

func (e exact) Step(tick Tick, x []float64) error {
	if tick.Step == 1 { // x₀ may be decision.start, which is no minimiser
		if err := tick.locate(e.solver.Cold(tick.Lanes(), x, tick.LastXi, tick.LastT)); err != nil {
			return err
		}
	}
	return tick.locate(e.solver.Track(tick.Lanes(), x, tick.LastXi, tick.Xi, tick.LastT, tick.T))
}

// previous is the minimiser of the step before: xⱼ = x*ⱼ₋₁. Its state is (xⱼ, x*ⱼ).
type previous struct{ exact }

func newPrevious(p *problem.Problem) (Follower, error) {
	return previous{exact{NewStarter(p), p.D}}, nil
}

func (p previous) StateSize() int  { return 2 * p.d }
func (p previous) Clone() Follower { return previous{exact{p.Starter.Clone(), p.d}} }

func (p previous) Start(tick Tick, state []float64) error {
	x, best := halves(state, p.d*tick.Lanes())
	if err := p.exact.Start(tick, x); err != nil {
		return err
	}
	return tick.locate(p.solver.Cold(tick.Lanes(), best, tick.Xi, tick.T))
}

func (p previous) Step(tick Tick, state []float64) error {
	x, best := halves(state, p.d*tick.Lanes())
	copy(x, best)
	return tick.locate(p.solver.Track(tick.Lanes(), best, tick.LastXi, tick.Xi, tick.LastT, tick.T))
}

func halves(state []float64, n int) (first, second []float64) { return state[:n], state[n : 2*n] }
