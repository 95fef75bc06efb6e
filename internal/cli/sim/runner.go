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
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/stream"
)

// A runner takes a follower through blocks. The pieces of a path all go to one runner.
type runner struct {
	job     *job
	loop    follower.Loop
	checker *follower.Checked // the follower, if it checks
	outputs *graph.Machine[float64]
	implier *stream.Implier // for observed rows
	encoder *stream.Encoder

	lanes  process.Block
	block  *stream.Block // the same rows
	after  func(row int, state []float64)
	values [][]float64 // of each output, [step][element][lane]
	rows   [][]float64 // the same in the table's order
}

func compileOutputs(p *problem.Problem) *graph.Program[float64] {
	if len(p.Outputs) == 0 {
		return nil
	}
	x, xi, t := p.Leaves.X, p.Leaves.Xi, p.Leaves.T
	var values []graph.Value
	for _, output := range p.Outputs {
		values = append(values, output.Value)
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
	r := &runner{job: j, encoder: j.out.NewEncoder()}
	r.loop = follower.Loop{Problem: p, Follower: j.follower.Clone(), After: r.record}
	r.checker, _ = r.loop.Follower.(*follower.Checked)
	if outputs != nil {
		r.outputs = outputs.NewMachine()
		r.values, r.rows = make([][]float64, len(p.Outputs)), make([][]float64, len(p.Outputs))
	}
	if j.header.Observed && j.header.Has(stream.DW) {
		r.implier = stream.NewImplier(j.header, p.Process)
	}
	return r
}

// work adds the decisions to a block. A live run writes the rows before a failure too.
func (r *runner) work(b *stream.Block) (finish func() error, err error) {
	done := 0
	if err = r.Decide(b, func(int, []float64) { done++ }); err != nil {
		if !r.job.header.Live || done == 0 || len(b.Paths) > 1 {
			return nil, err
		}
		b.Cut(0, done)
	}
	return r.prepare(b), err
}

// prepare returns the function that writes a block, and counts its repairs.
func (r *runner) prepare(b *stream.Block) func() error {
	write := r.encoder.Prepare(b)
	return func() error {
		if err := write(); err != nil {
			return err
		}
		r.job.count(b)
		return nil
	}
}

// Write writes a block that has been decided.
func (r *runner) Write(b *stream.Block) error { return r.prepare(b)() }

// Restore puts the follower where the next piece of a path starts from.
func (r *runner) Restore(at stream.Snapshot) {
	r.loop.State, r.lanes = slices.Clone(at.Values), process.Block{Before: slices.Clone(at.Xi)}
	if r.implier != nil {
		r.implier.Last = slices.Clone(at.Xi)
	}
}

// Decide fills in the block's new columns, and calls after for each of its steps that is finished.
func (r *runner) Decide(b *stream.Block, after func(row int, state []float64)) error {
	if r.implier != nil {
		if err := r.implier.Fill(b); err != nil {
			return err
		}
	}
	p, rows := r.job.header.Problem, b.Rows()
	lanes := &r.lanes
	b.ToLanes(lanes)
	if lanes.X = kernel.Resize(lanes.X, rows*p.D); len(b.DW) == 0 { // a baseline needs none
		lanes.DW = kernel.Resize(lanes.DW, rows*p.K)
		clear(lanes.DW)
	}
	for i, output := range p.Outputs {
		r.values[i] = kernel.Resize(r.values[i], rows*output.Size)
	}
	if r.checker != nil {
		b.Errors, b.Repaired = kernel.Resize(b.Errors, rows), slices.Grow(b.Repaired[:0], rows)[:rows]
	}
	r.block, r.after = b, after
	err := r.loop.Run(lanes, lanes.X)
	b.X = b.FromLanes(b.X, lanes.X)
	for i, output := range p.Outputs {
		r.rows[i] = b.FromLanes(r.rows[i], r.values[i])
		b.Other[output.Name] = outputColumn(r.rows[i], output.Size)
	}
	return err
}

// record finishes row i, once it has been decided.
func (r *runner) record(tick follower.Tick, i int) error {
	if err := r.fill(tick, i); err != nil {
		return err
	}
	r.after(i, r.loop.State)
	return nil
}

// fill writes the columns that follow from the decisions of row i.
func (r *runner) fill(tick follower.Tick, i int) error {
	p, b, lanes, x := r.job.header.Problem, r.block, tick.Lanes(), r.lanes.XAt(i)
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
		values[o] = r.lanes.Row(r.values[o], i)
	}
	r.outputs.Run(lanes, [][]float64{x, tick.Xi, {tick.T}}, values)
	for o, output := range p.Outputs {
		if at := kernel.FirstNotFinite(values[o]); at >= 0 {
			return fmt.Errorf("%s: outputs.%s is not finite; keep its formula within its domain", b.Place(at%lanes*b.Len+i), output.Name)
		}
	}
	return nil
}
