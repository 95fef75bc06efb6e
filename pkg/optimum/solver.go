package optimum

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
)

// The reasons why a search fails.
var (
	ErrNoMinimum = errors.New("the objective has no minimum: it keeps falling, or levels off, as x grows; " +
		"check its sign, add a term such as 1e-4*sum(x^2), or set decision.lower and decision.upper")
	ErrDomain = errors.New("found no feasible x at which the objective and its gradient are finite; " +
		"set decision.start to such a point, and check that xi stays where log, sqrt and / are defined")
	ErrKink = errors.New("the objective falls to a kink or to the edge of its domain, where no gradient is zero; " +
		"use decision.l1 for abs(x), softplus for max, or decision.lower and decision.upper for an edge")
)

// An Error is the failure of one path of a block.
type Error struct {
	Lane int
	Step int // set by Along and Trace
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Locate puts the path and step in front of a solver's error. The block's steps count from firstStep.
func Locate(err error, paths []int64, firstStep int) error {
	if e := (*Error)(nil); errors.As(err, &e) {
		return fmt.Errorf("path %d, step %d: %w", paths[e.Lane], firstStep+e.Step, e.Err)
	}
	return err
}

// A Solver minimises a problem's objective over blocks of paths, in which element
// i of lane p is at i·lanes + p. A lane's result depends on that lane's arguments
// alone. A Solver serves one goroutine.
type Solver struct {
	problem *problem.Problem
	region  *region
	*derivatives
	origin *coldStart
	eta    func() (float64, error)

	machines map[*program]*graph.Machine[float64]
	searches []*search
	lost     int
	helper   *Solver // for the halves of a step, while the searches are in use

	waiting, chosen, going []int
	x, xi, f, wide         []float64
	time                   [1]float64
	in, out                [4][]float64
}

// latest is the pattern for solvers of the problem last asked for. A command makes
// many for its one problem, and they should share the work of setting up.
var latest atomic.Pointer[Solver]

// NewSolver returns a solver for the problem.
func NewSolver(p *problem.Problem) *Solver {
	s := latest.Load()
	if s == nil || s.problem != p {
		r := newRegion(p)
		s = &Solver{problem: p, region: r, derivatives: derive(p, r), origin: new(coldStart)}
		s.eta = sync.OnceValues(func() (float64, error) { return s.Clone().findEta() })
		latest.Store(s)
	}
	return s.Clone()
}

// Clone returns a solver for another goroutine, which shares the programs.
func (s *Solver) Clone() *Solver {
	return &Solver{
		problem: s.problem, region: s.region, derivatives: s.derivatives, origin: s.origin, eta: s.eta,
		machines: map[*program]*graph.Machine[float64]{},
	}
}

// Quadratic reports whether the objective's Hessian is the same everywhere.
func (s *Solver) Quadratic() bool { return s.constant != nil }

// A group is the lanes from first to first+n−1 of a block at one time.
type group struct {
	lanes, first, n int
	x, xi           []float64
	t               float64
}

// groups cuts a block into as many lanes at a time as keep their searches in cache.
func (s *Solver) groups(lanes int, x, xi []float64, t float64, work func(group) error) error {
	d := s.problem.D
	n := 16
	switch {
	case d <= 20, s.quadratic != nil:
		n = 64
	case d > 300:
		n = max(1, 1_500_000/(d*d))
	}
	s.reserve(min(n, lanes))
	for first := 0; first < lanes; first += n {
		if err := work(group{lanes, first, min(n, lanes-first), x, xi, t}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Solver) reserve(lanes int) {
	for len(s.searches) < lanes {
		s.searches = append(s.searches, newSearch(s.region, s.derivatives))
	}
}

// Solve moves x from a warm start to the minimiser. Where the start is outside
// the objective's domain it looks for another.
func (s *Solver) Solve(lanes int, x, xi []float64, t float64) error {
	return s.groups(lanes, x, xi, t, func(g group) error { return s.solve(g, goal{}, false) })
}

// Step takes one safeguarded Newton step from x.
func (s *Solver) Step(lanes int, x, xi []float64, t float64) error {
	return s.groups(lanes, x, xi, t, func(g group) error {
		if err := s.solve(g, goal{once: true}, false); !errors.Is(err, ErrKink) {
			return err
		}
		return nil // x stays where no step improves on it
	})
}

// Predict moves x to the feasible minimum of the quadratic model about it that
// has the true Hessian and the given gradient. Without constraints it subtracts
// H⁻¹·gradient. A lane whose gradient is not finite becomes NaN.
func (s *Solver) Predict(lanes int, x, gradient, xi []float64, t float64) {
	_ = s.groups(lanes, x, xi, t, func(g group) error {
		s.shortcut(g, goal{linear: true}, gradient)
		for i, search := range s.searches[:g.n] {
			if search.settled {
				continue
			}
			getLane(search.trial, x, lanes, g.first+i)
			getLane(search.trialG, gradient, lanes, g.first+i)
			search.begin(goal{linear: true}, false)
			search.observe(0)
		}
		s.serve(g)
		_ = s.collect(g)
		return nil
	})
}

// solve runs a group's searches from g.x, and writes their results there.
func (s *Solver) solve(g group, aim goal, resume bool) error {
	s.shortcut(g, aim, nil)
	for i, search := range s.searches[:g.n] {
		if !search.settled {
			getLane(search.trial, g.x, g.lanes, g.first+i)
			search.begin(aim, resume)
		}
	}
	s.serve(g)
	s.enterDomain(g)
	return s.collect(g)
}

// collect writes the searches' results, and returns the first failure.
func (s *Solver) collect(g group) (err error) {
	for i, search := range s.searches[:g.n] {
		if search.settled {
			continue
		}
		if errors.Is(search.err, ErrDomain) {
			copy(search.x, filled(len(search.x), math.NaN()))
		}
		setLane(g.x, search.x, g.lanes, g.first+i)
		if search.err != nil && err == nil {
			err = &Error{Lane: g.first + i, Err: search.err}
		}
	}
	return err
}

// serve evaluates what the group's searches need until all have ended.
func (s *Solver) serve(g group) {
	d := s.problem.D
	for busy := true; busy; {
		busy = false
		if n := s.gather(g, needGradient, g.n); n > 0 {
			s.f, s.wide, busy = kernel.Resize(s.f, n), kernel.Resize(s.wide, d*n), true
			s.run(s.gradient, n, g.t, nil, s.f, s.wide)
			for lane, i := range s.waiting {
				getLane(s.searches[i].trialG, s.wide, n, lane)
				s.searches[i].observe(s.f[lane])
			}
		}
		for n := s.gather(g, needHessian, s.hessianLanes); n > 0; n = s.gather(g, needHessian, s.hessianLanes) {
			s.wide, busy = kernel.Resize(s.wide, d*d*n), true
			s.run(s.hessian(), n, g.t, nil, s.wide)
			for lane, i := range s.waiting {
				search := s.searches[i]
				search.ownH = kernel.Resize(search.ownH, d*d)
				getLane(search.ownH, s.wide, n, lane)
				search.refresh()
			}
		}
	}
}

// gather packs the arguments of some searches with a need into a block, and returns its lanes.
func (s *Solver) gather(g group, wanted need, most int) int {
	s.waiting = s.waiting[:0]
	for i, search := range s.searches[:g.n] {
		if search.need == wanted && len(s.waiting) < most {
			s.waiting = append(s.waiting, i)
		}
	}
	n := len(s.waiting)
	s.x, s.xi = kernel.Resize(s.x, s.problem.D*n), pick(s.xi, g.xi, s.problem.M, g.lanes, g.first, s.waiting)
	for lane, i := range s.waiting {
		at := s.searches[i].x
		if wanted == needGradient {
			at = s.searches[i].trial
		}
		setLane(s.x, at, n, lane)
	}
	return n
}

// run evaluates a program at s.x and s.xi, and at b if it has a fourth input.
func (s *Solver) run(program *program, lanes int, t float64, b []float64, out ...[]float64) {
	if s.machines[program] == nil {
		s.machines[program] = program.NewMachine()
	}
	s.time[0] = t
	in := append(s.in[:0], s.x, s.xi, s.time[:])
	if b != nil {
		in = append(in, b)
	}
	s.machines[program].Run(lanes, in, append(s.out[:0], out...))
}
