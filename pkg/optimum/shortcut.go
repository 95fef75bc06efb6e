package optimum

import (
	"math"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"gonum.org/v1/gonum/mat"
)

// Most solves without constraints need no safeguard. The shortcuts here take
// plain Newton steps on all lanes at once, wholly in programs, and settle the
// lanes on which that went well. The others are left as they were, for a search.

// quadraticSolution is a Newton step and one more to refine it. The misfit is
// positive or NaN if the second was not small, as when H is ill-conditioned or f has a kink.
func quadraticSolution(p *problem.Problem, c *curvature, x, xi, t graph.Value) []graph.Value {
	inverse, scale := c.inverse(p.D), make([]float64, p.D)
	for i := range scale {
		scale[i] = math.Sqrt(c.h[i*p.D+i])
	}
	size := func(v graph.Value) graph.Value { return v.Mul(graph.Const(scale...)).Square().Sum() }
	first := x.Sub(inverse.Apply(p.Gradient(x, xi, t)))
	refinement := inverse.Apply(p.Gradient(first, xi, t))
	return []graph.Value{first.Sub(refinement), size(refinement).Sub(size(first).Add(size(x)).Scale(1e-18))}
}

func (c *curvature) inverse(d int) graph.Matrix {
	inverse, scratch := mat.NewDense(d, d, nil), make([]float64, d)
	for i := range d {
		inverse.Set(i, i, 1)
		c.factor.solve(inverse.RawRowView(i), scratch)
	}
	return graph.ConstMatrix(inverse)
}

// eliminate is H⁻¹·b by Gaussian elimination, for a symmetric H given row by
// row. It is NaN unless H is positive definite.
func eliminate(h, b graph.Value) graph.Value {
	d := b.Len()
	var solve func(rows, b graph.Value) graph.Value
	solve = func(rows, b graph.Value) graph.Value { // the last n rows, n × d
		n := b.Len()
		k := d - n
		pivot := rows.Slice(k, k+1)
		pivot = graph.Select(h.Slice(k*d+k, k*d+k+1).Abs().Scale(1e-12).Less(pivot), pivot, graph.Const(math.NaN()))
		first := b.Slice(0, 1).Div(pivot)
		if n == 1 {
			return first
		}
		l := rows.Slice(k+1, d).Div(pivot) // n−1
		rest := solve(
			rows.Slice(d, n*d).Sub(l.Matrix(n-1, 1).Mul(rows.Slice(0, d).Matrix(1, d)).Flat()),
			b.Slice(1, n).Sub(l.Mul(b.Slice(0, 1))))
		return graph.Concat(first.Sub(l.Dot(rest)), rest)
	}
	return solve(h, b)
}

// newtonStep is x + p, and beside it f(x), the slope gᵀp, and the largest |pᵢ/xᵢ|.
func newtonStep(x, f, g, h graph.Value) []graph.Value {
	back := eliminate(h, g)
	return []graph.Value{x.Sub(back), graph.Concat(f, g.Dot(back).Neg(), back.Abs().Div(x.Abs().Shift(1e-300)).Largest())}
}

// shortcut settles what lanes it can. The gradient is Predict's, or nil.
func (s *Solver) shortcut(g group, aim goal, gradient []float64) {
	s.waiting = s.waiting[:0]
	for i, search := range s.searches[:g.n] {
		search.need, search.err, search.progress = needNothing, nil, progress{}
		s.waiting = append(s.waiting, i)
	}
	switch {
	case aim.cold || s.predict == nil:
	case aim.linear:
		s.load(g)
		s.wide, s.f = kernel.Resize(s.wide, len(s.x)), pick(s.f, gradient, s.problem.D, g.lanes, g.first, s.waiting)
		s.run(s.predict(), g.n, g.t, s.f, s.wide)
		s.settle(g, s.wide, func(lane int) bool { return !math.IsNaN(s.wide[lane]) })
	case s.quadratic != nil:
		s.load(g)
		s.wide, s.f = kernel.Resize(s.wide, len(s.x)), kernel.Resize(s.f, g.n)
		s.run(s.quadratic(), g.n, g.t, nil, s.wide, s.f)
		s.settle(g, s.wide, func(lane int) bool { return s.f[lane] <= 0 })
	default:
		s.load(g)
		s.iterate(g, aim)
	}
}

// load copies the group's x and ξ to a block of their own.
func (s *Solver) load(g group) {
	s.x, s.xi = pick(s.x, g.x, s.problem.D, g.lanes, g.first, s.waiting), pick(s.xi, g.xi, s.problem.M, g.lanes, g.first, s.waiting)
}

// settle makes x the result of those waiting lanes that are ready.
func (s *Solver) settle(g group, x []float64, ready func(lane int) bool) {
	s.chosen = s.chosen[:0]
	for lane, i := range s.waiting {
		if s.searches[i].settled = ready(lane); s.searches[i].settled {
			s.chosen = append(s.chosen, lane)
		}
	}
	n := len(s.waiting)
	if len(s.chosen) == g.n {
		copyLanes(g.x[g.first:], g.lanes, x, n, s.problem.D, n)
		return
	}
	for e := range s.problem.D {
		to, from := g.x[e*g.lanes+g.first:], x[e*n:][:n]
		for _, lane := range s.chosen {
			to[s.waiting[lane]] = from[lane]
		}
	}
}

// iterate takes full Newton steps on each lane for as long as f falls as a convex function's would.
func (s *Solver) iterate(g group, aim goal) {
	const maxSteps = 12
	for step := 0; step < maxSteps && len(s.waiting) > 0; step++ {
		n := len(s.waiting)
		s.wide, s.f = kernel.Resize(s.wide, len(s.x)), kernel.Resize(s.f, 3*n)
		if aim.once && step == 1 {
			s.run(s.gradient, n, g.t, nil, s.f, s.wide)
			s.settle(g, s.x, func(lane int) bool { return s.searches[s.waiting[lane]].fell(s.f[lane]) })
			return
		}
		s.run(s.newton(), n, g.t, nil, s.wide, s.f)
		s.going = s.going[:0]
		s.settle(g, s.wide, func(lane int) bool {
			search, f, slope, size := s.searches[s.waiting[lane]], s.f[lane], s.f[n+lane], s.f[2*n+lane]
			if math.IsNaN(0*(f+slope)) || step > 0 && !search.fell(f) {
				return false
			}
			if step == 0 {
				search.firstSlope = slope
			}
			// The error left by a step is at most about its size times the rate, size/lastSize.
			if size <= precision || size <= 1e-7 && size*size <= 0.1*precision*search.lastSize ||
				aim.units != nil && slope > 1e-4*search.firstSlope {
				return true
			}
			search.f, search.lastSlope, search.lastSize = f, slope, size
			s.going = append(s.going, lane)
			return false
		})
		s.x, s.xi = pick(s.x, s.wide, s.problem.D, n, 0, s.going), pick(s.xi, s.xi, s.problem.M, n, 0, s.going)
		for to, lane := range s.going {
			s.waiting[to] = s.waiting[lane]
		}
		s.waiting = s.waiting[:len(s.going)]
	}
}

// fell reports whether a full step, which led to f, did what it promised.
func (s *search) fell(f float64) bool {
	change, noise := f-s.f, 1e-14*math.Abs(s.f)
	return change <= sufficient*s.lastSlope+noise && change >= s.lastSlope-noise || s.lastSize < 1e-6 && !math.IsNaN(0*f)
}
