package follower

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// pilotTensors lists, without data, what a pilot measures.
func pilotTensors(p *problem.Problem) []Tensor {
	d, m := p.D, p.M
	return []Tensor{
		{"x.centre", 1, d, nil}, {"x.scale", 1, d, nil}, // the optimum's mean and standard deviation
		{"xi.centre", 1, m, nil}, {"xi.scale", 1, m, nil},
		{"t.centre", 1, 1, nil}, {"t.scale", 1, 1, nil},
		{"move", 1, d, nil},      // the optimum's root-mean-square step
		{"hessian", d, d, nil},   // the mean Hessian
		{"whitening", d, d, nil}, // R
		{"unit", 1, 1, nil},      // Rᵀ·H·R = unit·I: about twice the rise of f over a typical move of one element
		{"slope", d, m, nil},     // S
		{"gain", 1, 1, nil},      // K = gain·H⁻¹ before training
		{"reach", 1, 1, nil},     // the longest whitened gradient that the correction takes at face value
		{"eta", 1, 1, nil},       // the step size of the gradient mapping
	}
}

// Pilot returns a model without weights, scaled to paths whose X is the optimum.
func Pilot(p *problem.Problem, settings Settings, paths []*process.Block) (*Model, error) {
	m := &Model{p, settings, pilotTensors(p)}
	for i, t := range m.Tensors {
		m.Tensors[i].Data = make([]float64, t.Rows*t.Cols)
	}
	eta, err := optimum.Eta(p)
	if err != nil {
		return nil, err
	}
	m.Tensor("eta")[0], m.Tensor("t.centre")[0], m.Tensor("t.scale")[0] = eta, p.Horizon/2, p.Horizon/math.Sqrt(12)
	pl := pilot{Model: m, paths: paths, x: p.Leaves.X, xi: p.Leaves.Xi, t: p.Leaves.T}
	if err := pl.curvature(); err != nil {
		return nil, err
	}
	pl.spread("x", pl.x, m.Tensor("move"))
	pl.spread("xi", pl.xi, nil)
	if m.holds(m.Tensors) != nil {
		return nil, errCurvature
	}
	return m, nil
}

var errCurvature = errors.New("the objective's curvature at the optimum is not finite; make f twice differentiable there")

type pilot struct {
	*Model
	paths    []*process.Block
	x, xi, t graph.Value
}

// visit runs a program of (x, ξ, t, xⱼ₋₁) at the optimum, on evenly spaced steps that hold about the given number of points.
func (pl pilot) visit(points int, of func(last graph.Value) graph.Value, use func(values []float64, lanes int)) {
	last, total := graph.Input(pl.Problem.D), 0
	y := of(last)
	machine := graph.CompileShaped[float64]([]graph.Value{pl.x, pl.xi, pl.t, last}, []graph.Value{y}).NewMachine()
	for _, b := range pl.paths {
		total += b.Lanes * b.Steps
	}
	stride, turn := max(total/points, 1), 0
	var values []float64
	for _, b := range pl.paths {
		size := y.Shape().Size(b.Lanes, 0)
		values = kernel.Resize(values, size)
		for j := 1; j <= b.Steps; j++ {
			if turn++; turn%stride == stride/2 {
				machine.Run(b.Lanes, [][]float64{b.XAt(j), b.XiAt(j), {pl.Problem.Time(j)}, b.XAt(j - 1)}, [][]float64{values})
				use(values, b.Lanes)
			}
		}
	}
}

// How many points a mean is taken over: enough for derivatives, which are costly, or all.
const (
	somePoints = 1024
	allPoints  = math.MaxInt
)

func (pl pilot) mean(points int, of func(last graph.Value) graph.Value) (mean []float64) {
	count := 0
	pl.visit(points, func(last graph.Value) graph.Value { return of(last).SumPaths() }, func(sums []float64, lanes int) {
		if count += lanes; mean == nil {
			mean = make([]float64, len(sums))
		}
		floats.Add(mean, sums)
	})
	floats.Scale(1/float64(count), mean)
	return mean
}

func (pl pilot) meanOf(y graph.Value) []float64 {
	return pl.mean(somePoints, func(graph.Value) graph.Value { return y })
}

// curvature sets the tensors that rest on the Hessian.
func (pl pilot) curvature() error {
	p, d := pl.Problem, pl.Problem.D
	g := p.Gradient(pl.x, pl.xi, pl.t)
	hessian := pl.Tensor("hessian")
	copy(hessian, pl.meanOf(graph.Tangent(g, pl.x, graph.Basis(d))))

	// Under constraints the Hessian that matters is P·H·P, for the projection P
	// onto the optimum's face. Off the face it is completed by H's diagonal.
	diagonal := make([]float64, d)
	for i := range d {
		diagonal[i] = math.Abs(hessian[i*d+i])
	}
	for i := range diagonal {
		if diagonal[i] == 0 {
			diagonal[i] = 1 / pl.Tensor("eta")[0]
		}
	}
	times := func(v graph.Value) graph.Value { return graph.Tangent(g, pl.x, v) }
	if p.Constrained() {
		on := func(v graph.Value) graph.Value { return onFace(p, pl.x, v) }
		off := func(v graph.Value) graph.Value { return v.Sub(on(v)) }
		times = func(v graph.Value) graph.Value {
			return on(graph.Tangent(g, pl.x, on(v))).Add(off(off(v).Mul(graph.Const(diagonal...))))
		}
		hessian = pl.meanOf(times(graph.Basis(d)))
	}
	root, inverseRoot, ok := roots(hessian, diagonal)
	if !ok {
		return errCurvature
	}
	if p.M > 0 {
		coupling := pl.meanOf(onFace(p, pl.x, graph.Tangent(g, pl.xi, graph.Basis(p.M))))
		slope := mat.NewDense(d, p.M, pl.Tensor("slope"))
		slope.Product(inverseRoot, inverseRoot.T(), mat.NewDense(d, p.M, coupling))
		slope.Scale(-1, slope)
	}
	unit := pl.moves(graph.ConstMatrix(root), diagonal)
	mat.NewDense(d, d, pl.Tensor("whitening")).Scale(math.Sqrt(unit), inverseRoot)
	pl.Tensor("unit")[0] = unit

	// A step of H⁻¹·g overshoots where the true Hessian is over twice the mean.
	r := graph.ConstMatrix(inverseRoot)
	pl.Tensor("gain")[0] = min(1, 1.5/pl.largestEigenvalue(func(v graph.Value) graph.Value { return r.T().Apply(times(r.Apply(v))) }))
	if graph.Tangent(g, pl.x, graph.Const(1)).DependsOn(pl.x) {
		pl.Tensor("reach")[0] = 2 * math.Sqrt(float64(d))
	}
	return nil
}

// moves sets "move", and returns the mean of Δxᵀ·H·Δx / d. An element that never moves gets the step that would cost as much.
func (pl pilot) moves(root graph.Matrix, diagonal []float64) float64 {
	squares := pl.mean(allPoints, func(last graph.Value) graph.Value {
		step := pl.x.Sub(last)
		return graph.Concat(step.Square(), root.Apply(step).Square().Mean())
	})
	unit := squares[len(diagonal)]
	if unit == 0 {
		unit = 1
	}
	for i, curvature := range diagonal {
		if squares[i] < 1e-16*unit/curvature {
			squares[i] = unit / curvature
		}
		pl.Tensor("move")[i] = math.Sqrt(squares[i])
	}
	return unit
}

// largestEigenvalue is the 99th percentile, over points, of a symmetric map's largest eigenvalue, by power iteration.
func (pl pilot) largestEigenvalue(times func(v graph.Value) graph.Value) float64 {
	start := Weight{Tensor: Tensor{Rows: 1, Cols: pl.Problem.D}, spread: 1}.Draw(rand.New(rand.NewPCG(1, 1)))
	v, length := graph.Const(start.Data...), graph.Const(1)
	for range 8 {
		v = times(v.Div(length))
		length = v.Square().Sum().Shift(1e-300).Sqrt()
	}
	var all []float64
	pl.visit(somePoints, func(graph.Value) graph.Value { return length.Broadcast(graph.Shape{Len: 1, PerPath: true}) },
		func(values []float64, _ int) { all = append(all, values...) })
	slices.Sort(all)
	return all[len(all)*99/100]
}

// spread sets the centre and the scale of x or ξ. An element that is constant gets its floor, or else 1.
func (pl pilot) spread(name string, v graph.Value, floor []float64) {
	centre, scale := pl.Tensor(name+".centre"), pl.Tensor(name+".scale")
	copy(centre, pl.mean(allPoints, func(graph.Value) graph.Value { return v }))
	for i, variance := range pl.mean(allPoints, func(graph.Value) graph.Value { return v.Sub(graph.Const(centre...)).Square() }) {
		if scale[i] = math.Sqrt(variance); floor != nil {
			scale[i] = max(scale[i], floor[i])
		} else if scale[i] <= 1e-10*math.Abs(centre[i]) {
			scale[i] = max(math.Abs(centre[i]), 1)
		}
	}
}

// roots returns Q and R = Q⁻¹ with Qᵀ·Q = H, for H made positive definite.
// It scales H by its diagonal first, so the units of x do not matter.
func roots(hessian, diagonal []float64) (root, inverse *mat.Dense, ok bool) {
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
