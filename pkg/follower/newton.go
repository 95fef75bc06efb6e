package follower

import "github.com/spf-project/spf/pkg/problem"

// newton takes one Newton step a tick, damped where the Hessian is not positive
// definite, shortened until f falls, and proximal under constraints:
//
//	xⱼ = xⱼ₋₁ − α·H⁻¹·∇f(xⱼ₋₁, ξⱼ, tⱼ)
type newton struct {
	*Starter
	d int
}

func newNewton(p *problem.Problem) (Follower, error) { return newton{NewStarter(p), p.D}, nil }

func (n newton) StateSize() int  { return n.d }
func (n newton) Clone() Follower { return newton{n.Starter.Clone(), n.d} }

func (n newton) Step(tick Tick, x []float64) error {
	return tick.locate(n.solver.Step(tick.Lanes(), x, tick.Xi, tick.T))
}
