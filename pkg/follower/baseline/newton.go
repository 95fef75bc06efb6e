package baseline

import (
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
)

// newton takes one Newton step a tick, damped where the Hessian is not positive
// definite, shortened until f falls, and proximal under constraints:
//
//	xⱼ = xⱼ₋₁ − α·H⁻¹·∇f(xⱼ₋₁, ξⱼ, tⱼ)
type newton struct {
	*follower.Starter
	d int
}

func newNewton(p *problem.Problem) (follower.Follower, error) {
	return newton{follower.NewStarter(p), p.D}, nil
}

func (n newton) StateSize() int           { return n.d }
func (n newton) Clone() follower.Follower { return newton{n.Starter.Clone(), n.d} }

func (n newton) Step(tick follower.Tick, x []float64) error {
	return tick.Locate(n.Solver.Step(tick.Lanes(), x, tick.Xi, tick.T))
}
