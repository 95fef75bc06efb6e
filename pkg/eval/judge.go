package eval

import (
	"math"
	"time"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// An entrant is one source of decisions.
type entrant struct {
	name     string
	follower follower.Follower // nil if the decisions come with the rows or from the optimum
	err      error             // why it cannot run
}

// A judge runs the entrants over a batch and marks their decisions. It serves one goroutine.
type judge struct {
	d         int
	entrants  []entrant
	solver    *optimum.Solver
	objective *graph.Machine[float64]
	marker    *graph.Machine[float64]

	state, least []float64
}

// A sheet is a batch with its marks.
type sheet struct {
	batch
	given, best []float64 // the input's decisions and the optimum, [step][element][lane]
	lost        int
	marks       []marks // for each entrant
}

// marks are one entrant's results on a batch.
type marks struct {
	x                       []float64 // [step][element][lane]
	distance, suboptimality []float64 // [step][lane]
	infeasible              bool
	elapsed                 time.Duration
	err                     error
}

func newJudge(p *problem.Problem, entrants []entrant) *judge {
	x, best, least, xi, t := p.Leaves.X, graph.Input(p.D), graph.Input(1), p.Leaves.Xi, p.Leaves.T
	f := optimum.Objective(p, x, xi, t)
	outside := x.Sub(optimum.Project(p, x)).Abs().Sub(x.Abs().Shift(1).Scale(1e-6)).Largest()
	marks := []graph.Value{x.Sub(best).Square().Sum(), f.Sub(least), outside}
	return &judge{
		d: p.D, entrants: entrants, solver: optimum.NewSolver(p),
		objective: graph.Compile[float64]([]graph.Value{x, xi, t}, []graph.Value{f}).NewMachine(),
		marker:    graph.Compile[float64]([]graph.Value{x, xi, t, best, least}, marks).NewMachine(),
	}
}

func (j *judge) clone() *judge {
	c := &judge{d: j.d, solver: j.solver.Clone(), objective: j.objective.Program().NewMachine(), marker: j.marker.Program().NewMachine()}
	for _, e := range j.entrants {
		if e.follower != nil {
			e.follower = e.follower.Clone()
		}
		c.entrants = append(c.entrants, e)
	}
	return c
}

// mark fills in a sheet. It fails only if the optimum cannot be found.
func (j *judge) mark(s *sheet) error {
	size := len(s.times) * s.Lanes
	s.best, j.least = kernel.Resize(s.best, j.d*size), kernel.Resize(j.least, size)
	lost, began := j.solver.Lost(), time.Now()
	if err := j.solver.Trace(s.Lanes, s.best, s.Xi, s.times); err != nil {
		return optimum.Locate(err, s.paths, 0)
	}
	solving := time.Since(began)
	s.lost = j.solver.Lost() - lost
	for step := range s.times {
		j.objective.Run(s.Lanes, [][]float64{s.row(s.best, step), s.XiAt(step), s.times[step:]}, [][]float64{s.row(j.least, step)})
	}
	if s.marks == nil {
		s.marks = make([]marks, len(j.entrants))
	}
	for i, e := range j.entrants {
		m := &s.marks[i]
		m.x, m.elapsed = kernel.Resize(m.x, j.d*size), solving
		if m.err = j.decide(e, s, m); m.err != nil {
			for i := range m.x {
				m.x[i] = math.NaN()
			}
		}
		j.measure(s, m)
	}
	return nil
}

// decide writes an entrant's decisions.
func (j *judge) decide(e entrant, s *sheet, m *marks) error {
	first := s.row(m.x, 0)
	switch {
	case e.err != nil:
		return e.err
	case e.follower != nil:
		j.state = kernel.Resize(j.state, e.follower.StateSize()*s.Lanes)
		if err := e.follower.Start(s.tick(0), j.state); err != nil {
			return err
		}
		began := time.Now()
		err := s.follow(e.follower, j.state, m.x)
		m.elapsed = time.Since(began)
		return err
	case e.name == Input:
		copy(m.x, s.given)
		return nil
	case e.name == follower.Previous:
		copy(m.x[len(first):], s.best)
	default:
		copy(m.x, s.best)
	}
	return j.solver.Start(s.Lanes, first, s.XiAt(0), s.times[0])
}

func (j *judge) measure(s *sheet, m *marks) {
	m.distance, m.suboptimality = kernel.Resize(m.distance, len(j.least)), kernel.Resize(m.suboptimality, len(j.least))
	j.state, m.infeasible = kernel.Resize(j.state, s.Lanes), false
	for step := range s.times {
		j.marker.Run(s.Lanes,
			[][]float64{s.row(m.x, step), s.XiAt(step), s.times[step:], s.row(s.best, step), s.row(j.least, step)},
			[][]float64{s.row(m.distance, step), s.row(m.suboptimality, step), j.state})
		for _, outside := range j.state {
			m.infeasible = m.infeasible || outside > 0
		}
	}
}
