package sim

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/stream"
)

// A runner takes a follower through blocks. The pieces of a path all go to one runner.
type runner struct {
	job      *job
	follower follower.Follower
	checker  *follower.Checker // the follower, if it checks
	outputs  *graph.Machine[float64]
	implier  *stream.Implier // for observed rows
	encoder  *stream.Encoder

	state, lastXi []float64
	sound         []float64   // the state after the last row that was finished, with --state
	xi, dw, x     []float64   // [step][element][lane]
	values        [][]float64 // of each output, likewise
	rows          [][]float64 // the same in the table's order
}

func compileOutputs(p *problem.Problem) *graph.Program[float64] {
	if len(p.Outputs) == 0 {
		return nil
	}
	x, xi, t := p.Leaves.X, p.Leaves.Xi, p.Leaves.T
	var values []graph.Value
	for _, output := range p.Outputs {
		values = append(values, output.At(x, xi, t))
	}
	return graph.Compile[float64]([]graph.Value{x, xi, t}, values)
}

func outputColumn(values []float64, size int) arrow.Array {
	if size == 1 {
		return table.Floats(values)
	}
	return table.Vectors(values, size)
}

func newRunner(j *job, outputs *graph.Program[float64]) *runner {
	p := j.header.Problem
	r := &runner{job: j, follower: j.follower.Clone(), encoder: j.out.NewEncoder()}
	r.checker, _ = r.follower.(*follower.Checker)
	if outputs != nil {
		r.outputs = outputs.NewMachine()
		r.values, r.rows = make([][]float64, len(p.Outputs)), make([][]float64, len(p.Outputs))
	}
	if j.header.Observed && j.header.Has(stream.DW) {
		r.implier = stream.NewImplier(j.header, p.Process)
	}
	if j.resume != nil {
		r.state, r.lastXi = slices.Clone(j.resume.Values), slices.Clone(j.resume.Xi)
	}
	return r
}

// work adds the decisions to a block. A live run writes the rows before a failure too.
func (r *runner) work(b *stream.Block) (finish func() error, err error) {
	j := r.job
	if j.resume != nil {
		if err := j.resume.align(b); err != nil || b.Len == 0 {
			return nil, err
		}
	}
	if r.implier != nil {
		r.implier.Last = append(r.implier.Last[:0], r.lastXi...)
		if err := r.implier.Fill(b); err != nil {
			return nil, err
		}
	}
	done, err := r.run(b)
	if err != nil {
		if !j.header.Live || done == 0 || len(b.Paths) > 1 {
			return nil, err
		}
		b.Cut(0, done)
	}
	write := r.encoder.Prepare(b)
	return func() error {
		if err := write(); err != nil {
			return err
		}
		j.count(b)
		if j.resume != nil {
			return j.resume.advance(b, r.sound, j.repairs.recent, j.out.Prompt())
		}
		return nil
	}, err
}

// run fills in the block's new columns, and returns how many of its steps are finished.
func (r *runner) run(b *stream.Block) (done int, err error) {
	p, rows := r.job.header.Problem, b.Rows()
	r.xi, r.x = b.ToLanes(r.xi, b.Xi), kernel.Resize(r.x, rows*p.D)
	if r.dw = b.ToLanes(r.dw, b.DW); len(b.DW) == 0 { // a baseline needs none
		r.dw = kernel.Resize(r.dw, rows*p.K)
		clear(r.dw)
	}
	if !b.Continues {
		r.state = kernel.Resize(r.state, r.follower.StateSize()*len(b.Paths))
	}
	for i, output := range p.Outputs {
		r.values[i] = kernel.Resize(r.values[i], rows*output.Size)
	}
	if r.checker != nil {
		b.Errors, b.Repaired = kernel.Resize(b.Errors, rows), slices.Grow(b.Repaired[:0], rows)[:rows]
	}
	last := r.lastXi
	for ; done < b.Len; done++ {
		if err = r.step(b, done, last); err != nil {
			break
		}
		if last = b.At(r.xi, done); r.job.resume != nil {
			r.sound = append(r.sound[:0], r.state...)
		}
	}
	r.lastXi, b.X = append(r.lastXi[:0], last...), b.FromLanes(b.X, r.x)
	for i, output := range p.Outputs {
		r.rows[i] = b.FromLanes(r.rows[i], r.values[i])
		b.Other[output.Name] = outputColumn(r.rows[i], output.Size)
	}
	return done, err
}

// step takes the block's paths to their row i.
func (r *runner) step(b *stream.Block, i int, lastXi []float64) error {
	p, lanes := r.job.header.Problem, len(b.Paths)
	tick := b.Tick(p, i, r.xi, r.dw, lastXi)
	move := r.follower.Step
	if i == 0 && !b.Continues {
		move = r.follower.Start
	}
	if err := move(tick, r.state); err != nil {
		return err
	}
	x := b.At(r.x, i)
	copy(x, r.state)
	if at := kernel.FirstNotFinite(x); at >= 0 { // a model reports this itself, so it is a baseline
		return fmt.Errorf("%s: x is no longer finite; raise time.steps, or use --follower newton, which guards its step", b.Place(at%lanes*b.Len+i))
	}
	if r.checker != nil {
		for lane := range lanes {
			b.Errors[lane*b.Len+i], b.Repaired[lane*b.Len+i] = r.checker.Errors()[lane], r.checker.Repaired()[lane]
		}
	}
	if r.outputs == nil {
		return nil
	}
	values := make([][]float64, len(r.values))
	for o := range values {
		values[o] = b.At(r.values[o], i)
	}
	r.outputs.Run(lanes, [][]float64{x, tick.Xi, {tick.T}}, values)
	for o, output := range p.Outputs {
		if at := kernel.FirstNotFinite(values[o]); at >= 0 {
			return fmt.Errorf("%s: outputs.%s is not finite; keep its formula within its domain", b.Place(at%lanes*b.Len+i), output.Name)
		}
	}
	return nil
}
