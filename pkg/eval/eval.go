package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/sysmem"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// An Evaluator scores a stream's rows as they pass. It holds a few blocks of
// whole paths at a time, and its scores do not depend on the number of threads
// or on where the rows were cut.
type Evaluator struct {
	problem    *problem.Problem
	tally      tally
	conditions conditions
	entrants   []entrant
	judges     []*judge // one for each worker
	sheets     []*sheet // the first `ready` wait to be marked
	ready      int

	// The paths that do not yet fill a block, row after row.
	paths        []int64
	t, dw, xi, x []float64
	begun        int // the row at which the last of them begins
	rows         int // of a path; 0 until the first has ended
}

// New returns an evaluator that sets the named baselines beside the rows' own decisions.
func New(p *problem.Problem, baselines []string) (*Evaluator, error) {
	e := &Evaluator{problem: p}
	for _, name := range baselines {
		if slices.ContainsFunc(e.entrants, func(e entrant) bool { return e.name == name }) {
			continue
		}
		e.entrants = append(e.entrants, entrant{name: name})
		if name == follower.Optimum || name == follower.Previous {
			continue
		}
		var err error
		if e.entrants[len(e.entrants)-1].follower, err = follower.Baseline(name, p); err != nil {
			return nil, err
		}
	}
	tuner := newTuner(p)
	return e, parallel.For(len(e.entrants), func(_, i int) error {
		entrant := &e.entrants[i]
		entrant.err = tuner.tune(entrant.name, entrant.follower)
		return nil
	})
}

// Compare scores a follower, under the name Input, and the named baselines on blocks of whole paths.
func Compare(p *problem.Problem, f follower.Follower, blocks []*process.Block, baselines ...string) (*Result, error) {
	e, err := New(p, baselines)
	if err != nil {
		return nil, err
	}
	e.entrants = slices.Insert(e.entrants, 0, entrant{name: Input, follower: f})
	for _, block := range blocks {
		if err := e.checkLength(block.Path, block.Steps+1); err != nil {
			return nil, err
		}
		e.nextSheet().batch = simulated(block, p.Grid())
		if err := e.markIfEnough(); err != nil {
			return nil, err
		}
	}
	return e.Result()
}

// Add takes the next rows.
func (e *Evaluator) Add(rows Rows) error {
	p := e.problem
	if rows.X != nil && (len(e.entrants) == 0 || e.entrants[0].name != Input) {
		e.entrants = slices.Insert(e.entrants, 0, entrant{name: Input})
	}
	for lo, hi := 0, 0; lo < len(rows.Path); lo = hi {
		if n := len(e.t); n == 0 || rows.Path[lo] != e.paths[len(e.paths)-1] || rows.T[lo] <= e.t[n-1] {
			if err := e.endPath(false); err != nil {
				return err
			}
			e.paths, e.begun = append(e.paths, rows.Path[lo]), len(e.t)
		}
		for hi = lo + 1; hi < len(rows.Path) && rows.Path[hi] == rows.Path[lo] && rows.T[hi] > rows.T[hi-1]; {
			hi++
		}
		e.t = append(e.t, rows.T[lo:hi]...)
		e.dw, e.xi = append(e.dw, rows.DW[lo*p.K:hi*p.K]...), append(e.xi, rows.Xi[lo*p.M:hi*p.M]...)
		if rows.X != nil {
			e.x = append(e.x, rows.X[lo*p.D:hi*p.D]...)
		}
		if err := e.checkMemory(len(e.t) - e.begun); err != nil {
			return err
		}
	}
	return nil
}

// rowBytes is the memory that a row of a sheet takes.
func (e *Evaluator) rowBytes() int {
	p := e.problem
	return 8 * (2*(p.K+p.M+p.D) + p.D + len(e.entrants)*(p.D+2))
}

func (e *Evaluator) checkMemory(rows int) error {
	if e.rows > 0 && rows <= e.rows {
		return nil
	}
	if err := sysmem.Check(2 * float64(rows) * float64(e.rowBytes()+64*len(e.entrants))); err != nil {
		return fmt.Errorf("scoring a path of %d steps or more %w; use fewer steps, or fewer --baselines", rows-1, err)
	}
	return nil
}

func (e *Evaluator) checkLength(path int64, rows int) error {
	if e.rows == 0 {
		e.rows = rows
	}
	switch {
	case rows < 2:
		return fmt.Errorf("path %d has one row; scores need at least two", path)
	case rows != e.rows:
		return fmt.Errorf("path %d has %d steps, and those before it have %d; score them separately", path, rows-1, e.rows-1)
	}
	return nil
}

// sheetBytes bounds a sheet of more than one path.
const sheetBytes = 16 << 20

// endPath closes the latest path, and makes a sheet of the waiting paths if they fill one or are the last.
func (e *Evaluator) endPath(last bool) error {
	lanes := len(e.paths)
	if lanes == 0 {
		return nil
	}
	if err := e.checkLength(e.paths[lanes-1], len(e.t)-e.begun); err != nil {
		return err
	}
	full := 64
	if e.problem.D > 20 {
		full = 16
	}
	if !last && lanes < min(full, sheetBytes/e.rows/e.rowBytes()) {
		return nil
	}
	s := e.nextSheet()
	s.Lanes, s.Steps = lanes, e.rows-1
	s.paths, s.times = append(s.paths[:0], e.paths...), append(s.times[:0], e.t[:e.rows]...)
	for _, column := range [][2]*[]float64{{&s.DW, &e.dw}, {&s.Xi, &e.xi}, {&s.given, &e.x}} {
		block, rows := column[0], column[1]
		*block = kernel.Resize(*block, len(*rows))
		kernel.Transpose(*block, *rows, lanes, len(*rows)/lanes)
		*rows = (*rows)[:0]
	}
	e.paths, e.t = e.paths[:0], e.t[:0]
	return e.markIfEnough()
}

func (e *Evaluator) nextSheet() *sheet {
	if e.ready++; len(e.sheets) < e.ready {
		e.sheets = append(e.sheets, new(sheet))
	}
	return e.sheets[e.ready-1]
}

// markIfEnough marks the waiting sheets once they will keep every worker busy for a few turns, or fill their memory.
func (e *Evaluator) markIfEnough() error {
	bytes := e.ready * e.sheets[0].Lanes * e.rows * e.rowBytes()
	if e.ready%parallel.Workers() == 0 && (e.ready >= 8*parallel.Workers() || bytes > sheetBytes) || bytes > 4*sheetBytes {
		return e.mark()
	}
	return nil
}

func (e *Evaluator) mark() error {
	if e.judges == nil {
		e.judges = []*judge{newJudge(e.problem, e.entrants)}
	}
	for len(e.judges) < min(e.ready, parallel.Workers()) {
		e.judges = append(e.judges, e.judges[0].clone())
	}
	waiting := e.sheets[:e.ready]
	e.ready = 0
	if err := parallel.For(len(waiting), func(worker, i int) error { return e.judges[worker].mark(waiting[i]) }); err != nil {
		return err
	}
	for _, s := range waiting {
		e.tally.add(s)
		e.conditions.add(e.problem, s)
	}
	return nil
}

// Result scores all the rows so far, which must end with a whole path.
func (e *Evaluator) Result() (*Result, error) {
	if err := e.endPath(true); err != nil {
		return nil, err
	}
	if err := e.mark(); err != nil {
		return nil, err
	}
	if e.tally.Paths == 0 {
		return nil, errors.New("there are no paths to score")
	}
	r := e.tally.result(e.entrants)
	e.conditions.fill(r)
	return r, nil
}
