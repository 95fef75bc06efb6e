package neural

import (
	"math"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/sde"
)

// inputScale makes the networks start nearly constant. The energy is blind to
// much of a dependence on x, so it would not remove one that is there by chance.
const inputScale = 0.2

// paperStep is the paper's follower, two tanh networks of (x, t):
//
//	dx = a(x, t)·dt + B(x, t)·dW
//
// The networks work in units of the optimum's spread and of the horizon.
func paperStep(n *network) graph.Value {
	d, k, s := n.p.D, n.p.K, n.step
	spread, horizon := graph.Const(n.Calibration.X.Scale...), 2*n.Calibration.T.Centre[0]
	field := func(name string, x, t graph.Value, outputs int) graph.Value {
		hidden := n.trunk(name, graph.Concat(standard(x, n.Calibration.X), standard(t, n.Calibration.T)).Scale(inputScale), graph.Value.Tanh)
		return n.affine(name+".out", hidden, outputs, silent)
	}
	equation := sde.Equation{
		Drift: func(x, t graph.Value) graph.Value {
			return field("drift", x, t, d).Mul(spread.Scale(1 / horizon))
		},
		Diffusion: func(x, t, dw graph.Value) graph.Value {
			if k == 0 {
				return graph.Const(0)
			}
			b := field("diffusion", x, t, d*k).Matrix(d, k)
			return b.Apply(dw.Scale(1 / math.Sqrt(horizon*float64(k)))).Mul(spread)
		},
	}
	return optimum.Project(n.p, n.solver.Step(equation, s.X, s.LastT, s.DW, n.p.H))
}
