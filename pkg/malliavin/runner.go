package malliavin

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/neural"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
)

// A Runner computes the derivatives along a block of paths, step by step. It serves one goroutine.
type Runner struct {
	machine *graph.Machine[float64]
	k, lags int
	entries int
	DX, DXi Derivative // at the latest step
	given   neural.Given
}

// A Derivative holds the entries of one step, [element][lag][noise][lane].
type Derivative struct {
	shape        graph.Shape
	values, next []float64
	layout       Layout
	mover        Mover
}

// New compiles a model's flow under a process. It keeps the latest lags entries of each step; 0 keeps all.
func New(model *neural.Model, p process.Process, steps, lags int) (*Runner, error) {
	_, k := p.Size()
	if k == 0 {
		return nil, errors.New("the problem has no noise, so there are no Malliavin derivatives; leave this stage out")
	}
	if model.Corrects() {
		return nil, errors.New("derivatives are not given for a model that takes the solver's steps; score its decisions with spf-eval")
	}
	if model.IsOnline() {
		return nil, errors.New("derivatives are not given for a model of the method online, which never sees dw; score its decisions with spf-eval")
	}
	if lags == 0 {
		lags = math.MaxInt
	}
	step := model.Step()
	f := NewFlow(step, p, k*min(lags, steps/2))
	program := graph.CompileShaped[float64](append(step.Given(), step.X, f.DX, f.DXi), []graph.Value{f.NextDX, f.NextDXi, step.Next})
	return &Runner{
		machine: program.NewMachine(), k: k, lags: lags,
		DX: Derivative{shape: f.NextDX.Shape()}, DXi: Derivative{shape: f.NextDXi.Shape()},
	}, nil
}

// Clone returns a runner for another goroutine.
func (r *Runner) Clone() *Runner {
	return &Runner{
		machine: r.machine.Program().NewMachine(), k: r.k, lags: r.lags,
		DX: Derivative{shape: r.DX.shape}, DXi: Derivative{shape: r.DXi.shape},
	}
}

// Start begins new paths at step 0, where there are no entries.
func (r *Runner) Start() {
	r.entries, r.DX.layout, r.DXi.layout = 0, Layout{}, Layout{}
}

// Entries is the number of entries at the latest step.
func (r *Runner) Entries() int { return r.entries }

// Step moves the derivatives to the tick's step, from the decisions lastX of the step
// before. It writes the model's new decisions to x, so the caller can tell if a stream's are the same.
func (r *Runner) Step(tick follower.Tick, lastX, x []float64) error {
	lanes, open := tick.Lanes(), r.entries*r.k
	both := []*Derivative{&r.DX, &r.DXi}
	for _, d := range both {
		d.next = kernel.Resize(d.next, d.shape.Size(lanes, open))
	}
	r.machine.RunOpen(lanes, open, r.given.Fill(tick, lastX, r.DX.values, r.DXi.values), [][]float64{r.DX.next, r.DXi.next, x})
	computed := r.entries + 1
	r.entries = min(computed, r.lags)
	for _, d := range both {
		d.layout = Layout{Elements: d.shape.Len, Noises: r.k, Entries: r.entries, Lanes: lanes}
		d.keep(computed)
		if at := kernel.FirstNotFinite(d.values); at >= 0 {
			return fmt.Errorf("path %d, step %d: the derivative is no longer finite; raise time.steps", tick.Paths[at%d.lanes()], tick.Step)
		}
	}
	return nil
}

func (d *Derivative) lanes() int {
	if d.shape.PerPath {
		return d.layout.Lanes
	}
	return 1
}

// keep makes the entries just computed the current ones, less any that is too old.
func (d *Derivative) keep(computed int) {
	d.values, d.next = d.next, d.values
	if entry := d.layout.Noises * d.lanes(); computed > d.layout.Entries {
		kept := d.layout.Entries * entry
		for i := range d.layout.Elements {
			copy(d.values[i*kept:(i+1)*kept], d.values[i*computed*entry:])
		}
		d.values = d.values[:d.layout.Elements*kept]
	}
}

// Write writes lane p's entries, as a stream holds them, from rows[p·stride] on.
func (d *Derivative) Write(rows []float64, stride int) {
	layout := d.layout
	layout.Lanes, layout.Stride = d.lanes(), stride
	d.mover.ToRows(layout, rows, d.values)
	for lane := layout.Lanes; lane < d.layout.Lanes; lane++ {
		copy(rows[lane*stride:], rows[:layout.rowSize()])
	}
}
