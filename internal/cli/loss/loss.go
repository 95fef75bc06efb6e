// Package loss is the command spf-loss.
package loss

import (
	"errors"
	"fmt"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/cli/summary"
	"github.com/spf-project/spf/internal/report"
	"github.com/spf-project/spf/pkg/loss"
	"github.com/spf-project/spf/pkg/stream"
)

// Command is spf-loss.
var Command = &cli.Command{
	Name:      "spf-loss",
	Summary:   "estimate the energy, the paper's loss",
	Arguments: "[IN...]",
	MaxArgs:   -1,
	Description: `The energy sums the squares of the two optimality conditions over time. It vanishes at the
optimum, but a small energy does not prove that x is near it: spf-eval measures that.
Several files are shards of one run, and their means are pooled before they are squared.
-o writes a row for each step.`,
	Example: `spf-gen logistic --seed 2 | spf-sim -m model.arrow | spf-malliavin -m model.arrow | spf-loss
spf-loss shard-*.arrow --estimator weight --plot energy.png`,
	Flags: summary.Flags(cli.Choice("estimator", []string{string(loss.Flow), string(loss.Weight)},
		"the `ESTIMATOR` of the second condition (default: flow if the stream has dx with every lag)")),
	Run: run,
}

func run(c *cli.Call) error {
	if err := summary.CheckOutputs(c); err != nil {
		return err
	}
	estimator, need := loss.Estimator(c.String("estimator")), []string{stream.X, stream.DW}
	if estimator == loss.Flow {
		need = append(need, stream.DX, stream.DXi)
	}
	r, err := c.OpenStream(stream.Options{Need: need})
	if err != nil {
		return err
	}
	everyLag := r.Lags == 0 || !r.Observed && r.Lags >= r.Problem.Steps
	switch {
	case estimator == loss.Flow && !everyLag:
		return fmt.Errorf("%s keeps only %d lags, and the flow estimator needs them all; drop --lags from spf-malliavin, or use --estimator weight", r.Name(), r.Lags)
	case estimator == "" && everyLag && r.Has(stream.DX) && r.Has(stream.DXi):
		estimator = loss.Flow
	case estimator == "":
		estimator = loss.Weight
	}
	paths := pathSum{header: r.Header, estimator: estimator}
	energy, err := paths.read(r)
	if err != nil {
		return err
	}
	energy.History = summary.History(c, r.Header)
	return summary.Present(c, r.Header, energy)
}

// A pathSum makes whole paths of a stream's blocks, and adds them to an accumulator.
type pathSum struct {
	header      stream.Header
	estimator   loss.Estimator
	accumulator *loss.Accumulator
	first       summary.FirstPath

	pieces      loss.Path // of a path that spans blocks
	path        int64
	begin, rows int
}

func (s *pathSum) read(r *stream.Reader) (e report.Energy, err error) {
	if p := r.Problem; !r.Observed { // paths that are too long are then refused at once
		times := make([]float64, p.Steps+1)
		for j := range times {
			times[j] = p.Time(j)
		}
		if s.accumulator, err = loss.NewAccumulator(p, s.estimator, times, true); err != nil {
			return e, err
		}
	}
	if err := summary.InOrder(r, s.add); err != nil {
		return e, err
	}
	if s.accumulator == nil && s.estimator == loss.Weight {
		return e, errors.New("the weight estimator needs two paths, and observed rows are one; score them with spf-eval, or add spf-malliavin for the flow estimator")
	}
	if err := s.endPath(); err != nil {
		return e, err
	}
	if s.accumulator == nil {
		return e, fmt.Errorf("%s has no rows; keep at least one path", r.Name())
	}
	e.Dates = s.first.Dates
	e.Result, err = s.accumulator.Result()
	return e, err
}

func (s *pathSum) add(b *stream.Block) error {
	s.first.Add(s.header, b)
	if s.header.Whole() {
		for i := range b.Paths {
			share := func(column []float64) []float64 {
				size := len(column) / len(b.Paths)
				return column[i*size : (i+1)*size]
			}
			if err := s.accumulator.Add(loss.Path{DW: share(b.DW), Xi: share(b.Xi), X: share(b.X), DX: share(b.DX), DXi: share(b.DXi)}); err != nil {
				return err
			}
		}
		return nil
	}
	if !b.Continues {
		if err := s.endPath(); err != nil {
			return err
		}
		s.path, s.begin = b.Paths[0], b.First
	}
	p := &s.pieces
	s.rows += b.Len
	p.DW, p.Xi, p.X = append(p.DW, b.DW...), append(p.Xi, b.Xi...), append(p.X, b.X...)
	if s.estimator == loss.Flow {
		p.DX, p.DXi = append(p.DX, b.DX...), append(p.DXi, b.DXi...)
	}
	return nil
}

// endPath adds the path whose pieces have been gathered, if there is one.
func (s *pathSum) endPath() (err error) {
	switch times := s.first.Times; {
	case s.rows == 0:
		return nil
	case s.rows == 1:
		return fmt.Errorf("path %d has one row; the energy needs at least two", s.path)
	case s.rows != len(times):
		return fmt.Errorf("path %d has %d steps, and those before it have %d; give them separately", s.path, s.rows-1, len(times)-1)
	case s.begin != 0 && s.estimator == loss.Flow:
		return fmt.Errorf("path %d starts at step %d, but its derivatives reach back to step 0; keep every step", s.path, s.begin)
	case s.accumulator == nil:
		withErrors := s.estimator == loss.Weight // otherwise observed rows are one path, which has none
		if s.accumulator, err = loss.NewAccumulator(s.header.Problem, s.estimator, times, withErrors); err != nil {
			return err
		}
	}
	p := s.pieces
	s.pieces, s.rows = loss.Path{DW: p.DW[:0], Xi: p.Xi[:0], X: p.X[:0], DX: p.DX[:0], DXi: p.DXi[:0]}, 0
	return s.accumulator.Add(p)
}
