package online

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower/pilot"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// MaxDense is the largest d with d × d matrices. Beyond it, time and memory are linear in d.
const MaxDense = 64

// A metric is a root R of the inverse of a curvature B, so that Rᵀ·B·R = I: d × d, or a diagonal.
type metric struct {
	d    int
	root []float64
}

func dense(d int) bool { return d <= MaxDense }

// newMetric takes B, or its diagonal. An element with no curvature gets the largest.
func newMetric(d int, curvature []float64) (metric, error) {
	if !kernel.Finite(curvature) {
		return metric{}, errNoLoss
	}
	diagonal, stride := make([]float64, d), len(curvature)/d
	for i := range diagonal {
		diagonal[i] = math.Abs(curvature[i*stride+i%stride])
	}
	largest := cmp.Or(slices.Max(diagonal), 1)
	for i, v := range diagonal {
		diagonal[i] = cmp.Or(v, largest)
	}
	if !dense(d) {
		for i, v := range diagonal {
			diagonal[i] = 1 / math.Sqrt(v)
		}
		return metric{d, diagonal}, nil
	}
	_, root, ok := pilot.Roots(curvature, diagonal)
	if !ok {
		return metric{}, errNoLoss
	}
	return metric{d, root.RawMatrix().Data}, nil
}

// gradientMetric has the mean of g·gᵀ at x for its curvature. That needs no second derivative, so f may have kinks.
func gradientMetric(p *problem.Problem, x []float64, blocks []*process.Block, counts func(step int) bool, ridge float64) (metric, error) {
	squares := newMeter(p, func(last, eps graph.Value) graph.Value {
		g := seen(p, last, eps)
		if !dense(p.D) {
			return g.Square()
		}
		return g.Matrix(p.D, 1).Mul(g.Matrix(1, p.D)).Flat()
	})
	squares.Counts = counts
	curvature, err := squares.at(x, blocks)
	if err != nil {
		return metric{}, err
	}
	for i := 0; i < p.D && dense(p.D); i++ {
		curvature[i*p.D+i] *= 1 + ridge
	}
	return newMetric(p.D, curvature)
}

// hessianMetric has the mean Hessian at the blocks' decisions. A diagonal is estimated from random signs.
func hessianMetric(p *problem.Problem, blocks []*process.Block) (metric, error) {
	const probes = 16
	x := p.Leaves.X
	g := p.Gradient(x, p.Leaves.Xi, p.Leaves.T)
	curvature, err := newMeter(p, func(_, _ graph.Value) graph.Value {
		if dense(p.D) {
			return graph.Jacobian(g, x).Flat()
		}
		random, sum := rand.New(rand.NewPCG(1, 1)), graph.Const(0)
		for range probes {
			signs := make([]float64, p.D)
			for i := range signs {
				signs[i] = float64(2*random.IntN(2) - 1)
			}
			sum = sum.Add(graph.Tangent(g, x, graph.Const(signs...)).Mul(graph.Const(signs...)))
		}
		return sum.Abs().Scale(1.0 / probes).Add(sum.Abs().Mean().Scale(0.1 / probes)) // the estimate may be near 0 by chance
	}).at(nil, blocks[:1])
	if err != nil {
		return metric{}, err
	}
	return newMetric(p.D, curvature)
}

// whiten is Rᵀ·g.
func (m metric) whiten(g graph.Value) graph.Value {
	if !dense(m.d) {
		return g.Mul(graph.Const(m.root...))
	}
	return graph.Const(m.root...).Matrix(m.d, m.d).T().Apply(g)
}

// unwhiten is R·u.
func (m metric) unwhiten(u graph.Value) graph.Value {
	if !dense(m.d) {
		return u.Mul(graph.Const(m.root...))
	}
	return graph.Const(m.root...).Matrix(m.d, m.d).Apply(u)
}

// coordinates is R⁻¹·x.
func (m metric) coordinates(x graph.Value) graph.Value {
	if !dense(m.d) {
		return x.Div(graph.Const(m.root...))
	}
	var inverse mat.Dense
	_ = inverse.Inverse(mat.NewDense(m.d, m.d, m.root)) // it objects to elements of very different units, but is right
	return graph.ConstMatrix(&inverse).Apply(x)
}

// solve is B⁻¹·g.
func (m metric) solve(g graph.Value) graph.Value { return m.unwhiten(m.whiten(g)) }

// scaled is the metric with the root c·R.
func (m metric) scaled(c float64) metric {
	return metric{m.d, floats.ScaleTo(make([]float64, len(m.root)), c, m.root)}
}

// Steps is the diagonal of B⁻¹: a proximal step size for each element.
// They are all alike where constraints couple the elements.
func (m metric) Steps(p *problem.Problem) (steps []float64) {
	for row := range slices.Chunk(m.root, len(m.root)/m.d) {
		steps = append(steps, floats.Dot(row, row))
	}
	if p.Simplex || hasGeneral(p) {
		return slices.Repeat([]float64{floats.Sum(steps) / float64(m.d)}, m.d)
	}
	return steps
}
