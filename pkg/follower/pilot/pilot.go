package pilot

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// Run calibrates a problem on paths whose X is the optimum.
func Run(p *problem.Problem, paths []*process.Block) (*Calibration, error) {
	eta, err := optimum.Eta(p)
	if err != nil {
		return nil, err
	}
	c := &Calibration{Eta: eta, T: Spread{[]float64{p.Horizon / 2}, []float64{p.Horizon / math.Sqrt(12)}}}
	pl := pilot{Calibration: c, p: p, paths: paths, x: p.Leaves.X, xi: p.Leaves.Xi, t: p.Leaves.T, last: graph.Input(p.D)}
	if err := pl.curvature(); err != nil {
		return nil, err
	}
	c.X, c.Xi = pl.spread(pl.x, c.Move), pl.spread(pl.xi, nil)
	if slices.ContainsFunc(c.Tensors(), func(t follower.Tensor) bool { return !kernel.Finite(t.Data) }) {
		return nil, ErrCurvature
	}
	return c, nil
}

// ErrCurvature is the failure to whiten a problem.
var ErrCurvature = errors.New("the objective's curvature at the optimum is not finite; make f twice differentiable there")

type pilot struct {
	*Calibration
	p        *problem.Problem
	paths    []*process.Block
	x, xi, t graph.Value
	last     graph.Value // a leaf for xⱼ₋₁
}

// visit computes y at the optimum, on evenly spaced steps that hold about the given number of points.
func (pl pilot) visit(points int, y graph.Value, use func(values []float64, lanes int)) {
	machine := graph.CompileShaped[float64]([]graph.Value{pl.x, pl.xi, pl.t, pl.p.Leaves.Seen, pl.p.Leaves.State, pl.last}, []graph.Value{y}).NewMachine()
	stride, turn := max(process.Decisions(pl.paths)/points, 1), 0
	var values []float64
	var states follower.States
	for _, b := range pl.paths {
		values = kernel.Resize(values, y.Shape().Size(b.Lanes, 0))
		_ = states.Replay(pl.p, b, b.X, func(tick follower.Tick, j int) error { // solving the paths has passed these states
			if j == 0 {
				return nil
			}
			if turn++; turn%stride == stride/2 {
				machine.Run(b.Lanes, [][]float64{b.XAt(j), tick.Xi, {tick.T}, tick.Seen, tick.State, b.XAt(j - 1)}, [][]float64{values})
				use(values, b.Lanes)
			}
			return nil
		})
	}
}

// How many points a mean is taken over: enough for derivatives, which are costly, or all.
const (
	somePoints = 1024
	allPoints  = math.MaxInt
)

func (pl pilot) mean(points int, y graph.Value) (mean []float64) {
	count := 0
	pl.visit(points, y.SumPaths(), func(sums []float64, lanes int) {
		if count += lanes; mean == nil {
			mean = make([]float64, len(sums))
		}
		floats.Add(mean, sums)
	})
	floats.Scale(1/float64(count), mean)
	return mean
}

// curvature sets what rests on the Hessian.
func (pl pilot) curvature() error {
	p, d := pl.p, pl.p.D
	g := p.Gradient(pl.x, pl.xi, pl.t)
	hessian := make([]float64, d*d)
	copy(hessian, pl.mean(somePoints, graph.Tangent(g, pl.x, graph.Basis(d))))
	pl.Hessian, pl.Whitening, pl.Slope, pl.Move = hessian, make([]float64, d*d), make([]float64, d*p.M), make([]float64, d)

	diagonal := make([]float64, d)
	for i := range d {
		diagonal[i] = cmp.Or(math.Abs(hessian[i*d+i]), 1/pl.Eta)
	}
	times := func(v graph.Value) graph.Value { return graph.Tangent(g, pl.x, v) }
	root, inverseRoot, ok := Roots(hessian, diagonal)
	if !ok {
		return ErrCurvature
	}
	if p.M > 0 {
		coupling := pl.mean(somePoints, graph.Tangent(g, pl.xi, graph.Basis(p.M)))
		slope := mat.NewDense(d, p.M, pl.Slope)
		slope.Product(inverseRoot, inverseRoot.T(), mat.NewDense(d, p.M, coupling))
		slope.Scale(-1, slope)
	}
	unit := pl.moves(graph.ConstMatrix(root), diagonal)
	mat.NewDense(d, d, pl.Whitening).Scale(math.Sqrt(unit), inverseRoot)
	pl.Unit = unit

	// A step of H⁻¹·g overshoots where the true Hessian is over twice the mean.
	r := graph.ConstMatrix(inverseRoot)
	pl.Gain = min(1, 1.5/pl.largestEigenvalue(func(v graph.Value) graph.Value { return r.T().Apply(times(r.Apply(v))) }))
	if graph.Tangent(g, pl.x, graph.Const(1)).DependsOn(pl.x) {
		pl.Reach = 2 * math.Sqrt(float64(d))
	}
	return nil
}

// moves sets Move, and returns the mean of Δxᵀ·H·Δx / d. An element that never moves gets the step that would cost as much.
func (pl pilot) moves(root graph.Matrix, diagonal []float64) float64 {
	step := pl.x.Sub(pl.last)
	squares := pl.mean(allPoints, graph.Concat(step.Square(), root.Apply(step).Square().Mean()))
	unit := cmp.Or(squares[len(diagonal)], 1)
	for i, curvature := range diagonal {
		if squares[i] < 1e-16*unit/curvature {
			squares[i] = unit / curvature
		}
		pl.Move[i] = math.Sqrt(squares[i])
	}
	return unit
}

// largestEigenvalue is the 99th percentile, over points, of a symmetric map's largest eigenvalue, by power iteration.
func (pl pilot) largestEigenvalue(times func(v graph.Value) graph.Value) float64 {
	start, random := make([]float64, pl.p.D), rand.New(rand.NewPCG(1, 1))
	for i := range start {
		start[i] = random.NormFloat64()
	}
	v, length := graph.Const(start...), graph.Const(1)
	for range 8 {
		v = times(v.Div(length))
		length = v.Square().Sum().Shift(1e-300).Sqrt()
	}
	var all []float64
	pl.visit(somePoints, length.Broadcast(graph.Shape{Len: 1, PerPath: true}), func(values []float64, _ int) { all = append(all, values...) })
	slices.Sort(all)
	return all[len(all)*99/100]
}

// spread measures x or ξ. An element that is constant gets its floor, or else 1.
func (pl pilot) spread(v graph.Value, floor []float64) Spread {
	centre, scale := pl.mean(allPoints, v), make([]float64, v.Len())
	for i, variance := range pl.mean(allPoints, v.Sub(graph.Const(centre...)).Square()) {
		if scale[i] = math.Sqrt(variance); floor != nil {
			scale[i] = max(scale[i], floor[i])
		} else if scale[i] <= 1e-10*math.Abs(centre[i]) {
			scale[i] = max(math.Abs(centre[i]), 1)
		}
	}
	return Spread{centre, scale}
}

// Roots returns Q and R = Q⁻¹ with Qᵀ·Q = H, for H made positive definite.
// It scales H by its diagonal first, so the units of x do not matter.
func Roots(hessian, diagonal []float64) (root, inverse *mat.Dense, ok bool) {
	d := len(diagonal)
	scaled := mat.NewSymDense(d, nil)
	for i := range d {
		for j := range i + 1 {
			scaled.SetSym(i, j, hessian[i*d+j]/math.Sqrt(diagonal[i])/math.Sqrt(diagonal[j]))
		}
	}
	var eigen mat.EigenSym
	if !kernel.Finite(hessian) || !eigen.Factorize(scaled, true) {
		return nil, nil, false
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	for i, value := range values {
		if values[i] = math.Sqrt(math.Abs(value)); values[i] < 1e-7 {
			values[i] = 1 // f is flat this way, and nothing moves along it
		}
	}
	root, inverse = mat.NewDense(d, d, nil), mat.NewDense(d, d, nil)
	root.Apply(func(i, j int, v float64) float64 { return values[i] * v * math.Sqrt(diagonal[j]) }, vectors.T())
	inverse.Apply(func(i, j int, v float64) float64 { return v / values[j] / math.Sqrt(diagonal[i]) }, &vectors)
	return root, inverse, true
}
