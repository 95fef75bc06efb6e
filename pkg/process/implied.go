package process

import "github.com/spf-project/spf/pkg/graph"

// An Implier recovers the increments behind observed steps. It serves one goroutine.
type Implier struct {
	machine *graph.Machine[float64] // nil where k = 0
}

// NewImplier returns an Implier for p.
func NewImplier(p Process) *Implier {
	m, k := p.Size()
	if k == 0 {
		return &Implier{}
	}
	last, t, xi := graph.Input(m), graph.Shared(1), graph.Input(m)
	program := graph.Compile[float64]([]graph.Value{last, t, xi}, []graph.Value{p.Implied(last, t, xi)})
	return &Implier{program.NewMachine()}
}

// Imply writes to dw (k × lanes) the increments that lead from last, at time lastT, to xi (both m × lanes).
func (im *Implier) Imply(lanes int, dw, last, xi []float64, lastT float64) {
	if im.machine != nil {
		im.machine.Run(lanes, [][]float64{last, {lastT}, xi}, [][]float64{dw})
	}
}
