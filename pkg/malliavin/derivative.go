package malliavin

import (
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
)

// A Derivative holds the entries of one step, [element][lag][noise][lane].
type Derivative struct {
	shape        graph.Shape
	values, next []float64
	layout       Layout
	mover        Mover
}

// Values returns the entries.
func (d *Derivative) Values() []float64 { return d.values }

// Shared reports whether all paths have the same entries, as those of a linear process do.
func (d *Derivative) Shared() bool { return !d.shape.PerPath }

func (d *Derivative) lanes() int {
	if d.shape.PerPath {
		return d.layout.Lanes
	}
	return 1
}

// keep makes the entries just computed the current ones, less any past the lags.
func (d *Derivative) keep(noises, computed, lags, lanes int) {
	d.layout = Layout{Elements: d.shape.Len, Noises: noises, Entries: min(computed, lags), Lanes: lanes}
	d.values, d.next = d.next, d.values
	if entry := noises * d.lanes(); computed > lags {
		kept := lags * entry
		for i := range d.layout.Elements {
			copy(d.values[i*kept:(i+1)*kept], d.values[i*computed*entry:])
		}
		d.values = d.values[:d.layout.Elements*kept]
	}
}

// appendLane appends one lane's entries, [element][lag][noise].
func (d *Derivative) appendLane(dst []float64, lane int) []float64 {
	if d.lanes() <= 1 {
		return append(dst, d.values...)
	}
	return process.PickLanes(dst, d.values, d.lanes(), lane)
}

// Write writes lane p's entries, as a stream holds them, from rows[p·stride] on.
func (d *Derivative) Write(rows []float64, stride int) {
	layout := d.layout
	layout.Lanes, layout.Stride = d.lanes(), stride
	d.mover.copy(move{layout, true}, rows, d.values)
	for lane := layout.Lanes; lane < d.layout.Lanes; lane++ {
		copy(rows[lane*stride:], rows[:layout.rowSize()])
	}
}
