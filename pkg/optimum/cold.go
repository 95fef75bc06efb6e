package optimum

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"gonum.org/v1/gonum/mat"
)

// A coldStart is the last solution from no warm start. Simulated paths all begin at one point.
type coldStart struct {
	sync.Mutex
	x, xi []float64
	t     float64
}

// Cold writes the minimiser that is reached from decision.start, or else from
// the feasible point nearest to zero.
func (s *Solver) Cold(lanes int, x, xi []float64, t float64) error {
	solve := func(g group) error { return s.solve(g, goal{cold: true}, false) }
	first := make([]float64, s.problem.M)
	getLane(first, xi, lanes, 0)
	for i, v := range xi[:len(first)*lanes] {
		if v != first[i/lanes] {
			spread(x, s.guess(), lanes)
			return s.groups(lanes, x, xi, t, solve)
		}
	}
	s.origin.Lock()
	defer s.origin.Unlock()
	if s.origin.x == nil || s.origin.t != t || !slices.Equal(s.origin.xi, first) {
		solution := s.guess()
		if err := s.groups(1, solution, first, t, solve); err != nil {
			return err
		}
		s.origin.x, s.origin.xi, s.origin.t = solution, first, t
	}
	spread(x, s.origin.x, lanes)
	return nil
}

// Start writes x₀, at which every follower begins: decision.start, made feasible, or else the minimiser.
func (s *Solver) Start(lanes int, x, xi []float64, t float64) error {
	if s.problem.Start == nil {
		return s.Cold(lanes, x, xi, t)
	}
	spread(x, s.guess(), lanes)
	return nil
}

func (s *Solver) guess() []float64 {
	x := make([]float64, s.problem.D)
	copy(x, s.problem.Start)
	s.region.project(x)
	return x
}

func spread(block, v []float64, lanes int) {
	for lane := range lanes {
		setLane(block, v, lanes, lane)
	}
}

// enterDomain begins again, from one point after another, the searches that began outside the objective's domain.
func (s *Solver) enterDomain(g group) {
	for attempt := range 600 {
		outside := false
		for _, search := range s.searches[:g.n] {
			if search.err != nil && errors.Is(search.err, ErrDomain) {
				outside = true
				s.candidate(search.trial, attempt)
				search.begin(search.goal, false)
				search.restarted = true
			}
		}
		if !outside {
			return
		}
		s.serve(g)
	}
}

// candidate writes the nth point to try: decision.start, then points of all sizes
// from 1 outwards to 2^±37, alike in every element or scattered, and of either sign.
// Bounds move and shrink them, so that they lie strictly inside.
func (s *Solver) candidate(x []float64, n int) {
	if n == 0 && s.problem.Start != nil {
		copy(x, s.problem.Start)
		return
	}
	size := math.Pow(2, float64((n/4+1)/2)/2*float64(1-2*(n/4%2)))
	for i := range x {
		v := size * [4]float64{1, -1, scatter(n, i), math.Abs(scatter(n, i))}[n%4]
		switch lower, upper := s.region.lower[i], s.region.upper[i]; {
		case s.region.simplex:
			x[i] = 1/float64(len(x)) + v/(1+size)/float64(len(x))
		case !math.IsInf(upper-lower, 0):
			x[i] = lower + (upper-lower)*(1+v/(1+size))/2
		case !math.IsInf(lower, 0):
			x[i] = lower + math.Abs(v)
		case !math.IsInf(upper, 0):
			x[i] = upper - math.Abs(v)
		default:
			x[i] = v
		}
	}
}

// scatter is a fixed number between −1 and 1 that varies irregularly with n and i.
func scatter(n, i int) float64 {
	_, fraction := math.Modf(math.Phi * float64((n+1)*(i+1)*(i+n+2)))
	return 2*fraction - 1
}

// Eta is the step size of the gradient mapping: one over the largest curvature
// at the minimiser for the process's start. Where f is linear there, a step of
// that size moves x by about its own length.
func Eta(p *problem.Problem) (float64, error) { return NewSolver(p).eta() }

func (s *Solver) findEta() (float64, error) {
	p := s.problem
	x, xi := make([]float64, p.D), p.Process.Start()
	if err := s.Cold(1, x, xi, 0); err != nil {
		return 0, err
	}
	leaf := graph.Input(p.D)
	g := p.Gradient(leaf, graph.Const(xi...), graph.Const(0))
	values := graph.Eval(graph.Concat(g, graph.Jacobian(g, leaf).Flat()), []graph.Value{leaf}, x)
	gradient, h := values[:p.D], values[p.D:]
	if curvature := spectralNorm(mat.NewDense(p.D, p.D, h)); curvature > 0 && !math.IsInf(1/curvature+curvature, 0) {
		return 1 / curvature, nil
	}
	if slope := math.Sqrt(dot(gradient, gradient)); slope > 0 {
		return max(math.Sqrt(dot(x, x)), 1) / slope, nil
	}
	return 1, nil
}

// spectralNorm is the largest size of a symmetric matrix's eigenvalues, by power iteration.
func spectralNorm(h *mat.Dense) (norm float64) {
	d, _ := h.Dims()
	v, next := mat.NewVecDense(d, nil), mat.NewVecDense(d, nil)
	for i := range d {
		v.SetVec(i, scatter(0, i))
	}
	for range 50 {
		next.MulVec(h, v)
		norm = next.Norm(2)
		v.ScaleVec(1/norm, next)
	}
	return norm
}
