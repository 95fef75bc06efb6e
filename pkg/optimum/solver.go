// Package optimum finds the minimiser of a problem's step, exactly or to a tolerance,
// and follows it from row to row. It also gives the proximal maps of the shorthand
// constraints as expressions.
package optimum

import (
	"math"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Row is all that one step's problem depends on.
type Row struct {
	Xi, Seen, State []float64
	T               float64
}

// SetToLane copies one lane of a block's rows.
func (r *Row) SetToLane(rows Row, lanes, lane int) {
	r.Xi, r.T = process.Lane(r.Xi, rows.Xi, lanes, lane), rows.T
	r.Seen, r.State = process.Lane(r.Seen, rows.Seen, lanes, lane), process.Lane(r.State, rows.State, lanes, lane)
}

func (r *Row) set(from Row) { r.SetToLane(from, 1, 0) }

func (r *Row) equals(o Row) bool {
	return r.T == o.T && slices.Equal(r.Xi, o.Xi) && slices.Equal(r.Seen, o.Seen) && slices.Equal(r.State, o.State)
}

// An Outcome says how a row was solved.
type Outcome struct {
	Error       float64 // estimated, in the goal's units; 0 at the minimiser
	Corrections int
	Lost        bool    // the local minimum vanished on the way, and x is the next one downhill
	Work        float64 // in multiply-adds, as estimated without a clock
}

// A Solver serves one goroutine, and any number of paths. It holds only scratch space.
type Solver struct {
	costs
	model
	faceSolver
	iteration
	scales
	secants
	progress
	lockstep lockstep

	path        *Path
	at, trial   *point
	second      model // for a step that follows one on trial
	first       *Path // the last start, which simulated paths all share
	firstSteps  int
	between     Row
	reached     point // on the way between two rows
	xi          []float64
	given       []float64
	origin      []float64 // where the search began
	penalties   []float64
	capSpace    []float64
	peak, terms []float64
	work        float64 // on this row, in steps
	mostWork    float64 // past which a search gives up

	preparer, evaluator, lineariser, auditor, curver *machine // of the compiled programs

	posed [][]float64 // what the preparer writes
	time  [1]float64
}

// NewSolver returns a solver of a problem, which is compiled only once.
func NewSolver(p *problem.Problem) *Solver { return newSolver(problem.Derived(p, compileBest)) }

func compileBest(p *problem.Problem) *compiled {
	c := compile(p, newLagrangian(newForm(p)), false)
	if s := c.tryProducts(); s != nil {
		return s.compiled
	}
	return c
}

// Clone returns a solver for another goroutine.
func (s *Solver) Clone() *Solver { return newSolver(s.compiled) }

func newSolver(c *compiled) *Solver {
	nodes := c.n + c.m
	vector := func(n int) []float64 { return kernel.Aligned[float64](n) }
	newPoint := func() *point { return &point{position: vector(nodes), force: vector(nodes), gradient: vector(c.n)} }
	newModel := func() model {
		return model{to: newPoint(), move: vector(c.n), walker: newPoint(), bestIndex: make([]int32, nodes)}
	}
	s := &Solver{
		costs: newCosts(c), scales: newScales(c.n, c.m), model: newModel(), second: newModel(), at: newPoint(), trial: newPoint(),
		given: vector(c.givenSize), origin: vector(c.n), peak: vector(c.n), terms: vector(c.m),
		preparer: c.prepare.NewMachine(), evaluator: c.evaluate.NewMachine(), lineariser: c.linearise.NewMachine(), auditor: c.audit.NewMachine(),
		mostWork: math.Inf(1),
	}
	for _, v := range []*[]float64{&s.prescribed, &s.rest, &s.baseIn, &s.baseOut, &s.responses, &s.unit, &s.penalties, &s.capSpace} {
		*v = vector(nodes)
	}
	if c.curve != nil {
		s.iteration = iteration{vector(nodes), vector(nodes), vector(nodes), vector(c.n), vector(c.n), vector(c.n), 0}
		s.curver = c.curve.NewMachine()
	}
	s.posed = [][]float64{s.given}
	for _, v := range c.varying {
		s.posed = append(s.posed, s.numbersOf[v.field][v.from:v.to])
	}
	return s
}

// run runs a program of x, y and the row.
func (s *Solver) run(m *machine, p *point, out ...[]float64) {
	m.Run(1, [][]float64{p.position, p.force[s.n:], s.given}, out)
}

// pose makes a row's problem the one at hand.
func (s *Solver) pose(row Row) error {
	if s.tooLarge != nil {
		return s.tooLarge
	}
	s.time[0], s.xi, s.reach = row.T, row.Xi, s.path.reach
	s.preparer.Run(1, [][]float64{row.Xi, s.time[:], row.Seen, row.State}, s.posed)
	return s.update()
}

// PoseStairs makes the stairs those of a row.
func (s *Solver) PoseStairs(row Row) error {
	if len(s.stale) == 0 {
		return nil
	}
	return s.pose(row)
}

// Stairs returns a node's kinks, and the slopes of its cost before, between and after them, in the row that was posed last.
func (s *Solver) Stairs(node int) (kinks, slopes []float64) {
	first, count := int(s.firstKink[node]), int(s.kinkCount[node])
	return s.kinks[first:][:count], s.slopes[first+node:][:count+1]
}

// Multipliers writes those of the programme's rows, at the path's decision for the row that this solver did last.
func (s *Solver) Multipliers(path *Path, y []float64) { s.split(y, path.position, path.force) }
